package cleanup

import (
	"encoding/json"
	"slices"
	"testing"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/lists"
	agentmethod "github.com/failover-cleanup/failover-cleanup/pkg/internal/removal/agent"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

// fleet is a story in which Argo CD, OCM and the agents play their own parts, one act at a time. The manager reacts
// to each act before the next, and the invariants of docs/safety.md are checked after every act and every write.
type fleet struct {
	*story
	// moment is called after each write of the manager's and each act of the others.
	moment func()
	// fault, if set, stands in place of each write of the manager's.
	fault func(write string, apply func() error) error
	// crashed is set from a crash until the next manager starts, and uninstalled for good.
	crashed, uninstalled bool
	// lent holds the verbs that east's agent has been given.
	lent []string
	// deleting is set while a deletion by the agent goes on, and deleted once the old copy is gone.
	deleting, deleted bool
	// agentIsAway keeps the agents from hearing and answering, and grantIsLate the work agent from applying.
	agentIsAway, grantIsLate bool
	// cascadeIsSlow keeps a deletion from ending.
	cascadeIsSlow bool
	abandonsVRG   bool
	// homeMoves is set when the test itself takes the workload from its home.
	homeMoves bool
	// home is the version of the live Application at the start.
	home string
}

func newFleet(t *testing.T, caseName string) *fleet {
	f := &fleet{story: newStoryOf(t, caseName), moment: func() {}}
	f.admit, f.deliver, f.home = nil, f.write, f.homeVersion()
	return f
}

func (f *fleet) write(write string, apply func() error) error {
	if f.crashed {
		return errCrashed
	}
	checked := func() error {
		err := apply()
		f.checkInvariants()
		f.moment()
		return err
	}
	if f.fault != nil {
		return f.fault(write, checked)
	}
	return checked()
}

// run plays until nobody has anything to do within the span.
func (f *fleet) run(span time.Duration) {
	end := f.clock.Now().Add(span)
	for range 2000 {
		switch f.managerReacts(); {
		case f.someoneActs():
		case f.uninstalled || f.due.IsZero() || f.due.After(end):
			f.clock.SetTime(end)
			return
		default:
			f.clock.SetTime(f.due)
		}
	}
	f.t.Fatalf("the fleet does not come to rest: %+v", f.cleanup())
}

// managerReacts gives the manager a pass for each change, its own too. A crashed one is replaced a moment later.
func (f *fleet) managerReacts() {
	for seen, passes := -1, 0; seen != f.version && passes < 5 && !f.uninstalled; passes++ {
		seen = f.version
		f.reconcile()
		if soon := f.clock.Now().Add(retrySoon); f.lend() != nil && (f.due.IsZero() || f.due.After(soon)) || f.crashed {
			f.due = soon
		}
		if f.crashed {
			f.crashed = false
			managerRestarts(f.story)
			return
		}
	}
}

// lend is a pass of the manager's controller of grants.
func (f *fleet) lend() error {
	_, err := agentmethod.GrantOn(f.objects().reading().View, "east").Reconcile(f.t.Context(), f.manager.client)
	return err
}

func (f *fleet) grant() *ocm.Work {
	return index.Get[*ocm.Work](f.objects(), "east", v1alpha1.GrantName)
}

// someoneActs puts the end of a deletion last, as the slowest of all.
func (f *fleet) someoneActs() bool {
	for _, act := range []func() bool{f.agentObeys, f.agentsAnswer, f.workAgentApplies, f.garbageIsCollected, f.setPasses, f.argoCompares, f.deletionEnds} {
		if act() {
			f.checkInvariants()
			f.moment()
			return true
		}
	}
	return false
}

func (f *fleet) order() *v1alpha1.Order {
	for _, inventory := range f.objects().reading().Inventories(f.key) {
		if inventory.Spec.Order != nil {
			return inventory.Spec.Order
		}
	}
	return nil
}

func (f *fleet) agentsAnswer() bool { return !f.agentIsAway && f.answer() }

func (f *fleet) agentObeys() bool {
	if f.agentIsAway {
		return false
	}
	order, status := f.order(), f.oldCopy.Order
	isOpen := status != nil && (status.State == v1alpha1.OrderPending || status.State == v1alpha1.OrderStarted)
	switch {
	case isOpen && (order == nil || order.ID != status.ID || order.Stop || f.oldCopy.Group.Role != v1alpha1.RoleSecondary):
		f.deleting, status.State = false, v1alpha1.OrderStopped
	case order != nil && (status == nil || status.ID != order.ID):
		f.oldCopy.Order = &v1alpha1.OrderStatus{ID: order.ID, State: v1alpha1.OrderPending}
	case !isOpen || f.deleting:
		return false
	case f.clock.Now().After(order.Deadline.Time):
		status.State = v1alpha1.OrderStopped
	case slices.Contains(f.lent, "delete"):
		f.deleting, status.State = true, v1alpha1.OrderStarted
	default:
		return false
	}
	return true
}

func (f *fleet) workAgentApplies() bool {
	if f.grantIsLate {
		return false
	}
	work, had := f.grant().DeepCopy(), f.lent
	if f.lent = nil; work == nil {
		return len(had) > 0
	}
	work.Status.ResourceStatus.Manifests = nil
	for _, manifest := range work.Spec.Workload.Manifests {
		var role rbacv1.Role
		f.must(json.Unmarshal(manifest.Raw, &role))
		for _, rule := range role.Rules {
			f.lent = append(f.lent, rule.Verbs...)
		}
		work.Status.ResourceStatus.Manifests = append(work.Status.ResourceStatus.Manifests, workv1.ManifestCondition{
			ResourceMeta: workv1.ManifestResourceMeta{Kind: role.Kind, Namespace: role.Namespace, Name: role.Name},
			Conditions:   []metav1.Condition{{Type: workv1.ManifestApplied, Status: metav1.ConditionTrue}},
		})
	}
	if !meta.SetStatusCondition(&work.Status.Conditions, metav1.Condition{Type: workv1.WorkApplied, Status: metav1.ConditionTrue, ObservedGeneration: work.Generation}) {
		return false
	}
	f.must(f.Status().Update(f.t.Context(), work))
	return true
}

func (f *fleet) garbageIsCollected() bool {
	view := f.objects().reading()
	for _, inventory := range view.Inventories(f.key) {
		if view.AddOn(inventory.Namespace) == nil {
			f.must(f.Delete(f.t.Context(), inventory.DeepCopy()))
			return true
		}
	}
	for _, request := range index.All[*v1alpha1.KeepRequest](view) {
		if view.AddOn(request.Namespace) == nil {
			f.must(f.Delete(f.t.Context(), request.DeepCopy()))
			return true
		}
	}
	app := f.oldApplication()
	if app == nil || app.DeletionTimestamp != nil || len(app.OwnerReferences) != 1 || !kube.IsCleanup(app.OwnerReferences[0]) || f.cleanup() != nil {
		return false
	}
	f.must(f.Delete(f.t.Context(), app.DeepCopy()))
	return true
}

func (f *fleet) oldApplication() *argocd.Application {
	return f.objects().reading().Application(f.key.Namespace, "shop-east")
}

// decisions gives those that Ramen and Argo CD read.
func (f *fleet) decisions() []*ocm.Decision {
	return kube.Filter(index.All[*ocm.Decision](f.objects()), func(d *ocm.Decision) bool { return d.Labels[ocm.PlacementLabel] != "" })
}

// setPasses is the ApplicationSet controller, as far as the old Application goes.
func (f *fleet) setPasses() bool {
	set, app := f.objects().reading().ApplicationSet(f.key.Namespace, "shop"), f.oldApplication()
	if set == nil || len(f.decisions()) == 0 {
		return false
	}
	switch wanted := ocm.Chosen("east", f.decisions()); {
	case wanted && app == nil && !f.homeMoves:
		f.t.Fatal("the ApplicationSet would make the old Application anew, and sync it")
	case wanted && app != nil && metav1.GetControllerOf(app) == nil:
		setAdopts(f.story)
	case wanted && app != nil && !set.Controls(app):
		if set.RefusedAsOwned(app.Name) {
			return false
		}
		setRefuses(f.story)
	case !wanted && set.Controls(app) && app.DeletionTimestamp == nil:
		setDeletes(f.story)
	case set.AwaitsRefresh() || len(set.Status.Conditions) > 0:
		setPasses(f.story)
	default:
		return false
	}
	return true
}

func (f *fleet) argoCompares() bool {
	switch app := f.oldApplication(); {
	case app == nil || app.DeletionTimestamp != nil || app.Compared() || argocd.ControllingSet(app) != "":
		return false
	case app.IsEmpty():
		argoLists(f.story)
	default:
		argoFindsSynced(f.story)
	}
	return true
}

// cascades reports whether the hub's Argo CD is deleting the old copy.
func (f *fleet) cascades() bool {
	app := f.oldApplication()
	return app != nil && app.DeletionTimestamp != nil && argocd.Cascades(app.Finalizers) && app.Spec.Destination != argocd.Nowhere
}

func (f *fleet) vrgIsAbandoned() (isNews bool) {
	vrg := v1alpha1.FoundObject{Resource: ramen.RefOf(f.oldCopy.Group.Name), UID: "vrg", Marks: []v1alpha1.Mark{v1alpha1.MarkLeft, v1alpha1.MarkAwaited}}
	if isNews = !slices.Contains(lists.Refs(f.oldCopy.Objects), vrg.Resource); isNews {
		f.oldCopy.Objects = append(f.oldCopy.Objects, vrg)
	}
	return isNews
}

func (f *fleet) deletionEnds() bool {
	switch {
	case f.cascadeIsSlow:
		return false
	case f.cascades():
		cascadeEnds(f.story)
		if left := kube.Filter(f.oldCopy.Objects, lists.Marked(v1alpha1.MarkLeft)); len(left) > 0 {
			f.checkOnRecord()
			f.oldCopy.Objects = left
			return true
		}
	case f.deleting && f.abandonsVRG && !slices.ContainsFunc(f.order().Targets, func(t v1alpha1.Target) bool { return ramen.IsVRG(t.Resource) }):
		return f.vrgIsAbandoned()
	case f.deleting:
		f.deleting, f.oldCopy.Order.State = false, v1alpha1.OrderDone
	default:
		return false
	}
	f.checkOnRecord()
	f.deleted = true
	if f.oldCopy.Objects, f.oldCopy.Deployer = nil, nil; !f.agentIsAway {
		agentReportsGone(f.story)
	}
	return true
}
