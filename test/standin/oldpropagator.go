package standin

import (
	"context"
	"maps"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
)

// PolicyKind is the governance Policy.
var PolicyKind = schema.GroupVersionKind{Group: "policy.open-cluster-management.io", Version: "v1", Kind: "Policy"}

// StartOldPropagator runs a stand-in for the propagator of older ACM, for one root Policy and one cluster. It makes
// the copy again whenever that is gone, and unlike today's does not mark it IgnoreExtraneous.
func StartOldPropagator(ctx context.Context, hub *kube.API, root client.ObjectKey, cluster string) {
	copyName := root.Namespace + "." + root.Name
	loop(ctx, "old-propagator", func(ctx context.Context, _ key) error {
		policy, copied := kube.Untyped(PolicyKind, "", ""), kube.Untyped(PolicyKind, cluster, copyName)
		if err := hub.Get(ctx, root, policy); apierrors.IsNotFound(err) {
			return client.IgnoreNotFound(hub.Delete(ctx, copied))
		} else if err != nil {
			return err
		}
		labels := map[string]string{PolicyKind.Group + "/root-policy": copyName, PolicyKind.Group + "/cluster-name": cluster}
		maps.Copy(labels, policy.GetLabels())
		copied.SetLabels(labels)
		copied.SetAnnotations(policy.GetAnnotations())
		copied.Object["spec"] = policy.Object["spec"]
		return client.IgnoreAlreadyExists(hub.Create(ctx, copied))
	}, on(hub, kube.Untyped(PolicyKind, "", ""), func(context.Context, client.Object) []key { return []key{root} }))
}
