package orders

import (
	"encoding/json"
	"slices"
	"sync/atomic"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	clienttesting "k8s.io/client-go/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/removal"
	agentmethod "github.com/failover-cleanup/failover-cleanup/pkg/internal/removal/agent"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/workload"
)

var hubScheme = hub.Scheme()

// fakeHub runs the manager's own method Agent and its grant against a rig. It implements index.Store and removal.Timer.
type fakeHub struct {
	client client.Client
	rig    *rig
	method agentmethod.Method
	job    *removal.Job
	// lent holds the rules that the work agent has applied.
	lent atomic.Pointer[[]rbacv1.PolicyRule]
}

// newFakeHub has the rig's question and order in an inventory, and lets the agent write only what is lent.
func newFakeHub(r *rig) *fakeHub {
	cleanup := &v1alpha1.FailoverCleanup{ObjectMeta: metav1.ObjectMeta{Namespace: "ops", Name: "cleanup"}, Spec: v1alpha1.FailoverCleanupSpec{Cluster: "east"}}
	tracker := clienttesting.NewObjectTracker(hubScheme, serializer.NewCodecFactory(hubScheme).UniversalDecoder())
	h := &fakeHub{rig: r, client: fake.NewClientBuilder().WithScheme(hubScheme).WithObjectTracker(tracker).WithObjects(
		&ocm.Cluster{ObjectMeta: metav1.ObjectMeta{Name: "east"}},
		&ocm.AddOn{ObjectMeta: metav1.ObjectMeta{Namespace: "east", Name: v1alpha1.AddOnName}},
		&v1alpha1.WorkloadInventory{ObjectMeta: metav1.ObjectMeta{Namespace: "east", Name: workload.InventoryName("ops", "cleanup")}, Spec: r.assignment.Spec},
	).Build()}
	h.method = agentmethod.Method{Hub: removal.Hub{Client: h.client, Live: h.client}}
	h.job = &removal.Job{Key: client.ObjectKeyFromObject(cleanup), Cleanup: cleanup, View: index.View{Store: h}, Timer: h}
	h.lent.Store(&[]rbacv1.PolicyRule{})
	r.onRequest(h.authorize)
	return h
}

func (h *fakeHub) Now() time.Time { return time.Now() }

func (h *fakeHub) Await(since time.Time, limit time.Duration) bool { return time.Since(since) >= limit }

func (h *fakeHub) Get(of metav1.Object, namespace, name string) metav1.Object {
	o := index.KindOf(of).New()
	if h.client.Get(h.rig.t.Context(), client.ObjectKey{Namespace: namespace, Name: name}, o) != nil {
		return nil
	}
	return o
}

// Find is asked only for inventories.
func (h *fakeHub) Find(metav1.Object, string) []metav1.Object { return []metav1.Object{h.inventory()} }

func (h *fakeHub) inventory() *v1alpha1.WorkloadInventory {
	return h.job.View.Inventory("east", h.job.Cleanup)
}

func (h *fakeHub) authorize(call request) error {
	standing := call.verb == "discover" || call.verb == "list" || call.verb == "watch" || call.namespace == "agent"
	if !standing && !h.lends(call) {
		return errForbidden
	}
	return nil
}

func (h *fakeHub) lends(call request) bool {
	if call.verb == dryRun {
		call.verb = "delete"
	}
	return slices.ContainsFunc(*h.lent.Load(), func(rule rbacv1.PolicyRule) bool {
		return slices.Contains(rule.Verbs, call.verb) && slices.Contains(rule.Resources, call.resource) && slices.Contains(rule.ResourceNames, call.name)
	})
}

// grant is a pass of the manager's controller of grants.
func (h *fakeHub) grant() {
	_, err := agentmethod.GrantOn(h.job.View, "east").Reconcile(h.rig.t.Context(), h.client)
	h.rig.must(err)
}

// applyGrant is OCM's work agent.
func (h *fakeHub) applyGrant() {
	var rules []rbacv1.PolicyRule
	if work := index.Get[*ocm.Work](h, "east", v1alpha1.GrantName); work != nil {
		for _, manifest := range work.Spec.Workload.Manifests {
			var role rbacv1.Role
			h.rig.must(json.Unmarshal(manifest.Raw, &role))
			rules = append(rules, role.Rules...)
		}
	}
	h.lent.Store(&rules)
}

// talk is a pass of the agent's session.
func (h *fakeHub) talk() {
	r, inventory := h.rig, h.inventory()
	r.assignment = Assignment{Inventory: "inventory", Spec: inventory.Spec, Status: inventory.Status.Order}
	r.executor.Take([]Assignment{r.assignment}, h.job.View.AddOn("east").DeletionTimestamp != nil)
	r.cache.WatchFor([]v1alpha1.Question{inventory.Spec.Question})
	if answer := (v1alpha1.Inventory{OrderVersion: v1alpha1.OrderVersion, Order: r.executor.StatusOf(r.assignment)}); !equality.Semantic.DeepEqual(answer, inventory.Status) {
		inventory.Status = answer
		r.must(h.client.Update(r.t.Context(), inventory))
	}
}
