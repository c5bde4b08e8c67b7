// Package enablelabel turns the add-on on and off by a ManagedCluster label, which is all that the ACM console can edit.
// An install strategy would do the same, but would also remove the add-ons that clusteradm enabled.
package enablelabel

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
)

// byLabel marks an add-on that the label created. clusteradm replaces all annotations, and so takes one over.
const byLabel = v1alpha1.GroupName + "/enabled-by-label"

type reconciler struct {
	client client.Client
	cache  *hub.Cache
}

// Add adds the controller to a manager.
func Add(mgr manager.Manager, cache *hub.Cache) error {
	return builder.ControllerManagedBy(mgr).Named("toggle").
		WithOptions(controller.Options{RateLimiter: hub.RateLimiter()}).
		For(&ocm.Cluster{}, builder.WithPredicates(predicate.LabelChangedPredicate{})).
		Watches(&ocm.AddOn{}, handler.EnqueueRequestsFromMapFunc(func(_ context.Context, addOn client.Object) []reconcile.Request {
			return []reconcile.Request{hub.Request("", addOn.GetNamespace())}
		})).
		Complete(&reconciler{client: mgr.GetClient(), cache: cache})
}

func (r *reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	view := r.cache.Cached(ctx)
	cluster, addOn := view.Cluster(req.Name), view.AddOn(req.Name)
	if err := view.Err(); err != nil || cluster == nil || cluster.DeletionTimestamp != nil {
		return reconcile.Result{}, err
	}
	switch wanted := cluster.Labels[v1alpha1.EnableLabel] == "enabled"; {
	case wanted && addOn == nil:
		return reconcile.Result{}, client.IgnoreAlreadyExists(r.client.Create(ctx, &ocm.AddOn{ObjectMeta: metav1.ObjectMeta{
			Namespace: cluster.Name, Name: v1alpha1.AddOnName, Annotations: map[string]string{byLabel: "true"},
		}}))
	case !wanted && addOn != nil && addOn.Annotations[byLabel] == "true" && addOn.DeletionTimestamp == nil:
		return reconcile.Result{}, client.IgnoreNotFound(r.client.Delete(ctx, addOn, client.Preconditions{ResourceVersion: &addOn.ResourceVersion}))
	}
	return reconcile.Result{}, nil
}
