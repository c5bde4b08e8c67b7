package cleanup

import (
	"context"

	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/manager/metrics"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/report"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/removal"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/removal/methods"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
)

// workers is many more than the turns, so that requests that hang leave some for the rest.
const workers = 16

// Add adds the controller to a manager.
func Add(mgr manager.Manager, cache *hub.Cache, options Options) error {
	r := &reconciler{Options: options, client: mgr.GetClient(), store: cache, clock: clock.RealClock{}, events: mgr.GetEventRecorderFor(v1alpha1.AddOnName)}
	r.methods = methods.New(removal.Hub{Client: r.client, Live: cache.Live}, r.decisionWithdrawn)
	b := builder.ControllerManagedBy(mgr).Named("cleanup").
		WithOptions(controller.Options{MaxConcurrentReconciles: workers, RateLimiter: hub.RateLimiter()}).
		WatchesRawSource(source.Func(func(ctx context.Context, queue hub.Queue) error {
			return r.start(ctx, func(key client.ObjectKey) { queue.Add(reconcile.Request{NamespacedName: key}) })
		})).
		WatchesRawSource(cache.Watch(&v1alpha1.FailoverCleanup{}, cleanupChanged)).
		WatchesRawSource(cache.Watch(&ocm.AddOn{}, reportChanged)).
		WatchesRawSource(cache.Watch(&v1alpha1.WorkloadInventory{}, wakeHolders)).
		WatchesRawSource(cache.Watch(&v1alpha1.KeepRequest{}, wakeHolders))
	for _, changes := range cache.WatchWorkloads(workloadChanged) {
		b = b.WatchesRawSource(changes)
	}
	return b.Complete(r)
}

// start runs before the first pass. The decisions that an earlier manager left count towards the limit.
func (r *reconciler) start(ctx context.Context, wake func(client.ObjectKey)) error {
	r.started, r.turns = r.clock.Now(), newTurns(r.clock, wake)
	view := r.store.Cached(ctx)
	r.turns.decisions.inside = methods.BlockingSince(view.View)
	return view.Err()
}

func (r *reconciler) decisionWithdrawn(job *removal.Job) {
	r.turns.decisions.leave(job.Key)
	metrics.DecisionSeconds.Observe(r.clock.Since(job.Memory.Decided).Seconds())
}

func enqueue(view hub.Reading, queue hub.Queue, keys ...string) {
	for _, cleanup := range index.Find[*v1alpha1.FailoverCleanup](view, keys...) {
		if !cleanup.Status.Phase.Finished() {
			queue.Add(hub.Request(cleanup.Namespace, cleanup.Name))
		}
	}
}

func cleanupChanged(view hub.Reading, change hub.Change, queue hub.Queue) {
	cleanup := change.Objects()[0].(*v1alpha1.FailoverCleanup)
	queue.Add(hub.Request(cleanup.Namespace, cleanup.Name))
	if change.After == nil {
		enqueue(view, queue, index.Workload(cleanup.Spec.WorkloadID))
	}
}

// reportChanged wakes only the clean-ups whose own conditions changed, unless the add-on came or goes. It may be a home's.
func reportChanged(view hub.Reading, change hub.Change, queue hub.Queue) {
	before, _ := change.Before.(*ocm.AddOn)
	after, _ := change.After.(*ocm.AddOn)
	if before == nil || after == nil || after.DeletionTimestamp != nil {
		cluster := change.Objects()[0].GetNamespace()
		enqueue(view, queue, index.Cluster(cluster))
		for _, drpc := range view.DRPCsOn(cluster) {
			enqueue(view, queue, index.DRPC(kube.Key(drpc)))
		}
		return
	}
	for _, id := range report.Changed(before.Status.Conditions, after.Status.Conditions) {
		enqueue(view, queue, index.Workload(id))
	}
}

func workloadChanged(view hub.Reading, change hub.Change, queue hub.Queue) {
	enqueue(view, queue, view.CleanupKeysTouchedBy(change.Before, change.After)...)
	wakeHolders(view, change, queue)
}

func wakeHolders(_ hub.Reading, change hub.Change, queue hub.Queue) {
	for _, o := range change.Objects() {
		for _, holder := range index.Holders(o) {
			queue.Add(reconcile.Request{NamespacedName: holder})
		}
	}
}
