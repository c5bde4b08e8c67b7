package scenario

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	toolscache "k8s.io/client-go/tools/cache"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
)

// Witness sees every version of a workload's decisions and old Application, so that even a state which lasts
// a millisecond breaks an invariant.
type Witness struct {
	mutex     sync.Mutex
	decisions map[string]*clusterv1beta1.PlacementDecision
	ours      []*clusterv1beta1.PlacementDecision
	previewed bool
	cascaded  bool
	broken    []string
	// homeMoves excuses what a scenario itself brings about: changes at home, and syncs on the old cluster.
	homeMoves bool
	home      map[string]string
}

// Observe calls see for each version of each object of a kind, until the scenario ends. gone is set for its last.
func Observe[O client.Object](f Fleet, c *sandbox.Cluster, kind O, see func(o O, gone bool)) {
	f.Helper()
	informer, err := c.Cache.GetInformer(f.ctx(), kind)
	f.Must(err)
	each := func(gone bool) func(any) {
		return func(o any) {
			if typed, ok := o.(O); ok {
				see(typed, gone)
			}
		}
	}
	handle, err := informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc: each(false), UpdateFunc: func(_, o any) { each(false)(o) }, DeleteFunc: each(true),
	})
	f.Must(err)
	f.Cleanup(func() { _ = informer.RemoveEventHandler(handle) })
	f.Within(time.Minute, "the watch has caught up", func() error { return Want(handle.HasSynced(), "it has not") })
}

// Watch starts the witness. Forget checks the invariants a last time.
func (w *Workload) Watch() {
	w.Helper()
	seen := &Witness{decisions: map[string]*clusterv1beta1.PlacementDecision{}, home: w.homeVersions()}
	w.Seen = seen
	Observe(w.Fleet, w.Hub, &clusterv1beta1.PlacementDecision{}, func(decision *clusterv1beta1.PlacementDecision, gone bool) {
		if decision.Labels[clusterv1beta1.PlacementLabel] == w.Name {
			seen.decision(decision, gone)
		}
	})
	Observe(w.Fleet, w.Hub, App(""), func(app *unstructured.Unstructured, _ bool) {
		// In the pull model the hub's Application deletes nothing itself.
		if app.GetName() == w.Old() && !w.Pull {
			seen.application(Convert[Application](w.Fleet, app))
		}
	})
}

func (s *Witness) decision(decision *clusterv1beta1.PlacementDecision, gone bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.decisions[decision.Name] = decision; gone || len(decision.Status.Decisions) == 0 {
		delete(s.decisions, decision.Name)
	} else if decision.Labels[v1alpha1.CleanupLabel] != "" {
		s.ours = append(s.ours, decision)
	}
	if all := slices.Collect(maps.Values(s.decisions)); len(all) == 1 && all[0].Labels[v1alpha1.CleanupLabel] != "" {
		s.broken = append(s.broken, "invariant 3: our decision was the only one")
	}
}

func (s *Witness) application(app *Application) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.previewed = s.previewed || app.Controller() == "FailoverCleanup"
	s.cascaded = s.cascaded || app.DeletionTimestamp != nil && slices.Contains(app.Finalizers, "resources-finalizer.argocd.argoproj.io")
	if s.previewed && !s.homeMoves && app.Operation != nil && app.Operation.InitiatedBy.Username != "failover-cleanup" {
		s.broken = append(s.broken, "invariant 5: a sync was started on the old cluster")
	}
}

// homeVersions gives what must not change of the live copy: its Application, and each object with its spec.
func (w *Workload) homeVersions() map[string]string {
	w.Helper()
	versions := map[string]string{}
	for _, o := range append(w.Objects(), w.Delivered(w.Home())...) {
		if w.Exists(w.Home(), o) {
			// A PVC gets its volume a moment after it is made.
			unstructured.RemoveNestedField(o.Object, "spec", "volumeName")
			// Argo CD writes an empty name into an Application's destination, when it comes to it.
			unstructured.RemoveNestedField(o.Object, "spec", "destination", "name")
			versions[o.GetKind()+" "+o.GetName()] = fmt.Sprint(o.GetUID(), o.Object["spec"], o.Object["data"], o.GetDeletionTimestamp())
		}
	}
	if app := w.Application(w.Live()); app != nil {
		versions["Application"] = fmt.Sprint(app.UID, app.DeletionTimestamp)
	}
	return versions
}

// CheckInvariants checks invariants 1, 3 and 5 so far. Held checks 2, and NothingOfOurs 4.
func (w *Workload) CheckInvariants() {
	w.Helper()
	now := w.homeVersions()
	w.Seen.mutex.Lock()
	defer w.Seen.mutex.Unlock()
	for name, version := range w.Seen.home {
		if now[name] != version && !w.Seen.homeMoves {
			w.Errorf("invariant 1: %s at home went from %q to %q", name, version, now[name])
		}
	}
	for _, broken := range slices.Compact(w.Seen.broken) {
		w.Errorf("%s", broken)
	}
}

// HomeMoves tells the witness that the scenario moves the workload, or has it deployed to east again.
func (s *Witness) HomeMoves() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.homeMoves = true
}

// OurDecisions gives each version of ours that named a cluster.
func (s *Witness) OurDecisions() []*clusterv1beta1.PlacementDecision {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Clone(s.ours)
}

// Previewed reports whether there has been a preview.
func (s *Witness) Previewed() bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.previewed
}

// Cascaded reports whether the old Application was ever deleted with its objects.
func (s *Witness) Cascaded() bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.cascaded
}
