package standin

import (
	"cmp"
	"context"
	"errors"
	"slices"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

const (
	// PVCProtection is the finalizer by which Ramen holds an RBD PVC until storage has demoted it.
	PVCProtection = "volumereplicationgroups.ramendr.openshift.io/pvc-vr-protection"
	// GroupedRBD is the storage class whose PVCs newer Ramen puts in one consistency group for each VRG and namespace.
	GroupedRBD = "rbd-grouped"

	ownerNameLabel        = "ramendr.openshift.io/owner-name"
	ownerNamespaceLabel   = "ramendr.openshift.io/owner-namespace-name"
	consistencyGroupLabel = "ramendr.openshift.io/consistency-group"
)

func (s *selectedPVC) held() bool { return controllerutil.ContainsFinalizer(s, PVCProtection) }

func (p *vrgPass) isGrouped(pvc *selectedPVC) bool {
	return p.version == NewerRamen && classOf(pvc.PVC) == GroupedRBD
}

func (p *vrgPass) promoteRBD(ctx context.Context) (err error) {
	for _, pvc := range p.rbd {
		switch {
		case !pvc.deleted():
			err = errors.Join(err, p.protect(ctx, pvc))
		case pvc.held() && p.takesDeletionAsAWish(pvc):
			p.Storage.stopMirroring(pvc.volume)
			p.Store.remove(p.pathOf(pvc))
			err = errors.Join(err, p.release(ctx, pvc))
		case pvc.held():
			p.list(pvc)
		}
	}
	return err
}

// takesDeletionAsAWish reports whether a PVC that is deleted under a primary loses its replica. Older Ramen cannot
// unprotect one, and goes on holding it.
func (p *vrgPass) takesDeletionAsAWish(pvc *selectedPVC) bool {
	return !p.inFinalSync() && (p.version == NewerRamen || p.version == PlainRamen && !pvc.mounted)
}

func (p *vrgPass) protect(ctx context.Context, pvc *selectedPVC) error {
	err := p.edit(ctx, pvc, func() {
		controllerutil.AddFinalizer(pvc, PVCProtection)
		p.labelAsOwn(pvc)
		if p.isGrouped(pvc) {
			pvc.Labels[consistencyGroupLabel] = p.vrg.Name
		}
	})
	if err != nil {
		return err
	}
	entry := p.list(pvc)
	if pvc.bound() {
		p.Storage.promote(pvc.volume)
	} else if p.version != PlainRamen {
		p.reportData(entry, "PVC not bound yet")
		return nil
	}
	p.reportData(entry, "")
	return p.archive(pvc, entry)
}

func (p *vrgPass) labelAsOwn(pvc *selectedPVC) {
	metav1.SetMetaDataLabel(&pvc.ObjectMeta, ownerNameLabel, p.vrg.Name)
	metav1.SetMetaDataLabel(&pvc.ObjectMeta, ownerNamespaceLabel, p.vrg.Namespace)
}

func (p *vrgPass) release(ctx context.Context, pvc *selectedPVC) error {
	return p.edit(ctx, pvc, func() {
		if controllerutil.RemoveFinalizer(pvc, PVCProtection) {
			for _, label := range []string{ownerNameLabel, ownerNamespaceLabel, consistencyGroupLabel} {
				delete(pvc.Labels, label)
			}
		}
	})
}

// reportData sets a PVC's DataReady, which is False while something is in the way.
func (p *vrgPass) reportData(entry *ramenv1.ProtectedPVC, obstacle string) {
	ready := conditionOf(DataReady, true, "Ready", p.vrg.Generation)
	if obstacle != "" {
		ready.Status, ready.Reason, ready.Message = metav1.ConditionFalse, "Progressing", obstacle
	}
	meta.SetStatusCondition(&entry.Conditions, ready)
}

// demoteRBD reports whether every PVC is demoted. Older Ramen holds them even so, until its VRG goes.
func (p *vrgPass) demoteRBD(ctx context.Context) (all bool, err error) {
	all = true
	for _, pvc := range p.rbd {
		obstacle := p.demote(pvc)
		switch all = all && obstacle == ""; {
		case obstacle == "" && (p.version == NewerRamen || p.version == PlainRamen && pvc.deleted()):
			err = errors.Join(err, p.release(ctx, pvc))
		case pvc.held():
			p.reportData(p.list(pvc), obstacle)
		}
	}
	return all, err
}

// releaseRBD lets go of a deleted VRG's PVCs, and reports whether it holds none. A secondary's must be demoted first.
func (p *vrgPass) releaseRBD(ctx context.Context) (all bool, err error) {
	all = true
	for _, pvc := range p.rbd {
		switch {
		case !pvc.held():
		case p.isPrimary() || p.demote(pvc) == "":
			p.Storage.stopMirroring(pvc.volume)
			err = errors.Join(err, p.release(ctx, pvc))
		default:
			all = false
		}
	}
	return all, err
}

// demote demotes a PVC's volume, or says what is in the way. A consistency group is demoted as one.
func (p *vrgPass) demote(pvc *selectedPVC) (obstacle string) {
	if p.isGrouped(pvc) && slices.ContainsFunc(p.rbd, func(other *selectedPVC) bool {
		return other.Namespace == pvc.Namespace && other.held() && p.isGrouped(other) && p.obstacleTo(other) != ""
	}) {
		obstacle = "another PVC of its consistency group is not ready"
	}
	if obstacle = cmp.Or(p.obstacleTo(pvc), obstacle); obstacle == "" && pvc.bound() {
		p.Storage.demote(pvc.volume)
	}
	return obstacle
}

// obstacleTo asks in Ramen's order. Only a failover demotes a PVC that is still wanted.
func (p *vrgPass) obstacleTo(pvc *selectedPVC) string {
	switch {
	case !pvc.deleted() && p.vrg.Spec.Action != ramenv1.VRGActionFailover:
		return "PVC is not deleted"
	case pvc.mounted:
		return "PVC is potentially in use by a pod"
	case pvc.attached:
		return "PVC is still attached to a node"
	case pvc.Labels[NotDemoted] != "":
		return "storage has not demoted the volume"
	}
	return ""
}
