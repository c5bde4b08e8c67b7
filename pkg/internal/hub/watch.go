package hub

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

// Queue is a controller's queue.
type Queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// Change is one event. Before is nil for an object that is new to the cache, and After for one that is gone.
type Change struct{ Before, After client.Object }

// Objects gives the versions that there are.
func (c Change) Objects() []client.Object {
	return slices.DeleteFunc([]client.Object{c.Before, c.After}, func(o client.Object) bool { return o == nil })
}

// Watch calls react for each change to a kind, but for changes that no rule could notice.
func (c *Cache) Watch(kind client.Object, react func(Reading, Change, Queue)) source.Source {
	return c.watch(c.Objects, kind, react)
}

// WatchSettings is Watch for the settings of each Argo CD.
func (c *Cache) WatchSettings(react func(Reading, Change, Queue)) source.Source {
	return c.watch(c.Settings, &corev1.ConfigMap{}, react)
}

func (c *Cache) watch(from cache.Cache, kind client.Object, react func(Reading, Change, Queue)) source.Source {
	return source.Kind(from, kind, handler.Funcs{
		CreateFunc: func(ctx context.Context, e event.CreateEvent, q Queue) {
			react(c.Cached(ctx), Change{After: e.Object}, q)
		},
		DeleteFunc: func(ctx context.Context, e event.DeleteEvent, q Queue) {
			react(c.Cached(ctx), Change{Before: e.Object}, q)
		},
		UpdateFunc: func(ctx context.Context, e event.UpdateEvent, q Queue) {
			if !trivial(e.ObjectOld, e.ObjectNew) {
				react(c.Cached(ctx), Change{e.ObjectOld, e.ObjectNew}, q)
			}
		},
	})
}

// trivial reports an update that one cluster's many workloads need not be judged again for.
func trivial(before, after client.Object) bool {
	if before.GetResourceVersion() == after.GetResourceVersion() {
		return true
	}
	old, isCluster := before.(*ocm.Cluster)
	if !isCluster {
		return false
	}
	now := after.(*ocm.Cluster)
	return ocm.ClusterAvailable(old) == ocm.ClusterAvailable(now) && slices.Equal(ocm.Addresses(old), ocm.Addresses(now)) &&
		old.Annotations[v1alpha1.SkipAnnotation] == now.Annotations[v1alpha1.SkipAnnotation]
}

// WorkloadKinds gives the kinds that workloads are derived from, as far as the hub has them.
func (c *Cache) WorkloadKinds() []client.Object {
	kinds := []client.Object{&ocm.Cluster{}, &ocm.Placement{}, &ocm.Decision{}}
	if c.Has.ArgoCD {
		kinds = append(kinds, &argocd.Application{}, &argocd.ApplicationSet{})
	}
	if c.Has.Ramen {
		kinds = append(kinds, &ramen.DRPC{}, &ramen.Policy{})
	}
	return kinds
}

// RateLimiter retries a failed pass soon, and never later than a few seconds: Ramen may be waiting for it.
func RateLimiter() workqueue.TypedRateLimiter[reconcile.Request] {
	return workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](10*time.Millisecond, 10*time.Second)
}

// Request is the request to reconcile an object.
func Request(namespace, name string) reconcile.Request {
	return reconcile.Request{NamespacedName: types.NamespacedName{Namespace: namespace, Name: name}}
}
