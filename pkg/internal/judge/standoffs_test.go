package judge_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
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

func TestAStalledDeletionNamesOnlyWhatIsSeenToHoldIt(t *testing.T) {
	used := found(cache, v1alpha1.MarkTerminating)
	used.Holders = []kube.Ref{{Kind: "Pod", Namespace: "shop", Name: "debug"}}
	for says, change := range map[string]func(*facts){
		"":               terminatingPVC(ramen.PVCFinalizer),
		"Pod shop/debug": unlisted(used),
	} {
		f := load(t, push)
		if change(f); !strings.Contains(f.Holdups(), says) || says == "" && f.Holdups() != "" {
			t.Errorf("got %q, want %q", f.Holdups(), says)
		}
	}
}

func TestAVRGIsListedOnlyOnceRamenHasWithdrawnItsWork(t *testing.T) {
	for name, change := range map[string]func(*facts){
		"listed":                      func(*facts) {},
		"this hub still has its work": func(f *facts) { f.HasWork = func(string) bool { return true } },
		"Ramen has completed":         func(f *facts) { f.DRPC.Status.Progression = "Completed" },
		"the DRPC is paused":          func(f *facts) { f.DRPC.Status.Progression = "Paused" },
	} {
		f := load(t, push)
		vrg := ramen.RefOf(f.Question.VolumeGroup)
		unlisted(found(vrg, v1alpha1.MarkLeft, v1alpha1.MarkAwaited))(f)
		change(f)
		if plan := judge.Workload(*f).Plan; slices.Contains(plan.Refs(), vrg) != (name == "listed") {
			t.Errorf("%s: the list is %v", name, plan.Refs())
		}
	}
}
