// Package decision is method PlacementDecision, the vendor's runbook with guards: a second decision makes the
// ApplicationSet own the old copy, and withdrawing it makes the ApplicationSet delete that.
package decision

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/kind/appset"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/lists"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/removal"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/removal/application"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
)

const (
	// Our decision says what it is for, so that it can be undone safely even when its FailoverCleanup is gone.
	applicationAnnotation = v1alpha1.GroupName + "/application"
	setAnnotation         = v1alpha1.GroupName + "/applicationset"
)

// Method implements removal.Method. It shares the preview and the cascade with method Application.
type Method struct {
	application.Method
	// Withdrawn is told when a decision of ours is withdrawn to delete.
	Withdrawn func(*removal.Job)
}

// Traits implements removal.Method.
func (Method) Traits() removal.Traits {
	return removal.Traits{Name: v1alpha1.MethodPlacementDecision, Fallback: v1alpha1.MethodApplication, BlocksRamen: true}
}

// Listing implements removal.Method. With a real source an Application lists more than a cascade deletes, so the record then stands.
func (m Method) Listing(job *removal.Job) *lists.List {
	if job.Cleanup.Status.Phase == v1alpha1.PhasePreviewing {
		return m.Method.Listing(job)
	}
	return job.Facts.ListingOnRecord(job.Cleanup.Status.Preview)
}

// Stage implements removal.Method.
func (Method) Stage(job *removal.Job) removal.Stage {
	app, deleting := application.Of(job), job.Cleanup.Status.Phase == v1alpha1.PhaseDeleting
	ours, _ := job.Facts.SplitDecisions(job.Key.Name)
	switch {
	case application.IsTakenBack(app):
	case deleting && len(ours) == 0 && app == nil:
		return removal.Finished
	case deleting && len(ours) == 0 && app.DeletionTimestamp != nil:
		return removal.UnderWay
	case deleting && len(ours) == 0:
		return removal.Committed
	case app == nil || app.DeletionTimestamp != nil:
	case len(ours) > 0 && (app.IsEmpty() || app.HasDeleteHooks() || listsMore(job, app)):
	case len(ours) > 0 && appset.Of(job.Facts.Workload).Set().Controls(app):
		return removal.Prepared
	case !deleting:
		return removal.Unprepared
	}
	return removal.Interrupted
}

// Prepare implements removal.Method. It goes on to adoption only if that would find nothing to sync.
func (m Method) Prepare(ctx context.Context, job *removal.Job) error {
	app := application.Of(job)
	ours, _ := job.Facts.SplitDecisions(job.Key.Name)
	switch {
	case len(ours) > 0 && len(ours[0].Status.Decisions) > 0:
		if job.Await(ours[0].CreationTimestamp.Time, job.Deadlines.ApplicationSet) {
			return removal.UnfitError{Why: fmt.Sprintf("The ApplicationSet did not adopt the Application within %s.", job.Deadlines.ApplicationSet)}
		}
		return m.refresh(ctx, job)
	case app.Spec.Destination.Server != "":
		return removal.UnfitError{Why: "Two of Argo CD's Secrets have the old cluster's name, so a decision could reach either."}
	case app.IsEmpty():
		job.Await(job.PhaseSince(), job.Deadlines.Comparison)
		return m.Editor(job).Compare(ctx, app, appset.Of(job.Facts.Workload).Live)
	}
	if problem := comparisonProblem(job, app); problem != "" {
		return removal.UnfitError{Why: problem}
	}
	if !app.Compared() {
		return nil
	}
	return m.decide(ctx, job, app)
}

func comparisonProblem(job *removal.Job, app *argocd.Application) string {
	switch {
	case app.InvalidSpec() || !app.Compared() && job.Await(job.PhaseSince(), job.Deadlines.Comparison):
		return "Argo CD could not compare the old copy with the live source. " + phrase.Clip(strings.Join(app.Errors(), "; "), 500)
	case !app.Compared():
		return ""
	case !app.Synced() || listsMore(job, app):
		return "The old copy is not Synced with the live source, so adoption would start a sync on it."
	case app.HasDeleteHooks():
		return "The source has delete hooks, which would run on the old cluster."
	case appset.Of(job.Facts.Workload).Set().RefusedAsOwned(app.Name):
		// An abort waits for that very message, and could not tell it from this one.
		return "The ApplicationSet still reports the Application as owned by another, from an earlier attempt."
	}
	return ""
}

// listsMore reports whether the Application lists anything that the judged preview did not.
func listsMore(job *removal.Job, app *argocd.Application) bool {
	preview := ptr.Deref(job.Cleanup.Status.Preview, v1alpha1.Preview{})
	judged := kube.Set(slices.Concat(preview.Resources, preview.Retained))
	return slices.ContainsFunc(app.Status.Resources, func(r argocd.ResourceStatus) bool { return !judged[r.Object()] })
}

// decide puts in place, in this order, the hold, the released Application and the decision.
func (m Method) decide(ctx context.Context, job *removal.Job, app *argocd.Application) error {
	// If Ramen's decision went while ours exists, Argo CD would delete the live copy.
	ours, ramens := job.Facts.SplitDecisions(job.Key.Name)
	if err := hub.SetFinalizer(ctx, m.Client, ramens[0].DeepCopy(), index.HoldPrefix+job.Key.Name, true); err != nil {
		return fmt.Errorf("holding Ramen's decision: %w", err)
	}
	if err := m.Editor(job).Release(ctx, app); err != nil {
		return err
	}
	decision := newDecision(job, ramens)
	if len(ours) > 0 {
		decision = ours[0].DeepCopy()
	} else if err := m.Client.Create(ctx, decision); err != nil {
		return fmt.Errorf("creating our decision: %w", err)
	}
	job.Memory.Decided = cmp.Or(job.Memory.Decided, job.Now())
	decision.Status.Decisions = []clusterv1beta1.ClusterDecision{{ClusterName: job.Facts.Old.Name, Reason: ocm.CleanupReason}}
	if err := m.Client.Status().Update(ctx, decision); err != nil {
		return fmt.Errorf("filling in our decision: %w", err)
	}
	job.Await(job.Now(), job.Deadlines.ApplicationSet)
	return m.refresh(ctx, job)
}

// newDecision has no owner: garbage collection must never withdraw it, since withdrawing is what deletes.
func newDecision(job *removal.Job, existing []*ocm.Decision) *ocm.Decision {
	placement := job.Facts.Placement.Name
	name, decisionLabels := ocm.NextDecision(placement, existing)
	// A decision with no placement label may have the name. One with it, such as ours a moment ago, must make the create fail.
	for {
		taken := index.Get[*ocm.Decision](job.View, job.Key.Namespace, name)
		if taken == nil || taken.Labels[ocm.PlacementLabel] == placement {
			break
		}
		existing = append(slices.Clone(existing), taken)
		name, _ = ocm.NextDecision(placement, existing)
	}
	decisionLabels[v1alpha1.CleanupLabel], decisionLabels[ocm.NoBackupLabel] = job.Key.Name, "true"
	return &ocm.Decision{ObjectMeta: metav1.ObjectMeta{
		Namespace: job.Key.Namespace, Name: name, Labels: decisionLabels,
		Annotations: map[string]string{applicationAnnotation: job.Facts.Application, setAnnotation: job.Facts.ApplicationSet},
	}}
}

// refresh asks for one pass of the ApplicationSet in each phase. A manager that has just started, or whose request
// failed, asks again.
func (m Method) refresh(ctx context.Context, job *removal.Job) error {
	if job.Memory.Asked == job.Cleanup.Status.Phase {
		return nil
	}
	if err := hub.Refresh(ctx, m.Client, appset.Of(job.Facts.Workload).Set()); err != nil {
		return err
	}
	job.Memory.Asked = job.Cleanup.Status.Phase
	return nil
}

// Commit implements removal.Method. Withdrawing our decision is what deletes.
func (m Method) Commit(ctx context.Context, job *removal.Job, _ *judge.Permit) error {
	ours, ramens := job.Facts.SplitDecisions(job.Key.Name)
	for _, decision := range ours {
		job.Memory.Decided = cmp.Or(job.Memory.Decided, decision.CreationTimestamp.Time)
		if err := m.delete(ctx, decision); err != nil {
			return err
		}
	}
	m.Withdrawn(job)
	job.Await(job.Now(), job.Deadlines.ApplicationSet)
	return errors.Join(m.refresh(ctx, job), m.releaseHolds(ctx, job, ramens))
}

// Progress implements removal.Method.
func (m Method) Progress(ctx context.Context, job *removal.Job) (string, error) {
	if err := m.releaseHolds(ctx, job, job.Facts.Decisions); err != nil {
		return "", err
	}
	if m.Stage(job) != removal.Committed {
		return m.Method.Progress(ctx, job)
	}
	if job.Await(job.PhaseSince(), job.Deadlines.ApplicationSet) {
		return "", removal.UnfitError{Why: fmt.Sprintf("The ApplicationSet did not delete the Application within %s.", job.Deadlines.ApplicationSet)}
	}
	return "", m.refresh(ctx, job)
}

func (m Method) delete(ctx context.Context, decision *ocm.Decision) error {
	if err := m.Client.Delete(ctx, decision, client.Preconditions{UID: ptr.To(decision.UID)}); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting our decision %s: %w", kube.Key(decision), err)
	}
	return nil
}

func (m Method) releaseHolds(ctx context.Context, job *removal.Job, decisions []*ocm.Decision) error {
	for _, decision := range decisions {
		if err := hub.SetFinalizer(ctx, m.Client, decision.DeepCopy(), index.HoldPrefix+job.Key.Name, false); err != nil {
			return fmt.Errorf("releasing decision %s: %w", kube.Key(decision), err)
		}
	}
	return nil
}
