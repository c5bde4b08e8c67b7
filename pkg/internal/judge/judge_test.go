package judge_test

import (
	"context"
	"flag"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/report"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/roster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/snapshot"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
)

func TestMain(m *testing.M) {
	if flag.Set("rapid.seed", "1") != nil || flag.Set("rapid.nofailfile", "true") != nil || flag.Set("rapid.checks", "300") != nil {
		os.Exit(2)
	}
	os.Exit(m.Run())
}

type facts = judge.Facts

// ready gives facts on which every check passes, for a case to change.
func ready(t rapid.TB) *facts {
	hub, err := snapshot.ReadHub(context.Background(), snapshot.Path("../../../test/cases/runbook/hub.yaml"), snapshot.Workloads)
	if err != nil {
		t.Fatal(err)
	}
	workloads, _ := roster.Derive(hub.View(), hub.View().DRPC("openshift-gitops/shop-drpc"))
	f := judge.Gather(hub.View(), workloads[0])
	f.Cleanup, f.Report, f.AddOn = "shop-east-abcdef", report.Report{State: report.Orphaned}, &ocm.AddOn{}
	f.AddOn.Status.Conditions = []metav1.Condition{{Type: "Available", Status: metav1.ConditionTrue}}
	f.Preview = &v1alpha1.Preview{Resources: f.Live.Listed()}
	return &f
}

func sees(obstacle string) func(*facts) {
	return func(f *facts) {
		f.Report.Obstacles = maps.Collect(maps.All(f.Report.Obstacles))
		f.Report.Obstacles[obstacle] = "Something."
	}
}

// lists adds to the preview, and to the live copy too unless the object is to be a stranger.
func lists(ref kube.Ref, atHome bool) func(*facts) {
	return func(f *facts) {
		if f.Preview.Resources = append(f.Preview.Resources, ref); atHome {
			f.Live.Status.Resources = append(f.Live.Status.Resources, argocd.ResourceStatus{Ref: ref, Status: "Synced"})
		}
	}
}

func namesake(cluster string, owners ...metav1.OwnerReference) func(*facts) {
	return func(f *facts) {
		f.OldApplication = &argocd.Application{ObjectMeta: metav1.ObjectMeta{Name: "shop-east", OwnerReferences: owners}}
		f.OldApplication.Spec.Destination.Name = cluster
	}
}

var (
	rates     = kube.Ref{Kind: "ConfigMap", Namespace: "shop", Name: "rates"}
	namespace = kube.Ref{Kind: "Namespace", Name: "shop"}
	skip      = map[string]string{v1alpha1.SkipAnnotation: "true"}
)

type hazard struct {
	name, reason string
	cause        func(*facts)
}

var hazards = []hazard{
	{"a dry run", "TestFailover", func(f *facts) { f.DRPC.Spec.DryRun = true }},
	{"a set that opts out", "OptedOut", func(f *facts) { f.Set().Annotations = skip }},
	{"a cluster that opts out", "OptedOut", func(f *facts) { f.Old.Cluster.Annotations = skip }},
	{"two hubs", "HubNotActive", func(f *facts) {
		f.Backups = []*ocm.BackupSchedule{{Status: ocm.BackupStatus{Phase: "BackupCollision"}}}
	}},
	{"a namesake elsewhere", "ApplicationNameInUse", namesake("north")},
	{"a namesake with an owner", "ApplicationNameInUse", namesake("east", metav1.OwnerReference{Kind: "Other", Name: "o"})},
	{"one name on all clusters", "ApplicationNameInUse", func(f *facts) { f.Home.Application.Name = f.Old.Application.Name }},
	{"a Namespace that the agent does not vouch for", "SharedResource", lists(namespace, true)},
	{"a Namespace that the agent sees", "SharedResource", sees(report.SharedResource)},
	{"a neighbour's object", "SharedResource", func(f *facts) {
		f.Neighbours = append(f.Neighbours, &argocd.Application{Status: argocd.ApplicationStatus{Resources: f.Live.Status.Resources}})
	}},
	{"a local Application", "PullModel", sees(report.PullModel)},
	{"a pull-model template", "PullModel", func(f *facts) { f.Set().Spec.Template.Pull = true }},
	{"three deletions", "OrphansReturned", func(f *facts) { f.Deletions = 3 }},
	{"a DRPC being deleted", "FailoverInProgress", func(f *facts) { f.DRPC.DeletionTimestamp = &metav1.Time{} }},
	{"a paused DRPC", "FailoverInProgress", func(f *facts) { f.DRPC.Status.Progression = "Paused" }},
	{"a DRPC that waits for readiness", "FailoverInProgress", func(f *facts) { f.DRPC.Status.Progression = "WaitForReadiness" }},
	{"a DRPC in another phase", "FailoverInProgress", func(f *facts) { f.DRPC.Status.Phase = "FailingOver" }},
	{"a DRPC Available for an older generation", "FailoverInProgress", func(f *facts) { f.DRPC.Generation++ }},
	{"a second decision", "NoLiveDecision", func(f *facts) { f.Decisions = append(f.Decisions, &ocm.Decision{}) }},
	{"a decision being deleted", "NoLiveDecision", func(f *facts) { f.Decisions[0].DeletionTimestamp = &metav1.Time{} }},
	{"a decision that names the old cluster", "NoLiveDecision", func(f *facts) { f.Decisions[0].Status.Decisions[0].ClusterName = "east" }},
	{"a live Application being deleted", "NoLiveCopy", func(f *facts) { f.Live.DeletionTimestamp = &metav1.Time{} }},
	{"a home that is cut off", "ClusterUnavailable", func(f *facts) { f.Home.Cluster.Status.Conditions = nil }},
	{"a silent add-on", "ClusterUnavailable", func(f *facts) { f.AddOn.Status.Conditions = nil }},
	{"an obstacle from a newer agent", "ClusterUnavailable", sees("FromTheFuture")},
	{"a primary group", "VolumeGroupNotSecondary", sees(report.VolumeGroupNotSecondary)},
	{"an error from Argo CD", "PreviewFailed", func(f *facts) { f.Preview.Error = "no" }},
	{"a degraded live copy", "LiveCopyUnhealthy", func(f *facts) { f.Live.Status.Health.Status = "Degraded" }},
	{"a bystander", "NotInLiveCopy", lists(rates, false)},
	{"a bystander that the home lists too, with no status", "NotInLiveCopy", func(f *facts) {
		lists(rates, false)(f)
		f.Live.Status.Resources = append(f.Live.Status.Resources, argocd.ResourceStatus{Ref: rates})
	}},
	{"an unreplicated volume", "UnreplicatedVolume", sees(report.UnreplicatedVolume)},
	{"a newer object", "NewerThanFailover", sees(report.NewerThanFailover)},
	{"a ClusterRole", "ClusterScopedResource", lists(kube.Ref{Kind: "ClusterRole", Name: "r"}, true)},
	{"a policy that never deletes", "DeletionGuarded", func(f *facts) { f.Set().Spec.SyncPolicy.ApplicationsSync = "create-update" }},
	{"finalizers without the cascade", "DeletionGuarded", func(f *facts) { f.Set().Spec.Template.Finalizers = []string{"example.com/x"} }},
	{"Delete=confirm", "DeletionGuarded", func(f *facts) { f.Preview.Confirm = f.Preview.Resources[:1] }},
	{"a stray Application", "StrayApplication", namesake("east")},
	{"Metro-DR", "SynchronousReplication", func(f *facts) { f.Policy.Spec.SchedulingInterval = "" }},
	{"a relocation", "NoFailoverRecorded", func(f *facts) { f.DRPC.Spec.Action, f.DRPC.Status.Phase = "Relocate", "Relocated" }},
	{"manual mode", "ManualMode", func(f *facts) { f.Manual = true }},
}

func TestEachHazardGivesItsReasonAndNoOther(t *testing.T) {
	if verdict := judge.Workload(*ready(t)); !verdict.Allows(nil) || verdict.Method != v1alpha1.MethodPlacementDecision {
		t.Fatalf("with no hazard: %+v", verdict)
	}
	safety, err := os.ReadFile("../../../docs/safety.md")
	for _, rule := range judge.Rules() {
		if !slices.ContainsFunc(hazards, func(h hazard) bool { return h.reason == rule.Reason }) || !strings.Contains(string(safety), "`"+rule.Reason+"`") {
			t.Errorf("%s has no case here, or is not in docs/safety.md (%v)", rule.Reason, err)
		}
	}
	for _, h := range hazards {
		f := ready(t)
		h.cause(f)
		verdict := judge.Workload(*f)
		approved := verdict.Allows(&v1alpha1.Approval{Digest: verdict.Digest})
		if len(verdict.Reasons) != 1 || !verdict.Has(h.reason) || verdict.Allows(nil) || verdict.Allows(&v1alpha1.Approval{Digest: "stale"}) ||
			approved != (verdict.Phase == v1alpha1.PhaseNeedsApproval) {
			t.Errorf("%s gave %+v; want just %s", h.name, verdict, h.reason)
		}
	}
}

func TestWhatTheAgentSawMarkedToBeKeptIsNotJudgedAsDoomed(t *testing.T) {
	f := ready(t)
	crd := kube.Ref{Group: kube.CRD.Group, Kind: kube.CRD.Kind, Name: "things.example.com"}
	listing := f.Live.DeepCopy()
	listing.Status.Resources = append(listing.Status.Resources, argocd.ResourceStatus{Ref: namespace}, argocd.ResourceStatus{Ref: crd})
	f.Report.Kept = []string{report.Mark(namespace)}
	f.Preview = judge.PreviewOf(listing, f.Report)
	if verdict := judge.Workload(*f); !verdict.Allows(nil) || len(f.Preview.Retained) != 2 {
		t.Errorf("got %+v for %+v", verdict, f.Preview)
	}
}

func TestTheDigestCoversEveryObjectAndMessage(t *testing.T) {
	digests := map[string]bool{}
	for _, change := range []func(*facts){func(*facts) {}, lists(rates, true), func(f *facts) { f.Manual = true }, sees(report.UnreplicatedVolume),
		func(f *facts) { f.Report.Obstacles = map[string]string{report.UnreplicatedVolume: "Another claim."} }, func(f *facts) { f.ID = "other" }} {
		f := ready(t)
		change(f)
		digests[judge.Workload(*f).Digest] = true
	}
	if len(digests) != 6 {
		t.Errorf("six different verdicts have %d digests", len(digests))
	}
}

func someHazards(t *rapid.T) *facts {
	f := ready(t)
	for _, h := range rapid.SliceOfN(rapid.SampledFrom(hazards), 0, 3).Draw(t, "hazards") {
		h.cause(f)
	}
	return f
}

func TestNoFactsAllowADeletionAtHome(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := someHazards(t)
		if f.Old.Name = f.Home.Name; rapid.Bool().Draw(t, "whole site") {
			f.Old = f.Home
		}
		if verdict := judge.Workload(*f); !verdict.Held() || verdict.Allows(&v1alpha1.Approval{Digest: verdict.Digest}) {
			t.Fatalf("got %+v", verdict)
		}
	})
}

// unknowns are the states in which a fact that could not be read, or is not there yet, reaches the verdict.
var unknowns = []func(*facts){
	func(f *facts) { f.Report = report.Report{} },
	func(f *facts) {
		f.Report = report.Of([]metav1.Condition{{Type: "orphan." + v1alpha1.GroupName + "/" + f.ID, Status: "Unknown"}}, f.ID)
	},
	func(f *facts) { f.Preview = nil },
	func(f *facts) { f.Preview = &v1alpha1.Preview{} },
	func(f *facts) { f.Preview = &v1alpha1.Preview{Error: "unreachable"} },
	func(f *facts) { f.Live = nil },
	func(f *facts) { f.Live = &argocd.Application{} },
	func(f *facts) { f.Decisions = nil },
	func(f *facts) { f.Decisions = []*ocm.Decision{{}} },
	func(f *facts) { f.Old.Cluster = nil },
	func(f *facts) { f.Home.Cluster = nil },
	func(f *facts) { f.AddOn = nil },
	func(f *facts) { f.DRPC.Status.Conditions = nil },
}

func TestAFactThatIsUnknownNeverAllowsADeletion(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := someHazards(t)
		for _, i := range rapid.SliceOfN(rapid.IntRange(0, len(unknowns)-1), 1, 3).Draw(t, "unknowns") {
			unknowns[i](f)
		}
		if verdict := judge.Workload(*f); verdict.Allows(nil) {
			t.Fatalf("got %+v", verdict)
		}
	})
}

func shuffle[T any](random *rand.Rand, items []T) {
	random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
}

func TestTheOrderOfObjectsChangesNoVerdict(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := someHazards(t)
		before, random := judge.Workload(*f), rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "order"), 0))
		f.Preview.Confirm = slices.Clone(f.Preview.Confirm)
		shuffle(random, f.Preview.Resources)
		shuffle(random, f.Live.Status.Resources)
		shuffle(random, f.Decisions)
		shuffle(random, f.Neighbours)
		if diff := cmp.Diff(before, judge.Workload(*f)); diff != "" {
			t.Fatal(diff)
		}
	})
}
