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
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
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
	sameAnnotation := func(name string) bool {
		was, had := old.Annotations[name]
		is, has := now.Annotations[name]
		return was == is && had == has
	}
	return ocm.ClusterAvailable(old) == ocm.ClusterAvailable(now) && slices.Equal(ocm.Addresses(old), ocm.Addresses(now)) &&
		ocm.IsHub(old) == ocm.IsHub(now) && sameAnnotation(v1alpha1.SkipAnnotation) && sameAnnotation(v1alpha1.ModeAnnotation)
}

// WatchWorkloads is Watch for each kind that workloads are derived and judged from, as far as the hub has it.
func (c *Cache) WatchWorkloads(react func(Reading, Change, Queue)) []source.Source {
	sources := []source.Source{c.WatchSettings(react)}
	for _, kind := range cachedKinds(c.Has) {
		if kind.Part&index.Workloads != 0 {
			sources = append(sources, c.Watch(kind.New(), react))
		}
	}
	return sources
}

// InNamespace is a reaction that asks for the cluster in whose namespace an object stands.
func InNamespace(_ Reading, change Change, queue Queue) {
	queue.Add(Request("", change.Objects()[0].GetNamespace()))
}

// RateLimiter retries a failed pass soon, and never later than a few seconds: Ramen may be waiting for it.
func RateLimiter() workqueue.TypedRateLimiter[reconcile.Request] {
	return workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](10*time.Millisecond, 10*time.Second)
}

// Request is the request to reconcile an object.
func Request(namespace, name string) reconcile.Request {
	return reconcile.Request{NamespacedName: types.NamespacedName{Namespace: namespace, Name: name}}
}
