package standin

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

const vrgProtection = "volumereplicationgroups.ramendr.openshift.io/vrg-protection"

// Conditions of a VRG, and of each of its PVCs.
const (
	// ClusterDataProtected says that a failover could restore it.
	ClusterDataProtected = "ClusterDataProtected"
	// DataReady says that it has come to the state that the VRG's spec asks for.
	DataReady = "DataReady"
	// autoCleanup is on each of newer Ramen's VRGs. The stand-in never deletes a VM itself.
	autoCleanup = "AutoCleanup"
)

type (
	// VRG is short for its kind.
	VRG = ramenv1.VolumeReplicationGroup
	// PVC is short for its kind.
	PVC = corev1.PersistentVolumeClaim
)

// RamenCluster is a stand-in for Ramen's operator on a managed cluster, with the csi-addons, VolSync and Velero that it drives.
type RamenCluster struct {
	Driver
	Store *S3
}

// Start runs the stand-in until ctx ends. It watches pods and attachments, where Ramen backs off and looks again.
func (r RamenCluster) Start(ctx context.Context) {
	inItsNamespace := func(ctx context.Context, o client.Object) []key { return r.protecting(ctx, o.GetNamespace()) }
	loop(ctx, "ramen-cluster", r.sync, on(r.Cluster, &VRG{}, itself), on(r.Cluster, &PVC{}, inItsNamespace), on(r.Cluster, &corev1.Pod{}, inItsNamespace),
		on(r.Cluster, &storagev1.VolumeAttachment{}, func(ctx context.Context, attachment client.Object) []key {
			var pv corev1.PersistentVolume
			if err := r.Cluster.Cache.Get(ctx, attachedPV(attachment), &pv); err != nil || pv.Spec.ClaimRef == nil {
				return nil
			}
			return r.protecting(ctx, pv.Spec.ClaimRef.Namespace)
		}))
}

func (r RamenCluster) protecting(ctx context.Context, namespace string) (keys []key) {
	var vrgs ramenv1.VolumeReplicationGroupList
	_ = r.Cluster.Cache.List(ctx, &vrgs, client.UnsafeDisableDeepCopy)
	for i := range vrgs.Items {
		if vrg := &vrgs.Items[i]; slices.Contains(namespacesOf(vrg), namespace) {
			keys = append(keys, client.ObjectKeyFromObject(vrg))
		}
	}
	return keys
}

func namespacesOf(vrg *VRG) []string {
	if protected := vrg.Spec.ProtectedNamespaces; protected != nil && len(*protected) > 0 {
		return *protected
	}
	return []string{vrg.Namespace}
}

// vrgPass is one look at a VRG.
type vrgPass struct {
	RamenCluster
	vrg     *VRG
	version RamenVersion
	// These are the PVCs that the VRG selects, by what replicates them.
	rbd, cephFS []*selectedPVC
	// known is the status's list of PVCs from the pass before.
	known []ramenv1.ProtectedPVC
}

func (r RamenCluster) sync(ctx context.Context, name key) error {
	p := &vrgPass{RamenCluster: r, vrg: &VRG{}}
	err := r.Cluster.Cache.Get(ctx, name, p.vrg)
	if p.version = RamenVersion(p.vrg.Annotations[RamenVersionAnnotation]); err == nil && p.mustRestore() {
		// A stale VRG would have what it restored once restored again.
		p.vrg = &VRG{}
		err = r.Cluster.Get(ctx, name, p.vrg)
	}
	if err != nil {
		return client.IgnoreNotFound(err)
	}
	if err := p.selectPVCs(ctx); err != nil {
		return err
	}
	status, before := &p.vrg.Status, p.vrg.Status.DeepCopy()
	p.known, status.ProtectedPVCs = status.ProtectedPVCs, nil
	if p.version == NewerRamen && meta.FindStatusCondition(status.Conditions, autoCleanup) == nil {
		p.set(autoCleanup, false, "Unused")
	}
	switch {
	case p.vrg.DeletionTimestamp != nil:
		return p.finalize(ctx)
	case p.isPrimary():
		err = p.asPrimary(ctx)
	default:
		err = p.asSecondary(ctx)
	}
	if status.ObservedGeneration = p.vrg.Generation; err == nil && !equality.Semantic.DeepEqual(before, status) {
		return r.Cluster.Status().Update(ctx, p.vrg)
	}
	if due, captures := p.nextCapture(); err == nil && captures {
		return again(max(time.Until(due), time.Second))
	}
	return err
}

func (p *vrgPass) isPrimary() bool { return p.vrg.Spec.ReplicationState == ramenv1.Primary }

func (p *vrgPass) inFinalSync() bool {
	return p.vrg.Spec.PrepareForFinalSync || p.vrg.Spec.RunFinalSync
}

func (p *vrgPass) set(condition string, is bool, reason string) {
	meta.SetStatusCondition(&p.vrg.Status.Conditions, conditionOf(condition, is, reason, p.vrg.Generation))
}

// asPrimary restores what the last primary saved, and then saves its own. With RBD alone a final sync ends at once.
func (p *vrgPass) asPrimary(ctx context.Context) error {
	whole, err := p.restore(ctx)
	if err != nil {
		return err
	}
	if due, captures := p.nextCapture(); captures && time.Now().After(due) {
		if err := p.captureObjects(ctx); err != nil {
			return err
		}
	}
	lastWritesSent, err := p.sendCephFS(ctx)
	if err := errors.Join(err, p.promoteRBD(ctx)); err != nil {
		return err
	}
	status := &p.vrg.Status
	// Newer Ramen reports the promotion before it has restored the objects.
	if status.State = ramenv1.UnknownState; whole || p.version == NewerRamen {
		status.State = ramenv1.PrimaryState
	}
	status.PrepareForFinalSyncComplete, status.FinalSyncComplete = p.inFinalSync(), p.vrg.Spec.RunFinalSync && lastWritesSent
	p.set(ClusterDataProtected, whole, "Uploaded")
	return nil
}

func (p *vrgPass) asSecondary(ctx context.Context) error {
	demoted, err := p.demoteRBD(ctx)
	if err := errors.Join(err, p.receiveCephFS(ctx), p.captureOnDemotion(ctx)); err != nil {
		return err
	}
	if p.version == NewerRamen {
		// It lets go of a demoted PVC, and then counts it as not ready for as long as it exists.
		demoted = len(p.rbd) == 0 && !slices.ContainsFunc(p.cephFS, (*selectedPVC).inUse)
	}
	status := &p.vrg.Status
	if status.State = ramenv1.UnknownState; demoted {
		status.State = ramenv1.SecondaryState
	}
	status.PrepareForFinalSyncComplete, status.FinalSyncComplete = false, false
	meta.RemoveStatusCondition(&status.Conditions, kubeObjectsReady)
	p.set(ClusterDataProtected, true, "Unused")
	return nil
}

func (p *vrgPass) finalize(ctx context.Context) error {
	released, err := p.releaseRBD(ctx)
	if err := errors.Join(err, p.releaseCephFS(ctx)); err != nil || !released || !controllerutil.RemoveFinalizer(p.vrg, vrgProtection) {
		return err
	}
	return client.IgnoreNotFound(p.Cluster.Update(ctx, p.vrg))
}

// selectedPVC is a PVC with what Ramen asks about it.
type selectedPVC struct {
	*PVC
	// volume has no handle until the PVC has a PV.
	volume            Volume
	mounted, attached bool
}

func (s *selectedPVC) deleted() bool { return s.DeletionTimestamp != nil }
func (s *selectedPVC) bound() bool   { return s.volume.Handle != "" }
func (s *selectedPVC) inUse() bool   { return s.mounted || s.attached }

func (p *vrgPass) selectPVCs(ctx context.Context) error {
	selector, err := metav1.LabelSelectorAsSelector(&p.vrg.Spec.PVCSelector)
	if err != nil {
		return err
	}
	for _, namespace := range namespacesOf(p.vrg) {
		var list corev1.PersistentVolumeClaimList
		if err := p.Cluster.Cache.List(ctx, &list, client.InNamespace(namespace), client.MatchingLabelsSelector{Selector: selector}); err != nil {
			return err
		}
		slices.SortFunc(list.Items, func(a, b PVC) int { return strings.Compare(a.Name, b.Name) })
		for i := range list.Items {
			switch pvc, err := p.inspect(ctx, &list.Items[i]); {
			case err != nil:
				return err
			case isCephFS(pvc.PVC):
				p.cephFS = append(p.cephFS, pvc)
			default:
				p.rbd = append(p.rbd, pvc)
			}
		}
	}
	return nil
}

// inspect counts any pod that names the PVC, even one that has finished.
func (p *vrgPass) inspect(ctx context.Context, c *PVC) (*selectedPVC, error) {
	var pods corev1.PodList
	if err := p.Cluster.Cache.List(ctx, &pods, client.InNamespace(c.Namespace), client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	pvc := &selectedPVC{PVC: c, mounted: slices.ContainsFunc(pods.Items, func(pod corev1.Pod) bool { return slices.Contains(pvcsOf(&pod), c.Name) })}
	if c.Status.Phase != corev1.ClaimBound {
		return pvc, nil
	}
	var err error
	if pvc.volume, err = p.VolumeOf(ctx, p.Cluster.Cache, c); err == nil && p.version != PlainRamen {
		pvc.attached, err = exists(ctx, p.Cluster.Cache, Attachment(c.Spec.VolumeName))
	}
	return pvc, err
}

// edit writes a PVC if that changes it.
func (p *vrgPass) edit(ctx context.Context, pvc *selectedPVC, change func()) error {
	before := pvc.ObjectMeta.DeepCopy()
	if change(); equality.Semantic.DeepEqual(before, &pvc.ObjectMeta) {
		return nil
	}
	return client.IgnoreNotFound(p.Cluster.Update(ctx, pvc.PVC))
}

// list puts a PVC in the status, with the conditions that it had there.
func (p *vrgPass) list(pvc *selectedPVC) *ramenv1.ProtectedPVC {
	entry := ramenv1.ProtectedPVC{
		Namespace: pvc.Namespace, Name: pvc.Name, Labels: pvc.Labels,
		StorageClassName: pvc.Spec.StorageClassName, AccessModes: pvc.Spec.AccessModes, Resources: pvc.Spec.Resources,
	}
	if i := slices.IndexFunc(p.known, func(k ramenv1.ProtectedPVC) bool { return k.Namespace == pvc.Namespace && k.Name == pvc.Name }); i >= 0 {
		entry.Conditions = p.known[i].Conditions
	}
	status := &p.vrg.Status
	status.ProtectedPVCs = append(status.ProtectedPVCs, entry)
	return &status.ProtectedPVCs[len(status.ProtectedPVCs)-1]
}
