package e2e

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/failover-cleanup/failover-cleanup/test/scenario"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

// fate is what befalls one workload in the disaster, and how that must end once east is back.
type fate struct {
	name string
	spec spec
	at   scenario.Moment
	// act is what its owner does then. By default that is a failover to west.
	act  func(*scenario.Workload)
	ends func(*testing.T, *scenario.Workload)
}

var fates = []fate{
	{name: "a failover came before the hub loss", at: scenario.EastIsLost, ends: cleanedWithNoStartTime},
	{name: "a failover comes after the restore", at: scenario.HubIsRestored, ends: mendedByRamenOrByUs},
	{name: "the backup missed a failover", at: scenario.BackupIsTaken, ends: laterWritesAreKept},
	{name: "a failback is asked too soon", at: scenario.EastIsLost, spec: spec{Set: optOut}, ends: failbackIsSetBack},
	{name: "the DRPC is deleted", at: scenario.EastIsLost, spec: spec{Set: optOut}, ends: podOwnersAreDeletedByHand},
	{name: "no pod uses the PVC", at: scenario.EastIsLost, spec: spec{Set: optOut, Deployment: "spec: {replicas: 0}"}, ends: idleCopyIsCleaned},
	{
		// In manual mode the old copy's deletion is not hastened, so it is still there when the hub is lost.
		name: "a relocation is interrupted", at: scenario.AllAreProtected, spec: spec{Set: neverPolls, DRPC: manualMode}, ends: onlyCopyIsKept,
		act: func(w *scenario.Workload) {
			w.Relocate(w.West)
			w.AwaitDemoted()
		},
	},
}

func TestWorkloadsThroughAHubLoss(t *testing.T) {
	t.Parallel()
	for _, version := range shared.RamenVersions() {
		for _, fate := range fates {
			t.Run(fmt.Sprint(fate.name, " on ", version), func(t *testing.T) {
				s := fate.spec
				s.Name, s.Version, s.QuickPoll = unique("fate"), version, true
				w := inDisaster(t).Workload(s)
				t.Cleanup(w.Forget)
				if w.Deploy().Until(fate.at); fate.act != nil {
					fate.act(w)
				} else {
					failOverAt(w, fate.at)
				}
				if w.Until(scenario.HubIsRestored); fate.at == scenario.EastIsLost {
					w.AwaitFailedOver()
					w.AwaitRunningOn(w.West)
				}
				w.Watch()
				w.Until(scenario.EastIsBack)
				fate.ends(t, w)
			})
		}
	}
}

// failOverAt fails over to west while east is away, and waits until the workload is protected there.
func failOverAt(w *scenario.Workload, moment scenario.Moment) {
	w.Helper()
	if w.Until(moment); moment == scenario.HubIsRestored {
		w.AwaitProgression(ramenv1.ProgressionActionPaused)
	}
	w.FailOver(w.West)
	w.AwaitFailedOver()
	w.AwaitRunningOn(w.West)
	w.AwaitProtectedOn(w.West)
}

func cleanedWithNoStartTime(t *testing.T, w *scenario.Workload) {
	recorded := fmt.Sprint(w.AwaitCleaned("").Status.History)
	// Only older Ramen gives up the old VRG, which the lost hub's work then keeps.
	if hasVRG := strings.Contains(recorded, "VolumeReplicationGroup "); hasVRG != (w.Version == standin.OlderRamen) {
		t.Errorf("on %s Ramen the record is %s", w.Version, recorded)
	}
	w.AwaitMended()
	if start := w.AwaitPeerReady(ramenv1.FailedOver).Status.ActionStartTime; start != nil {
		t.Errorf("the restored DRPC has the start time %v", start)
	}
}

// Newer Ramen has the ApplicationSet take the old copy back, and so needs no help.
func mendedByRamenOrByUs(_ *testing.T, w *scenario.Workload) {
	if w.Version == standin.OlderRamen {
		w.AwaitCleaned("")
		w.AwaitMended()
		return
	}
	w.AwaitDecision("west")
	w.Eventually("Argo CD has removed the old Application", func() error {
		app := w.Application(w.Old())
		return want(app == nil, "it is %+v", app)
	})
	w.AwaitMended()
	w.Must(errors.Join(untouched(w), want(!w.Exists(w.East, w.Objects()[0]), "the old PVC is still there")))
}
