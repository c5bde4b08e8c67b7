package standin

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
)

// StartRamenAlarm spares scenarios a wait. Real Ramen does not watch pods, and looks for their end only every minute;
// but it looks at once when its own ConfigMap changes, which the add-on cannot see.
func StartRamenAlarm(ctx context.Context, cluster *kube.API, config key) {
	onlyDeletions := predicate.Funcs{
		CreateFunc: func(event.CreateEvent) bool { return false }, UpdateFunc: func(event.UpdateEvent) bool { return false },
	}
	ring := handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []reconcile.Request {
		return []reconcile.Request{{NamespacedName: config}}
	})
	loop(ctx, "ramen-alarm", func(ctx context.Context, name key) error {
		return cluster.Merge(ctx, kube.Named(&corev1.ConfigMap{}, name.Namespace, name.Name),
			fmt.Sprintf(`metadata: {annotations: {standin.test/pod-ended: "%d"}}`, time.Now().UnixNano()))
	}, source.Kind[client.Object](cluster.Cache, &corev1.Pod{}, ring, onlyDeletions))
}
