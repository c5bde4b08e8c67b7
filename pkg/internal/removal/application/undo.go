package application

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/kind/appset"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/removal"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
)

const (
	// takenBackAnnotation holds the time at which the Application was taken back. An adoption wipes it.
	takenBackAnnotation = v1alpha1.GroupName + "/taken-back"
	// WithdrawnAnnotation says that a decision of ours named the Application, and what is known of the ApplicationSet since.
	WithdrawnAnnotation = v1alpha1.GroupName + "/decision-withdrawn"
)

// The values of WithdrawnAnnotation.
const (
	// Refused means that the ApplicationSet wanted the Application, and said that it was ours. A changed condition proves a newer reconcile.
	Refused = "refused"
	// Silent means that it said nothing, and refreshed that it was then asked for a pass.
	Silent    = "silent"
	refreshed = "refreshed"
)

// TakenBackAt is when the Application was taken back, or long ago.
func TakenBackAt(app *argocd.Application) time.Time {
	at, _ := time.Parse(time.RFC3339Nano, app.Annotations[takenBackAnnotation])
	return at
}

// IsTakenBack reports whether the Application is as TakeBack left it.
func IsTakenBack(app *argocd.Application) bool {
	return app != nil && app.Annotations[takenBackAnnotation] != "" && (IsHarmless(app) || isDisarmed(app))
}

func isDisarmed(app *argocd.Application) bool {
	return app.Spec.Destination == argocd.Nowhere && argocd.ControllingSet(app) == ""
}

// TakeBack makes the Application ours and harmless again. It also fills the name when there is no Application, or
// the ApplicationSet would make one that syncs and cascades. It points nowhere, whatever a webhook adds to it.
func (e Editor) TakeBack(ctx context.Context, app *argocd.Application) (*argocd.Application, error) {
	like := cmp.Or(app, &argocd.Application{Spec: argocd.ApplicationSpec{Project: "default"}})
	spec := argocd.EmptySpec(like.Spec.Project, argocd.Nowhere, like)
	return e.take(ctx, app, spec, map[string]string{
		takenBackAnnotation: e.Job.Now().UTC().Format(time.RFC3339Nano), appset.OriginAnnotation: like.Annotations[appset.OriginAnnotation],
	}, false)
}

// Undo implements removal.Method. It reads only the API server.
func (m Method) Undo(ctx context.Context, job *removal.Job) error {
	e := m.Editor(job)
	app, err := hub.Fetch[argocd.Application](ctx, e.Live, job.Key.Namespace, e.Name)
	if err == nil && appset.Owns(job.Key.Name, app) {
		err = e.removeHarmlessly(ctx, app)
	}
	if err != nil || job.ReportOnly {
		return err
	}
	// The refusal that our Application caused would stop a failback.
	owner, err := hub.Fetch[argocd.ApplicationSet](ctx, e.Live, job.Key.Namespace, e.Set)
	if owner != nil && owner.RefusedAsOwned(e.Name) {
		_, err = e.RefreshIfDecided(ctx, owner)
	}
	return err
}

func (e Editor) removeHarmlessly(ctx context.Context, app *argocd.Application) (err error) {
	if app.DeletionTimestamp != nil {
		return e.Stop(ctx, app)
	}
	owner, err := hub.Fetch[argocd.ApplicationSet](ctx, e.Live, app.Namespace, cmp.Or(argocd.ControllingSet(app), e.Set))
	if err != nil {
		return err
	}
	wanted := false
	if owner != nil && (owner.Controls(app) || app.Annotations[WithdrawnAnnotation] != "") {
		decisions, err := e.decisionsOf(ctx, owner)
		if err != nil {
			return err
		}
		wanted = ocm.Chosen(e.Cluster, decisions)
	}
	switch {
	case wanted && owner.Controls(app):
		return e.edit(ctx, app, set("/metadata/ownerReferences", slices.DeleteFunc(slices.Clone(app.OwnerReferences), kube.IsCleanup)))
	case !IsHarmless(app) && !isDisarmed(app):
		// With a real source Argo CD may add finalizers that run hooks, so it is emptied before it goes.
		if app, err = e.TakeBack(ctx, app); err != nil {
			return err
		}
		if !IsHarmless(app) && !isDisarmed(app) {
			return errArmed
		}
	}
	if owner != nil && !wanted {
		if err := e.awaitLaterPass(ctx, owner, app); err != nil {
			return err
		}
	}
	return e.remove(ctx, app)
}

// awaitLaterPass keeps the name taken until the ApplicationSet is seen to have passed without our decision. A pass that
// read the decision before it went would otherwise make the Application anew, and the next would delete it with a cascade.
func (e Editor) awaitLaterPass(ctx context.Context, owner *argocd.ApplicationSet, app *argocd.Application) (err error) {
	switch state, refusing := app.Annotations[WithdrawnAnnotation], owner.RefusedAsOwned(app.Name); {
	case state == "", state == Refused && !refusing, state == refreshed && !refusing && !owner.AwaitsRefresh():
		return nil
	case refusing:
		err = e.Annotate(ctx, app, WithdrawnAnnotation, Refused)
	case state != refreshed:
		var asked bool
		if asked, err = e.RefreshIfDecided(ctx, owner); asked {
			err = e.Annotate(ctx, app, WithdrawnAnnotation, refreshed)
		}
	}
	return cmp.Or(err, removal.NotYet("a pass of ApplicationSet "+owner.Name+" without our decision; check that its controller runs, and its conditions"))
}

// RefreshIfDecided asks for no pass while a decision is empty, since that pass would delete the live Application.
func (e Editor) RefreshIfDecided(ctx context.Context, owner *argocd.ApplicationSet) (asked bool, err error) {
	decisions, err := e.decisionsOf(ctx, owner)
	if err != nil || len(decisions) == 0 || slices.ContainsFunc(decisions, func(d *ocm.Decision) bool { return len(d.Status.Decisions) == 0 }) {
		return false, err
	}
	err = hub.Refresh(ctx, e.Client, owner)
	return err == nil, err
}

func (e Editor) decisionsOf(ctx context.Context, owner *argocd.ApplicationSet) ([]*ocm.Decision, error) {
	var list clusterv1beta1.PlacementDecisionList
	if err := e.Live.List(ctx, &list, client.InNamespace(owner.Namespace)); err != nil {
		return nil, fmt.Errorf("listing decisions: %w", err)
	}
	var decisions []*ocm.Decision
	for i, d := range list.Items {
		if slices.ContainsFunc(owner.PlacementGenerators(), func(g argocd.PlacementGenerator) bool { return g.Selects(d.Name, d.Labels) }) {
			decisions = append(decisions, &list.Items[i])
		}
	}
	return decisions, nil
}
