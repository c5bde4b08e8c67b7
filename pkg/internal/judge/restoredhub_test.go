package judge_test

import (
	"slices"
	"testing"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
)

func TestRamenHasNotFinishedWithACopyThatItNeverLookedAt(t *testing.T) {
	for message, hasFinished := range map[string]bool{"Ready": true, "Failover allowed": false} {
		f := load(t, discoveredCase)
		f.DRPC.Status.Progression = ramenv1.ProgressionCompleted
		meta.SetStatusCondition(&f.DRPC.Status.Conditions, metav1.Condition{
			Type: ramenv1.ConditionPeerReady, Status: metav1.ConditionTrue, Reason: "Success", Message: message, ObservedGeneration: f.DRPC.Generation,
		})
		reasons := judge.Workload(*f).Reasons
		if slices.ContainsFunc(reasons, func(r v1alpha1.Reason) bool { return r.Reason == judge.RamenHasFinished }) != hasFinished {
			t.Errorf("with PeerReady saying %q the reasons are %v", message, reasons)
		}
	}
}
