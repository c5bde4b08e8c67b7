package judge_test

import (
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/orphans"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/report"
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
	{push, "a set that opts out", "OptedOut", stops, func(f *facts) { f.OptOuts = []string{"ApplicationSet shop"} }},
	{push, "a DRPC that opts out with no value", "OptedOut", stops, annotated(v1alpha1.SkipAnnotation, "")},
	{push, "a cluster that opts out", "OptedOut", stops, func(f *facts) { f.Old.Cluster.Annotations = map[string]string{v1alpha1.SkipAnnotation: "yes"} }},
	{push, "two hubs", "HubNotActive", stops, func(f *facts) {
		f.Backups = []*ocm.BackupSchedule{{Status: ocm.BackupStatus{Phase: "BackupCollision"}}}
	}},
	{push, "an answer that is too large", "TooLarge", holds, func(f *facts) { f.OldCopy.Inventory = &v1alpha1.Inventory{TooLarge: true} }},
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
	{push, "a primary group", "VolumeGroupNotSecondary", stops, func(f *facts) { f.OldCopy.Group.Role = v1alpha1.RolePrimary }},
	{push, "a final sync of no relocation of ours", "VolumeGroupNotSecondary", stops, func(f *facts) { f.OldCopy.Group.Role = v1alpha1.RoleFinalSync }},
	{push, "a claim of another primary group", "VolumeGroupNotSecondary", stops, both(inGroup(found(cache), v1alpha1.RolePrimary), true)},
	{push, "an owned claim of another primary group", "VolumeGroupNotSecondary", stops, unlisted(inGroup(found(cache, v1alpha1.MarkOwned), v1alpha1.RolePrimary))},
	{push, "a demotion that Ramen has not seen", "VolumeGroupNotSecondary", holds, func(f *facts) { f.OldCopy.Group.Role = v1alpha1.RoleDemoting }},
	{push, "a missing group", "VolumeGroupNotSecondary", holds, func(f *facts) { f.OldCopy.Group = nil }},
	{push, "an error from Argo CD", "PreviewFailed", holds, func(f *facts) { f.Listing.Error = "no" }},
	{push, "an empty list", "PreviewFailed", holds, func(f *facts) { f.Listing.Resources = nil }},
	{push, "a listed object that is not there", "PreviewMismatch,NotInLiveCopy", holds, func(f *facts) { f.Listing.Resources = append(f.Listing.Resources, rates) }},
	{push, "evidence that is not listed", "PreviewMismatch", holds, func(f *facts) { f.Listing.Resources = f.Listing.Resources[1:] }},
	{push, "only what has the old name at home too", "PreviewMismatch", holds, func(f *facts) {
		for _, ref := range f.Listing.Resources {
			f.HomeCopy.Objects = append(f.HomeCopy.Objects, found(ref, v1alpha1.MarkOldName))
		}
	}},
	{push, "a degraded live copy", "LiveCopyUnhealthy", holds, func(f *facts) { details(f).Live.Status.Health.Status = "Degraded" }},
	{push, "a bystander", "NotInLiveCopy", holds, both(found(rates), false)},
	{push, "a bystander that the home lists too, with no status", "NotInLiveCopy", holds, all(both(found(rates), false), func(f *facts) {
		details(f).Live.Status.Resources = append(details(f).Live.Status.Resources, argocd.ResourceStatus{Ref: rates})
	})},
	{push, "a group that older Ramen deleted", "VolumeGroupGone", holds, func(f *facts) {
		f.OldCopy.Group, f.DRPC.Status.Progression, f.DRPC.Status.Conditions[1].Status = nil, "Completed", metav1.ConditionTrue
	}},
	{push, "an unreplicated volume", "UnreplicatedVolume", holds, both(found(cache), true)},
	{push, "a StatefulSet's claim on no list", "UnreplicatedVolume", holds, unlisted(found(cache, v1alpha1.MarkEvidence, v1alpha1.MarkStatefulSet))},
	{push, "a claim whose owner cannot be followed", "UnreplicatedVolume", holds, unlisted(found(cache, v1alpha1.MarkOwnerUnknown))},
	{push, "a newer object", "NewerThanFailover", holds, func(f *facts) { f.OldCopy.Objects[deployment].Created = &late }},
	{push, "an object newer than the live pod owners", "NewerThanFailover", holds, func(f *facts) {
		f.DRPC.Status.ActionStartTime, f.OldCopy.Objects[deployment].Created = nil, &late
	}},
	{push, "a ClusterRole", "ClusterScopedResource", holds, both(found(role), true)},
	{push, "a policy that never deletes", "DeletionGuarded", holds, func(f *facts) { details(f).Set().Spec.SyncPolicy.ApplicationsSync = "create-update" }},
	{push, "finalizers without the cascade", "DeletionGuarded", holds, func(f *facts) { details(f).Set().Spec.Template.Finalizers = []string{"example.com/x"} }},
	{push, "Delete=confirm", "DeletionGuarded", holds, func(f *facts) { f.Listing.Confirm = f.Listing.Resources[:1] }},
	{push, "the Application's own Delete=confirm", "DeletionGuarded", holds, func(f *facts) { details(f).Live.Spec.SyncPolicy.SyncOptions = []string{"Delete=confirm"} }},
	{push, "a stray Application", "StrayApplication", holds, oldApplication("east")},
	{push, "Metro-DR", "SynchronousReplication", holds, func(f *facts) { f.Policy.Spec.SchedulingInterval = "" }},
	{push, "Metro-DR by its peer classes", "SynchronousReplication", holds, func(f *facts) { f.Policy.Status.Sync.PeerClasses = make([]ramenv1.PeerClass, 1) }},
	{push, "a synchronous group", "SynchronousReplication", holds, func(f *facts) { f.OldCopy.Group.Synchronous = true }},
	{push, "a relocation", "NoFailoverRecorded", holds, relocated},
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
	{discoveredCase, "a home whose group is not primary", "NoLiveCopy", stops, func(f *facts) { f.HomeCopy.Group.Role = v1alpha1.RoleSecondary }},
	{discoveredCase, "Ramen's own clean-up", "RamenIsCleaning", stops, func(f *facts) { f.OldCopy.Group.CleaningVMs = true }},
	{discoveredCase, "a pod whose owner cannot be read", "OwnerUnknown", holds,
		unlisted(v1alpha1.FoundObject{Resource: rates, Owner: &role, Marks: []v1alpha1.Mark{v1alpha1.MarkEvidence, v1alpha1.MarkOwnerUnknown}})},
	{discoveredCase, "a recreated owner", "OrphansReturned", stops, func(f *facts) {
		f.Deleted = []v1alpha1.Record{{Objects: []v1alpha1.RecordedObject{{Resource: f.OldCopy.With(v1alpha1.MarkPodOwner)[0].Resource, UID: "earlier"}}}}
	}},
	{discoveredCase, "a relocation with no capture", "NoCapture,OnlyRunningCopy", holds, func(f *facts) { f.Moving = true }},
	{discoveredCase, "a pod owner newer than the capture", "NewerThanFailover,OnlyRunningCopy", holds, func(f *facts) {
		f.Moving, f.OldCopy.Group.Captured = true, &early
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
		h.cause(f)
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
		if !tested || rule.Claim == "" || rule.Remedy == "" || !strings.Contains(string(safety), "`"+rule.Reason+"`") {
			t.Errorf("%s has no case here, no words, or is not in docs/safety.md (%v)", rule.Reason, err)
		}
	}
}

func TestWhatStopsNothing(t *testing.T) {
	crd := kube.Ref{Group: kube.CRD.Group, Kind: kube.CRD.Kind, Name: "things.example.com"}
	for name, row := range map[string]struct {
		change       func(*facts)
		delete, stay int
	}{
		"a Namespace that is kept":          {both(found(namespace, v1alpha1.MarkKept), false), 2, 1},
		"a CRD":                             {func(f *facts) { f.Listing.Resources = append(f.Listing.Resources, crd) }, 2, 1},
		"VolSync's own claim":               {both(found(cache, v1alpha1.MarkReplication), true), 3, 0},
		"a replicated claim of an owner":    {unlisted(inGroup(found(cache, v1alpha1.MarkOwned), v1alpha1.RoleSecondary)), 3, 0},
		"a finished hook":                   {both(found(rates, v1alpha1.MarkFinishedHook), false), 3, 0},
		"a skip annotation that says false": {annotated(v1alpha1.SkipAnnotation, "false"), 2, 0},
		"a home with no add-on":             {func(f *facts) { f.HomeCopy = judge.Answer{} }, 2, 0},
	} {
		f := load(t, push)
		row.change(f)
		if v := judge.Workload(*f); v.Permit(nil) == nil || len(v.Plan.Delete) != row.delete || len(v.Plan.Stay) != row.stay {
			t.Errorf("%s gave %+v", name, v)
		}
	}
}

func TestAStandingApprovalCoversOnlyWhatDescribesTheWorkload(t *testing.T) {
	unreplicated := both(found(cache), true)
	for name, row := range map[string]struct {
		in, approve, left string
		cause             func(*facts)
	}{
		"an unreplicated volume":      {push, "ClusterScopedResource, UnreplicatedVolume", "", unreplicated},
		"beside another reason":       {push, "UnreplicatedVolume", "ManualMode", all(unreplicated, func(f *facts) { f.Manual = true })},
		"a reason about the disaster": {push, "NotInLiveCopy", "NotInLiveCopy", both(found(rates), false)},
		"an unknown":                  {push, "UnreplicatedVolume", "UnreplicatedVolume", unlisted(found(cache, v1alpha1.MarkOwnerUnknown))},
		"in a relocation":             {push, "UnreplicatedVolume", "UnreplicatedVolume,NoFailoverRecorded", all(unreplicated, relocated)},
		"a tenant's ClusterRole": {subscribed, "ClusterScopedResource", "ClusterScopedResource", func(f *facts) {
			f.OldCopy.Deployer.Resources, f.HomeCopy.Deployer.Resources = append(f.OldCopy.Deployer.Resources, role), append(f.HomeCopy.Deployer.Resources, role)
		}},
	} {
		f := load(t, row.in)
		all(row.cause, annotated(v1alpha1.ApproveAnnotation, row.approve))(f)
		v := judge.Workload(*f)
		if reasons(v) != row.left || (len(v.Notes) > 0) != (len(v.Standing) == 0) {
			t.Errorf("%s left %q, with the notes %v", name, reasons(v), v.Notes)
		}
		if permit := v.Permit(nil); row.left == "" && (permit == nil || !strings.Contains(permit.Record().Approval.By, v1alpha1.ApproveAnnotation)) {
			t.Errorf("%s: the record does not name the annotation", name)
		}
	}
}

func TestTheDigestCoversEveryObjectAndMessage(t *testing.T) {
	changes := []func(*facts){
		func(*facts) {}, both(found(rates), true), func(f *facts) { f.Manual = true }, annotated(v1alpha1.ModeAnnotation, "manual"),
		func(f *facts) { f.OldCopy.Objects[deployment].UID = "replaced" }, func(f *facts) { f.ID = "other" },
	}
	digests := map[string]bool{}
	for _, change := range changes {
		f := load(t, push)
		change(f)
		digests[judge.Workload(*f).Digest] = true
	}
	if len(digests) != len(changes) {
		t.Errorf("%d different verdicts have %d digests", len(changes), len(digests))
	}
}

// someHazards leaves out those that take away what the others change.
func someHazards(t *rapid.T, in string) *facts {
	f := load(t, in)
	own := kube.Filter(hazards, func(h hazard) bool { return h.in == in })
	for _, h := range rapid.SliceOfN(rapid.SampledFrom(own), 0, 3).Draw(t, "hazards") {
		if f.OldCopy.Known() && f.HomeCopy.Known() && f.OldCopy.Group != nil && len(f.Listing.Resources) > 0 && (in == push || in == discoveredCase || f.OldCopy.Deployer != nil) {
			h.cause(f)
		}
	}
	return f
}

var anyKind = rapid.SampledFrom([]string{push, push, pull, subscribed, discoveredCase})

func TestNoFactsAllowADeletionAtHome(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := someHazards(t, anyKind.Draw(t, "case"))
		if f.Old.Name = f.Home.Name; rapid.Bool().Draw(t, "whole site") {
			f.Old = f.Home
		}
		if verdict := judge.Workload(*f); !verdict.Held() || verdict.Allows(&v1alpha1.Approval{Digest: verdict.Digest}) {
			t.Fatalf("got %+v", verdict)
		}
	})
}

// unknowns are the states in which a fact that could not be read, or is not there yet, reaches the verdict of any kind.
var unknowns = []func(*facts){
	func(f *facts) { f.Report = report.Report{} },
	func(f *facts) {
		f.Report = report.Of([]metav1.Condition{{Type: "orphan." + v1alpha1.GroupName + "/" + f.ID, Status: "Unknown"}}, f.ID)
	},
	func(f *facts) { f.OldCopy.Inventory = nil },
	func(f *facts) { f.OldCopy.Current = false },
	func(f *facts) { f.OldCopy.Inventory = &v1alpha1.Inventory{Problem: "Forbidden."} },
	func(f *facts) { f.OldCopy.Inventory = &v1alpha1.Inventory{} },
	func(f *facts) { f.HomeCopy = judge.Answer{Asked: true} },
	func(f *facts) { f.HomeCopy.Asked, f.HomeCopy.Current = true, false },
	func(f *facts) { f.HomeCopy.Asked, f.HomeCopy.Inventory = true, &v1alpha1.Inventory{} },
	func(f *facts) { f.Listing = &judge.Listing{Error: "unreachable"} },
	func(f *facts) { f.Decisions, f.Moving = nil, false },
	func(f *facts) { f.Decisions, f.Moving = []*ocm.Decision{{}}, false },
	func(f *facts) { f.Old.Cluster = nil },
	func(f *facts) { f.Home.Cluster = nil },
	func(f *facts) { f.DRPC.Status.Conditions, f.Moving = nil, false },
}

// pushUnknowns are those of the hub's Argo CD, and of times.
var pushUnknowns = []func(*facts){
	func(f *facts) { f.Listing = nil },
	func(f *facts) { f.Listing = &judge.Listing{} },
	func(f *facts) { details(f).Live = nil },
	func(f *facts) { details(f).Live = &argocd.Application{} },
	func(f *facts) { f.DRPC.Status.ActionStartTime, f.HomeCopy = nil, judge.Answer{} },
}

func TestAFactThatIsUnknownNeverLetsADeletionStart(t *testing.T) {
	check := func(t rapid.TB, f *facts) {
		annotated(v1alpha1.ApproveAnnotation, "ClusterScopedResource,UnreplicatedVolume,SynchronousReplication,DiscoveredApplication")(f)
		if verdict := judge.Workload(*f); verdict.Permit(nil) != nil {
			t.Fatalf("got %+v", verdict)
		}
	}
	for _, in := range []string{push, pull, subscribed, discoveredCase} {
		for _, unknown := range slices.Concat(unknowns, map[string][]func(*facts){push: pushUnknowns}[in]) {
			f := load(t, in)
			unknown(f)
			check(t, f)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		f := someHazards(t, anyKind.Draw(t, "case"))
		for _, i := range rapid.SliceOfN(rapid.IntRange(0, len(unknowns)-1), 1, 3).Draw(t, "unknowns") {
			unknowns[i](f)
		}
		check(t, f)
	})
}

func shuffle[T any](random *rand.Rand, items []T) {
	random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
}

func TestTheOrderOfObjectsChangesNoVerdict(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := someHazards(t, push)
		before, random := judge.Workload(*f), rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "order"), 0))
		f.Listing.Confirm = slices.Clone(f.Listing.Confirm)
		shuffle(random, f.Listing.Resources)
		shuffle(random, details(f).Live.Status.Resources)
		shuffle(random, f.Decisions)
		if diff := cmp.Diff(before, judge.Workload(*f), cmp.AllowUnexported(judge.Verdict{})); diff != "" {
			t.Fatal(diff)
		}
	})
}
