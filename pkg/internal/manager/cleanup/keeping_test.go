package cleanup

import (
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/workload"
)

var keepsData = options(func(o *Options) { o.KeepData = 7 * day })

// keep is the old cluster's agent, as far as KeepRequests go.
func (s *story) keep() (news bool) {
	for _, asked := range index.All[*v1alpha1.KeepRequest](s.objects()) {
		if workload.IsAnswered(asked) || s.keepsSlowly {
			continue
		}
		request := asked.DeepCopy()
		request.Status = v1alpha1.KeepRequestStatus{ObservedGeneration: request.Generation, Done: true}
		for _, pvc := range request.Spec.PVCs {
			volume := v1alpha1.KeptVolume{Namespace: pvc.Namespace, PVC: pvc.Name, UID: pvc.UID, Result: v1alpha1.ResultKept, Snapshot: "snapshot"}
			if s.cannotKeep != "" {
				volume.Result, volume.Snapshot, volume.Why = v1alpha1.ResultMissed, "", s.cannotKeep
			}
			request.Status.Volumes = append(request.Status.Volumes, volume)
		}
		if len(request.Spec.Objects) > 0 {
			request.Status.Manifests = &v1alpha1.KeptManifests{Name: "saved"}
		}
		s.must(s.Status().Update(s.t.Context(), request))
		s.snapshots, news = s.snapshots+1, true
	}
	return news
}

func TestNothingIsDeletedUntilItsSnapshotsAreReady(t *testing.T) {
	forEach(t, deletingFlows, func(t *testing.T, fl flow) {
		f := fl.start(t)
		f.keepsSlowly = true
		keepsData(f.story)
		if f.run(4 * time.Minute); f.deleted || f.deleting || f.cascades() || f.cleanup().Status.Reasons[0].Reason != judge.Keeping {
			t.Fatalf("deleted is %t, and the status %+v", f.deleted, f.cleanup().Status)
		}
		f.keepsSlowly = false
		f.run(time.Minute)
		f.checkCleaned()
		if kept := f.cleanup().Status.History[0].Kept; kept == nil || len(kept.Volumes) == 0 || kept.Volumes[0].Snapshot == "" {
			t.Errorf("the record says that %+v was kept", kept)
		}
	})
}

func TestAnAgentThatNeverKeepsHoldsTheCleanUp(t *testing.T) {
	f := byDecisionFlow.start(t)
	f.keepsSlowly = true
	keepsData(f.story)
	if f.run(time.Hour); f.deleted || f.cleanup().Status.Failure == nil || !strings.Contains(f.cleanup().Status.Failure.Message, "KeepRequest") {
		t.Errorf("deleted is %t, and the status %+v", f.deleted, f.cleanup().Status)
	}
}

func TestDataThatCannotBeKeptAsksWithItsCause(t *testing.T) {
	forEach(t, []flow{byDecisionFlow, pullFlow, discoveredFlow}, func(t *testing.T, fl flow) {
		f := fl.start(t)
		f.cannotKeep = "driver rbd has no VolumeSnapshotClass"
		keepsData(f.story)
		f.run(time.Hour)
		f.checkSpared()
		status := f.cleanup().Status
		if status.Phase != v1alpha1.PhaseNeedsApproval || status.Summary != judge.DataNotKept || !strings.Contains(status.Reasons[0].Message, f.cannotKeep) {
			t.Fatalf("the status is %+v", status)
		}
		approves(f.story)
		f.run(time.Minute)
		f.checkCleaned()
		if by := f.cleanup().Status.History[0].Approval.By; by != judge.Unnamed {
			t.Errorf("an approval with no name is on record as by %q", by)
		}
	})
}

func TestOnlyADiscoveredApplicationIsSavedWhileKeepingIsOff(t *testing.T) {
	forEach(t, deletingFlows, func(t *testing.T, fl flow) {
		asked := strings.Contains(strings.Join(fl.writes(t), ","), "KeepRequest")
		if asked != (fl.name == discoveredFlow.name) {
			t.Errorf("whether a KeepRequest was written is %t", asked)
		}
	})
}

func TestTheDRPCOverrulesTheManagerOnKeeping(t *testing.T) {
	for value, want := range map[string]struct {
		snapshots int
		summary   string
	}{"0": {}, "36h": {snapshots: 1}, " 7d ": {snapshots: 1}, "a week": {summary: judge.DataNotKept}} {
		f := byDecisionFlow.start(t)
		drpc(func(d *ramen.DRPC) { d.Annotations = map[string]string{v1alpha1.KeepDataAnnotation: value} })(f.story)
		if f.run(time.Minute); f.snapshots != want.snapshots || f.cleanup().Status.Summary != want.summary || f.deleted != (want.summary == "") {
			t.Errorf("with %q, snapshots were taken %d times, and the status is %+v", value, f.snapshots, f.cleanup().Status)
		}
	}
}

func TestAnApprovalOfAnotherDigestGetsANote(t *testing.T) {
	f := byDecisionFlow.start(t)
	manual(f.story)
	f.run(time.Minute)
	edit(f.story, f.cleanup(), func(c *v1alpha1.FailoverCleanup) { c.Spec.Approval = &v1alpha1.Approval{Digest: "0123", By: "me"} })
	f.run(time.Minute)
	f.checkSpared()
	if status := f.cleanup().Status; status.Summary != "ManualMode,ApprovalIgnored" || !strings.Contains(status.Reasons[1].Message, status.Digest) {
		t.Errorf("the status is %+v", status)
	}
}

func TestARecordComesBackFromAHubBackupAndCausesNothing(t *testing.T) {
	done := byDecisionFlow.start(t)
	done.run(time.Minute)
	saved := done.cleanup()
	if saved.Labels[ocm.NoBackupLabel] != "" {
		t.Fatal("the record is left out of backups")
	}
	for _, claimed := range []v1alpha1.Phase{v1alpha1.PhaseCleaned, v1alpha1.PhaseDeleting} {
		// The old copy is there, and all checks pass.
		f := byDecisionFlow.start(t)
		edit(f.story, f.cleanup(), func(c *v1alpha1.FailoverCleanup) {
			c.Spec.FinalStatus, c.Labels, c.Finalizers = saved.Spec.FinalStatus.DeepCopy(), nil, nil
			c.Spec.FinalStatus.Phase = claimed
		})
		f.run(time.Hour)
		f.checkSpared()
		if status := f.cleanup().Status; !status.Phase.Finished() || len(status.History) != 1 {
			t.Errorf("restored as %s, it has the status %+v", claimed, status)
		}
	}
}

func TestInAMassCleanUpTheRestGoByApplication(t *testing.T) {
	for waiting, want := range map[int]v1alpha1.Method{maxWaitingForDecision: v1alpha1.MethodPlacementDecision, maxWaitingForDecision + 1: v1alpha1.MethodApplication} {
		f := byDecisionFlow.start(t)
		for i := range maxPreviews + waiting {
			f.manager.turns.previews.enter(client.ObjectKey{Name: strings.Repeat("x", i+1)})
		}
		f.run(time.Minute)
		f.checkCleaned()
		if status := f.cleanup().Status; status.Method != want || (status.MethodReason == "") != (want == v1alpha1.MethodPlacementDecision) {
			t.Errorf("behind %d it went by %s (%s)", waiting, status.Method, status.MethodReason)
		}
	}
}
