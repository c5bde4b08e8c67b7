package judge_test

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/orphans"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/lists"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
)

// hazard is a change to a case in which all is well, and the reasons that follow. With stops, it also ends a deletion.
type hazard struct {
	in, name, reasons string
	stops             bool
	cause             func(*facts)
}

const (
	stops, holds = true, false

	deployment = 0
)

var hazards = []hazard{
	{push, "a dry run", "TestFailover", stops, func(f *facts) { f.DRPC.Spec.DryRun = true }},
	{push, "a backup that missed the failover", "OldCopyIsNewer,NewerThanFailover,NoFailoverRecorded", stops, func(f *facts) { relocated(f); date(f.OldCopy, &late) }},
	{push, "no failover, and no look at the home", "OldCopyIsNewer,NoFailoverRecorded", holds, func(f *facts) { relocated(f); f.HomeCopy = judge.Answer{} }},
	{push, "a failback asked too soon", "MoveAskedTooSoon", stops, func(f *facts) { f.MoveAsked = true }},
	{push, "a move back to the later writes", "OldCopyIsNewer,NewerThanFailover", stops, func(f *facts) { f.MoveAsked = true; date(f.OldCopy, &late) }},
	{push, "a DRPC being deleted", "ProtectionRemoved", stops, func(f *facts) { f.DRPC.DeletionTimestamp = &late }},
	{push, "a paused relocation", "RelocationInterrupted,FailoverInProgress,NoLiveCopy,NoFailoverRecorded", stops, func(f *facts) {
		f.DRPC.Spec.Action, f.DRPC.Status.Progression, f.HomeCopy.Objects = "Relocate", "Paused", nil
	}},
	{push, "a demotion that Ramen has skipped", "DemotionSkipped,VolumeGroupNotSecondary", stops, all(completedWith("Failover allowed"), oldVRGIs(v1alpha1.RolePrimary))},
	{push, "a set that opts out", "OptedOut", stops, func(f *facts) { f.OptOuts = []string{"ApplicationSet shop"} }},
	{push, "a DRPC that opts out with no value", "OptedOut", stops, annotated(v1alpha1.SkipAnnotation, "")},
	{push, "a cluster that opts out", "OptedOut", stops, func(f *facts) { f.Old.Cluster.Annotations = map[string]string{v1alpha1.SkipAnnotation: "yes"} }},
	{push, "two hubs", "HubNotActive", stops, func(f *facts) {
		f.Backups = []*ocm.BackupSchedule{{Status: ocm.BackupStatus{Phase: "BackupCollision"}}}
	}},
	{push, "an answer that is too large", "TooLarge", holds, func(f *facts) {
		f.OldCopy.Inventory = &v1alpha1.Inventory{TooLarge: true, OrderVersion: v1alpha1.OrderVersion}
	}},
	{push, "an oversized answer that does not say so", "TooLarge", holds, func(f *facts) { f.OldCopy.Objects = slices.Repeat(f.OldCopy.Objects, 1001) }},
	{push, "a full record", "TooLarge", holds, func(f *facts) { f.Recorded = 4000 }},
	{push, "the old name in use elsewhere", "ApplicationNameInUse", holds, oldApplication("north")},
	{push, "the old name with an owner", "ApplicationNameInUse", holds, oldApplication("east", metav1.OwnerReference{Kind: "Other", Name: "o"})},
	{push, "one name on all clusters", "ApplicationNameInUse", holds, func(f *facts) { details(f).Home.Name = details(f).Old.Name }},
	{push, "a Namespace", "SharedResource", holds, both(found(namespace), true)},
	{push, "a neighbour's object", "SharedResource", holds, func(f *facts) {
		f.Neighbours = func(refs []kube.Ref) []v1alpha1.SharedObject {
			return []v1alpha1.SharedObject{{Resource: refs[0], By: "Application other"}}
		}
	}},
	{push, "an object with our skip", "SharedResource", holds, both(found(rates, v1alpha1.MarkSkip), true)},
	{push, "a VM with delete protection", "DeletionRefused", holds, both(found(rates, v1alpha1.MarkDeleteProtected), true)},
	{push, "a dry run that admission refused", "DeletionRefused", holds, func(f *facts) { f.StepFailure, f.Refused = "denied", true }},
	{push, "a child with no list", "PreviewFailed", holds, both(found(rates, v1alpha1.MarkNoList), true)},
	{push, "an operator's finalizer", "UnknownFinalizer", holds, both(found(rates, v1alpha1.MarkUnknownFinalizer), true)},
	{push, "a child's delete hooks", "DeleteHooks", holds, both(found(rates, v1alpha1.MarkDeleteHooks), true)},
	{push, "an agent of an earlier release", "ClusterUnavailable", holds, func(f *facts) { f.OldCopy.OrderVersion = 0 }},
	{push, "a PVC that the home's VRG lacks", "UnreplicatedVolume", holds, func(f *facts) { f.HomeCopy.Group.Claims = []string{"shop/other"} }},
	{push, "a PVC that has left the selector, and that only the home lists", "UnreplicatedVolume", holds, func(f *facts) {
		f.OldCopy.Group.Claims, f.HomeCopy.Group.Claims = nil, []string{lists.Key(f.OldCopy.Objects[1])}
		f.OldCopy.Objects[1].Marks = append(f.OldCopy.Objects[1].Marks, v1alpha1.MarkDeselected)
	}},
	{push, "a PVC that is not ready at home", "UnreplicatedVolume", holds, func(f *facts) {
		f.HomeCopy.Group.Claims, f.HomeCopy.Group.NotReplicated = []string{"shop/shop-data"}, []string{"shop/shop-data"}
	}},
	{push, "an unreplicated PVC that the tool leaves, approved ahead", "UnreplicatedVolume", holds,
		all(unlisted(found(cache, v1alpha1.MarkLeft)), annotated(v1alpha1.ApproveAnnotation, "UnreplicatedVolume"))},
	{push, "a local Application", "PullModel", holds, func(f *facts) { f.OldCopy.Deployer = &v1alpha1.Deployer{} }},
	{push, "three deletions", "OrphansReturned", holds, func(f *facts) { f.Deletions = 3 }},
	{push, "a failed step", "StepFailed", holds, func(f *facts) { f.StepFailure = "refused" }},
	{push, "a paused DRPC", "FailoverInProgress", holds, func(f *facts) { f.DRPC.Status.Progression = "Paused" }},
	{push, "a DRPC that waits for readiness", "FailoverInProgress", holds, func(f *facts) { f.DRPC.Status.Progression = "WaitForReadiness" }},
	{push, "a DRPC in another phase", "FailoverInProgress", holds, func(f *facts) { f.DRPC.Status.Phase = "FailingOver" }},
	{push, "a DRPC Available for an older generation", "FailoverInProgress", holds, func(f *facts) { f.DRPC.Generation++ }},
	{push, "a second decision", "NoLiveDecision", holds, func(f *facts) { f.Decisions = append(f.Decisions, &ocm.Decision{}) }},
	{push, "a decision being deleted", "NoLiveDecision", holds, func(f *facts) { f.Decisions[0].DeletionTimestamp = &late }},
	{push, "a decision that names the old cluster", "NoLiveDecision", holds, func(f *facts) { f.Decisions[0].Status.Decisions[0].ClusterName = "east" }},
	{push, "a live Application being deleted", "NoLiveCopy", stops, func(f *facts) { details(f).Live.DeletionTimestamp = &late }},
	{push, "a home that holds nothing", "NoLiveCopy", stops, func(f *facts) { f.HomeCopy.Objects = nil }},
	{push, "a home that is cut off", "ClusterUnavailable", holds, func(f *facts) { f.Home.Cluster.Status.Conditions = nil }},
	{push, "an agent that does not answer", "ClusterUnavailable", holds, func(f *facts) { f.OldCopy.Inventory = nil }},
	{push, "a home's agent that cannot see", "ClusterUnavailable", holds, func(f *facts) { f.HomeCopy.Problem = "Forbidden." }},
	{push, "a primary VRG", "VolumeGroupNotSecondary", stops, func(f *facts) { f.OldCopy.Group.Role = v1alpha1.RolePrimary }},
	{push, "a final sync of no relocation of ours", "VolumeGroupNotSecondary", stops, func(f *facts) { f.OldCopy.Group.Role = v1alpha1.RoleFinalSync }},
	{push, "a PVC of another primary VRG", "VolumeGroupNotSecondary", stops, both(inVRG(found(cache), v1alpha1.RolePrimary), true)},
	{push, "an owned PVC of another primary VRG", "VolumeGroupNotSecondary", stops, unlisted(inVRG(found(cache, v1alpha1.MarkOwned), v1alpha1.RolePrimary))},
	{push, "a demotion that Ramen has not seen", "VolumeGroupNotSecondary", holds, func(f *facts) { f.OldCopy.Group.Role = v1alpha1.RoleDemoting }},
	{push, "a missing VRG", "VolumeGroupNotSecondary", holds, func(f *facts) { f.OldCopy.Group = nil }},
	{push, "an error from Argo CD", "PreviewFailed", holds, func(f *facts) { f.Listing.Error = "no" }},
	{push, "an empty list", "PreviewFailed", holds, func(f *facts) { f.Listing.Delete = nil }},
	{push, "a listed object that is not there", "PreviewMismatch,NotInLiveCopy", holds, toolLists(rates)},
	{push, "evidence that is not listed", "PreviewMismatch", holds, func(f *facts) { f.Listing.Delete = f.Listing.Delete[1:] }},
	{push, "only what has the old name at home too", "PreviewMismatch", holds, func(f *facts) {
		for _, ref := range f.Listing.Refs() {
			f.HomeCopy.Objects = append(f.HomeCopy.Objects, found(ref, v1alpha1.MarkOldName))
		}
	}},
	{push, "a degraded live copy", "LiveCopyUnhealthy", holds, func(f *facts) { details(f).Live.Status.Health.Status = "Degraded" }},
	{push, "a bystander", "NotInLiveCopy", holds, both(found(rates), false)},
	{push, "a bystander that the home lists too, with no status", "NotInLiveCopy", holds, all(both(found(rates), false), func(f *facts) {
		details(f).Live.Status.Resources = append(details(f).Live.Status.Resources, argocd.ResourceStatus{Ref: rates})
	})},
	{push, "a VRG that older Ramen deleted", "VolumeGroupGone", holds, func(f *facts) {
		f.OldCopy.Group, f.DRPC.Status.Progression, f.DRPC.Status.Conditions[1].Status = nil, "Completed", metav1.ConditionTrue
	}},
	{push, "an unreplicated volume", "UnreplicatedVolume", holds, both(found(cache), true)},
	{push, "a StatefulSet's PVC on no list", "UnreplicatedVolume", holds, unlisted(found(cache, v1alpha1.MarkEvidence, v1alpha1.MarkStatefulSet))},
	{push, "a PVC whose owner cannot be followed", "UnreplicatedVolume", holds, unlisted(found(cache, v1alpha1.MarkOwnerUnknown))},
	{push, "a newer object", "NewerThanFailover", holds, func(f *facts) { f.OldCopy.Objects[deployment].Created = &late }},
	{push, "an object newer than the live pod owners", "NewerThanFailover", holds, func(f *facts) {
		f.DRPC.Status.ActionStartTime, f.OldCopy.Objects[deployment].Created = nil, &late
	}},
	{push, "a ClusterRole", "ClusterScopedResource", holds, both(found(role), true)},
	{push, "a policy that never deletes", "DeletionGuarded", holds, func(f *facts) { details(f).Set().Spec.SyncPolicy.ApplicationsSync = "create-update" }},
	{push, "finalizers without the cascade", "DeletionGuarded", holds, func(f *facts) { details(f).Set().Spec.Template.Finalizers = []string{"example.com/x"} }},
	{push, "Delete=confirm", "DeletionGuarded", holds, func(f *facts) { f.Listing = lists.OfTool(f.Listing.Refs(), f.Listing.Refs()[:1]) }},
	{push, "the Application's own Delete=confirm", "DeletionGuarded", holds, func(f *facts) { details(f).Live.Spec.SyncPolicy.SyncOptions = []string{"Delete=confirm"} }},
	{push, "a stray Application", "StrayApplication", holds, oldApplication("east")},
	{push, "Metro-DR", "SynchronousReplication", holds, func(f *facts) { f.Policy.Spec.SchedulingInterval = "" }},
	{push, "Metro-DR by its peer classes", "SynchronousReplication", holds, func(f *facts) { f.Policy.Status.Sync.PeerClasses = make([]ramenv1.PeerClass, 1) }},
	{push, "a synchronous VRG", "SynchronousReplication", holds, func(f *facts) { f.OldCopy.Group.Synchronous = true }},
	{push, "a relocation", "NoFailoverRecorded", holds, relocated},
	{push, "a duration that cannot be read", "DataNotKept", holds, annotated(v1alpha1.KeepDataAnnotation, "a week")},
	{push, "a snapshot that failed", "DataNotKept", holds, func(f *facts) {
		f.KeepData = time.Hour
		answerKeeping(f, v1alpha1.Kept{Volumes: []v1alpha1.KeptVolume{{Namespace: "shop", PVC: "shop-data", Result: v1alpha1.ResultMissed, Why: "no room"}}})
	}},
	{push, "manual mode", "ManualMode", holds, func(f *facts) { f.Manual = true }},
	{push, "manual mode on the DRPC", "ManualMode", holds, annotated(v1alpha1.ModeAnnotation, "manual")},
	{push, "a mistyped mode on the cluster", "ManualMode", holds, func(f *facts) { f.Old.Cluster.Annotations = map[string]string{v1alpha1.ModeAnnotation: "Manuel"} }},

	{pull, "a work that this hub still has", "NoLiveDecision", stops, func(f *facts) { f.HasWork = func(string) bool { return true } }},
	{pull, "an Application that no hub delivered", "PullModel", holds, func(f *facts) { f.OldCopy.Deployer.Works = nil }},
	{pull, "no local Application", "PullModel", holds, func(f *facts) { f.OldCopy.Deployer = nil }},
	{pull, "no agent at home", "ClusterUnavailable", holds, func(f *facts) { f.HomeCopy = judge.Answer{} }},
	{subscribed, "no list", "PullModel", holds, func(f *facts) { f.OldCopy.Deployer.Listed = false }},
	{subscribed, "no Subscription at home", "NoLiveCopy", stops, func(f *facts) { f.HomeCopy.Deployer = nil }},
	{discoveredCase, "no standing approval", "DiscoveredApplication", holds, annotated(v1alpha1.ApproveAnnotation, "")},
	{discoveredCase, "manifests that were not saved", "DataNotKept", holds, func(f *facts) {
		answerKeeping(f, v1alpha1.Kept{Manifests: &v1alpha1.KeptManifests{Why: "too large"}})
	}},
	{discoveredCase, "a home whose VRG is not primary", "NoLiveCopy", stops, func(f *facts) { f.HomeCopy.Group.Role = v1alpha1.RoleSecondary }},
	{discoveredCase, "Ramen's own clean-up", "RamenIsCleaning", stops, func(f *facts) { f.OldCopy.Group.CleaningVMs = true }},
	{discoveredCase, "a pod whose owner cannot be read", "OwnerUnknown", holds,
		unlisted(v1alpha1.FoundObject{Resource: rates, Owner: &role, Marks: []v1alpha1.Mark{v1alpha1.MarkEvidence, v1alpha1.MarkOwnerUnknown}})},
	{discoveredCase, "a recreated owner", "OrphansReturned", stops, func(f *facts) {
		f.Deleted = []v1alpha1.Record{{Objects: []v1alpha1.RecordedObject{{Resource: f.OldCopy.With(v1alpha1.MarkPodOwner)[0].Resource, UID: "earlier"}}}}
	}},
	{discoveredCase, "a copy that Ramen does not wait for", "RamenHasFinished", holds, func(f *facts) { f.DRPC.Status.Progression = "Completed" }},
	{discoveredCase, "a relocation with no capture", "NoCapture,OnlyRunningCopy", holds, func(f *facts) { f.Moving = true }},
	{discoveredCase, "a capture that may still run", "NoCapture,OnlyRunningCopy", holds, func(f *facts) { f.Moving, f.OldCopy.Group.Captured = true, &late }},
	{discoveredCase, "a final sync of RBD alone", "VolumeGroupNotSecondary,OnlyRunningCopy", stops, func(f *facts) {
		f.Moving, f.OldCopy.Group.Captured, f.OldCopy.Group.Role = true, &late, v1alpha1.RoleFinalSync
	}},
	{discoveredCase, "a final sync on a Ramen that may capture again", "OnlyRunningCopy,CaptureStillToCome", holds, func(f *facts) {
		f.Moving, f.OldCopy.Group.Captured, f.OldCopy.Group.Role, f.OldCopy.Group.VolSync = true, &late, v1alpha1.RoleFinalSync, []string{"ledger/files"}
	}},
	{discoveredCase, "a pod owner newer than the capture", "NewerThanFailover,OnlyRunningCopy", holds, func(f *facts) {
		f.Moving, f.OldCopy.Group.Captured, f.OldCopy.Group.LastCaptureTaken = true, &early, true
		date(f.OldCopy, &late)
	}},
}

func TestEachHazardGivesItsReasonsAndNoOther(t *testing.T) {
	for _, name := range []string{push, pull, subscribed, discoveredCase} {
		if verdict := judge.Workload(*load(t, name)); verdict.Permit(nil) == nil {
			t.Fatalf("%s with no hazard: %+v", name, verdict)
		}
	}
	for _, h := range hazards {
		f := load(t, h.in)
		if h.cause(f); f.Keeping != nil {
			answerKeeping(f, f.Keeping.Status.Kept)
		}
		verdict := judge.Workload(*f)
		approved := verdict.Permit(&v1alpha1.Approval{Digest: verdict.Digest}) != nil
		if reasons(verdict) != h.reasons || verdict.Stops != h.stops || verdict.Allows(nil) || verdict.Allows(&v1alpha1.Approval{Digest: "stale"}) ||
			approved != (verdict.Phase == v1alpha1.PhaseNeedsApproval) {
			t.Errorf("%s gave %s %+v (stops %t, pending %v); want just %s", h.name, verdict.Phase, verdict.Reasons, verdict.Stops, verdict.Pending, h.reasons)
		}
	}
}

func TestEveryReasonHasAHazardAndItsPlaceInTheManual(t *testing.T) {
	safety, err := os.ReadFile("../../../docs/safety.md")
	for _, rule := range orphans.Reasons() {
		tested := slices.ContainsFunc(hazards, func(h hazard) bool { return strings.Contains(h.reasons, rule.Reason) })
		if !tested || rule.PassMessage == "" || rule.Remedy == "" || !strings.Contains(string(safety), "`"+rule.Reason+"`") {
			t.Errorf("%s has no case here, no words, or is not in docs/safety.md (%v)", rule.Reason, err)
		}
	}
}
