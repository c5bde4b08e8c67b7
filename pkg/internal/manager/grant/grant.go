// Package grant keeps, for each cluster, the ManifestWork that lends its agent the rights that its orders need.
package grant

import (
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/report"
	agentmethod "github.com/failover-cleanup/failover-cleanup/pkg/internal/removal/agent"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
)

type reconciler struct {
	client client.Client
	cache  *hub.Cache
}

// Add adds the controller to a manager.
func Add(mgr manager.Manager, cache *hub.Cache) error {
	return builder.ControllerManagedBy(mgr).Named("grant").
		WithOptions(controller.Options{MaxConcurrentReconciles: 4, RateLimiter: hub.RateLimiter()}).
		WatchesRawSource(cache.Watch(&v1alpha1.WorkloadInventory{}, orderChanged)).
		WatchesRawSource(cache.Watch(&ocm.Work{}, hub.InNamespace)).
		WatchesRawSource(cache.Watch(&ocm.AddOn{}, addOnChanged)).
		Complete(&reconciler{client: mgr.GetClient(), cache: cache})
}

func orderChanged(view hub.Reading, change hub.Change, queue hub.Queue) {
	if slices.ContainsFunc(change.Objects(), func(o client.Object) bool { return o.(*v1alpha1.WorkloadInventory).Spec.Order != nil }) {
		hub.InNamespace(view, change, queue)
	}
}

// addOnChanged passes over the agent's reports, which are most of an add-on's changes.
func addOnChanged(view hub.Reading, change hub.Change, queue hub.Queue) {
	before, _ := change.Before.(*ocm.AddOn)
	after, _ := change.After.(*ocm.AddOn)
	if before == nil || after == nil || after.DeletionTimestamp != nil || !slices.Equal(before.Finalizers, after.Finalizers) ||
		report.PluralsIn(before.Status.Conditions) != report.PluralsIn(after.Status.Conditions) ||
		!slices.Equal(report.HoldingsIn(before.Status.Conditions).Due, report.HoldingsIn(after.Status.Conditions).Due) {
		hub.InNamespace(view, change, queue)
	}
}

// Reconcile takes a cluster's name. The work's own events bring the next step.
func (r *reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	view := r.cache.Cached(ctx)
	grant := agentmethod.GrantOn(view.View, req.Name)
	if err := view.Err(); err != nil {
		return reconcile.Result{}, err
	}
	_, err := grant.Reconcile(ctx, r.client)
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
		return reconcile.Result{RequeueAfter: 20 * time.Millisecond}, nil
	}
	return reconcile.Result{}, err
}
