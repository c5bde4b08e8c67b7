package judge_test

import (
	"slices"
	"strings"
	"testing"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

func completedWith(peerReady string) func(*facts) {
	return func(f *facts) {
		f.DRPC.Status.Progression = ramenv1.ProgressionCompleted
		meta.SetStatusCondition(&f.DRPC.Status.Conditions, metav1.Condition{
			Type: ramenv1.ConditionPeerReady, Status: metav1.ConditionTrue, Reason: "Success", Message: peerReady, ObservedGeneration: f.DRPC.Generation,
		})
	}
}

func TestTheRemedyForASkippedDemotionAlwaysChangesTheSpec(t *testing.T) {
	for preferred, patched := range map[string]string{"east": "west", "west": "east"} {
		f := load(t, push)
		all(completedWith("Failover allowed"), oldVRGIs(v1alpha1.RolePrimary))(f)
		f.DRPC.Spec.PreferredCluster = preferred
		if first := judge.Workload(*f).Reasons[0]; !strings.Contains(first.Message, `{"action":"Failover","preferredCluster":"`+patched+`"}`) {
			t.Errorf("with %s preferred, the first reason is %+v", preferred, first)
		}
	}
}

func TestRamenHasNotFinishedWithACopyThatItNeverLookedAt(t *testing.T) {
	for message, hasFinished := range map[string]bool{"Ready": true, "Failover allowed": false} {
		f := load(t, discoveredCase)
		completedWith(message)(f)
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
