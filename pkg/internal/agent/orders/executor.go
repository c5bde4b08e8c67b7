// Package orders carries out the manager's orders on the agent's cluster, and stops them.
package orders

import (
	"context"
	"maps"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/agent/cache"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/agent/wake"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/orphans"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/kind"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/roster"
)

// Executor carries out the manager's orders. It runs apart from any session with a hub, so that it can stop a
// deletion when there is none.
type Executor struct {
	cache      *cache.Cache
	clock      clock.PassiveClock
	wake       wake.Signal
	progressed func()

	mutex  sync.Mutex
	orders map[orderKey]*job
}

// Assignment is an inventory's order, if it has one, and the answer that the hub has.
type Assignment struct {
	Inventory types.UID
	Spec      v1alpha1.WorkloadInventorySpec
	Status    *v1alpha1.OrderStatus
}

// NewExecutor gives one with no order. It calls progressed when an order's status has changed.
func NewExecutor(cluster *cache.Cache, progressed func()) *Executor {
	return &Executor{cache: cluster, clock: clock.RealClock{}, wake: wake.New(), progressed: progressed, orders: map[orderKey]*job{}}
}

// Wake asks for a pass, as after a change on the cluster.
func (e *Executor) Wake() { e.wake.Send() }

// Questions gives those of the open orders, which the cache must go on serving.
func (e *Executor) Questions() (questions []v1alpha1.Question) {
	for _, j := range e.open() {
		questions = append(questions, j.question)
	}
	return questions
}

type orderKey struct {
	inventory types.UID
	id        string
}

// job is one order. Its question and order are replaced whole, never changed.
type job struct {
	question v1alpha1.Question
	order    *v1alpha1.Order
	status   v1alpha1.OrderStatus
	// withdrawn is set when the hub no longer has the order.
	withdrawn bool
	taken     time.Time
}

// grantPatience is how long an order may fail to begin before that is news. Its right usually comes a moment after it.
const grantPatience = 3 * time.Second

func (j *job) ended() bool {
	return j.status.State == v1alpha1.OrderDone || j.status.State == v1alpha1.OrderStopped
}

// Take gives the executor the hub's present orders. One that it has begun, and that the hub no longer has, is stopped.
func (e *Executor) Take(assignments []Assignment) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	for _, j := range e.orders {
		j.withdrawn = true
	}
	for _, q := range assignments {
		if q.Spec.Order == nil {
			continue
		}
		key := orderKey{inventory: q.Inventory, id: q.Spec.Order.ID}
		j, known := e.orders[key]
		if !known {
			j = &job{taken: e.clock.Now(), status: v1alpha1.OrderStatus{ID: key.id, State: v1alpha1.OrderPending}}
			if q.Status != nil && q.Status.ID == key.id {
				j.status = *q.Status
			}
			e.orders[key] = j
		}
		j.question, j.order, j.withdrawn = q.Spec.Question, q.Spec.Order, false
	}
	// An order that has ended is remembered for as long as it could be played again.
	maps.DeleteFunc(e.orders, func(_ orderKey, j *job) bool {
		return j.withdrawn && j.ended() && e.clock.Now().After(j.order.Deadline.Time)
	})
	if len(e.orders) > 0 {
		e.wake.Send()
	}
}

// StatusOf gives the answer to an inventory's order, or nil.
func (e *Executor) StatusOf(q Assignment) *v1alpha1.OrderStatus {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if q.Spec.Order != nil {
		if j := e.orders[orderKey{inventory: q.Inventory, id: q.Spec.Order.ID}]; j != nil {
			return ptr.To(j.status)
		}
	}
	return nil
}

// open gives a copy of each job that has not ended.
func (e *Executor) open() map[orderKey]job {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	jobs := map[orderKey]job{}
	for key, j := range e.orders {
		if !j.ended() {
			jobs[key] = *j
		}
	}
	return jobs
}

// Run works until ctx ends.
func (e *Executor) Run(ctx context.Context) {
	e.wake.Serve(ctx, 5*time.Second, func() time.Duration {
		if e.pass(ctx) {
			e.wake.Send()
			return 100 * time.Millisecond
		}
		return 20 * time.Millisecond
	})
}

// pass takes each open order one step on, and reports whether a step failed.
func (e *Executor) pass(ctx context.Context) (failed bool) {
	jobs, w := e.open(), e.cache.Current()
	if len(jobs) == 0 || w == nil {
		return false
	}
	s := w.View()
	for key, j := range jobs {
		if s.Syncing || s.ProblemFor(j.question) != "" || !w.Interest.Covers(orphans.InterestIn(j.question)) {
			continue
		}
		status, err := e.step(ctx, w, s, j)
		failed = failed || err != nil
		if err != nil && (status.State != v1alpha1.OrderPending || e.clock.Since(j.taken) >= grantPatience) {
			status.Message = phrase.Clip(phrase.Plain(cache.StableMessage(err)), 2000)
		}
		if status != j.status {
			e.mutex.Lock()
			e.orders[key].status = status
			e.mutex.Unlock()
			e.progressed()
		}
	}
	return failed
}

func (e *Executor) step(ctx context.Context, w *cache.Watches, s cache.View, j job) (v1alpha1.OrderStatus, error) {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	found := orphans.Locate(s.Cluster, roster.Listed{Question: j.question, Pinned: true}, false).Inventory
	left := remaining(s.Cluster, j.order)
	j.status.State = stateOf(j, left)
	status := v1alpha1.OrderStatus{ID: j.status.ID, State: j.status.State}
	lapsed := e.clock.Now().After(j.order.Deadline.Time)
	switch why := objection(j, found, lapsed); {
	case len(left) == 0:
		status.State = v1alpha1.OrderDone
	case why != "":
		if err := halt(ctx, w, kind.CascadeOf(j.question.Kind), left); err != nil {
			return status, err
		}
		log.FromContext(ctx).WithName("audit").Info("Stopped an order", "application", j.question.Application, "why", why)
		status.State, status.Message = v1alpha1.OrderStopped, phrase.Clip(phrase.Plain(why), 2000)
	case lapsed:
		status.Message = "The order has lapsed, so nothing more is deleted until the manager renews it."
	default:
		steps, waitsFor := kind.DeletionOf(j.question.Kind).Steps(&kind.Spot{Order: j.order, Found: found, Left: left})
		begun, err := deleteNext(ctx, w, s, j.question, steps)
		if begun || status.State == v1alpha1.OrderStarted {
			status.State, status.Message = v1alpha1.OrderStarted, phrase.Clip(phrase.Plain(waitsFor), 2000)
		}
		return status, err
	}
	return status, nil
}
