package standin

import (
	"cmp"
	"context"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
)

const (
	appNamespace       = "drplacementcontrol.ramendr.openshift.io/app-namespace"
	destinationCluster = "drplacementcontrol.ramendr.openshift.io/destination-cluster"
)

// site is one cluster of a DRPC. It has no api while it is away, and no group then either.
type site struct {
	name  string
	api   *kube.API
	group *group
}

func (s site) away() bool { return s.api == nil }

func (s site) askedToBe(state ramenv1.ReplicationState) bool {
	return s.group != nil && s.group.Spec.ReplicationState == state
}

// observedAs is so before the pods are gone, and isSecondary only after.
func (s site) observedAs(state ramenv1.ReplicationState) bool {
	return s.askedToBe(state) && s.group.Status.ObservedGeneration == s.group.Generation
}

func (s site) isPrimary() bool {
	return s.observedAs(ramenv1.Primary) && s.group.Status.State == ramenv1.PrimaryState
}

func (s site) isSecondary() bool {
	return s.observedAs(ramenv1.Secondary) && s.group.Status.State == ramenv1.SecondaryState
}

// ask creates the group, or changes its state. It leaves the rest of one that exists, which a scenario may have set.
func (s site) ask(ctx context.Context, drpc *ramenv1.DRPlacementControl, state ramenv1.ReplicationState) error {
	wanted := VolumeGroup(drpc, s.name, state)
	switch {
	case s.away():
		return nil
	case s.group == nil:
		return s.api.Create(ctx, wanted)
	case s.askedToBe(state) && !s.group.Spec.RunFinalSync:
		return nil
	}
	return s.change(ctx, func(spec *ramenv1.VolumeReplicationGroupSpec) {
		spec.ReplicationState, spec.Action, spec.PrepareForFinalSync, spec.RunFinalSync = state, wanted.Spec.Action, false, false
	})
}

func (s site) change(ctx context.Context, edit func(*ramenv1.VolumeReplicationGroupSpec)) error {
	before := s.group.Spec.DeepCopy()
	if edit(&s.group.Spec); equality.Semantic.DeepEqual(before, &s.group.Spec) {
		return nil
	}
	return s.api.Update(ctx, s.group)
}

func (s site) remove(ctx context.Context) error {
	if s.group == nil || s.group.DeletionTimestamp != nil {
		return nil
	}
	return client.IgnoreNotFound(s.api.Delete(ctx, s.group))
}

// VolumeGroup is the group that Ramen makes for a DRPC on a cluster.
func VolumeGroup(drpc *ramenv1.DRPlacementControl, cluster string, state ramenv1.ReplicationState) *ramenv1.VolumeReplicationGroup {
	g := kube.Named(&group{Spec: ramenv1.VolumeReplicationGroupSpec{
		ReplicationState: state, Action: ramenv1.VRGAction(drpc.Spec.Action), PVCSelector: drpc.Spec.PVCSelector, S3Profiles: []string{"s3"},
		ProtectedNamespaces: drpc.Spec.ProtectedNamespaces, KubeObjectProtection: drpc.Spec.KubeObjectProtection,
		Async: &ramenv1.VRGAsyncSpec{SchedulingInterval: "5m"},
	}}, cmp.Or(drpc.Annotations[appNamespace], drpc.Name), drpc.Name)
	g.Annotations = map[string]string{destinationCluster: cluster}
	if isDiscovered(drpc) {
		g.Namespace = drpc.Namespace
	}
	if version := drpc.Annotations[RamenVersionAnnotation]; version != "" {
		g.Annotations[RamenVersionAnnotation], g.Finalizers = version, []string{groupProtection}
	}
	return g
}

func isDiscovered(drpc *ramenv1.DRPlacementControl) bool {
	return drpc.Spec.ProtectedNamespaces != nil && len(*drpc.Spec.ProtectedNamespaces) > 0
}
