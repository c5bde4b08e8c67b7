package standin

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
)

const (
	appNamespace       = "drplacementcontrol.ramendr.openshift.io/app-namespace"
	destinationCluster = "drplacementcontrol.ramendr.openshift.io/destination-cluster"
	// ramensWork marks an AppliedManifestWork whose ManifestWork real Ramen would have on the hub.
	ramensWork = "standin.test/ramens-work"
	// withdrawnWork names, on a VRG, the work that Ramen has deleted.
	withdrawnWork = "standin.test/withdrawn-work"
)

// site is one cluster of a DRPC. It has no api while it is away, and no VRG then either.
type site struct {
	name string
	api  *kube.API
	vrg  *VRG
	// work names the AppliedManifestWork through which this hub owns the VRG. Plain Ramen has none.
	work string
	// nextPoll is how long the VRG's status stays out of date, if it is.
	nextPoll time.Duration
}

func (s site) away() bool { return s.api == nil }

func (s site) askedToBe(state ramenv1.ReplicationState) bool {
	return s.vrg != nil && s.vrg.Spec.ReplicationState == state
}

// observedAs is so before the pods are gone, and isSecondary only after.
func (s site) observedAs(state ramenv1.ReplicationState) bool {
	return s.askedToBe(state) && s.vrg.Status.ObservedGeneration == s.vrg.Generation
}

func (s site) isPrimary() bool {
	return s.observedAs(ramenv1.Primary) && s.vrg.Status.State == ramenv1.PrimaryState
}

func (s site) isSecondary() bool {
	return s.observedAs(ramenv1.Secondary) && s.vrg.Status.State == ramenv1.SecondaryState
}

// isEmptied reports whether a failover may come here. Older Ramen keeps a secondary VRG only for VolSync.
func (s site) isEmptied(version RamenVersion) bool {
	if version == OlderRamen {
		return !s.away() && s.vrg == nil || s.isSecondary() && len(s.vrg.Spec.VolSync.RDSpec) > 0
	}
	return s.isSecondary()
}

// volSyncPVCs gives the destinations that a primary's peer needs.
func (s site) volSyncPVCs() (destinations []ramenv1.VolSyncReplicationDestinationSpec) {
	if !s.isPrimary() {
		return nil
	}
	for _, pvc := range s.vrg.Status.ProtectedPVCs {
		if pvc.Conditions = nil; pvc.ProtectedByVolSync {
			destinations = append(destinations, ramenv1.VolSyncReplicationDestinationSpec{ProtectedPVC: pvc})
		}
	}
	return destinations
}

// ask creates the VRG, or changes its state. It leaves the rest of one that exists, which a scenario may have set.
func (s site) ask(ctx context.Context, drpc *ramenv1.DRPlacementControl, state ramenv1.ReplicationState) error {
	wanted := NewVRG(drpc, s.name, state)
	switch {
	case s.away():
		return nil
	case s.vrg == nil:
		return s.api.Create(ctx, wanted)
	case s.askedToBe(state) && !s.vrg.Spec.PrepareForFinalSync && !s.vrg.Spec.RunFinalSync:
		return nil
	}
	return s.change(ctx, func(spec *ramenv1.VolumeReplicationGroupSpec) {
		spec.ReplicationState, spec.Action, spec.PrepareForFinalSync, spec.RunFinalSync = state, wanted.Spec.Action, false, false
		if state == ramenv1.Primary {
			spec.VolSync.RDSpec = nil
		}
	})
}

func (s site) change(ctx context.Context, edit func(*ramenv1.VolumeReplicationGroupSpec)) error {
	before := s.vrg.Spec.DeepCopy()
	if edit(&s.vrg.Spec); equality.Semantic.DeepEqual(before, &s.vrg.Spec) {
		return nil
	}
	delete(s.vrg.Annotations, withdrawnWork)
	return s.api.Update(ctx, s.vrg)
}

// adopt makes this hub an owner of the VRG, beside any lost hub.
func (s site) adopt(ctx context.Context, hub *kube.API) error {
	if s.vrg == nil || s.vrg.DeletionTimestamp != nil || slices.ContainsFunc(s.vrg.OwnerReferences, s.isOurs) || s.isWithdrawn() {
		return nil
	}
	applied := kube.Named(&workv1.AppliedManifestWork{}, "", s.work)
	_, err := controllerutil.CreateOrUpdate(ctx, s.api, applied, func() error {
		metav1.SetMetaDataAnnotation(&applied.ObjectMeta, ramensWork, "true")
		applied.Spec = workv1.AppliedManifestWorkSpec{HubHash: HubHash(hub), AgentID: s.name, ManifestWorkName: strings.TrimPrefix(s.work, HubHash(hub)+"-")}
		return nil
	})
	if err != nil {
		return err
	}
	s.vrg.OwnerReferences = append(s.vrg.OwnerReferences, metav1.OwnerReference{
		APIVersion: workv1.GroupVersion.String(), Kind: "AppliedManifestWork", Name: applied.Name, UID: applied.UID,
	})
	return s.api.Update(ctx, s.vrg)
}

func (s site) isOurs(owner metav1.OwnerReference) bool { return owner.Name == s.work }

func (s site) isWithdrawn() bool { return s.work != "" && s.vrg.Annotations[withdrawnWork] == s.work }

// remove deletes only Ramen's work. OCM then leaves the VRG to a lost hub that owns it too.
func (s site) remove(ctx context.Context) (err error) {
	if s.vrg == nil || s.vrg.DeletionTimestamp != nil {
		return nil
	}
	switch others := slices.DeleteFunc(slices.Clone(s.vrg.OwnerReferences), s.isOurs); {
	case len(others) == 0:
		err = s.api.Delete(ctx, s.vrg)
	case s.isWithdrawn():
		return nil
	default:
		s.vrg.OwnerReferences = others
		metav1.SetMetaDataAnnotation(&s.vrg.ObjectMeta, withdrawnWork, s.work)
		err = s.api.Update(ctx, s.vrg)
	}
	if client.IgnoreNotFound(err) != nil || s.work == "" {
		return client.IgnoreNotFound(err)
	}
	return client.IgnoreNotFound(s.api.Delete(ctx, kube.Named(&workv1.AppliedManifestWork{}, "", s.work)))
}

// NewVRG is the VRG that Ramen makes for a DRPC on a cluster.
func NewVRG(drpc *ramenv1.DRPlacementControl, cluster string, state ramenv1.ReplicationState) *ramenv1.VolumeReplicationGroup {
	g := kube.Named(&VRG{Spec: ramenv1.VolumeReplicationGroupSpec{
		ReplicationState: state, Action: ramenv1.VRGAction(drpc.Spec.Action), PVCSelector: drpc.Spec.PVCSelector, S3Profiles: []string{"s3"},
		ProtectedNamespaces: drpc.Spec.ProtectedNamespaces, KubeObjectProtection: drpc.Spec.KubeObjectProtection,
		Async: &ramenv1.VRGAsyncSpec{SchedulingInterval: "5m"},
	}}, cmp.Or(drpc.Annotations[appNamespace], drpc.Name), drpc.Name)
	g.Annotations = map[string]string{destinationCluster: cluster}
	if isDiscovered(drpc) {
		g.Namespace = drpc.Namespace
	}
	if version := drpc.Annotations[RamenVersionAnnotation]; version != "" {
		g.Annotations[RamenVersionAnnotation], g.Finalizers = version, []string{vrgProtection}
	}
	return g
}

func isDiscovered(drpc *ramenv1.DRPlacementControl) bool {
	return drpc.Spec.ProtectedNamespaces != nil && len(*drpc.Spec.ProtectedNamespaces) > 0
}
