package e2e

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/test/kube"
	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

func isOrder(write *scenario.Write) bool {
	return strings.Contains(write.Path, "/workloadinventories") && strings.Contains(write.Body, `"targets"`)
}

// beforeOrder runs act once, when the manager has judged and its order has not yet reached the hub.
func beforeOrder(proxy *scenario.Proxy, act func()) (done <-chan struct{}) {
	var first atomic.Bool
	ordered := make(chan struct{})
	proxy.Intercept(func(write *scenario.Write) {
		if isOrder(write) && first.CompareAndSwap(false, true) {
			defer close(ordered)
			act()
		}
		write.Pass()
	})
	return ordered
}

// eastsInventory gives the question to east's agent about a workload.
func eastsInventory(w *scenario.Workload) *v1alpha1.WorkloadInventory {
	w.Helper()
	var list v1alpha1.WorkloadInventoryList
	w.Must(w.Hub.List(w.Context(), &list, client.InNamespace("east")))
	i := slices.IndexFunc(list.Items, func(inventory v1alpha1.WorkloadInventory) bool {
		return inventory.Spec.Application == w.Old() || w.Discovered && inventory.Spec.Application == w.Name
	})
	w.Must(want(i >= 0, "there is no inventory of %s", w.Old()))
	return &list.Items[i]
}

// replaceLocal puts a twin, with another UID, in the place of the local Application. Its objects stay.
func replaceLocal(w *scenario.Workload) *unstructured.Unstructured {
	w.Helper()
	local := w.Delivered(w.East)[0]
	w.Exists(w.East, local)
	twin := local.DeepCopy()
	w.Merge(w.East, local, "metadata: {finalizers: null}")
	w.Delete(w.East, local)
	twin.SetUID("")
	twin.SetResourceVersion("")
	w.Must(w.East.Create(w.Context(), twin))
	return twin
}

func localSurvives(w *scenario.Workload, local *unstructured.Unstructured) {
	w.Helper()
	w.Throughout(2*time.Second, "the local Application and its objects stay", func() error {
		now := w.Delivered(w.East)[0]
		return errors.Join(w.Intact(w.East), want(w.Exists(w.East, now) && now.GetUID() == local.GetUID() && now.GetDeletionTimestamp() == nil, "it was deleted"))
	})
}

// awaitAnswer waits until the agent has read the latest question, with the right to carry out its order.
func awaitAnswer(w *scenario.Workload) {
	w.Helper()
	w.Eventually("the agent has the right, and has answered", func() error {
		inventory := eastsInventory(w)
		return errors.Join(want(w.AgentMay(w.East, "delete", scenario.App(w.Old())), "it has no right"),
			want(inventory.Status.ObservedGeneration == inventory.Generation && inventory.Status.Order != nil, "it says %+v", inventory.Status.Order))
	})
}

// In each, the manager dies with its order, so that only the agent's own checks stand in the way.
func TestTheAgentChecksItsOrders(t *testing.T) {
	f := fleet(t)
	f.Use(sandbox.PullModel)
	f.StopManagers()
	proxy := f.NewProxy()
	// ordered leaves the order and the right in place, with an agent that has seen neither. It starts anew when it is killed.
	ordered := func(f scenario.Fleet) (*scenario.Workload, *standin.Container) {
		proxy.PassAll()
		manager := f.RunManager(proxy.Config)
		w, agent := f.Stranded(spec{Name: unique("order"), Pull: true}), f.East.Kubelet.Containers()[0]
		f.Cleanup(agent.Kill)
		done := beforeOrder(proxy, func() { agent.Signal(syscall.SIGSTOP) })
		w.Release()
		await(f, "the order is written", done)
		f.Eventually("the right is lent", func() error { return want(f.AgentMay(f.East, "delete", scenario.App(w.Old())), "it is not") })
		manager.Kill()
		return w, agent
	}

	t.Run("an object of the same name survives", func(t *testing.T) {
		w, agent := ordered(fleetAsItIs(t))
		twin := replaceLocal(w)
		agent.Kill()
		awaitAnswer(w)
		localSurvives(w, twin)
	})

	t.Run("an expired order does nothing, and nor does a replayed one", func(t *testing.T) {
		f := fleetAsItIs(t)
		w, agent := ordered(f)
		inventory, local := eastsInventory(w), w.Delivered(f.East)[0]
		f.Exists(f.East, local)
		deadline := func(in time.Duration) {
			f.Merge(f.Hub, inventory, fmt.Sprintf("spec: {order: {id: '%d', deadline: '%s'}}", in, time.Now().Add(in).UTC().Format(time.RFC3339)))
		}
		deadline(-time.Hour)
		agent.Kill()
		awaitAnswer(w)
		localSurvives(w, local)

		// The control: the same order in time is carried out.
		deadline(time.Minute)
		f.Eventually("the local Application is gone", func() error { return want(!f.Exists(f.East, w.Delivered(f.East)[0]), "it is not") })

		local.SetUID("")
		local.SetResourceVersion("")
		delete(local.Object, "status")
		f.Must(f.East.Create(t.Context(), local))
		f.Eventually("Argo CD has deployed it anew", func() error { return w.Intact(f.East) })
		deadline(2 * time.Minute)
		awaitAnswer(w)
		localSurvives(w, local)
	})
	proxy.PassAll()
	f.RunManager(nil)
	f.Eventually("the grant is dropped", func() error {
		return want(!f.Exists(f.Hub, kube.Named(&workv1.ManifestWork{}, "east", scenario.GrantWork)), "it is not")
	})
}

// The names in a grant come from the agent that will get it.
func TestALyingAgentGainsNoRightOutsideTheWorkload(t *testing.T) {
	f := fleet(t)
	f.Use(sandbox.PullModel)
	w := f.Stranded(spec{Name: unique("liar"), Pull: true})
	liar, agent, honest := asAgent(f, f.East), f.East.Kubelet.Containers()[0], eastsInventory(w).Status
	agent.Signal(syscall.SIGSTOP)
	t.Cleanup(agent.Kill)
	var granted atomic.Pointer[string]
	scenario.Observe(f, f.Hub, &workv1.ManifestWork{}, func(work *workv1.ManifestWork, _ bool) {
		for _, manifest := range work.Spec.Workload.Manifests {
			if text := string(manifest.Raw); work.Name == scenario.GrantWork && strings.Contains(text, "resourceNames") {
				granted.Store(&text)
			}
		}
	})
	answer := func(deployer v1alpha1.Resource) {
		inventory := eastsInventory(w)
		inventory.Status = *honest.DeepCopy()
		inventory.Status.ObservedGeneration, inventory.Status.Deployer.Resource = inventory.Generation, deployer
		// A conflict is a newer question, which the next call answers.
		_ = liar.Status().Patch(t.Context(), inventory, client.MergeFrom(eastsInventory(w)))
	}
	w.Release()
	for _, lie := range []v1alpha1.Resource{
		{Group: "argoproj.io", Kind: "Application", Namespace: gitops, Name: "another"},
		{Group: "argoproj.io", Kind: "Application", Namespace: "kube-system", Name: w.Old()},
		{Kind: "Secret", Namespace: w.Namespace, Name: w.Old()},
		{Group: "rbac.authorization.k8s.io", Kind: "RoleBinding", Namespace: w.Namespace, Name: w.Old()},
		{Group: "apps", Kind: "Deployment", Namespace: "kube-system", Name: "dns"},
	} {
		f.Throughout(time.Second, fmt.Sprint("no right comes of ", lie), func() error {
			answer(lie)
			if text := granted.Load(); text != nil {
				return errors.New(*text)
			}
			return nil
		})
	}
	// The control: the truth, told in the same way, does bring one.
	f.Eventually("the true answer brings a grant", func() error {
		answer(honest.Deployer.Resource)
		return want(granted.Load() != nil, "the clean-ups are %+v", w.Cleanups())
	})
	agent.Kill()
	w.AwaitCleanedByAgent()
}

func TestCrashesOfMethodAgent(t *testing.T) {
	f := fleet(t)
	f.Use(sandbox.PullModel)
	kinds := map[string]spec{"pull model": {Pull: true}}
	if soak {
		f.Use(sandbox.Subscriptions)
		kinds["Subscription"], kinds["discovered application"] = spec{Subscribed: &subscribed{}}, approvedDiscovered
	}
	for name, s := range kinds {
		t.Run(name+", with the agent killed at each change of its inventory", func(t *testing.T) {
			f := fleet(t)
			s.Name = unique("crash")
			w := f.Stranded(s)
			var seen sync.Map
			var crashes atomic.Int64
			scenario.Observe(f, f.Hub, &v1alpha1.WorkloadInventory{}, func(inventory *v1alpha1.WorkloadInventory, gone bool) {
				if gone || inventory.Namespace != "east" || !strings.HasPrefix(inventory.Spec.Application, w.Name) || inventory.Spec.Order == nil {
					return
				}
				if _, before := seen.LoadOrStore(fmt.Sprint(inventory.Status.Order), true); !before {
					for _, agent := range f.East.Kubelet.Containers() {
						crashes.Add(1)
						agent.Kill()
					}
				}
			})
			w.Release().AwaitCleanedByAgent()
			f.Must(want(crashes.Load() > 1, "it was killed only %d times", crashes.Load()))
		})
	}

	f.StopManagers()
	proxy := f.NewProxy()
	for name, s := range kinds {
		t.Run(name+", with the manager killed after each write", func(t *testing.T) {
			f := fleetAsItIs(t)
			var mutex sync.Mutex
			var manager *standin.Container
			proxy.PassAll()
			manager, s.Name = f.RunManager(proxy.Config), unique("crash")
			w, crashes := f.Stranded(s), 0
			proxy.Intercept(func(write *scenario.Write) {
				mutex.Lock()
				defer mutex.Unlock()
				if !manager.Exited() && write.Pass() && (write.About(w.Name) || strings.Contains(write.Path, scenario.GrantWork)) {
					crashes++
					manager.Kill()
				}
			})
			w.Release()
			f.Eventually("the clean-up has ended", func() error {
				mutex.Lock()
				defer mutex.Unlock()
				if manager.Exited() {
					manager = f.RunManager(proxy.Config)
				}
				cleanups := w.Cleanups()
				return errors.Join(want(len(cleanups) == 1 && isCleaned(&cleanups[0]), "it is at %+v", cleanups), w.AgentHasNoRight())
			})
			proxy.PassAll()
			history := w.AwaitCleanedByAgent().Status.History
			mutex.Lock()
			defer mutex.Unlock()
			f.Must(want(crashes > 4 && len(history) > 0, "it was killed %d times, and has the records %+v", crashes, history))
		})
	}
}
