package cleanup

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
)

// midCascade has a local Application's cascade under way, and an agent that has since gone away.
func midCascade(t *testing.T) *fleet {
	f := pullFlow.start(t)
	f.cascadeIsSlow = true
	if f.run(time.Second); !f.deleting {
		t.Fatalf("no deletion has begun: %+v", f.cleanup().Status)
	}
	f.agentIsAway = true
	return f
}

const haltCommand = "`kubectl patch --context east -n openshift-gitops applications.argoproj.io shop-east --type merge -p"

func (f *fleet) expectReason(reason, says string) {
	f.t.Helper()
	reasons := f.cleanup().Status.Reasons
	if !slices.ContainsFunc(reasons, func(r v1alpha1.Reason) bool { return r.Reason == reason && strings.Contains(r.Message, says) }) {
		f.t.Fatalf("want %s with %q, got %+v", reason, says, reasons)
	}
}

func TestAStopWaitsForTheAgentHoweverLongItIsAwayAndSaysHowToHaltByHand(t *testing.T) {
	for _, name := range []string{"an opt-out", "a deleted DRPC", "a deleted DRPolicy", "a disabled add-on", "a deleted clean-up"} {
		t.Run(name, func(t *testing.T) {
			f := midCascade(t)
			stops[name](f)
			if f.run(time.Hour); f.order() == nil || !f.order().Stop || !slices.Equal(f.lent, []string{"get", "patch"}) || !f.isStalled() {
				t.Fatalf("the order is %+v, and the agent has %v", f.order(), f.lent)
			}
			f.expectReason(judge.StepFailed, haltCommand)
			f.agentIsAway = false
			f.run(longEnough)
			f.checkSpared()
		})
	}
}

func TestAStopWaitsForNoAgentOnAClusterThatHasLeftTheHub(t *testing.T) {
	f := midCascade(t)
	stops["a disabled add-on"](f)
	f.run(time.Minute)
	f.must(f.Delete(t.Context(), f.objects().reading().Cluster("east").DeepCopy()))
	if f.run(longEnough); f.order() != nil || f.objects().reading().AddOn("east") != nil {
		t.Errorf("the order is %+v, or the add-on is still held", f.order())
	}
}

func TestAStopOfWhatCannotCascadeLapsesWithItsOrder(t *testing.T) {
	f := discoveredFlow.start(t)
	f.cascadeIsSlow = true
	f.run(time.Second)
	f.agentIsAway = true
	optsOut(f.story)
	if f.run(2 * time.Minute); f.order() != nil || len(f.lent) > 0 {
		t.Errorf("the order is %+v, and the agent has %v", f.order(), f.lent)
	}
}

func TestAnUninstallThatCannotHaltACascadeFailsAndSaysHow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := midCascade(t)
		if err := f.uninstall(); err == nil || !strings.Contains(err.Error(), haltCommand) || !f.order().Stop {
			t.Fatalf("it gave %v, and left the order %+v", err, f.order())
		}
		f.agentIsAway = false
		f.must(f.uninstall())
		f.run(time.Second)
		f.checkSpared()
	})
}

func TestARightThatComesLateStillEndsInCleaned(t *testing.T) {
	f := pullFlow.start(t)
	f.grantIsLate = true
	f.run(45 * time.Second)
	f.expectReason(deletionStalled, "the agent on east to begin")
	f.grantIsLate = false
	if pullFlow.finish(f); f.isStalled() || f.cleanup().Status.Probe != f.cleanup().CreationTimestamp.UnixMilli() {
		t.Errorf("it is stalled, or needed a second attempt: %+v", f.cleanup().Status)
	}
}

func TestARightThatNeverComesIsToldAndTriedAgain(t *testing.T) {
	f := pullFlow.start(t)
	f.grantIsLate = true
	f.run(65 * time.Second)
	f.expectReason(judge.StepFailed, "ManifestWork east/"+v1alpha1.GrantName)
	f.grantIsLate = false
	pullFlow.finish(f)
}

func TestADeletionThatASilentAgentFinishedIsCleanedWhenItSaysSo(t *testing.T) {
	f := pullFlow.start(t)
	f.moment = func() { f.agentIsAway = f.agentIsAway || f.deleting }
	f.run(longEnough)
	f.expectReason(judge.StepFailed, "the agent on east")
	f.agentIsAway = false
	agentReportsGone(f.story)
	pullFlow.finish(f)
}

func TestNothingIsDeletedUntilAnAgentOfAnEarlierReleaseIsUpgraded(t *testing.T) {
	forEach(t, deletingFlows, func(t *testing.T, fl flow) {
		f := fl.start(t)
		f.oldCopy.OrderVersion = 0
		f.run(time.Hour)
		f.checkSpared()
		f.expectReason("ClusterUnavailable", "is of an earlier release")
		f.oldCopy.OrderVersion = v1alpha1.OrderVersion
		fl.finish(f)
	})
}

func TestAnOrderCarriesJustTheGuardsThatWereApproved(t *testing.T) {
	f := pullFlow.start(t)
	pvc := &f.oldCopy.Objects[1]
	f.cascadeIsSlow, f.oldCopy.Deployer.Guard, pvc.Marks = true, "has the sync option Delete=false", append(pvc.Marks, v1alpha1.MarkConfirm)
	f.run(time.Minute)
	f.checkSpared()
	approves(f.story)
	f.run(time.Second)
	if order := f.order(); order.Guard != f.oldCopy.Deployer.Guard || !slices.Equal(order.Confirmed, []types.UID{pvc.UID}) || order.FinalSync {
		t.Errorf("the order is %+v", order)
	}
}
