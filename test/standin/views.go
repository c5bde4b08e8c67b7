package standin

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
)

type viewStatus struct {
	Conditions []metav1.Condition         `json:"conditions"`
	Result     *unstructured.Unstructured `json:"result,omitempty"`
}

// StartViews runs a stand-in for ACM's agent that answers a cluster's ManagedClusterViews, through which real Ramen
// sees that cluster. Like that agent it polls, though more often, and its last answers stay when it is cut off.
func StartViews(ctx context.Context, hub, cluster *kube.API, name string) {
	go wait.UntilWithContext(ctx, func(ctx context.Context) {
		var views unstructured.UnstructuredList
		views.SetGroupVersionKind(schema.FromAPIVersionAndKind("view.open-cluster-management.io/v1beta1", "ManagedClusterViewList"))
		err := hub.Cache.List(ctx, &views, client.InNamespace(name))
		for _, view := range views.Items {
			err = errors.Join(err, client.IgnoreNotFound(answerView(ctx, hub, cluster, &view)))
		}
		if err != nil && ctx.Err() == nil {
			log.Log.Error(err, "A view is not answered", "cluster", name)
		}
	}, 500*time.Millisecond)
}

func answerView(ctx context.Context, hub, cluster *kube.API, o *unstructured.Unstructured) error {
	var view struct {
		Spec struct {
			Scope struct{ APIGroup, Version, Kind, Namespace, Name string }
		}
		Status viewStatus
	}
	if err := fill(o, &view); err != nil {
		return err
	}
	scope := view.Spec.Scope
	result := kube.Untyped(schema.GroupVersionKind{Group: scope.APIGroup, Version: scope.Version, Kind: scope.Kind}, scope.Namespace, scope.Name)
	answer := conditionOf("Processing", true, "GetResourceProcessing", 0)
	switch err := cluster.Cache.Get(ctx, client.ObjectKeyFromObject(result), result); {
	case err == nil:
		answer.Message = "version " + result.GetResourceVersion()
	case client.IgnoreNotFound(err) == nil || meta.IsNoMatchError(err):
		// Ramen knows an absent object by the end of the message.
		result, answer = nil, conditionOf("Processing", false, "GetResourceFailed", 0)
		answer.Message = "failed to get resource with err: " + scope.Name + " not found"
	default:
		return err
	}
	if last := view.Status.Conditions; len(last) == 1 && last[0].Message == answer.Message {
		return nil
	}
	return hub.Status().Patch(ctx, o, statusPatch(viewStatus{Conditions: []metav1.Condition{answer}, Result: result}))
}
