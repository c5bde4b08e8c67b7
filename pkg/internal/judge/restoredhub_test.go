package judge_test

import (
	"slices"
	"testing"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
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

func TestNobodyIsAskedAboutPVCsThatRamenHasStoppedWaitingFor(t *testing.T) {
	f := load(t, "real-failover-claim-stays")
	f.DRPC, f.OldCopy.Group = ramen.AsCompleted(f.DRPC), nil
	if v := judge.Workload(*f); v.Phase != v1alpha1.PhaseWaiting || v.Has(judge.VolumeGroupGone) {
		t.Errorf("the verdict is %s, with %v", v.Phase, v.Reasons)
	}
}
