package e2e

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
)

// fleetAsItIs gives the test's sandbox, and waits for no agent or manager.
func fleetAsItIs(t *testing.T) scenario.Fleet {
	t.Helper()
	s, err := lanes.sandboxOf(t)
	f := scenario.Fleet{T: t, Sandbox: s}
	f.Must(err)
	return f
}

// anyFleet is only for asking which programs are real, before a test has a sandbox.
func anyFleet(t *testing.T) scenario.Fleet { return scenario.Fleet{T: t, Sandbox: shared} }

// fleet gives a test a sandbox to itself, with the add-on enabled on both clusters.
func fleet(t *testing.T) scenario.Fleet {
	t.Helper()
	lanes.takeTurn(t)
	f := fleetAsItIs(t)
	tellOutcome(t)
	t.Cleanup(f.AuditDeletions)
	f.Enable(f.East, f.West)
	return f
}

// beside is fleet for a test that runs side by side with others. Neither its parent nor its subtests may call it too.
func beside(t *testing.T) scenario.Fleet {
	t.Helper()
	return onStage(t, false)
}

// inDisaster is beside for a test that waits for the shared disaster.
func inDisaster(t *testing.T) scenario.Fleet {
	t.Helper()
	return onStage(t, true)
}

func onStage(t *testing.T, forDisaster bool) scenario.Fleet {
	t.Helper()
	t.Parallel()
	stage, err := lanes.stage()
	anyFleet(t).Must(err)
	f := stage.Enter(t, forDisaster)
	tellOutcome(t)
	return f
}

var eastTracksByLabel sync.Once

// withDeliveries starts the pull model and Subscriptions on the stage. East's Argo CD tracks by label there.
func withDeliveries(f scenario.Fleet) scenario.Fleet {
	f.Helper()
	f.Use(sandbox.PullModel, sandbox.Subscriptions)
	eastTracksByLabel.Do(func() { f.TrackBy(f.East, "label") })
	return f
}

// alone is fleet with an orphan for each spec. On real Ramen those come from the shared disaster, so the test's turn
// comes after that, and other tests' orphans are waiting on the hub meanwhile.
func alone(t *testing.T, specs ...spec) (scenario.Fleet, []*scenario.Workload) {
	t.Helper()
	if !shared.RealRamen() {
		f := fleet(t)
		return f, f.Orphans(specs...)
	}
	f := beside(t)
	orphans := f.Orphans(specs...)
	f.Alone()
	f.Enable(f.East, f.West)
	for _, w := range orphans {
		dropWithdrawnCleanups(w)
	}
	return f, orphans
}

// dropWithdrawnCleanups leaves an orphan its open clean-up alone. A test that had its turn before, and disabled the
// add-on, has withdrawn the first.
func dropWithdrawnCleanups(w *scenario.Workload) {
	w.Helper()
	w.Eventually(w.Name+" has one clean-up, which is open", func() error {
		cleanups := w.Cleanups()
		for _, c := range cleanups {
			if c.Status.Phase == withdrawn {
				w.Delete(w.Hub, &c)
			}
		}
		return want(len(cleanups) == 1 && cleanups[0].Status.Phase != withdrawn, "it has %+v", cleanups)
	})
}

// aloneWith is alone for one orphan.
func aloneWith(t *testing.T, s spec) (scenario.Fleet, *scenario.Workload) {
	t.Helper()
	f, orphans := alone(t, s)
	return f, orphans[0]
}

// inTurn begins a test whose subtests are each alone, and run managers of their own.
func inTurn(t *testing.T) {
	t.Helper()
	if shared.RealRamen() {
		t.Parallel()
	} else {
		fleet(t).StopManagers()
	}
}

// rounds gives a count for this run, or for the soak.
func rounds(usual, soaking int) int {
	if soak {
		return soaking
	}
	return usual
}

var started = time.Now()

func progress(format string, arguments ...any) {
	fmt.Printf("%6s  %s\n", time.Since(started).Round(time.Second), fmt.Sprintf(format, arguments...))
}

func tellOutcome(t *testing.T) {
	began := time.Now()
	t.Cleanup(func() {
		outcome := "ok"
		switch {
		case t.Failed():
			outcome = "FAILED"
		case t.Skipped():
			outcome = "left out"
		}
		progress("%-8s %s (%s)", outcome, t.Name(), time.Since(began).Round(100*time.Millisecond))
	})
}
