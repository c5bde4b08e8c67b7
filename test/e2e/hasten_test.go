package e2e

import (
	"encoding/json"
	"errors"
	"testing"
	"time"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/test/kube"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

// No poll comes within the scenario's patience, so only the add-on can have driven these moves.
func TestMovesEndWithoutAnyPoll(t *testing.T) {
	f := fleet(t)
	w := f.Workload(spec{Name: unique("quick"), Version: f.NewestRamen(), Set: neverPolls})
	t.Cleanup(w.Forget)
	w.Deploy()
	// ACM's view is deaf for one interval after it first finds a VRG, which cannot be hastened.
	if !f.RealRamen() {
		f.PollViewsEvery(time.Hour)
	}
	w.Relocate(f.West)
	w.AwaitMoveFinished(ramenv1.ActionRelocate)
	w.AwaitProtectedOn(f.West)
	w.FailOver(f.East)
	w.AwaitMoveFinished(ramenv1.ActionFailover)
	w.AwaitNoPods(f.West)

	var listed struct {
		Moves []struct {
			Action, From                                     string
			AskedAt, OldStoppedAt, NewRunningAt, PeerReadyAt time.Time
			SecondsToRunning                                 *int
		}
	}
	f.Must(json.Unmarshal([]byte(f.Command("", "moves", w.Name, "-o", "json").Stdout), &listed))
	f.Must(want(len(listed.Moves) == 2 && listed.Moves[0].From == "east" && listed.Moves[1].Action == "Failover", "the moves are %+v", listed))
	for _, m := range listed.Moves {
		f.Must(want(!m.AskedAt.IsZero() && !m.NewRunningAt.Before(m.AskedAt) && !m.PeerReadyAt.Before(m.OldStoppedAt) && m.SecondsToRunning != nil, "a move is %+v", m))
	}
	contains(t, f.Command("", "moves", w.Name).Stdout, "Relocate from east to west, Finished", "running on west", "PeerReady")
	f.AwaitMetric(f.Leader(), `failover_cleanup_move_seconds_count{action="Relocate",until="running"}`, atLeast(1))
}

// Older Ramen does not wait for the PVC, and no clean-up takes it once Ramen has completed.
func TestAHastenedFailoverLeavesNoPVCOfAStatefulSetBehind(t *testing.T) {
	f := fleet(t)
	w := f.Workload(spec{Name: unique("left"), Version: standin.OlderRamen, Set: neverPolls, OnlyInGit: true, InGit: loneStatefulSet})
	t.Cleanup(w.Forget)
	w.Deploy()
	if f.RealRamen() {
		f.PollViewsEvery(standin.ACMViewInterval)
	} else {
		f.PollViewsEvery(time.Hour)
	}
	w.FailOver(f.West)
	w.AwaitMoveFinished(ramenv1.ActionFailover)
	f.Eventually("the old PVC has gone", func() error {
		return want(!f.Exists(f.East, kube.Named(&corev1.PersistentVolumeClaim{}, w.Namespace, "data-db-0")), "it is there")
	})
}

func TestTheOldCopyOfALiveClusterIsNotHastenedAwayUnderAPrimaryVRG(t *testing.T) {
	f := beside(t)
	w := f.Workload(spec{Name: unique("live"), Version: standin.OlderRamen, Set: neverPolls})
	t.Cleanup(w.Forget)
	w.Deploy().HoldDemotion()
	w.FailOver(f.West)
	w.AwaitFailedOver()
	w.AwaitMove("waiting", func(m *v1alpha1.WorkloadMove) bool { return m.Status.WaitingFor != "" })
	f.Throughout(3*time.Second, "the old copy stays", func() error {
		app := f.Application(w.Old())
		return errors.Join(w.Intact(f.East), want(app != nil && app.DeletionTimestamp == nil, "its Application was deleted"))
	})
	w.Demote().AwaitMended()
	w.AwaitRunningOn(f.West)
}

func TestAMoveThatEndedWhileTheManagerWasDownIsRecordedWithWhatIsKnown(t *testing.T) {
	f := fleet(t)
	w := f.Workload(spec{Name: unique("unseen"), Version: f.NewestRamen(), QuickPoll: true})
	t.Cleanup(w.Forget)
	w.Deploy()
	f.StopManagers()
	w.Relocate(f.West)
	drpc := w.AwaitPeerReady(ramenv1.Relocated)
	w.AwaitRunningOn(f.West)
	started := time.Now()
	f.RunManager(nil)
	status := w.AwaitMoveFinished(ramenv1.ActionRelocate).Status
	f.Must(want(status.AskedAt.Equal(drpc.Status.ActionStartTime) && status.OldStoppedAt == nil &&
		status.NewRunningAt != nil && status.NewRunningAt.Time.Before(started) && status.PeerReadyAt != nil && status.PeerReadyAt.Time.Before(started), "the record is %+v", status))
}
