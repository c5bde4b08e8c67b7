package orders

import (
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/kind"
)

type orderKey struct {
	inventory types.UID
	id        string
}

// terms is the hub's latest word on an order. It is replaced whole, never changed.
type terms struct {
	question v1alpha1.Question
	order    *v1alpha1.Order
	// withdrawn is set when the hub no longer has the order.
	withdrawn bool
	// recalled is set while only the journal tells of the order. It is then watched over, and deletes nothing.
	recalled bool
}

func (t *terms) isTakenBack() bool { return t.order.Stop || t.withdrawn }

func (t *terms) cascades() []v1alpha1.Target { return kind.CascadingTargets(t.question.Kind, t.order) }

func (t *terms) hasLapsed() bool { return time.Now().After(t.order.Deadline.Time) }

// job is one order. A session shares its terms and its status; all else is the executor's own.
type job struct {
	key    orderKey
	taken  time.Time
	terms  atomic.Pointer[terms]
	status atomic.Pointer[v1alpha1.OrderStatus]

	// sent holds the targets whose delete was served, which the cache may not show yet.
	sent sets.Set[types.UID]
	// rehearsed holds the targets whose dry run was not refused, and refused is set once one was.
	rehearsed sets.Set[types.UID]
	refused   bool
	// mayCascade is set from just before the delete that begins a cascade.
	mayCascade bool
	// stopping says why the order must stop. It is never taken back, even if the halt has to be tried again.
	stopping string
	// failure is the latest error, and vrgUnreadSince is when the VRG could first not be read.
	failure        string
	vrgUnreadSince time.Time
}

func newJob(key orderKey, given *terms) *job {
	j := &job{key: key, taken: time.Now(), sent: sets.New[types.UID](), rehearsed: sets.New[types.UID]()}
	j.terms.Store(given)
	j.status.Store(&v1alpha1.OrderStatus{ID: key.id, State: v1alpha1.OrderPending})
	return j
}

func (j *job) state() v1alpha1.OrderState { return j.status.Load().State }

func (j *job) hasEnded() bool {
	return j.state() == v1alpha1.OrderDone || j.state() == v1alpha1.OrderStopped
}

// Take gives the executor the hub's present orders. One that the hub no longer has is stopped, and with stopAll each is.
func (e *Executor) Take(assignments []Assignment, stopAll bool) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.hubHasSpoken = true
	present := sets.New[orderKey]()
	for _, a := range assignments {
		if a.Spec.Order == nil {
			continue
		}
		key, given := orderKey{inventory: a.Inventory, id: a.Spec.Order.ID}, &terms{question: a.Spec.Question, order: a.Spec.Order, withdrawn: stopAll}
		present.Insert(key)
		known := e.jobs[key]
		if known == nil {
			e.jobs[key] = newJob(key, given)
		}
		// The hub remembers what an earlier agent answered.
		if isNews := known == nil || known.terms.Load().recalled && !known.hasEnded(); isNews && a.Status != nil && a.Status.ID == key.id {
			e.jobs[key].status.Store(a.Status)
		}
		e.jobs[key].terms.Store(given)
	}
	for key, j := range e.jobs {
		switch last := *j.terms.Load(); {
		case present.Has(key):
		case j.hasEnded() && last.hasLapsed():
			// Until then it could be played again.
			delete(e.jobs, key)
		default:
			last.withdrawn = true
			j.terms.Store(&last)
		}
	}
	if len(e.jobs) > 0 {
		e.Wake()
	}
}

// StatusOf gives the answer to an inventory's order, or nil.
func (e *Executor) StatusOf(a Assignment) *v1alpha1.OrderStatus {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if a.Spec.Order != nil {
		if j := e.jobs[orderKey{inventory: a.Inventory, id: a.Spec.Order.ID}]; j != nil {
			return j.status.Load()
		}
	}
	return nil
}

// Questions gives those of the open orders, which the cache must go on serving.
func (e *Executor) Questions() (questions []v1alpha1.Question) {
	for _, j := range e.open() {
		questions = append(questions, j.terms.Load().question)
	}
	return questions
}

// open gives the jobs that have not ended.
func (e *Executor) open() []*job {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	return slices.DeleteFunc(slices.Collect(maps.Values(e.jobs)), (*job).hasEnded)
}
