package hub

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
)

// Refresh has the ApplicationSet controller run a pass. The caller must know that the pass deletes nothing unintended.
func Refresh(ctx context.Context, writer client.Writer, set *argocd.ApplicationSet) error {
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, argocd.RefreshAnnotation, strconv.FormatInt(time.Now().UnixNano(), 36))
	target := &argocd.ApplicationSet{}
	target.Namespace, target.Name = set.Namespace, set.Name
	if err := writer.Patch(ctx, target, client.RawPatch(types.MergePatchType, patch)); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("refreshing ApplicationSet %s/%s: %w", set.Namespace, set.Name, err)
	}
	return nil
}
