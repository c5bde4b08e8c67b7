// Package standin holds the STAND-INS for programs that the sandbox cannot build or run: OCM's klusterlet, add-on
// controller and scheduler, Ramen, KubeVirt, and the kubelet with its storage. Each keeps only the habits that the
// add-on depends on. docs/testing.md lists them.
package standin

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
)

type key = types.NamespacedName

// again is what a step returns to be run once more after so long.
type again time.Duration

func (a again) Error() string { return "again in " + time.Duration(a).String() }

// loop runs a controller until ctx ends.
func loop(ctx context.Context, name string, step func(context.Context, key) error, sources ...source.Source) {
	loopWithWorkers(ctx, name, 4, step, sources...)
}

func loopWithWorkers(ctx context.Context, name string, workers int, step func(context.Context, key) error, sources ...source.Source) {
	c, err := controller.NewUnmanaged(name, controller.Options{
		SkipNameValidation: ptr.To(true), MaxConcurrentReconciles: workers, Logger: log.Log,
		RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](10*time.Millisecond, 500*time.Millisecond),
		Reconciler: reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
			var later again
			err := step(ctx, req.NamespacedName)
			if errors.As(err, &later) {
				return reconcile.Result{RequeueAfter: time.Duration(later)}, nil
			}
			return reconcile.Result{}, err
		}),
	})
	for _, s := range sources {
		if err == nil {
			err = c.Watch(s)
		}
	}
	go func() {
		if err == nil {
			err = c.Start(ctx)
		}
		if err != nil && ctx.Err() == nil {
			log.Log.Error(err, "A stand-in has stopped", "name", name)
		}
	}()
}

// on wakes the keys that an object maps to.
func on(api *kube.API, kind client.Object, keys func(context.Context, client.Object) []key) source.Source {
	return source.Kind(api.Cache, kind, handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, o client.Object) []reconcile.Request {
		var requests []reconcile.Request
		for _, k := range keys(ctx, o) {
			requests = append(requests, reconcile.Request{NamespacedName: k})
		}
		return requests
	}))
}

func itself(_ context.Context, o client.Object) []key { return []key{client.ObjectKeyFromObject(o)} }

func inNamespace(namespace string) func(context.Context, client.Object) []key {
	return func(ctx context.Context, o client.Object) []key {
		if o.GetNamespace() != namespace {
			return nil
		}
		return itself(ctx, o)
	}
}
