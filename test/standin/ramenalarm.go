package standin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
)

// StartRamenAlarm spares scenarios a wait. Real Ramen does not watch pods, and looks for their end only every minute;
// but it looks at once when its own ConfigMap changes, which the add-on cannot see.
func StartRamenAlarm(ctx context.Context, cluster *kube.API, config key) {
	loop(ctx, "ramen-alarm", func(ctx context.Context, name key) error {
		return touch(ctx, cluster, kube.Named(&corev1.ConfigMap{}, name.Namespace, name.Name))
	}, onDeletion(cluster, &corev1.Pod{}, func(client.Object) key { return config }))
}

func onDeletion(api *kube.API, kind client.Object, wakes func(client.Object) key) source.Source {
	return source.Kind(api.Cache, kind, handler.Funcs{
		DeleteFunc: func(_ context.Context, e event.DeleteEvent, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) {
			if name := wakes(e.Object); name.Name != "" {
				queue.Add(reconcile.Request{NamespacedName: name})
			}
		},
	})
}

// StartRamenHubAlarm does the same where the hub's operator would try again only after minutes: for a DRPC whose
// work has gone, and for one with no phase yet, which fails until a cluster has joined the hub.
func StartRamenHubAlarm(ctx context.Context, hub *kube.API, config key) {
	loop(ctx, "ramen-hub-alarm", func(ctx context.Context, name key) error {
		return touch(ctx, hub, kube.Named(&ramenv1.DRPlacementControl{}, name.Namespace, name.Name))
	}, onDeletion(hub, &workv1.ManifestWork{}, func(work client.Object) key {
		const drpc = "drplacementcontrol.ramendr.openshift.io/drpc-"
		return key{Namespace: work.GetAnnotations()[drpc+"namespace"], Name: work.GetAnnotations()[drpc+"name"]}
	}))
	go wait.UntilWithContext(ctx, func(ctx context.Context) {
		var drpcs ramenv1.DRPlacementControlList
		err := hub.Cache.List(ctx, &drpcs)
		waiting := slices.DeleteFunc(drpcs.Items, func(drpc ramenv1.DRPlacementControl) bool { return drpc.Status.Phase != "" })
		if len(waiting) > 0 {
			err = touch(ctx, hub, kube.Named(&corev1.ConfigMap{}, config.Namespace, config.Name))
		}
		for _, drpc := range waiting {
			err = errors.Join(err, touch(ctx, hub, &drpc))
		}
		if err != nil && ctx.Err() == nil {
			log.Log.Error(err, "Ramen is not woken")
		}
	}, 5*time.Second)
}

func touch(ctx context.Context, api *kube.API, o client.Object) error {
	return client.IgnoreNotFound(api.Merge(ctx, o, fmt.Sprintf(`metadata: {annotations: {standin.test/woken: "%d"}}`, time.Now().UnixNano())))
}
