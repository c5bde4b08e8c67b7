package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

const trackedNamespace = "{apiVersion: v1, kind: Namespace, metadata: {name: NS}}"

// moreShapes are the other kinds, and what needs a person.
var moreShapes = map[string]shape{
	"a tracked Namespace":     {spec: spec{InGit: trackedNamespace}},
	"a cluster-scoped object": {spec: spec{InGit: "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: NAME-reader}}"}},
	"a guarded set":           {spec: spec{Set: "spec: {syncPolicy: {preserveResourcesOnDeletion: true}}"}},
	"a set that opts out":     {spec: spec{Set: optOut}},
	"a Secret not in Git":     {operate: func(w *scenario.Workload) { w.Apply(w.East, w.Fill(tracked("Secret", "NS", "old-key"))) }},
	"the pull model":          {spec: spec{Pull: true}},
	"a Subscription":          {spec: spec{Subscribed: &scenario.Subscribed{}}},
	"a discovered one":        {spec: spec{Discovered: true}},
}

type forecast struct {
	DRPlacementControl string
	Kind               v1alpha1.WorkloadKind
	Verdict            v1alpha1.Phase
	Reasons            []v1alpha1.Reason
}

// Nothing is planted: check sees the workloads run on east, and then east and the hub are lost.
func TestCheckForeseesTheVerdictOfEachShape(t *testing.T) {
	f := fleet(t)
	f.NeedsRamenStandIn("it plays the workloads' operators, on east alone")
	f.Use(sandbox.PullModel, sandbox.Subscriptions)
	workloads := launchEveryShape(f)
	forecasts := foresee(t, f)

	f.East.Lose()
	rejoin := sync.OnceFunc(f.Rejoin)
	defer rejoin()
	for _, w := range workloads {
		w.FailOver(f.West)
	}
	for _, w := range workloads {
		w.AwaitPhase(ramenv1.FailedOver, ramenv1.ProgressionCleaningUp, ramenv1.ProgressionWaitOnUserToCleanUp)
		refreshOnceDecided(w, "east", "west")
		w.AwaitRunningOn(f.West)
	}
	f.LoseHub(f.TakeBackup(), f.West)
	for _, w := range workloads {
		refreshOnceDecided(w, "west")
	}
	rejoin()

	verdicts := map[v1alpha1.Phase]bool{}
	for name, w := range workloads {
		at := slices.IndexFunc(forecasts, func(c forecast) bool { return c.DRPlacementControl == w.HubNamespace()+"/"+w.Name })
		f.Must(want(at >= 0, "check said nothing of %s", name))
		verdicts[forecasts[at].Verdict] = true
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w.In(t).AwaitCleanup(fmt.Sprintf("as foreseen, %+v", forecasts[at]), forecasts[at].cameTrue)
		})
	}
	f.Must(want(verdicts[v1alpha1.PhaseReady] && verdicts[needsApproval] && verdicts[blocked], "check foresaw only %v", verdicts))
}

func launchEveryShape(f scenario.Fleet) map[string]*scenario.Workload {
	f.Helper()
	all, workloads := maps.Clone(shapes), map[string]*scenario.Workload{}
	maps.Copy(all, moreShapes)
	for name, row := range all {
		f.Must(errors.Join(f.East.ApplyCRDs(f.Context(), row.crds), f.West.ApplyCRDs(f.Context(), row.crds)))
		row.spec.Name, row.spec.Set = unique("drill"), strings.ReplaceAll(row.spec.Set, "EAST", f.East.Config.Host)
		row.spec.Version = standin.NewerRamen
		if row.files != nil {
			workloads[name] = inGit(f, row.spec, row.files)
		} else {
			workloads[name] = f.Workload(row.spec)
		}
		f.Cleanup(workloads[name].Forget)
		workloads[name].Launch()
	}
	for name, w := range workloads {
		refreshOnceDecided(w, "east")
		if w.AwaitDeployed(); all[name].operate != nil {
			all[name].operate(w)
			w.AwaitProtectedOn(f.East)
		}
	}
	return workloads
}

// refreshOnceDecided is for an ApplicationSet with another generator, which the manager leaves to Argo CD's poll.
func refreshOnceDecided(w *scenario.Workload, clusters ...string) {
	w.Helper()
	if strings.Contains(w.Set, "generators") {
		w.AwaitDecision(clusters...)
		w.Refresh(w.Name)
	}
}

func foresee(t *testing.T, f scenario.Fleet) []forecast {
	f.Helper()
	var result struct{ Workloads []forecast }
	out := f.Command("", "check", "-o", "json", "--hub", "context:hub", "--cluster", "east=context:east", "--cluster", "west=context:west")
	f.Must(errors.Join(want(out.Code == 1, "check said %+v", out), json.Unmarshal([]byte(out.Stdout), &result)))
	contains(t, out.Stdout, "the eviction period is an hour or less")
	return result.Workloads
}

// cameTrue takes a deletion that nobody approved for Ready, which a clean-up passes through too fast to be seen.
func (c forecast) cameTrue(cleanup *v1alpha1.FailoverCleanup) bool {
	if c.Verdict == v1alpha1.PhaseReady {
		return cleanup.Spec.Kind == c.Kind && len(cleanup.Status.History) > 0 && cleanup.Spec.Approval == nil
	}
	var foreseen, given []string
	for _, reason := range c.Reasons {
		foreseen = append(foreseen, reason.Reason)
	}
	for _, reason := range cleanup.Status.Reasons {
		if reason.Verdict != "" {
			given = append(given, reason.Reason)
		}
	}
	slices.Sort(given)
	return cleanup.Spec.Kind == c.Kind && cleanup.Status.Phase == c.Verdict && slices.Equal(foreseen, given)
}
