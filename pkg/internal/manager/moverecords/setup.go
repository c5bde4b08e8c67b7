package moverecords

import (
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

// Add adds the controller to a manager.
func Add(mgr manager.Manager, cache *hub.Cache, options Options) error {
	r := &reconciler{Options: options, client: mgr.GetClient(), read: cache.Cached, live: cache.Live, clock: clock.RealClock{}}
	b := builder.ControllerManagedBy(mgr).Named("moves").
		WithOptions(controller.Options{MaxConcurrentReconciles: 4, RateLimiter: hub.RateLimiter()}).
		WatchesRawSource(cache.Watch(&ramen.DRPC{}, r.drpcChanged)).
		WatchesRawSource(cache.Watch(&v1alpha1.FailoverCleanup{}, func(_ hub.Reading, change hub.Change, queue hub.Queue) {
			queue.Add(hub.RequestFor(change.Objects()[0].(*v1alpha1.FailoverCleanup).Spec.DRPlacementControl))
		})).
		WatchesRawSource(cache.Watch(&v1alpha1.KeepRequest{}, func(_ hub.Reading, change hub.Change, queue hub.Queue) {
			queue.Add(hub.RequestFor(change.Objects()[0].(*v1alpha1.KeepRequest).Spec.DRPlacementControl))
		}))
	for _, changes := range cache.WatchMoves() {
		b = b.WatchesRawSource(changes)
	}
	return b.Complete(r)
}

// witnessed is when this manager saw a DRPC ask for its present move, and Ramen end that.
type witnessed struct{ askedAt, peerReadyAt *metav1.Time }

// witness holds a witnessed for each DRPC, by namespace/name.
type witness struct{ byDRPC sync.Map }

func (w *witness) of(drpc string) witnessed {
	seen, _ := w.byDRPC.Load(drpc)
	known, _ := seen.(witnessed)
	return known
}

// drpcChanged notes the times as the events come, since a pass may wait in the queue.
func (r *reconciler) drpcChanged(_ hub.Reading, change hub.Change, queue hub.Queue) {
	before, _ := change.Before.(*ramen.DRPC)
	after, _ := change.After.(*ramen.DRPC)
	key, now := kube.Key(change.Objects()[0]), &metav1.Time{Time: r.clock.Now()}
	switch seen := r.witness.of(key); {
	case before == nil || after == nil:
		r.witness.byDRPC.Delete(key)
	case before.Spec.Action != after.Spec.Action || ramen.Home(before) != ramen.Home(after) || before.Spec.DryRun != after.Spec.DryRun:
		r.witness.byDRPC.Store(key, witnessed{askedAt: now})
	case !ramen.HasEnded(before) && ramen.HasEnded(after):
		r.witness.byDRPC.Store(key, witnessed{askedAt: seen.askedAt, peerReadyAt: now})
	}
	queue.Add(hub.RequestFor(key))
}
