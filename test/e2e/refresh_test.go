package e2e

import (
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/failover-cleanup/failover-cleanup/test/scenario"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

const decisionGenerator = `clusterDecisionResource: {configMapRef: acm-placement, labelSelector: {matchLabels: {cluster.open-cluster-management.io/placement: NAME}}}`

// Argo CD's own retry comes after 180 s, which is longer than any wait here. TestTheManagersModes is the control.
func TestAnApplicationSetIsRefreshed(t *testing.T) {
	t.Parallel()
	for name, generators := range map[string]string{
		"by label":                decisionGenerator,
		"by name":                 `clusterDecisionResource: {configMapRef: acm-placement, name: NAME-decision-1}`,
		"with no requeue":         `clusterDecisionResource: {configMapRef: acm-placement, requeueAfterSeconds: 0, name: NAME-decision-1}`,
		"inside a matrix":         `matrix: {generators: [{list: {elements: [{size: small}]}}, {` + decisionGenerator + `}]}`,
		"inside a merge":          `merge: {mergeKeys: [name], generators: [{` + decisionGenerator + `}, {list: {elements: [{name: west, size: small}]}}]}`,
		"by a label's expression": `clusterDecisionResource: {configMapRef: acm-placement, labelSelector: {matchExpressions: [{key: cluster.open-cluster-management.io/placement, operator: In, values: [NAME]}]}}`,
	} {
		t.Run(name, func(t *testing.T) {
			w := beside(t).LoseTheRace(spec{Name: unique("refresh"), Set: "spec: {generators: [{" + generators + "}]}"})
			w.Decide(w.Name, 1, "", "west")
			w.AwaitApplication(w.Live())
		})
	}
}

func TestALateStatusAndAnAddedClusterAreRefreshed(t *testing.T) {
	f := beside(t)
	w := f.LoseTheRace(spec{Name: unique("late")})
	f.Decide(w.Name, 1, "")
	// A pass that comes between the decision and its status finds nothing to do, and no error.
	f.Refresh(w.Name)
	f.Eventually("a pass has found nothing to do", func() error { return want(f.SetError(w.Name) == "", "it has not") })
	f.Decide(w.Name, 1, "", "west")
	f.AwaitApplication(w.Live())
	f.Decide(w.Name, 1, "", "west", "east")
	f.AwaitApplication(w.Old())
	f.AwaitMetric(f.Leader(), "failover_cleanup_applicationset_refreshes_total", atLeast(2))
}

func TestAFailoverThatRetainsTheOldClusterIsRefreshedAndNotCleaned(t *testing.T) {
	f := beside(t)
	if f.NewestRamen() == standin.OlderRamen {
		f.NeedsRamenStandIn("older Ramen retains no cluster")
	}
	w := f.Workload(spec{Name: unique("retain"), Version: standin.NewerRamen}).Deploy()
	t.Cleanup(w.Forget)
	w.HoldDemotion()
	w.FailOver(f.West)
	f.AwaitSynced(w.Live(), "Healthy")
	f.Must(errors.Join(w.Intact(f.East), want(len(w.Cleanups()) == 0, "a clean-up was opened")))
}

func TestNoRefreshSetsOffAPassThatWouldDelete(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(*scenario.Workload){
		"a decision is emptied": func(w *scenario.Workload) { w.Decide(w.Name, 1, "", []string{}...) },
		"a decision comes back with no status": func(w *scenario.Workload) {
			w.Delete(w.Hub, w.Decide(w.Name, 1, ""))
			w.Decide(w.Name, 1, "")
		},
		"a cluster is between two decisions, as another is added": func(w *scenario.Workload) {
			w.Decide(w.Name, 1, "", []string{}...)
			w.Decide(w.Name, 2, "", "east")
		},
		"one cluster is swapped for another": func(w *scenario.Workload) { w.Decide(w.Name, 1, "", "east") },
	} {
		t.Run(name, func(t *testing.T) {
			f := beside(t)
			w := f.LoseTheRace(spec{Name: unique("safe")})
			refreshes := countRefreshes(f, w.Name)
			f.Decide(w.Name, 1, "", "west")
			f.AwaitApplication(w.Live())
			awaitRest(f, w.Name)
			before := refreshes()
			change(w)
			// The Application itself shows nothing: a busy Argo CD may still have a pass of its own in its queue.
			f.Throughout(2*time.Second, "the manager refreshes no more", func() error { return want(refreshes() == before, "it did") })
		})
	}
}

// countRefreshes watches an ApplicationSet. Its result gives the number of refreshes that have been asked for until then.
func countRefreshes(f scenario.Fleet, name string) func() int {
	f.Helper()
	var requests, versions sync.Map
	scenario.Observe(f, f.Hub, scenario.Set(""), func(set *unstructured.Unstructured, _ bool) {
		if set.GetName() != name {
			return
		}
		if value := set.GetAnnotations()["argocd.argoproj.io/application-set-refresh"]; value != "" {
			requests.Store(value, true)
		}
		versions.Store(set.GetResourceVersion(), true)
	})
	return func() (count int) {
		f.Eventually("the watch has caught up", func() error {
			set := scenario.Set(name)
			f.Exists(f.Hub, set)
			_, seen := versions.Load(set.GetResourceVersion())
			return want(seen, "it has not")
		})
		for range requests.Range {
			count++
		}
		return count
	}
}

// awaitRest waits until neither Argo CD nor the manager has written to an ApplicationSet for two seconds.
func awaitRest(f scenario.Fleet, name string) {
	f.Helper()
	version, since := "", time.Now()
	f.Eventually("the ApplicationSet is at rest", func() error {
		if set := scenario.Set(name); f.Exists(f.Hub, set) && set.GetResourceVersion() != version {
			version, since = set.GetResourceVersion(), time.Now()
		}
		return want(time.Since(since) > 2*time.Second, "it is still being written")
	})
}

func TestAClusterThatArgoCDDoesNotKnowGetsAFewRefreshesAndAnEvent(t *testing.T) {
	f := beside(t)
	w := f.LoseTheRace(spec{Name: unique("unknown")})
	refreshes := countRefreshes(f, w.Name)
	f.Decide(w.Name, 1, "", "nowhere")
	f.Eventually("there is an Event", func() error { return hasEvents(f, gitops, w.Name, "ApplicationMissing") })
	contains(t, eventsOn(f, gitops, w.Name)[0].Message, "nowhere", "cluster Secret")
	awaitRest(f, w.Name)
	f.Must(want(refreshes() == 4, "there were %d refreshes", refreshes()))
}

func TestAnApplicationSetThatIsKeptInGitStaysSynced(t *testing.T) {
	f := beside(t)
	w := f.Workload(spec{Name: unique("ingit"), Set: "spec: {syncPolicy: {preserveResourcesOnDeletion: true}, template: {spec: {syncPolicy: null}}}"})
	w.Repository.Commit(map[string]string{"root/set.yaml": w.SetYAML()})
	root := w.Name + "-root"
	f.Apply(f.Hub, w.Fill(`{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: NAME-root, namespace: openshift-gitops},
  spec: {project: default, source: {repoURL: 'REPO', path: root}, destination: {name: in-cluster, namespace: openshift-gitops}, syncPolicy: {automated: {selfHeal: true}}}}`))
	t.Cleanup(func() { f.Delete(f.Hub, scenario.App(root)); w.Forget() })
	f.Eventually("the set has lost the race", func() error {
		return want(f.SetError(w.Name) != "" && f.Application(root).Status.Sync.Status == "Synced", "it has not")
	})
	// The watch can lag behind the read above, and then begins with a version from before the first sync.
	var wasSynced atomic.Bool
	scenario.Observe(f, f.Hub, scenario.App(""), func(app *unstructured.Unstructured, gone bool) {
		if app.GetName() != root || gone {
			return
		}
		if status := scenario.Convert[scenario.Application](f, app).Status.Sync.Status; status == "Synced" {
			wasSynced.Store(true)
		} else if wasSynced.Load() {
			t.Errorf("%s went from Synced to %q", root, status)
		}
	})
	f.Eventually("the watch has seen the first sync", func() error { return want(wasSynced.Load(), "it has not") })
	f.Decide(w.Name, 1, "", "west")
	f.AwaitApplication(w.Live())
	awaitRest(f, w.Name)
}

func TestASettledHubGetsNoWrites(t *testing.T) {
	f := fleet(t)
	w := f.Orphan(spec{Name: unique("settled")})
	w.Await(waiting, "VolumeGroupNotSecondary")
	awaitRest(f, w.Name)
	f.StopManagers()
	proxy := f.NewProxy()
	proxy.Intercept(func(write *scenario.Write) {
		t.Errorf("a new manager wrote %s %s", write.Method, write.Path)
		write.Pass()
	})
	manager, status := f.RunManager(proxy.Config), f.AddOn(f.East).ResourceVersion
	f.Eventually("it has looked at the fleet", func() error {
		passes, _ := f.Metric(manager, `controller_runtime_reconcile_total{controller="cleanup",result="requeue_after"}`)
		return want(passes > 0, "it has not")
	})
	f.Throughout(2*time.Second, "the agent writes nothing either", func() error { return want(f.AddOn(f.East).ResourceVersion == status, "it wrote") })
	manager.Kill()
}
