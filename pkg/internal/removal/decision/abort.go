package decision

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/kind/appset"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/removal"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/removal/application"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
)

// settleTime lets a patch land that the ApplicationSet controller made from its cache.
const settleTime = 500 * time.Millisecond

// InPlace implements removal.Method: our decision, or our hold on Ramen's.
func (Method) InPlace(job *removal.Job) bool {
	return slices.ContainsFunc(inPlace(job), func(d *ocm.Decision) bool { return job.Final || !isDetached(d) })
}

func inPlace(job *removal.Job) []*ocm.Decision {
	return index.Find[*ocm.Decision](job.View, index.Cleanup(job.Key.Namespace, job.Key.Name))
}

// isDetached reports a decision of ours that neither Ramen nor Argo CD reads any more.
func isDetached(d *ocm.Decision) bool {
	return d.Labels[v1alpha1.CleanupLabel] != "" && d.Labels[ocm.PlacementLabel] == ""
}

// Undo implements removal.Method. It leaves the Application, taken back, to method Application.
func (m Method) Undo(ctx context.Context, job *removal.Job) error {
	e := m.Editor(job)
	if e.Name == "" && !m.InPlace(job) {
		return nil
	}
	var ours clusterv1beta1.PlacementDecisionList
	if err := m.Live.List(ctx, &ours, client.InNamespace(job.Key.Namespace), client.MatchingLabels{v1alpha1.CleanupLabel: job.Key.Name}); err != nil {
		return fmt.Errorf("listing our decisions: %w", err)
	}
	for i := range ours.Items {
		if err := m.abort(ctx, e, &ours.Items[i]); err != nil {
			return err
		}
	}
	return m.letGo(ctx, e)
}

// abort withdraws our decision once that can no longer delete. The ApplicationSet controller patches with no lock,
// so an adoption can land after we took the Application back. Only its own refusal shows that it has seen us.
func (m Method) abort(ctx context.Context, e application.Editor, decision *ocm.Decision) (err error) {
	if len(decision.Status.Decisions) == 0 || isDetached(decision) {
		return m.withdraw(ctx, e.Job, decision)
	}
	e.Name, e.Set = decision.Annotations[applicationAnnotation], decision.Annotations[setAnnotation]
	if e.Owner.UID == "" {
		// The FailoverCleanup is gone, and the Application needs a controller that outlasts our decision.
		if e.Owner, err = hub.NamespaceOwner(ctx, m.Live, decision.Namespace); err != nil {
			return err
		}
		e.Owner.Controller = ptr.To(true)
	}
	// The set is read first: the Application must be seen unchanged after the refusal.
	set, setErr := hub.Fetch[argocd.ApplicationSet](ctx, m.Live, decision.Namespace, e.Set)
	app, appErr := hub.Fetch[argocd.Application](ctx, m.Live, decision.Namespace, e.Name)
	again := removal.NotYet("ApplicationSet " + e.Set + " to see that the Application was taken back")
	switch {
	case setErr != nil || appErr != nil:
		return errors.Join(setErr, appErr)
	case e.Name == "", app != nil && isAnothers(app, e):
	case app != nil && app.DeletionTimestamp != nil:
		return cmp.Or(e.Stop(ctx, app), again)
	case !application.IsTakenBack(app):
		if _, err := e.TakeBack(ctx, app); err != nil || set == nil {
			return cmp.Or(err, again)
		}
		return cmp.Or(hub.Refresh(ctx, m.Client, set), again)
	case set == nil:
	case !e.Job.Await(application.TakenBackAt(app), settleTime):
		return again
	case set.RefusedAsOwned(app.Name):
		return m.withdrawFrom(ctx, e, decision, set, app, application.Refused)
	case e.Job.Await(application.TakenBackAt(app), e.Job.Deadlines.Abort):
		return m.withdrawFrom(ctx, e, decision, set, app, application.Silent)
	default:
		return again
	}
	return m.withdraw(ctx, e.Job, decision)
}

// isAnothers reports an Application that the ApplicationSet can neither take nor delete.
func isAnothers(app *argocd.Application, e application.Editor) bool {
	return !appset.Owns(e.Job.Key.Name, app) && argocd.ControllingSet(app) != e.Set && metav1.GetControllerOf(app) != nil
}

// withdrawFrom first notes on the Application what the ApplicationSet has said, so that the name stays taken.
func (m Method) withdrawFrom(ctx context.Context, e application.Editor, decision *ocm.Decision, set *argocd.ApplicationSet, app *argocd.Application, said string) error {
	if err := e.Annotate(ctx, app, application.WithdrawnAnnotation, said); err != nil {
		return err
	}
	if err := m.withdraw(ctx, e.Job, decision); err != nil {
		return err
	}
	_, err := e.RefreshIfDecided(ctx, set)
	return err
}

// withdraw deletes our decision. If that is refused, it takes off the labels by which Ramen and Argo CD find it.
func (m Method) withdraw(ctx context.Context, job *removal.Job, decision *ocm.Decision) error {
	err := m.delete(ctx, decision)
	if err == nil || !apierrors.IsForbidden(err) && !apierrors.IsInvalid(err) && !apierrors.IsBadRequest(err) && !apierrors.IsInternalError(err) {
		return err
	}
	if !isDetached(decision) {
		detached := decision.DeepCopy()
		detached.Labels = map[string]string{v1alpha1.CleanupLabel: job.Key.Name, ocm.NoBackupLabel: "true"}
		if patchErr := m.Client.Patch(ctx, detached, client.MergeFrom(decision)); patchErr != nil {
			return errors.Join(err, patchErr)
		}
	}
	if job.Final {
		return err
	}
	return nil
}

// letGo releases Ramen's decision.
func (m Method) letGo(ctx context.Context, e application.Editor) error {
	var held []*ocm.Decision
	for _, known := range inPlace(e.Job) {
		decision, err := hub.Fetch[ocm.Decision](ctx, m.Live, known.Namespace, known.Name)
		if err != nil {
			return err
		}
		if decision != nil {
			held = append(held, decision)
		}
	}
	for _, decision := range held {
		if decision.DeletionTimestamp == nil || e.Job.Await(decision.DeletionTimestamp.Time, e.Job.Deadlines.Abort) {
			continue
		}
		// A refused ApplicationSet retries often. Let it come to rest before Ramen's decision goes and is made anew, empty.
		set, err := hub.Fetch[argocd.ApplicationSet](ctx, m.Live, decision.Namespace, e.Set)
		if err != nil || set != nil && set.RefusedAsOwned(e.Name) {
			return cmp.Or(err, removal.NotYet("a good pass of ApplicationSet "+e.Set))
		}
	}
	return m.releaseHolds(ctx, e.Job, held)
}
