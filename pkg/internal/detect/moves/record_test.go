package moves_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/moves"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/report"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/snapshot"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

func at(second int) *metav1.Time {
	return &metav1.Time{Time: time.Date(2026, 3, 1, 9, 0, second, 0, time.UTC)}
}

// failover gives a failover to west that Ramen is cleaning up after, with an open record and with words of its hub replaced.
func failover(t *testing.T, replace ...string) (*moves.Move, index.View) {
	text, err := os.ReadFile("../../../../test/cases/runbook/hub.yaml")
	objects := strings.NewReplacer(replace...).Replace(string(text))
	saved, readErr := snapshot.ReadHub(t.Context(), snapshot.Stream{In: strings.NewReader(objects)}, index.Workloads)
	if err != nil || readErr != nil {
		t.Fatal(err, readErr)
	}
	hub := saved.View()
	move := moves.Of(hub, hub.DRPC("openshift-gitops/shop-drpc"))
	move.Record = move.NewRecord(nil)
	return move, hub
}

func TestARecordHasOnlyTheTimesThatSomeoneSaw(t *testing.T) {
	running := func(since int) report.Move {
		return report.Move{Pods: report.Running, Since: at(since), VRG: ramen.Primary}
	}
	for name, row := range map[string]struct {
		askedAt        *metav1.Time
		atOld, atHome  report.Move
		stopped, ranAt *metav1.Time
	}{
		"a move on a lost hub":           {atOld: report.Move{Pods: report.NoPods}, atHome: running(5), ranAt: at(5)},
		"a move that was watched":        {askedAt: at(1), atOld: report.Move{Pods: report.Stopped, Since: at(9)}, atHome: running(5), stopped: at(9), ranAt: at(5)},
		"times from before it was asked": {askedAt: at(10), atOld: report.Move{Pods: report.Stopped, Since: at(9)}, atHome: running(5)},
		"the target's own old copy":      {askedAt: at(1), atHome: report.Move{Pods: report.Running, Since: at(5), VRG: ramen.Secondary}},
	} {
		move, hub := failover(t)
		move.AtOld, move.AtHome = row.atOld, row.atHome
		got := move.Status(hub, moves.Seen{Now: at(30).Time, AskedAt: row.askedAt})
		want := v1alpha1.WorkloadMoveStatus{
			Phase: v1alpha1.MoveMoving, AskedAt: row.askedAt, OldStoppedAt: row.stopped, NewRunningAt: row.ranAt,
			WaitingFor: "DRPlacementControl openshift-gitops/shop-drpc is not PeerReady.",
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestAWorkloadRunsNowhereOnlyOnTheWordOfItsNewHome(t *testing.T) {
	for atHome, want := range map[report.Pods]bool{report.NoPods: true, report.Present: true, report.Running: false, "": false} {
		move, hub := failover(t, "ManagedClusterConditionAvailable, status: 'True'", "ManagedClusterConditionAvailable, status: Unknown")
		move.AtHome.Pods = atHome
		if got := move.Status(hub, moves.Seen{}); got.RunsNowhere != want || got.WaitingFor != "ManagedCluster east is not Available." {
			t.Errorf("with %q at home, the status is %+v", atHome, got)
		}
	}
}

func TestAMissedPVCStaysMissedWhateverIsAnsweredLater(t *testing.T) {
	move, hub := failover(t)
	for _, result := range []v1alpha1.KeepResult{v1alpha1.ResultMissed, v1alpha1.ResultKept} {
		request := &v1alpha1.KeepRequest{Status: v1alpha1.KeepRequestStatus{Done: true, Kept: v1alpha1.Kept{Volumes: []v1alpha1.KeptVolume{{PVC: "data", Result: result}}}}}
		move.Record.Status = move.Status(hub, moves.Seen{Snapshots: request})
	}
	if got := fmt.Sprint(move.Record.Status.Volumes); !move.Record.Status.VolumesSettled || !strings.Contains(got, "missed") || strings.Contains(got, "kept") {
		t.Errorf("the volumes are %s", got)
	}
}
