package judge_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/lists"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/report"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
)

// someHazards leaves out those that take away what the others change.
func someHazards(t *rapid.T, in string) *facts {
	f := load(t, in)
	own := kube.Filter(hazards, func(h hazard) bool { return h.in == in })
	for _, h := range rapid.SliceOfN(rapid.SampledFrom(own), 0, 3).Draw(t, "hazards") {
		answered := f.OldCopy.Known() && f.HomeCopy.Known()
		if answered && isWhole(f, in) {
			h.cause(f)
		}
	}
	return f
}

// isWhole reports whether the old copy still has every part that a hazard may change.
func isWhole(f *facts, in string) bool {
	lacksDeployer := (in == pull || in == subscribed) && f.OldCopy.Deployer == nil
	return f.OldCopy.Group != nil && len(f.Listing.Delete) > 0 && !lacksDeployer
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
	func(f *facts) { f.Listing = &lists.List{Error: "unreachable"} },
	func(f *facts) { f.Decisions, f.Moving = nil, false },
	func(f *facts) { f.Decisions, f.Moving = []*ocm.Decision{{}}, false },
	func(f *facts) { f.Old.Cluster = nil },
	func(f *facts) { f.Home.Cluster = nil },
	func(f *facts) { f.DRPC.Status.Conditions, f.Moving = nil, false },
}

// pushUnknowns are those of the hub's Argo CD, and of times.
var pushUnknowns = []func(*facts){
	func(f *facts) { f.Listing = nil },
	func(f *facts) { f.Listing = lists.OfTool(nil, nil) },
	func(f *facts) { details(f).Live = nil },
	func(f *facts) { details(f).Live = &argocd.Application{} },
	func(f *facts) { f.DRPC.Status.ActionStartTime, f.HomeCopy = nil, judge.Answer{} },
}

func TestAFactThatIsUnknownNeverLetsADeletionStart(t *testing.T) {
	check := func(t rapid.TB, f *facts) {
		annotated(v1alpha1.ApproveAnnotation, "ClusterScopedResource,UnreplicatedVolume,SynchronousReplication,DiscoveredApplication")(f)
		answerKeeping(f, v1alpha1.Kept{})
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
		shuffle(random, f.Listing.Delete)
		shuffle(random, details(f).Live.Status.Resources)
		shuffle(random, f.Decisions)
		if diff := cmp.Diff(before, judge.Workload(*f), cmp.AllowUnexported(judge.Verdict{})); diff != "" {
			t.Fatal(diff)
		}
	})
}
