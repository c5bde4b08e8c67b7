package orders

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/agent/cache"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

var errForbidden = apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no right"))

const (
	applications = "applications"
	pvcs         = "persistentvolumeclaims"
	vrgs         = "volumereplicationgroups"
)

// rig is an agent on a fake cluster, with one order. It must run in a synctest bubble, whose clock is a fake.
type rig struct {
	*fakeCluster
	assignment Assignment
	executor   *Executor
	cache      *cache.Cache
	// crash ends the agent.
	crash context.CancelFunc
	// unreadable holds the resources that may not be listed or watched.
	unreadable sync.Map
	// before, if set, may refuse a request or change the cluster first.
	before atomic.Pointer[func(request) error]
}

func newRig(t *testing.T, caseName string) *rig {
	r := &rig{fakeCluster: newFakeCluster(t, caseName)}
	r.admit = func(call request) error {
		if _, denied := r.unreadable.Load(call.resource); denied && (call.verb == "list" || call.verb == "watch") {
			return errForbidden
		}
		if before := r.before.Load(); before != nil {
			return (*before)(call)
		}
		return nil
	}
	return r
}

func (r *rig) target(resource, name string) v1alpha1.Target {
	o := r.get(resource, name)
	return v1alpha1.Target{Resource: kube.Ref{Group: o.GroupVersionKind().Group, Kind: o.GetKind(), Namespace: o.GetNamespace(), Name: name}, UID: o.GetUID()}
}

func (r *rig) assign(q v1alpha1.Question, targets []v1alpha1.Target, judged ...v1alpha1.Target) *rig {
	order := &v1alpha1.Order{ID: "1", Targets: targets, Deadline: metav1.NewTime(time.Now().Add(time.Minute))}
	for _, o := range judged {
		order.Judged = append(order.Judged, o.UID)
	}
	r.assignment = Assignment{Inventory: "inventory", Spec: v1alpha1.WorkloadInventorySpec{Question: q, Order: order}}
	return r
}

// pullRig orders the deletion of a local Application, whose cascade then stays under way.
func pullRig(t *testing.T) *rig {
	r := newRig(t, "pull-model")
	return r.assign(v1alpha1.Question{
		Kind: v1alpha1.KindPullApplicationSet, Application: "shop-east", DeployerNamespace: "openshift-gitops",
		Namespaces: []string{"shop"}, VolumeGroup: "shop/shop-drpc",
	}, []v1alpha1.Target{r.target(applications, "shop-east")}, r.target("deployments", "shop"), r.target(pvcs, "shop-data"))
}

// discoveredRig orders the deletion of a Deployment, its PVC and so many more PVCs.
func discoveredRig(t *testing.T, more int) *rig {
	r := newRig(t, "discovered")
	targets := []v1alpha1.Target{r.target(pvcs, "ledger-data"), r.target("deployments", "ledger")}
	for i := range more {
		r.add(fmt.Sprintf("{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: ledger, name: pvc-%d, labels: {app: ledger}}}", i))
		targets = append(targets, r.target(pvcs, fmt.Sprint("pvc-", i)))
	}
	return r.assign(v1alpha1.Question{
		Kind: v1alpha1.KindDiscovered, Application: "ledger-drpc", Namespaces: []string{"ledger"}, VolumeGroup: "openshift-dr-ops/ledger-drpc",
		ClaimSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "ledger"}},
	}, targets, targets...)
}

// boot starts an agent that has heard from no hub.
func (r *rig) boot() {
	clients, err := cache.Connect(r.config(), nil)
	r.must(err)
	life, crash := context.WithCancel(r.t.Context())
	var executor *Executor
	r.cache = cache.New(life, clients, func() { executor.Wake() })
	executor = NewExecutor(clients, r.cache, "agent", func() {})
	r.executor, r.crash = executor, crash
	go executor.Run(life)
}

// hear is a pass of the session with the hub.
func (r *rig) hear() {
	r.executor.Take([]Assignment{r.assignment}, false)
	r.cache.WatchFor([]v1alpha1.Question{r.assignment.Spec.Question})
}

// run starts an agent, and gives it the order and a few seconds.
func (r *rig) run() *rig {
	r.boot()
	r.hear()
	time.Sleep(4 * time.Second)
	return r
}

// amend has the hub change the order.
func (r *rig) amend(change func(*v1alpha1.Order)) {
	r.assignment.Spec.Order = r.assignment.Spec.Order.DeepCopy()
	if change(r.assignment.Spec.Order); r.executor != nil {
		r.hear()
	}
}

func stop(order *v1alpha1.Order) { order.Stop = true }

func (r *rig) onRequest(before func(request) error) { r.before.Store(&before) }

func (r *rig) blind(resource string) {
	r.unreadable.Store(resource, true)
	r.endWatches(resource)
}

func (r *rig) patchVRG(patch string) {
	_, name, _ := strings.Cut(r.assignment.Spec.VolumeGroup, "/")
	r.merge(vrgs, name, patch)
}

func (r *rig) promote() { r.patchVRG("spec: {replicationState: primary}") }

func (r *rig) cascades() bool {
	app := r.get(applications, "shop-east")
	return app != nil && app.GetDeletionTimestamp() != nil
}

// expect checks, once the agent has had time for all that it would do, the order's state, a part of its message, and what was deleted.
func (r *rig) expect(state v1alpha1.OrderState, says string, deleted ...string) {
	r.t.Helper()
	time.Sleep(2 * idlePause)
	status := ptr.Deref(r.executor.StatusOf(r.assignment), v1alpha1.OrderStatus{})
	if status.State != state || !strings.Contains(status.Message, says) || !slices.Equal(r.deletions(), deleted) {
		r.t.Fatalf("it says %+v, and has deleted %v; want %s, %q and %v", status, r.deletions(), state, says, deleted)
	}
}

func (r *rig) expectHalted(says string) {
	r.t.Helper()
	if r.expect(v1alpha1.OrderStopped, says, "shop-east"); r.cascades() {
		r.t.Fatal("the cascade goes on")
	}
}

func inBubble(t *testing.T, name string, test func(*testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
}
