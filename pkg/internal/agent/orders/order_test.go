package orders

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/agent/wake"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/cluster"
)

// spot is an order for a local Application, and what the agent sees as it is about to carry it out.
type spot struct {
	job
	found  v1alpha1.Inventory
	lapsed bool
}

func vrg(name string, role v1alpha1.Role) v1alpha1.GroupRole {
	return v1alpha1.GroupRole{Name: name, Role: role}
}

func newSpot() *spot {
	own := vrg("shop/shop", v1alpha1.RoleSecondary)
	return &spot{
		job: job{
			question: v1alpha1.Question{Kind: v1alpha1.KindPullApplicationSet, VolumeGroup: own.Name},
			order:    &v1alpha1.Order{Judged: []types.UID{"PVC"}}, status: v1alpha1.OrderStatus{State: v1alpha1.OrderPending},
		},
		found: v1alpha1.Inventory{Deployer: &v1alpha1.Deployer{}, Group: &v1alpha1.GroupState{GroupRole: own}, Objects: []v1alpha1.FoundObject{
			{Resource: v1alpha1.Resource{Kind: "PersistentVolumeClaim", Namespace: "shop", Name: "data"}, UID: "PVC", Groups: []v1alpha1.GroupRole{own}},
		}},
	}
}

func (s *spot) begun() *spot {
	s.status.State = v1alpha1.OrderStarted
	return s
}

func (s *spot) newcomer(marks ...v1alpha1.Mark) {
	s.found.Objects = append(s.found.Objects, v1alpha1.FoundObject{Resource: v1alpha1.Resource{Kind: "ConfigMap", Namespace: "shop", Name: "new"}, UID: "new", Marks: marks})
}

func TestTheAgentObjectsOnTheSpot(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*spot)
		says   string
	}{
		"to nothing, as judged":                 {func(*spot) {}, ""},
		"to an order that is taken back":        {func(s *spot) { s.begun().order.Stop = true }, "took the order back"},
		"to an order that the hub has lost":     {func(s *spot) { s.begun().withdrawn = true }, "took the order back"},
		"to an expired order":                   {func(s *spot) { s.lapsed = true }, "lapsed"},
		"not to one that expires on the way":    {func(s *spot) { s.begun().lapsed = true }, ""},
		"to a missing VRG":                      {func(s *spot) { s.found.Group = nil }, "is missing"},
		"not if that was approved":              {func(s *spot) { s.found.Group, s.order.GroupGone = nil, true }, ""},
		"not if Ramen deletes it on the way":    {func(s *spot) { s.begun().found.Group = nil }, ""},
		"to a VRG that turns primary":           {func(s *spot) { s.begun().found.Group.Role = v1alpha1.RolePrimary }, "shop/shop is not secondary"},
		"to a demotion that Ramen has not seen": {func(s *spot) { s.found.Group.Role = v1alpha1.RoleDemoting }, "not secondary"},
		"to a final sync of another kind":       {func(s *spot) { s.found.Group.Role = v1alpha1.RoleFinalSync }, "not secondary"},
		"to another primary VRG of a PVC":       {func(s *spot) { s.found.Objects[0].Groups[0] = vrg("shop/other", v1alpha1.RolePrimary) }, "shop/other"},
		"to a PVC that was replaced":            {func(s *spot) { s.found.Objects[0].UID = "twin" }, "not the object that was judged"},
		"to a newcomer that would go too":       {func(s *spot) { s.newcomer(v1alpha1.MarkEvidence) }, "ConfigMap shop/new"},
		"not to one that is kept":               {func(s *spot) { s.newcomer(v1alpha1.MarkKept) }, ""},
	} {
		s := newSpot()
		c.change(s)
		if why := objection(s.job, s.found, s.lapsed); !strings.Contains(why, c.says) || (why == "") != (c.says == "") {
			t.Errorf("%s: it says %q, not %q", name, why, c.says)
		}
	}
}

// Older Ramen deletes the VRG as soon as the pods are gone, which only an order that has not begun objects to.
func TestARestartedAgentKnowsByItsTargetsThatItHadBegun(t *testing.T) {
	owner, pvc := &cluster.Object{UID: "owner"}, &cluster.Object{UID: "PVC"}
	ordered := job{status: v1alpha1.OrderStatus{State: v1alpha1.OrderPending}, order: &v1alpha1.Order{Targets: []v1alpha1.Target{
		{Resource: v1alpha1.Resource{Group: "apps", Kind: "Deployment"}, UID: "owner"}, {Resource: v1alpha1.Resource{Kind: "PersistentVolumeClaim"}, UID: "PVC"},
	}}}
	for name, c := range map[string]struct {
		left []*cluster.Object
		want v1alpha1.OrderState
	}{
		"all stand":                  {[]*cluster.Object{owner, pvc}, v1alpha1.OrderPending},
		"only the PVC is gone":       {[]*cluster.Object{owner}, v1alpha1.OrderPending},
		"the owner is being deleted": {[]*cluster.Object{{UID: "owner", Terminating: true}, pvc}, v1alpha1.OrderStarted},
		"the owner is gone":          {[]*cluster.Object{pvc}, v1alpha1.OrderStarted},
		"all are gone":               {nil, v1alpha1.OrderStarted},
	} {
		if got := stateOf(ordered, c.left); got != c.want {
			t.Errorf("%s: the order is %s, not %s", name, got, c.want)
		}
	}
}

func TestAnOrderThatHasEndedIsNotOpenedAgainByAReplay(t *testing.T) {
	clock := clocktesting.NewFakePassiveClock(time.Now())
	e := &Executor{clock: clock, wake: wake.New(), orders: map[orderKey]*job{}}
	asked := []Assignment{{Inventory: "inventory", Spec: v1alpha1.WorkloadInventorySpec{Order: &v1alpha1.Order{ID: "1", Deadline: metav1.NewTime(clock.Now().Add(time.Minute))}}}}
	if e.Take(asked); len(e.open()) != 1 {
		t.Fatalf("a new order leaves %d open", len(e.open()))
	}
	e.orders[orderKey{inventory: "inventory", id: "1"}].status.State = v1alpha1.OrderStopped
	e.Take(nil)
	if e.Take(asked); len(e.open()) != 0 {
		t.Error("the replay opened it again")
	}

	restarted := &Executor{clock: clock, wake: wake.New(), orders: map[orderKey]*job{}}
	asked[0].Status = e.StatusOf(asked[0])
	if restarted.Take(asked); len(restarted.open()) != 0 {
		t.Error("a restart opened it again")
	}

	clock.SetTime(clock.Now().Add(2 * time.Minute))
	if e.Take(nil); len(e.orders) != 0 {
		t.Error("it is remembered past its deadline")
	}
}
