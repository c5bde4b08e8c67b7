package cleanup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/clock"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/removal"
	agentmethod "github.com/failover-cleanup/failover-cleanup/pkg/internal/removal/agent"
)

// undoTimeout outlasts an order that a silent agent does not take back.
const undoTimeout = 90 * time.Second

// UndoAll ends every clean-up in a snapshot of the hub, as a manager would if they were all deleted, takes our
// finalizer off each, and takes back every right that was lent. No manager may be running.
func UndoAll(ctx context.Context, hubClient client.Client, snapshot index.Store) error {
	all := map[client.ObjectKey]*v1alpha1.FailoverCleanup{}
	for _, kind := range index.Kinds {
		for _, o := range snapshot.Find(kind.Blank, "") {
			for _, holder := range index.Holders(o) {
				all[holder] = nil
			}
		}
	}
	for _, cleanup := range index.All[*v1alpha1.FailoverCleanup](snapshot) {
		all[client.ObjectKeyFromObject(cleanup)] = cleanup
	}
	undoers := newMethods(removal.Hub{Client: hubClient, Live: hubClient}, nil)
	for key, cleanup := range all {
		job := &removal.Job{Key: key, Cleanup: cleanup, View: index.View{Store: snapshot}, Timer: wallTimer{}, Deadlines: removal.DefaultDeadlines(), Final: true}
		if err := keepTrying(ctx, func(ctx context.Context) error { return endOne(ctx, hubClient, undoers, job) }); err != nil {
			return fmt.Errorf("ending clean-up %s: %w", key, err)
		}
	}
	return revokeAll(ctx, hubClient)
}

func endOne(ctx context.Context, hubClient client.Client, undoers methods, job *removal.Job) error {
	if undoers.inPlace(job) {
		if err := undoers.undo(ctx, job); err != nil {
			return err
		}
	}
	if err := dropInventories(ctx, hubClient, job); err != nil {
		return err
	}
	cleanup, err := hub.Fetch[v1alpha1.FailoverCleanup](ctx, hubClient, job.Key.Namespace, job.Key.Name)
	if cleanup == nil {
		return err
	}
	return hub.SetFinalizer(ctx, hubClient, cleanup, finalizer, false)
}

func revokeAll(ctx context.Context, hubClient client.Client) error {
	return keepTrying(ctx, func(ctx context.Context) error {
		var grants workv1.ManifestWorkList
		if err := hubClient.List(ctx, &grants, client.MatchingFields{"metadata.name": v1alpha1.GrantName}); err != nil && !meta.IsNoMatchError(err) {
			return fmt.Errorf("listing the agents' grants: %w", err)
		}
		var problems []error
		for i, grant := range grants.Items {
			if settled, err := agentmethod.Grant(ctx, hubClient, grant.Namespace, nil, &grants.Items[i], nil); err != nil || !settled {
				problems = append(problems, cmp.Or(err, removal.NotYet("cluster "+grant.Namespace+" to empty the Roles of ManifestWork "+grant.Name+
					"; if it is gone for good, delete that work")))
			}
		}
		return errors.Join(problems...)
	})
}

func keepTrying(ctx context.Context, step func(context.Context) error) error {
	var last error
	err := wait.PollUntilContextTimeout(ctx, retrySoon, undoTimeout, true, func(context.Context) (bool, error) {
		last = within(ctx, removal.DefaultDeadlines().Step, step)
		return last == nil, nil
	})
	return errors.Join(err, last)
}

// wallTimer implements removal.Timer for a caller that polls.
type wallTimer struct{ clock.RealClock }

func (t wallTimer) Await(since time.Time, limit time.Duration) bool { return t.Since(since) >= limit }
