package removal_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/removal"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/removal/agent"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/workload"
)

// oneInventory is a cache that has nothing else. It implements index.Store.
type oneInventory struct{ *v1alpha1.WorkloadInventory }

func (o oneInventory) Get(kind metav1.Object, _, _ string) metav1.Object {
	if _, isInventory := kind.(*v1alpha1.WorkloadInventory); isInventory {
		return o.WorkloadInventory
	}
	return nil
}

func (o oneInventory) Find(kind metav1.Object, _ string) []metav1.Object {
	if found := o.Get(kind, "", ""); found != nil {
		return []metav1.Object{found}
	}
	return nil
}

// ordered has an order that was just written, and the agent's answer to it.
func ordered(t *testing.T, answer v1alpha1.OrderStatus) (*bench, agent.Method) {
	b := newBench(t, "pull-model")
	inventory := &v1alpha1.WorkloadInventory{ObjectMeta: metav1.ObjectMeta{Namespace: "east", Name: workload.InventoryName(b.job.Key.Namespace, b.job.Key.Name)}}
	inventory.Spec.Question, inventory.Status.Order = b.job.Facts.Question, &answer
	inventory.Status.OrderVersion = v1alpha1.OrderVersion
	inventory.Spec.Order = &v1alpha1.Order{ID: "1", Deadline: metav1.NewTime(b.now.Add(time.Minute))}
	b.must(b.Create(t.Context(), inventory))
	b.job.View, b.job.Cleanup.Status.Probe = index.View{Store: oneInventory{inventory}}, 1
	return b, agent.Method{Hub: b.hub()}
}

// inventory reads it, and brings the job's cache up to date.
func (b *bench) inventory() *v1alpha1.WorkloadInventory {
	inventory := &v1alpha1.WorkloadInventory{}
	b.must(b.Get(b.Context(), client.ObjectKeyFromObject(b.job.View.Inventory("east", b.job.Cleanup)), inventory))
	b.job.View = index.View{Store: oneInventory{inventory}}
	return inventory
}

var started = v1alpha1.OrderStatus{ID: "1", State: v1alpha1.OrderStarted}

func TestTheStageIsTheAgentsWordOnThePresentOrder(t *testing.T) {
	for answer, stage := range map[v1alpha1.OrderStatus]removal.Stage{
		{ID: "1", State: v1alpha1.OrderPending}: removal.Committed,
		started:                                 removal.UnderWay,
		{ID: "1", State: v1alpha1.OrderDone}:    removal.Finished,
		{ID: "1", State: v1alpha1.OrderStopped}: removal.Refused,
		{ID: "0", State: v1alpha1.OrderDone}:    removal.Committed,
	} {
		b, method := ordered(t, answer)
		b.expectStage(method, stage)
	}
}

func TestAnOrderThatIsUnderWayIsRenewedAtHalfItsLife(t *testing.T) {
	b, method := ordered(t, started)
	for _, left := range []time.Duration{45 * time.Second, time.Minute} {
		b.now = b.now.Add(15 * time.Second)
		_, err := method.Progress(t.Context(), b.job)
		if got := b.inventory().Spec.Order.Deadline.Sub(b.now); err != nil || got != left {
			t.Errorf("%s is left, not %s: %v", got, left, err)
		}
	}
}

func TestAnAgentsRefusalIsQuoted(t *testing.T) {
	b, method := ordered(t, v1alpha1.OrderStatus{ID: "1", State: v1alpha1.OrderStopped, Message: "it is primary"})
	if _, err := method.Progress(t.Context(), b.job); err == nil || !strings.Contains(err.Error(), "the agent on east stopped: it is primary") {
		t.Errorf("it gave %v", err)
	}
}

func TestAnOrderIsTakenAwayOnlyOnceTheAgentHasStopped(t *testing.T) {
	b, method := ordered(t, started)
	if err := method.Undo(t.Context(), b.job); !errors.Is(err, removal.ErrNotYet) || !b.inventory().Spec.Order.Stop || !method.InPlace(b.job) {
		t.Fatalf("it gave %v, and left %+v", err, b.inventory().Spec.Order)
	}
	b.expectStage(method, removal.Interrupted)
	inventory := b.inventory()
	inventory.Status.Order.State = v1alpha1.OrderStopped
	b.must(b.Update(t.Context(), inventory))
	if b.must(method.Undo(t.Context(), b.job)); b.inventory().Spec.Order != nil || method.InPlace(b.job) {
		t.Errorf("it left %+v", b.inventory().Spec.Order)
	}
}

func TestAnOrderIsNotRenewedBeforeItHasBegunOrForAnAgentOfAnEarlierRelease(t *testing.T) {
	for says, change := range map[string]func(*v1alpha1.Inventory){
		"to begin":        func(i *v1alpha1.Inventory) { i.Order.State = v1alpha1.OrderPending },
		"earlier release": func(i *v1alpha1.Inventory) { i.OrderVersion = 0 },
	} {
		b, method := ordered(t, started)
		change(&b.inventory().Status)
		b.now = b.now.Add(45 * time.Second)
		waitsFor, err := method.Progress(t.Context(), b.job)
		if left := b.inventory().Spec.Order.Deadline.Sub(b.now); err != nil || left != 15*time.Second || !strings.Contains(waitsFor, says) {
			t.Errorf("%s is left, and it says %q, %v", left, waitsFor, err)
		}
	}
}
