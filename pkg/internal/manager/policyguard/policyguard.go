// Package policyguard gives an owner to each copy of a Policy that Argo CD would prune. Argo CD leaves owned objects
// alone, and the propagator keeps the reference, so no name, label or file in Git has to change.
package policyguard

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/policyloops"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/manager/metrics"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

type policy = metav1.PartialObjectMetadata

type reconciler struct {
	client     client.Client
	cache      *hub.Cache
	events     record.EventRecorder
	reportOnly bool
}

// Add adds the controller to a manager. With reportOnly it only logs what it would do.
func Add(mgr manager.Manager, cache *hub.Cache, reportOnly bool) error {
	return builder.ControllerManagedBy(mgr).Named("guard").
		WithOptions(controller.Options{MaxConcurrentReconciles: 4, RateLimiter: hub.RateLimiter()}).
		WatchesRawSource(cache.Watch(index.KindOf(&policy{}).New(), copyChanged)).
		WatchesRawSource(cache.Watch(&argocd.Application{}, applicationChanged)).
		WatchesRawSource(cache.Watch(&argocd.AppProject{}, projectChanged)).
		WatchesRawSource(cache.WatchSettings(settingsChanged)).
		Complete(&reconciler{client: mgr.GetClient(), cache: cache, events: mgr.GetEventRecorderFor(v1alpha1.AddOnName), reportOnly: reportOnly})
}

func (r *reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	view := r.cache.Cached(ctx)
	copied := index.Get[*policy](view, req.Namespace, req.Name)
	if copied == nil {
		return reconcile.Result{}, view.Err()
	}
	app := policyloops.Threat(view, copied)
	if err := view.Err(); err != nil || app == nil {
		return reconcile.Result{}, err
	}
	if r.reportOnly {
		log.FromContext(ctx).Info("Report mode: would give the Policy an owner", "application", kube.Key(app))
		return reconcile.Result{}, nil
	}
	// A conflict means that the copy has changed, and its event brings another pass.
	if err := r.own(ctx, copied); apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return reconcile.Result{}, nil
	} else if err != nil {
		return reconcile.Result{}, fmt.Errorf("giving Policy %s an owner: %w", req, err)
	}
	metrics.GuardedPolicies.Inc()
	r.events.Eventf(app, corev1.EventTypeNormal, "PolicyCopyGuarded",
		"Policy %s is ACM's copy for a cluster. It now has its Namespace as owner, so that Argo CD does not prune it.", req)
	return reconcile.Result{}, nil
}

func (r *reconciler) own(ctx context.Context, copied *policy) error {
	owner, err := hub.NamespaceOwner(ctx, r.cache.Live, copied.Namespace)
	if err != nil {
		return err
	}
	owned := copied.DeepCopy()
	owned.OwnerReferences = []metav1.OwnerReference{owner}
	return r.client.Patch(ctx, owned, client.MergeFromWithOptions(copied, client.MergeFromWithOptimisticLock{}))
}

func copyChanged(view hub.Reading, change hub.Change, queue hub.Queue) {
	if change.After != nil {
		enqueueIfThreatened(view, queue, change.After)
	}
}

// enqueueIfThreatened keeps the queue from growing, at each start, to hold every copy on the hub.
func enqueueIfThreatened(view hub.Reading, queue hub.Queue, copied metav1.Object) {
	if policyloops.Threat(view, copied) != nil || view.Err() != nil {
		queue.Add(hub.Request(copied.GetNamespace(), copied.GetName()))
	}
}

func enqueueCopies(view hub.Reading, queue hub.Queue, apps ...*argocd.Application) {
	for _, app := range apps {
		for _, key := range policyloops.Keys(app) {
			for _, copied := range index.Find[*policy](view, index.Tracker(key)) {
				enqueueIfThreatened(view, queue, copied)
			}
		}
	}
}

func applicationChanged(view hub.Reading, change hub.Change, queue hub.Queue) {
	before, _ := change.Before.(*argocd.Application)
	after, _ := change.After.(*argocd.Application)
	if after != nil && (before == nil || before.Spec.Project != after.Spec.Project || before.Spec.Destination != after.Spec.Destination ||
		!slices.Equal(policyloops.Keys(before), policyloops.Keys(after))) {
		enqueueCopies(view, queue, after)
	}
}

func projectChanged(view hub.Reading, change hub.Change, queue hub.Queue) {
	enqueueCopies(view, queue, index.Find[*argocd.Application](view, index.Project(change.Objects()[0].GetName()))...)
}

func settingsChanged(view hub.Reading, _ hub.Change, queue hub.Queue) {
	enqueueCopies(view, queue, index.All[*argocd.Application](view)...)
}
