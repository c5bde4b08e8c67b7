package e2e

import (
	"errors"
	"testing"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/failover-cleanup/failover-cleanup/test/scenario"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

// eachRamen plays a scenario that is the same on either Ramen: on the real one, or on the stand-in as the newer, and
// in the soak as the older too.
func eachRamen(t *testing.T, play func(*testing.T, scenario.Fleet, standin.RamenVersion)) {
	t.Parallel()
	versions := shared.RamenVersions()
	for _, version := range versions[rounds(len(versions)-1, 0):] {
		t.Run(string(version), func(t *testing.T) { play(t, beside(t), version) })
	}
}

// untouched gives an error if the add-on has done anything about the workload.
func untouched(w *scenario.Workload) error {
	return want(len(w.Cleanups()) == 0 && !w.Seen.Previewed() && len(w.Seen.OurDecisions()) == 0, "the add-on opened %v", w.Cleanups())
}

func TestAnOrdinaryFailoverAndRelocationAreLeftToArgoCD(t *testing.T) {
	eachRamen(t, func(t *testing.T, f scenario.Fleet, version standin.RamenVersion) {
		w := f.Workload(spec{Name: unique("ordinary"), Version: version, QuickPoll: true}).Deploy()
		t.Cleanup(w.Forget)
		w.Watch()
		w.FailOver(f.West)
		if w.AwaitPeerReady(ramenv1.FailedOver).Status.ActionStartTime == nil {
			t.Error("the failover has no start time")
		}
		w.AwaitRunningOn(f.West)
		w.AwaitProtectedOn(f.West)
		if kept := f.Exists(f.East, w.VRG()); kept != (version == standin.NewerRamen) {
			t.Errorf("%s Ramen has kept the old VRG: %t", version, kept)
		}

		back := w.Reversed()
		back.Watch()
		back.Seen.HomeMoves()
		w.Relocate(f.East)
		w.AwaitPeerReady(ramenv1.Relocated)
		w.AwaitRunningOn(f.East)
		w.AwaitProtectedOn(f.East)
		f.Must(errors.Join(untouched(w), untouched(back)))
	})
}
