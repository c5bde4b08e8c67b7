package install

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/command/history"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/command/moves"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/manager/cleanup"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/report"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/snapshot"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
)

const stopTimeout = 2 * time.Minute

// Uninstall stops the manager, saves the history, undoes every clean-up without starting a deletion, and only then
// removes the rest. It may be run again after a failure.
func Uninstall(ctx context.Context, hub client.Client, live snapshot.Live, historyFile string, progress Progress) error {
	objects, err := installed(ctx, hub)
	if err != nil {
		return err
	}
	manager := objects[slices.IndexFunc(objects, func(o *unstructured.Unstructured) bool { return o.GetKind() == "Deployment" })]
	if err := stop(ctx, hub, manager, progress); err != nil {
		return err
	}
	state, err := snapshot.ReadHub(ctx, live, index.Workloads|index.AddOns|index.Cleanups|index.Moves|index.KeepRequests)
	if err != nil {
		return err
	}
	if len(state.Problems) > 0 {
		return fmt.Errorf("the manager is stopped, but its clean-ups cannot be ended: %s", phrase.List(state.Problems))
	}
	// Before the undoing, which lets a FailoverCleanup that is being deleted go.
	if err := saveHistory(index.All[*v1alpha1.FailoverCleanup](state), index.All[*v1alpha1.WorkloadMove](state), historyFile, progress); err != nil {
		return fmt.Errorf("the manager is stopped, but its history cannot be saved; run uninstall again with another --history-file: %w", err)
	}
	if err := cleanup.UndoAll(ctx, hub, state); err != nil {
		return err
	}
	for _, addOn := range index.All[*ocm.AddOn](state) {
		if err := hub.Delete(ctx, addOn); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("disabling the add-on on %s: %w", addOn.Namespace, err)
		}
		progress("the add-on on "+addOn.Namespace, "disabled")
		tellOfSnapshots(addOn, progress)
	}
	for _, o := range slices.Backward(objects) {
		if err := remove(ctx, hub, o, progress); err != nil {
			return err
		}
	}
	return nil
}

// tellOfSnapshots names what stays behind, since nothing will expire it.
func tellOfSnapshots(addOn *ocm.AddOn, progress Progress) {
	if held := report.HoldingsIn(addOn.Status.Conditions); held.Snapshots > 0 {
		progress(phrase.Count(int(held.Snapshots), "snapshot")+" on "+addOn.Namespace, "kept, and no longer expired", append(phrase.Strings(held.Names),
			"To list them all: kubectl get --context "+phrase.Shell(addOn.Namespace)+" volumesnapshots,savedcopies -A -l "+v1alpha1.KeptLabel)...)
	}
}

// savedHistory is the history command's JSON, and the moves command's.
type savedHistory struct {
	history.History
	moves.List
}

func saveHistory(cleanups []*v1alpha1.FailoverCleanup, records []*v1alpha1.WorkloadMove, path string, progress Progress) error {
	past := savedHistory{
		History: history.Of(cleanups, history.Filter{}),
		List:    moves.Of(records, "", history.Filter{}),
	}
	if len(past.Deletions)+len(past.Moves) == 0 {
		progress("the history", "has no deletion and no move, so no file is written")
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600) //nolint:gosec // The user names the file.
	if err != nil {
		return err
	}
	encoder := json.NewEncoder(file)
	encoder.SetIndent("", "  ")
	if err := errors.Join(encoder.Encode(past), file.Sync(), file.Close()); err != nil {
		return err
	}
	progress("the history of "+phrase.Count(len(past.Deletions), "deletion")+" and "+phrase.Count(len(past.Moves), "move"), "saved in "+phrase.Plain(path))
	return nil
}

// installed gives the objects of the install that the hub has, whichever namespaces were chosen for it.
func installed(ctx context.Context, hub client.Client) ([]*unstructured.Unstructured, error) {
	present, err := Find(ctx, hub)
	if err != nil {
		return nil, err
	}
	return Objects(Options{ArgoCDNamespaces: []string{DefaultArgoCDNamespace}}, present)
}

// stop waits for the manager's pods to end, so that nothing acts while we undo.
func stop(ctx context.Context, hub client.Client, manager *unstructured.Unstructured, progress Progress) error {
	if err := remove(ctx, hub, manager, progress, client.PropagationPolicy(metav1.DeletePropagationForeground)); err != nil {
		return err
	}
	err := wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, stopTimeout, true, func(ctx context.Context) (bool, error) {
		err := hub.Get(ctx, client.ObjectKeyFromObject(manager), manager.DeepCopy())
		return apierrors.IsNotFound(err), client.IgnoreNotFound(err)
	})
	if err != nil {
		return fmt.Errorf("waiting for the manager's pods in %s to end; when they have, run uninstall again: %w", manager.GetNamespace(), err)
	}
	return nil
}

func remove(ctx context.Context, hub client.Client, o *unstructured.Unstructured, progress Progress, options ...client.DeleteOption) error {
	switch err := hub.Delete(ctx, o.DeepCopy(), options...); {
	case err == nil:
		progress(describe(o), "deleted")
	case !apierrors.IsNotFound(err) && !meta.IsNoMatchError(err):
		return fmt.Errorf("deleting %s: %w", describe(o), err)
	}
	return nil
}
