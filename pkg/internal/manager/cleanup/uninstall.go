package cleanup

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
)

// UndoAll ends every clean-up in a snapshot of the hub, as a manager would if they were all deleted, and takes
// our finalizer off each. No manager may be running.
func UndoAll(ctx context.Context, hubClient client.Client, snapshot index.Store) error {
	all := map[client.ObjectKey]*v1alpha1.FailoverCleanup{}
	for _, decision := range index.All[*ocm.Decision](snapshot) {
		for _, name := range index.CleanupsOf(decision) {
			all[client.ObjectKey{Namespace: decision.Namespace, Name: name}] = nil
		}
	}
	for _, app := range index.All[*argocd.Application](snapshot) {
		if name := judge.CleanupOf(app); name != "" {
			all[client.ObjectKey{Namespace: app.Namespace, Name: name}] = nil
		}
	}
	for _, cleanup := range index.All[*v1alpha1.FailoverCleanup](snapshot) {
		all[client.ObjectKeyFromObject(cleanup)] = cleanup
	}
	for key, cleanup := range all {
		if err := undoOne(ctx, hubClient, holdingsIn(snapshot, key), cleanup); err != nil {
			return fmt.Errorf("ending clean-up %s: %w", key, err)
		}
	}
	return nil
}

func undoOne(ctx context.Context, hubClient client.Client, holds holdings, cleanup *v1alpha1.FailoverCleanup) error {
	var last error
	err := wait.PollUntilContextTimeout(ctx, retrySoon, time.Minute, true, func(ctx context.Context) (bool, error) {
		if last = nil; !holds.empty() {
			last = holds.undoer(hubClient, hubClient, cleanup).run(ctx)
		}
		if last == nil {
			if cleanup, last = fetch[v1alpha1.FailoverCleanup](ctx, hubClient, holds.key.Namespace, holds.key.Name); cleanup != nil {
				last = setFinalizer(ctx, hubClient, cleanup, finalizer, false)
			}
		}
		return last == nil, nil
	})
	return errors.Join(err, last)
}
