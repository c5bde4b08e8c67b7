package judge_test

import (
	"strings"
	"testing"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

func terminatingPVC(finalizer string) func(*facts) {
	pvc := found(cache, v1alpha1.MarkTerminating)
	pvc.Finalizers = []string{finalizer}
	return unlisted(pvc)
}

func oldVRGIs(role v1alpha1.Role) func(*facts) {
	return func(f *facts) { f.OldCopy.Group.Role = role }
}

// A VRG that turned primary over a PVC that is being deleted would drop the PVC's replica.
func TestARemedyPromotesOnlyADemotedVRGWhosePVCsAreWhole(t *testing.T) {
	for name, row := range map[string]struct {
		change   func(*facts)
		promotes bool
	}{
		"a secondary VRG":             {all(), true},
		"a VRG that is being demoted": {oldVRGIs(v1alpha1.RoleDemoting), true},
		"a primary VRG":               {oldVRGIs(v1alpha1.RolePrimary), false},
		"no VRG":                      {func(f *facts) { f.OldCopy.Group = nil }, false},
		"no answer":                   {func(f *facts) { f.OldCopy = judge.Answer{Asked: true} }, false},
		"a PVC that is being deleted": {terminatingPVC(ramen.PVCFinalizer), false},
	} {
		f := load(t, push)
		f.DRPC.Spec.Action, f.DRPC.Status.Progression, f.HomeCopy.Objects = "Relocate", "Paused", nil
		row.change(f)
		first := judge.Workload(*f).Reasons[0]
		if first.Reason != "RelocationInterrupted" || strings.Contains(first.Message, "kubectl patch manifestwork -n east") != row.promotes {
			t.Errorf("%s gave %+v", name, first)
		}
	}
}

func TestEvictionIsAdvisedOnlyForRamensHoldUnderASecondaryVRG(t *testing.T) {
	for name, row := range map[string]struct {
		change  func(*facts)
		advised bool
	}{
		"Ramen's finalizer": {terminatingPVC(ramen.PVCFinalizer), true},
		"another finalizer": {terminatingPVC("example.com/never"), false},
		"a primary VRG":     {all(terminatingPVC(ramen.PVCFinalizer), oldVRGIs(v1alpha1.RolePrimary)), false},
	} {
		f := load(t, push)
		if row.change(f); (f.RamensHold() != "") != row.advised {
			t.Errorf("%s gave %q", name, f.RamensHold())
		}
	}
}
