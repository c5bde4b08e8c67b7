package moves

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/command/history"
)

func at(second int) *metav1.Time {
	return &metav1.Time{Time: time.Date(2026, 3, 1, 12, 0, second, 0, time.UTC)}
}

func record(name, action string, status v1alpha1.WorkloadMoveStatus) *v1alpha1.WorkloadMove {
	return &v1alpha1.WorkloadMove{
		ObjectMeta: metav1.ObjectMeta{Namespace: "ops", Name: name}, Status: status,
		Spec: v1alpha1.WorkloadMoveSpec{DRPlacementControl: "shop", Action: action, From: "east", To: "west"},
	}
}

func TestTheCSVInventsNoTimeAndHoldsNoFormula(t *testing.T) {
	var out strings.Builder
	err := Of([]*v1alpha1.WorkloadMove{
		record("a", "Relocate", v1alpha1.WorkloadMoveStatus{NewRunningAt: at(50), WaitingFor: "=1+1"}),
		record("b", "Failover", v1alpha1.WorkloadMoveStatus{Phase: v1alpha1.MoveFinished, AskedAt: at(30), OldStoppedAt: at(31), NewRunningAt: at(34)}),
		record("c", "Relocate", v1alpha1.WorkloadMoveStatus{Phase: v1alpha1.MoveFinished, AskedAt: at(0), OldStoppedAt: at(12), NewRunningAt: at(20), PeerReadyAt: at(22)}),
	}, "shop", history.Filter{}).WriteCSV(&out)
	rows := strings.Split(strings.ReplaceAll(out.String(), "2026-03-01T12:00:", ""), "\n")
	if diff := cmp.Diff([]string{
		"ops/c,ops/shop,Relocate,east,west,Finished,00Z,12Z,20Z,22Z,20,22,8,,,,",
		"ops/b,ops/shop,Failover,east,west,Finished,30Z,31Z,34Z,,4,,,,,,",
		"ops/a,ops/shop,Relocate,east,west,Moving,,,50Z,,,,,'=1+1,,,", "",
	}, rows[1:]); diff != "" || err != nil {
		t.Error(diff, err)
	}
}
