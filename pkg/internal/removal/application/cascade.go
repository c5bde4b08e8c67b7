package application

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/kind/appset"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/lists"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/removal"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

// rescueAfter is how long a terminating PVC may hold a cascade before its users are pruned.
const rescueAfter = 3 * time.Second

// Progress implements removal.Method. It never strips a finalizer from a workload's object.
func (m Method) Progress(ctx context.Context, job *removal.Job) (string, error) {
	e, app := m.Editor(job), Of(job)
	if app == nil || app.DeletionTimestamp == nil {
		return "", nil
	}
	if unapproved := unapprovedGuards(job, app); len(unapproved) > 0 {
		return fmt.Sprintf("Argo CD waits for consent to delete %s, which got Delete=confirm after the verdict. Ask the workload's owner; if it may go, remove that mark.",
			phrase.List(unapproved)), nil
	}
	if preview := job.Cleanup.Status.Preview; preview != nil && len(preview.Confirm) > 0 {
		// This releases all the objects marked Delete=confirm.
		if err := e.Annotate(ctx, app, argocd.DeletionApprovedAnnotation, app.DeletionTimestamp.UTC().Format(time.RFC3339)); err != nil {
			return "", client.IgnoreNotFound(err)
		}
	}
	waitsFor := fmt.Sprintf("Argo CD has not finished deleting Application %s (finalizer %s).", app.Name, strings.Join(app.Finalizers, " and "))
	if problems := app.Errors(); len(problems) > 0 {
		waitsFor += fmt.Sprintf(" It says %q.", phrase.Clip(strings.Join(problems, "; "), 500))
	}
	users, project := stuckUsers(job), appset.Of(job.Facts.Workload).Project
	switch {
	case len(users) == 0 || app.Pruned() || !job.Await(job.PhaseSince(), rescueAfter):
	case project == nil || project.MayDenySync(app):
		waitsFor += fmt.Sprintf(" A terminating PVC holds it, and a sync window could leave a prune hanging: delete %s by hand.", phrase.List(users))
	default:
		return waitsFor, e.prune(ctx, app, users)
	}
	return waitsFor, nil
}

// unapprovedGuards gives the objects marked Delete=confirm that the judged preview did not have so.
func unapprovedGuards(job *removal.Job, app *argocd.Application) []kube.Ref {
	approved := kube.Set(ptr.Deref(job.Cleanup.Status.Preview, v1alpha1.Preview{}).Confirm)
	going := kube.Filter(job.Facts.OldCopy.With(v1alpha1.MarkConfirm), func(o v1alpha1.FoundObject) bool {
		return !o.Has(v1alpha1.MarkKept) && !o.Has(v1alpha1.MarkUntracked)
	})
	return kube.Sorted(kube.Filter(append(lists.Refs(going), app.NeedingConfirmation()...), func(ref kube.Ref) bool {
		return !approved[ref] && slices.ContainsFunc(job.Record().Objects, func(o v1alpha1.RecordedObject) bool { return o.Resource == ref })
	}))
}

// stuckUsers gives the judged objects that keep a terminating PVC from going, and have not been asked to go. Argo CD
// deletes nothing more while one object is terminating, so it would never come to them.
func stuckUsers(job *removal.Job) []kube.Ref {
	answer := job.Facts.OldCopy
	if !answer.Known() {
		return nil
	}
	judged, waiting := map[types.UID]bool{}, map[kube.Ref]bool{}
	for _, o := range job.Record().Objects {
		judged[o.UID] = true
	}
	for _, o := range answer.Objects {
		// A prune ignores the marks that keep an object.
		waiting[o.Resource] = judged[o.UID] && !o.Has(v1alpha1.MarkTerminating) && !o.Has(v1alpha1.MarkKept)
	}
	var users []kube.Ref
	for _, pvc := range answer.With(v1alpha1.MarkTerminating) {
		users = append(users, kube.Filter(pvc.Users, func(user kube.Ref) bool { return waiting[user] })...)
	}
	return kube.Sorted(users)
}

// prune empties an Application that is being deleted, and has Argo CD delete these objects through it.
func (e Editor) prune(ctx context.Context, app *argocd.Application, refs []kube.Ref) error {
	operation, err := argocd.PruneOperation(refs)
	if err != nil {
		return err
	}
	return client.IgnoreNotFound(e.edit(ctx, app, set("/spec", argocd.EmptySpec(app.Spec.Project, app.Spec.Destination, app)), set("/operation", operation)))
}
