package kind

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/lists"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

// This file is what the kinds share whose tool may leave a PVC that Ramen waits for.

// LeftPVCsPlan is the list once the tool has finished. A PVC that is marked to be kept joins it only when Ramen
// waits for nothing else.
func LeftPVCsPlan(f *judge.Facts) lists.List {
	left := f.OldCopy.With(v1alpha1.MarkLeft)
	waitsForOthers := slices.ContainsFunc(left, func(o v1alpha1.FoundObject) bool {
		return !lists.Stays(o) && !o.Has(v1alpha1.MarkTerminating) && !isVolSyncsAtHome(f, o)
	})
	plan := lists.List{Whole: true}
	for _, o := range f.OldCopy.Objects {
		switch {
		case o.Has(v1alpha1.MarkLeft) && !o.Has(v1alpha1.MarkSkip) && (!lists.Stays(o) || !waitsForOthers):
			plan.Delete = append(plan.Delete, o)
		case f.OldCopy.Deployer == nil && lists.Stays(o) && !lists.IsPVC(o), o.Has(v1alpha1.MarkLeft):
			plan.Stay = append(plan.Stay, o.Resource)
		}
	}
	SpareVolSyncs(f, &plan)
	return plan
}

// SpareVolSyncs leaves the PVCs that only the home's VRG still shows to be VolSync's. Ramen syncs into them.
func SpareVolSyncs(f *judge.Facts, plan *lists.List) {
	plan.Spare(func(o v1alpha1.FoundObject) bool { return o.Has(v1alpha1.MarkLeft) && isVolSyncsAtHome(f, o) })
}

func isVolSyncsAtHome(f *judge.Facts, pvc v1alpha1.FoundObject) bool {
	return !f.Moving && f.HomeCopy.Known() && f.HomeCopy.Group != nil && slices.Contains(f.HomeCopy.Group.VolSync, lists.Key(pvc))
}

// LeftPVCTargets gives the PVCs of a list that the tool leaves.
func LeftPVCTargets(list *lists.List) (targets []v1alpha1.Target) {
	for _, o := range kube.Filter(list.Delete, lists.Marked(v1alpha1.MarkLeft)) {
		targets = append(targets, v1alpha1.Target{Resource: o.Resource, UID: o.UID})
	}
	return targets
}

// MayBeLeft reports a PVC in the namespace of the workload's VRG, which protects none elsewhere.
func MayBeLeft(q v1alpha1.Question, ref kube.Ref) bool {
	return kube.KindOf(ref) == kube.PVC && ref.Name != "" && strings.HasPrefix(q.VolumeGroup, ref.Namespace+"/")
}

// LeftPVCObjection stops an order at a PVC that is no longer as it was judged.
func (s *Spot) LeftPVCObjection() string {
	found := make(map[types.UID]v1alpha1.FoundObject, len(s.Found.Objects))
	for _, o := range s.Found.Objects {
		found[o.UID] = o
	}
	for _, pvc := range s.Left {
		switch o, isFound := found[pvc.UID]; {
		case !pvc.Is(kube.PVC) || pvc.Terminating:
		case !isFound || o.Has(v1alpha1.MarkUntracked):
			return pvc.String() + " is no longer this workload's to delete"
		case pvc.Skip, (lists.Stays(o) || pvc.Confirm) && !slices.Contains(s.Order.Confirmed, pvc.UID):
			return pvc.String() + " is now marked to be kept"
		}
	}
	return ""
}

// LeftPVCSteps is PVCSteps once the tool has finished.
func (s *Spot) LeftPVCSteps() (steps []Step, waitsFor string) {
	if !lists.ToolHasFinished(&s.Found) {
		return nil, ""
	}
	return s.PVCSteps()
}
