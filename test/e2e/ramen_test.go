package e2e

import (
	"errors"
	"testing"
	"time"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

// eachRamen plays a scenario on the real Ramen, or side by side on both versions of the stand-in.
func eachRamen(t *testing.T, play func(*testing.T, scenario.Fleet, standin.RamenVersion)) {
	fleet(t)
	t.Parallel()
	for _, version := range shared.RamenVersions() {
		t.Run(string(version), func(t *testing.T) { play(t, beside(t), version) })
	}
}

// untouched gives an error if the add-on has done anything about the workload.
func untouched(w *scenario.Workload) error {
	return want(len(w.Cleanups()) == 0 && !w.Seen.Previewed() && len(w.Seen.OurDecisions()) == 0, "the add-on opened %v", w.Cleanups())
}

// argoCDRemoves runs the pass that Argo CD would within three minutes, once Ramen's decision names only these clusters.
func argoCDRemoves(w *scenario.Workload, from *sandbox.Cluster, decided ...string) {
	w.Helper()
	w.AwaitDecision(decided...)
	w.Throughout(time.Second, "a pass that deletes is not asked for", func() error { return w.Intact(from) })
	w.Refresh(w.Name)
	w.Eventually("Argo CD has removed the copy on "+from.Name, func() error {
		return want(w.Application(w.Name+"-"+from.Name) == nil, "it has not")
	})
}

func TestAnOrdinaryFailoverAndRelocationAreLeftToArgoCD(t *testing.T) {
	eachRamen(t, func(t *testing.T, f scenario.Fleet, version standin.RamenVersion) {
		w := f.Workload(spec{Name: unique("ordinary"), Version: version}).Deploy()
		t.Cleanup(w.Forget)
		w.Watch()
		w.FailOver(f.West)
		w.AwaitDemoted()
		if drpc := w.AwaitPhase(ramenv1.FailedOver, ramenv1.ProgressionCleaningUp); drpc.Status.ActionStartTime == nil {
			t.Error("the failover has no start time")
		}
		w.AwaitDecision("west")
		w.Refresh(w.Name)
		w.AwaitPeerReady(ramenv1.FailedOver)
		w.AwaitRunningOn(f.West)
		w.AwaitProtectedOn(f.West)
		if kept := f.Exists(f.East, w.Group()); kept != (version == standin.NewerRamen) {
			t.Errorf("%s Ramen has kept the old group: %t", version, kept)
		}

		back := w.Reversed()
		back.Watch()
		back.Seen.HomeMoves()
		w.Relocate(f.East)
		argoCDRemoves(back, f.West)
		w.AwaitPeerReady(ramenv1.Relocated)
		w.AwaitRunningOn(f.East)
		w.AwaitProtectedOn(f.East)
		f.Throughout(time.Second, "the add-on does nothing", func() error { return errors.Join(untouched(w), untouched(back)) })
	})
}
