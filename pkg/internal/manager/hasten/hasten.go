// Package hasten ends the polls that a move waits on: Ramen's views, the ApplicationSet's, and the VRG's back-off.
// It changes only annotations, and causes nothing that would not happen within minutes anyway.
package hasten

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/moves"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

// Options are the manager's flags that bear on hastening.
type Options struct {
	// Refresh allows the refreshes, which delete. In manual mode they also need Insist.
	Refresh, Manual, Insist bool
	// KeepData is the manager's setting.
	KeepData time.Duration
}

type reconciler struct {
	Options
	client  client.Client
	store   hub.Store
	live    client.Reader
	clock   clock.PassiveClock
	budgets budgets
	memos   sync.Map
}

// Add adds the controller to a manager.
func Add(mgr manager.Manager, cache *hub.Cache, options Options) error {
	r := &reconciler{Options: options, client: mgr.GetClient(), store: cache, live: cache.Live, clock: clock.RealClock{}}
	b := builder.ControllerManagedBy(mgr).Named("hasten").
		WithOptions(controller.Options{MaxConcurrentReconciles: 8, RateLimiter: hub.RateLimiter()}).
		WatchesRawSource(cache.Watch(&ramen.DRPC{}, func(_ hub.Reading, change hub.Change, queue hub.Queue) {
			queue.Add(reconcile.Request{NamespacedName: client.ObjectKeyFromObject(change.Objects()[0])})
		}))
	for _, changes := range cache.WatchMoves() {
		b = b.WatchesRawSource(changes)
	}
	return b.Complete(r)
}

// memo is what one pass leaves for the next. Losing it costs only a few more nudges.
type memo struct {
	// state sums the move up, and progress is when that last changed.
	state    string
	progress time.Time
	// last has the time of each kind of nudge, and turns the time that was reserved for a cluster's view.
	last, turns map[string]time.Time
	// viewedAt is the old VRG's stage when its view was last nudged.
	viewedAt ramen.Stage
	// refreshed has, for each ApplicationSet, the version of the decision for which it was refreshed.
	refreshed map[string]string
}

// pass is one look at one move.
type pass struct {
	*reconciler
	*memo
	*moves.Move
	view hub.Reading
	now  time.Time
	hub.Requeue
}

// Reconcile takes a DRPC's name.
func (r *reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	p := &pass{reconciler: r, view: r.store.Cached(ctx), now: r.clock.Now()}
	if drpc := p.view.DRPC(req.String()); drpc != nil && !ramen.HasEnded(drpc) {
		p.Move = moves.Of(p.view, drpc)
	}
	if p.Move == nil || p.VRG == "" || !p.IsHastenable(p.view) || p.view.Err() != nil {
		r.memos.Delete(req)
		return reconcile.Result{}, p.view.Err()
	}
	remembered, _ := r.memos.LoadOrStore(req, &memo{last: map[string]time.Time{}, turns: map[string]time.Time{}, refreshed: map[string]string{}})
	p.memo = remembered.(*memo)
	if state := p.summary(); state != p.state {
		p.state, p.progress = state, p.now
	}
	// A nudge that fails is tried again at its own cadence, and the move goes on without it.
	if err := errors.Join(p.hastenRemoval(ctx), p.nudgeViews(ctx), p.wakeOldVRG(ctx), p.wakeRamensHub(ctx)); err != nil {
		log.FromContext(ctx).Error(err, "A move could not be hastened")
	}
	return p.Result(), nil
}

// summary leaves out all that our own nudges change.
func (p *pass) summary() string {
	status := p.DRPC.Status
	return fmt.Sprint(p.DRPC.Generation, status.Phase, status.Progression, ramen.PeerReady(p.DRPC), ocm.Chosen(p.Old.Name, p.Decisions),
		p.AtOld.Pods, p.AtOld.VRG, p.AtOld.PVCsLeft, p.AtHome.Pods, p.AtHome.VRG, ocm.ClusterAvailable(p.Old.Cluster), ocm.ClusterAvailable(p.Home.Cluster),
		p.AwaitsSnapshots(p.view, p.KeepData))
}

// isDue reports whether a kind of nudge is, and otherwise asks for a pass when it will be.
func (p *pass) isDue(kind string, c cadence) bool {
	wait, ok := c.next(p.progress, p.last[kind], p.now)
	if ok && wait > 0 {
		p.WakeIn(wait)
	}
	return ok && wait <= 0
}

// did notes a nudge, and asks for the pass that sends the next.
func (p *pass) did(kind string, c cadence) {
	p.last[kind] = p.now
	p.isDue(kind, c)
}
