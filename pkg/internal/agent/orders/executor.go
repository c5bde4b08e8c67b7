// Package orders carries out the manager's orders on the agent's cluster, and stops them.
package orders

import (
	"context"
	"errors"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/agent/cache"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/agent/wake"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/kind"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
)

const (
	// requestTimeout ends a request that hangs.
	requestTimeout = 15 * time.Second
	// deleteFor is how long a pass goes on deleting before every order is checked again.
	deleteFor = 500 * time.Millisecond
	// grantPatience is how long an order may fail to begin before that is news. Its right usually comes a moment after it.
	grantPatience = 3 * time.Second

	idlePause, busyPause, retryPause = 5 * time.Second, 20 * time.Millisecond, 200 * time.Millisecond
)

// Executor carries out the manager's orders. It runs apart from any session with a hub, so that it can stop a
// deletion when there is none.
type Executor struct {
	clients    *cache.Clients
	cache      *cache.Cache
	journal    journal
	wake       wake.Signal
	progressed func()

	mutex sync.Mutex
	jobs  map[orderKey]*job
	// hubHasSpoken is set once a hub has given its orders.
	hubHasSpoken bool
}

// Assignment is an inventory's order, if it has one, and the answer that the hub has.
type Assignment struct {
	Inventory types.UID
	Spec      v1alpha1.WorkloadInventorySpec
	Status    *v1alpha1.OrderStatus
}

// NewExecutor gives one with no order. It keeps its journal in the agent's namespace, and calls progressed when an
// order's status has changed.
func NewExecutor(clients *cache.Clients, cluster *cache.Cache, namespace string, progressed func()) *Executor {
	return &Executor{
		clients: clients, cache: cluster, journal: journal{cluster: clients.Kube.CoreV1(), namespace: namespace},
		wake: wake.New(), progressed: progressed, jobs: map[orderKey]*job{},
	}
}

// Wake asks for a pass, as after a change on the cluster.
func (e *Executor) Wake() { e.wake.Send() }

// Run works until ctx ends.
func (e *Executor) Run(ctx context.Context) {
	e.Wake()
	e.wake.Serve(ctx, idlePause, func() time.Duration {
		if e.pass(ctx) {
			e.Wake()
			return retryPause
		}
		return busyPause
	})
}

// pass checks every open order before it deletes for any, and reports whether another pass must follow unasked.
func (e *Executor) pass(ctx context.Context) (again bool) {
	e.recall(ctx)
	jobs, seen := e.open(), clusterView{}
	if seen.watches = e.cache.Current(); seen.watches != nil && len(jobs) > 0 {
		seen.view = seen.watches.View()
	}
	cleared := map[*job]*kind.Spot{}
	for _, j := range jobs {
		spot, err := e.supervise(ctx, seen, j)
		if spot != nil {
			cleared[j] = spot
		}
		// With no watch on the VRGs, only another look shows that one has turned primary.
		again = e.noteFailure(j, err) || j.mayCascade && !seen.readsVRGs() || again
	}
	until := time.Now().Add(deleteFor)
	for j, spot := range cleared {
		again = e.noteFailure(j, e.deleteDue(ctx, seen, j, spot, until)) || again
	}
	if time.Now().After(until) {
		e.Wake()
	}
	// An entry that is left over costs only a look after the next start.
	_ = e.writeJournal(ctx)
	return again
}

// noteFailure tells the hub what keeps an order from going on, and reports whether anything does.
func (e *Executor) noteFailure(j *job, err error) bool {
	if err == nil {
		return false
	}
	if errors.Is(err, cache.ErrBehind) && j.state() == v1alpha1.OrderStarted {
		return true
	}
	if j.failure = cache.StableMessage(err); j.state() != v1alpha1.OrderPending || time.Since(j.taken) >= grantPatience {
		e.tell(j, j.state(), j.failure)
	}
	return true
}

// tell sets an order's status.
func (e *Executor) tell(j *job, state v1alpha1.OrderState, message string) {
	status := v1alpha1.OrderStatus{ID: j.key.id, State: state, Refused: j.refused, Message: phrase.Clip(phrase.Plain(message), 2000)}
	if *j.status.Swap(&status) != status {
		e.progressed()
	}
}
