package cleanup

import (
	"context"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/report"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
)

// Add adds the controller to a manager.
func Add(mgr manager.Manager, cache *hub.Cache, options Options) error {
	r := &reconciler{Options: options, client: mgr.GetClient(), cache: cache, events: mgr.GetEventRecorderFor(v1alpha1.AddOnName)}
	b := builder.ControllerManagedBy(mgr).Named("cleanup").
		WithOptions(controller.Options{MaxConcurrentReconciles: 4, RateLimiter: hub.RateLimiter()}).
		WatchesRawSource(source.Func(r.start)).
		WatchesRawSource(cache.Watch(&v1alpha1.FailoverCleanup{}, cleanupChanged)).
		WatchesRawSource(cache.Watch(&ocm.AddOn{}, reportChanged)).
		WatchesRawSource(cache.WatchSettings(workloadChanged))
	kinds := cache.WorkloadKinds()
	if cache.Has.Backups {
		kinds = append(kinds, &ocm.BackupSchedule{})
	}
	for _, kind := range kinds {
		b = b.WatchesRawSource(cache.Watch(kind, workloadChanged))
	}
	return b.Complete(r)
}

// start runs before the first pass. The decisions that an earlier manager left count towards the limit.
func (r *reconciler) start(ctx context.Context, queue hub.Queue) error {
	r.started = time.Now()
	r.previews = newTurnstile(maxPreviews, previewPatience, queue.Add)
	r.adoptions = newTurnstile(maxAdoptions, adoptionPatience, queue.Add)
	r.decisions = newTurnstile(maxDecisions, 0, queue.Add)
	view := r.cache.Cached(ctx)
	for _, decision := range index.Find[*ocm.Decision](view, index.Ours) {
		r.decisions.inside[hub.Request(decision.Namespace, decision.Labels[v1alpha1.CleanupLabel])] = decision.CreationTimestamp.Time
	}
	return view.Err()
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

// reportChanged wakes only the clean-ups whose own conditions changed, unless the add-on as a whole did.
func reportChanged(view hub.Reading, change hub.Change, queue hub.Queue) {
	before, _ := change.Before.(*ocm.AddOn)
	after, _ := change.After.(*ocm.AddOn)
	if before == nil || after == nil || ocm.AddOnAvailable(before) != ocm.AddOnAvailable(after) || after.DeletionTimestamp != nil {
		enqueue(view, queue, index.Cluster(change.Objects()[0].GetNamespace()))
		return
	}
	for _, id := range report.Changed(before.Status.Conditions, after.Status.Conditions) {
		enqueue(view, queue, index.Workload(id))
	}
}

func workloadChanged(view hub.Reading, change hub.Change, queue hub.Queue) {
	for _, o := range change.Objects() {
		for _, drpc := range view.DRPCsTouchedBy(o) {
			enqueue(view, queue, index.DRPC(kube.Key(drpc)))
		}
		for _, name := range holders(o) {
			queue.Add(hub.Request(o.GetNamespace(), name))
		}
		if app, ok := o.(*argocd.Application); ok {
			enqueue(view, queue, index.Application(app.Namespace, app.Name))
		}
	}
	if listingShrank(change) {
		enqueue(view, queue, index.Phase(v1alpha1.PhaseBlocked))
	}
}

// holders names the clean-ups that have a hand in an object, whether or not they still exist.
func holders(o client.Object) []string {
	switch o := o.(type) {
	case *ocm.Decision:
		return index.CleanupsOf(o)
	case *argocd.Application:
		if name := judge.CleanupOf(o); name != "" {
			return []string{name}
		}
	}
	return nil
}

// listingShrank reports a change that may end a SharedResource.
func listingShrank(change hub.Change) bool {
	before, _ := change.Before.(*argocd.Application)
	after, _ := change.After.(*argocd.Application)
	return before != nil && (after == nil || before.Target() != after.Target() ||
		!slices.EqualFunc(before.Status.Resources, after.Status.Resources, func(a, b argocd.ResourceStatus) bool { return a.Ref == b.Ref }))
}
