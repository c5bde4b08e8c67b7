package e2e

import (
	"errors"
	"fmt"
	"sync"
	"testing"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

// moment is a point in the disaster at which a workload's owner acts.
type moment int

const (
	allIsWell moment = iota
	eastIsLost
	backupIsTaken
	hubIsRestored
)

// fate is what befalls one workload in the disaster, and how that must end once east is back.
type fate struct {
	name string
	spec spec
	at   moment
	// begin asks Ramen for something, and await waits for it. By default that is a failover to west.
	begin, await func(*scenario.Workload)
	ends         func(*testing.T, *scenario.Workload)
}

var fates = []fate{
	{name: "a failover came before the hub loss", at: eastIsLost, ends: cleanedWithNoStartTime},
	{name: "a failover comes after the restore", at: hubIsRestored, ends: mendedByRamenOrByUs},
	{name: "the backup missed a failover", at: backupIsTaken, ends: laterWritesAreKept},
	{name: "a failback is asked too soon", at: eastIsLost, spec: spec{Set: optOut}, ends: failbackIsSetBack},
	{name: "the DRPC is deleted", at: eastIsLost, spec: spec{Set: optOut}, ends: podOwnersAreDeletedByHand},
	{name: "no pod uses the claim", at: eastIsLost, spec: spec{Set: optOut, Deployment: "spec: {replicas: 0}"}, ends: idleCopyIsCleaned},
	{
		name: "a relocation is interrupted", at: allIsWell, spec: spec{Set: neverPolls}, ends: onlyCopyIsKept,
		begin: func(w *scenario.Workload) { w.Relocate(w.West) }, await: (*scenario.Workload).AwaitDemoted,
	},
}

// Nothing here is planted, and all the workloads share one loss of east and of the hub.
func TestWorkloadsThroughAHubLoss(t *testing.T) {
	f := fleet(t)
	workloads := map[*scenario.Workload]fate{}
	for _, version := range f.RamenVersions() {
		for _, fate := range fates {
			fate.spec.Name, fate.spec.Version = unique("fate"), version
			workloads[f.Workload(fate.spec).Launch()] = fate
		}
	}
	for w := range workloads {
		w.AwaitDeployed()
	}
	play(workloads, allIsWell)
	f.East.Lose()
	rejoin := sync.OnceFunc(f.Rejoin)
	// The next test needs east, however this one ends.
	defer rejoin()
	play(workloads, eastIsLost)
	backup := f.TakeBackup()
	play(workloads, backupIsTaken)
	f.LoseHub(backup, f.West)
	play(workloads, hubIsRestored)
	for w, fate := range workloads {
		if fate.at == eastIsLost {
			w.AwaitRunningOn(f.West)
		}
		w.Watch()
	}
	rejoin()

	for w, fate := range workloads {
		t.Run(fmt.Sprint(fate.name, " on ", w.Version), func(t *testing.T) {
			t.Parallel()
			w := w.In(t)
			t.Cleanup(w.Forget)
			fate.ends(t, w)
		})
	}
}

// play begins all that happens at a moment, and only then waits for it.
func play(workloads map[*scenario.Workload]fate, now moment) {
	var waits []func()
	for w, fate := range workloads {
		switch {
		case fate.at != now:
		case fate.begin != nil:
			fate.begin(w)
			waits = append(waits, func() { fate.await(w) })
		default:
			if now == hubIsRestored {
				w.AwaitProgression(ramenv1.ProgressionActionPaused)
			}
			w.FailOver(w.West)
			waits = append(waits, func() { awaitFailover(w) })
		}
	}
	for _, wait := range waits {
		wait()
	}
}

func awaitFailover(w *scenario.Workload) {
	w.Helper()
	w.AwaitPhase(ramenv1.FailedOver, ramenv1.ProgressionCleaningUp, ramenv1.ProgressionWaitOnUserToCleanUp)
	// Older Ramen swaps the clusters in its decision, and a pass that deletes is not asked for.
	w.Refresh(w.Name)
	w.AwaitRunningOn(w.West)
	w.AwaitProtectedOn(w.West)
}

func cleanedWithNoStartTime(t *testing.T, w *scenario.Workload) {
	if w.Version == standin.OlderRamen {
		w.AwaitNoPods(w.East)
		stalled := w.Await(v1alpha1.PhaseDeleting, "DeletionStalled")
		contains(t, messages(stalled), "VolumeReplicationGroup "+w.Namespace+"/"+w.Name, "lost hub's AppliedManifestWork")
	}
	w.AwaitCleaned("")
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
	w.Refresh(w.Name)
	w.Eventually("Argo CD has removed the old Application", func() error {
		w.RetryIfUnreachable(w.Old())
		app := w.Application(w.Old())
		return want(app == nil, "it is %+v", app)
	})
	w.AwaitMended()
	w.Must(errors.Join(untouched(w), want(!w.Exists(w.East, w.Objects()[0]), "the old claim is still there")))
}
