package cleanup

import (
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
)

// finalizer keeps an open FailoverCleanup until all that it put in place is undone.
const finalizer = v1alpha1.GroupName + "/undo"

// setFinalizer adds or removes a finalizer. The lock keeps it from overwriting anyone else's.
func setFinalizer(ctx context.Context, writer client.Writer, o client.Object, name string, present bool) error {
	if controllerutil.ContainsFinalizer(o, name) == present {
		return nil
	}
	patch := client.MergeFromWithOptions(o.DeepCopyObject().(client.Object), client.MergeFromWithOptimisticLock{})
	if present {
		controllerutil.AddFinalizer(o, name)
		return writer.Patch(ctx, o, patch)
	}
	controllerutil.RemoveFinalizer(o, name)
	return client.IgnoreNotFound(writer.Patch(ctx, o, patch))
}

func releaseHolds(ctx context.Context, writer client.Writer, cleanup string, decisions []*ocm.Decision) error {
	for _, decision := range decisions {
		if err := setFinalizer(ctx, writer, decision.DeepCopy(), index.HoldPrefix+cleanup, false); err != nil {
			return fmt.Errorf("releasing decision %s: %w", kube.Key(decision), err)
		}
	}
	return nil
}
