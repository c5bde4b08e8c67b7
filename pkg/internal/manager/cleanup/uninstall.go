package cleanup

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/removal"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/removal/methods"
)

// undoTimeout outlasts an order, so that a silent agent holds up only what could cascade.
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
	undoers := methods.New(removal.Hub{Client: hubClient, Live: hubClient}, nil)
	// Each round tries all, so that one agent that cannot be reached keeps no other cascade going.
	err := keepTrying(ctx, func(ctx context.Context) (problems error) {
		for key, cleanup := range all {
			job := &removal.Job{Key: key, Cleanup: cleanup, View: index.View{Store: snapshot}, Timer: wallTimer{}, Deadlines: removal.DefaultDeadlines(), Final: true}
			if err := within(ctx, job.Deadlines.Step, func(ctx context.Context) error { return endOne(ctx, hubClient, undoers, job) }); err != nil {
				problems = errors.Join(problems, fmt.Errorf("ending clean-up %s: %w", key, err))
			} else {
				delete(all, key)
			}
		}
		return problems
	})
	if err != nil {
		return err
	}
	return keepTrying(ctx, func(ctx context.Context) error {
		return within(ctx, removal.DefaultDeadlines().Step, func(ctx context.Context) error { return methods.Retire(ctx, hubClient) })
	})
}

func endOne(ctx context.Context, hubClient client.Client, undoers methods.Set, job *removal.Job) error {
	if undoers.InPlace(job) {
		if err := undoers.Undo(ctx, job); err != nil {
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

func keepTrying(ctx context.Context, step func(context.Context) error) error {
	var last error
	err := wait.PollUntilContextTimeout(ctx, retrySoon, undoTimeout, true, func(context.Context) (bool, error) {
		last = step(ctx)
		return last == nil, nil
	})
	return errors.Join(err, last)
}

// wallTimer implements removal.Timer for a caller that polls.
type wallTimer struct{ clock.RealClock }

func (t wallTimer) Await(since time.Time, limit time.Duration) bool { return t.Since(since) >= limit }
