package standin

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
)

// Storage classes whose PVCs the stand-in protects with VolSync. Each is named for the ODF release whose ways it gets.
// The first goes with OlderRamen, and the others with NewerRamen.
const (
	// CephFS416 is owned by the VRG. Nothing holds it for the final sync, which waits only for its pods.
	CephFS416 = "cephfs-odf4.16"
	// CephFS418 is owned by the VRG until a relocation, which holds it by a finalizer and waits for its deletion.
	CephFS418 = "cephfs-odf4.18"
	// CephFS421 is owned by its ReplicationSource or ReplicationDestination, and a source always has the finalizer.
	CephFS421 = "cephfs-odf4.21"
	// CephFS422 has no owner, and keeps the finalizer as a destination too.
	CephFS422 = "cephfs-odf4.22"
)

// CephFSClasses lists them.
var CephFSClasses = []string{CephFS416, CephFS418, CephFS421, CephFS422}

const (
	// VolSyncProtection is the finalizer by which Ramen holds a CephFS PVC until its final sync.
	VolSyncProtection = "volumereplicationgroups.ramendr.openshift.io/pvc-volsync-protection"

	subscriptionMarks = "apps.open-cluster-management.io/"
	doNotDelete       = subscriptionMarks + "do-not-delete"
)

var (
	replicationSource      = schema.FromAPIVersionAndKind("volsync.backube/v1alpha1", "ReplicationSource")
	replicationDestination = schema.FromAPIVersionAndKind("volsync.backube/v1alpha1", "ReplicationDestination")
	vrgKind                = ramenv1.GroupVersion.WithKind("VolumeReplicationGroup")
)

func classOf(pvc *PVC) string { return ptr.Deref(pvc.Spec.StorageClassName, "") }

func isCephFS(pvc *PVC) bool { return slices.Contains(CephFSClasses, classOf(pvc)) }

// since reports whether a PVC gets the ways of this release or of a later one.
func (s *selectedPVC) since(class string) bool {
	return slices.Index(CephFSClasses, classOf(s.PVC)) >= slices.Index(CephFSClasses, class)
}

// sendCephFS reports whether no PVC waits for its final sync. One that has gone is not missed.
func (p *vrgPass) sendCephFS(ctx context.Context) (lastWritesSent bool, err error) {
	lastWritesSent = true
	for _, pvc := range p.cephFS {
		switch {
		case pvc.deleted() && (!p.inFinalSync() || !controllerutil.ContainsFinalizer(pvc, VolSyncProtection)):
			err = errors.Join(err, p.releaseVolSync(ctx, pvc))
		case p.vrg.Spec.RunFinalSync && !pvc.inUse() && pvc.deleted() == pvc.since(CephFS418):
			p.Storage.finalSync(pvc.volume)
			p.listAsSource(pvc)
			err = errors.Join(err, p.releaseVolSync(ctx, pvc))
		case pvc.bound():
			lastWritesSent = false
			err = errors.Join(err, p.asSource(ctx, pvc))
		}
	}
	return lastWritesSent, err
}

func (p *vrgPass) asSource(ctx context.Context, pvc *selectedPVC) error {
	p.Storage.send(pvc.volume, client.ObjectKeyFromObject(pvc))
	defer p.listAsSource(pvc)
	if pvc.deleted() {
		return nil
	}
	// From 4.18 a relocation needs the PVC deleted, so Ramen takes off what would keep the deployer from doing that.
	handsBack := p.inFinalSync() && pvc.since(CephFS418)
	return p.own(ctx, pvc, replicationSource, replicationDestination, func() {
		p.carrySubscriptionMarks(pvc)
		if handsBack || pvc.since(CephFS421) {
			controllerutil.AddFinalizer(pvc, VolSyncProtection)
		}
		if pvc.since(CephFS421) {
			p.labelAsOwn(pvc)
		}
		if handsBack {
			delete(pvc.Annotations, doNotDelete)
			pvc.OwnerReferences = slices.DeleteFunc(pvc.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.UID == p.vrg.UID })
		} else if !pvc.since(CephFS422) {
			metav1.SetMetaDataAnnotation(&pvc.ObjectMeta, doNotDelete, "true")
		}
	})
}

// carrySubscriptionMarks puts back on a promoted PVC what its source had. Without that, the Subscription would take it for someone else's.
func (p *vrgPass) carrySubscriptionMarks(pvc *selectedPVC) {
	const hosting = subscriptionMarks + "hosting-subscription"
	path := p.path("hosts/" + pvc.Namespace + "/" + pvc.Name)
	if host := pvc.Annotations[hosting]; host != "" {
		p.Store.put(path, []byte(host))
	} else if host, saved := p.Store.get(path); saved {
		metav1.SetMetaDataAnnotation(&pvc.ObjectMeta, hosting, string(host))
	}
}

func (p *vrgPass) listAsSource(pvc *selectedPVC) {
	entry := p.list(pvc)
	if entry.ProtectedByVolSync = true; pvc.since(CephFS421) {
		entry.Annotations = portableAnnotations(pvc)
	}
	meta.SetStatusCondition(&entry.Conditions, conditionOf("ReplicationSourceSetup", true, "SourceInitialized", 0))
}

// receiveCephFS lists no PVC in the status. It makes each destination, or takes the old source as one.
func (p *vrgPass) receiveCephFS(ctx context.Context) (err error) {
	for _, pvc := range p.cephFS {
		if pvc.deleted() {
			err = errors.Join(err, p.releaseVolSync(ctx, pvc))
		}
	}
	for _, destination := range p.vrg.Spec.VolSync.RDSpec {
		wanted := destinationFor(destination.ProtectedPVC)
		i := slices.IndexFunc(p.cephFS, func(pvc *selectedPVC) bool { return pvc.Namespace == wanted.Namespace && pvc.Name == wanted.Name })
		switch {
		case !isCephFS(wanted):
			// A scenario has planted the entry.
		case i < 0:
			err = errors.Join(err, client.IgnoreAlreadyExists(p.Cluster.Create(ctx, wanted)))
		case p.cephFS[i].bound() && !p.cephFS[i].deleted() && !p.cephFS[i].inUse():
			err = errors.Join(err, p.asDestination(ctx, p.cephFS[i]))
		}
	}
	return err
}

// destinationFor has the source's labels, and so the other cluster's tracking label.
func destinationFor(source ramenv1.ProtectedPVC) *PVC {
	return &PVC{
		ObjectMeta: metav1.ObjectMeta{Namespace: source.Namespace, Name: source.Name, Labels: maps.Clone(source.Labels), Annotations: maps.Clone(source.Annotations)},
		Spec:       corev1.PersistentVolumeClaimSpec{StorageClassName: source.StorageClassName, AccessModes: source.AccessModes, Resources: source.Resources},
	}
}

func (p *vrgPass) asDestination(ctx context.Context, pvc *selectedPVC) error {
	p.Storage.receive(pvc.volume, client.ObjectKeyFromObject(pvc))
	return p.own(ctx, pvc, replicationDestination, replicationSource, func() {
		maps.DeleteFunc(pvc.Annotations, func(name, _ string) bool { return strings.HasPrefix(name, subscriptionMarks) })
		if !pvc.since(CephFS422) {
			controllerutil.RemoveFinalizer(pvc, VolSyncProtection)
		}
	})
}

// own gives a PVC the owner that its release does, along with another change. VolSync's object for the opposite
// direction goes only afterwards, or it would take the PVC along.
func (p *vrgPass) own(ctx context.Context, pvc *selectedPVC, kind, opposite schema.GroupVersionKind, change func()) error {
	// An owner must be in the same namespace, which a discovered application's VRG is not.
	var byVRG []metav1.OwnerReference
	if pvc.Namespace == p.vrg.Namespace {
		byVRG = []metav1.OwnerReference{*metav1.NewControllerRef(p.vrg, vrgKind)}
	}
	mover := kube.Untyped(kind, pvc.Namespace, pvc.Name)
	there, err := exists(ctx, p.Cluster.Cache, mover)
	if err == nil && !there {
		mover.SetOwnerReferences(byVRG)
		err = p.Cluster.Create(ctx, mover)
	}
	if err != nil {
		return err
	}
	err = p.edit(ctx, pvc, func() {
		switch {
		case classOf(pvc.PVC) == CephFS421:
			pvc.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(mover, kind)}
		case !pvc.since(CephFS421) && byVRG != nil && !slices.ContainsFunc(pvc.OwnerReferences, func(o metav1.OwnerReference) bool { return o.UID == p.vrg.UID }):
			pvc.OwnerReferences = append(pvc.OwnerReferences, metav1.OwnerReference{APIVersion: byVRG[0].APIVersion, Kind: vrgKind.Kind, Name: p.vrg.Name, UID: p.vrg.UID})
		}
		change()
	})
	if err != nil {
		return err
	}
	return p.removeMover(ctx, opposite, pvc)
}

func (p *vrgPass) removeMover(ctx context.Context, kind schema.GroupVersionKind, pvc *selectedPVC) error {
	mover := kube.Untyped(kind, pvc.Namespace, pvc.Name)
	if there, err := exists(ctx, p.Cluster.Cache, mover); !there {
		return err
	}
	return client.IgnoreNotFound(p.Cluster.Delete(ctx, mover))
}

func (p *vrgPass) releaseVolSync(ctx context.Context, pvc *selectedPVC) error {
	return p.edit(ctx, pvc, func() { controllerutil.RemoveFinalizer(pvc, VolSyncProtection) })
}

// releaseCephFS leaves the PVCs of a deleted VRG to the garbage collector, which takes those that have an owner.
func (p *vrgPass) releaseCephFS(ctx context.Context) (err error) {
	for _, pvc := range p.cephFS {
		err = errors.Join(err, p.releaseVolSync(ctx, pvc), p.removeMover(ctx, replicationSource, pvc), p.removeMover(ctx, replicationDestination, pvc))
	}
	return err
}
