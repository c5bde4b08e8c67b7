// Package application is method Application: an Application that renders nothing lists the old copy, and is then
// deleted with a cascade. Nothing can sync, and no hook runs.
package application

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/kind/appset"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/lists"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/removal"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
)

// Method implements removal.Method for workloads of kind ApplicationSet.
type Method struct{ removal.Hub }

// Traits implements removal.Method.
func (Method) Traits() removal.Traits { return removal.Traits{Name: v1alpha1.MethodApplication} }

// Serves implements removal.Method.
func (Method) Serves(kind v1alpha1.WorkloadKind) bool { return kind == v1alpha1.KindApplicationSet }

// Of gives the old copy's Application if it is this clean-up's, or nil.
func Of(job *removal.Job) *argocd.Application {
	if app := appset.Of(job.Facts.Workload).OldApplication; appset.Owns(job.Key.Name, app) {
		return app
	}
	return nil
}

var errArmed = errors.New("something on the hub, such as a mutating webhook, gives every Application a finalizer, a sync or a source, " +
	"so a preview could delete; exempt Applications with the label " + v1alpha1.CleanupLabel)

// Preview implements removal.Method. It makes the preview, out of an Application if there is one.
func (m Method) Preview(ctx context.Context, job *removal.Job) error {
	app, destinations := appset.Of(job.Facts.Workload).OldApplication, appset.Destinations(job.Facts.Workload)
	switch ours := Of(job); {
	case app != nil && ours == nil && appset.Leftover(job.Facts.Workload) == nil, ours != nil && ours.DeletionTimestamp != nil:
		return removal.NotYet("Application " + app.Name + " to go")
	case ours != nil && IsTakenBack(ours) && !IsHarmless(ours):
		return errArmed
	case ours != nil && ours.IsEmpty() && argocd.Cascades(ours.Finalizers):
		// Until it points nowhere, the garbage collector could start a cascade through it.
		_, err := m.Editor(job).TakeBack(ctx, ours)
		return cmp.Or(err, errArmed)
	case ours != nil && nextDestination(ours, destinations) != nil:
		return m.place(ctx, job, ours, *nextDestination(ours, destinations))
	case ours != nil && IsHarmless(ours) && !IsTakenBack(ours) && slices.Contains(destinations, ours.Spec.Destination):
		return nil
	}
	return m.place(ctx, job, app, destinations[0])
}

// place first tries the write, since a preview that cannot be made harmless must not be made.
func (m Method) place(ctx context.Context, job *removal.Job, app *argocd.Application, destination argocd.Destination) error {
	d := appset.Of(job.Facts.Workload)
	spec := argocd.EmptySpec(d.Old.Project, destination, d.Specimen(job.Facts.Workload))
	for _, dryRun := range []bool{true, false} {
		made, err := m.Editor(job).take(ctx, app, spec, map[string]string{appset.OriginAnnotation: appset.Origin(job.Facts)}, dryRun)
		switch {
		case apierrors.IsForbidden(err):
			return fmt.Errorf("%w (the manager writes only where `failover-cleanup install --argocd-namespace` allows it)", err)
		case err != nil:
			return err
		case !IsHarmless(made):
			return errArmed
		}
	}
	return nil
}

// nextDestination gives what to try when Argo CD has refused the present one because two of its Secrets have the cluster's name.
func nextDestination(app *argocd.Application, destinations []argocd.Destination) *argocd.Destination {
	at := slices.Index(destinations, app.Spec.Destination)
	if at < 0 || at == len(destinations)-1 || !refuses(app) || at == 0 && !app.NameIsAmbiguous() {
		return nil
	}
	return &destinations[at+1]
}

// refuses passes over a complaint that is still about an earlier destination.
func refuses(app *argocd.Application) bool {
	address := app.Spec.Destination.Server
	return app.InvalidSpec() && (address == "" || !app.NameIsAmbiguous() && strings.Contains(app.ListingError(), address))
}

// Listing implements removal.Method.
func (Method) Listing(job *removal.Job) *lists.List {
	app := Of(job)
	switch {
	case app == nil || !app.IsEmpty() || IsTakenBack(app) || nextDestination(app, appset.Destinations(job.Facts.Workload)) != nil:
		return nil
	case refuses(app) || app.Compared() && !app.InvalidSpec() && app.ListingError() != "":
		return &lists.List{Error: fmt.Sprintf("Argo CD says %q", phrase.Clip(app.ListingError(), 1000))}
	case !app.Compared() || app.InvalidSpec():
		return nil
	}
	return lists.OfTool(app.Listed(), app.NeedingConfirmation())
}

// Stage implements removal.Method.
func (Method) Stage(job *removal.Job) removal.Stage {
	switch app := Of(job); {
	case app == nil:
		return removal.Finished
	case app.DeletionTimestamp != nil:
		return removal.UnderWay
	case IsTakenBack(app) || !app.IsEmpty():
		return removal.Interrupted
	}
	return removal.Prepared
}

// Prepare implements removal.Method. The preview is all that it needs.
func (Method) Prepare(context.Context, *removal.Job) error { return nil }

// Commit implements removal.Method. It deletes the empty preview with all that it tracks.
func (m Method) Commit(ctx context.Context, job *removal.Job, _ *judge.Permit) (err error) {
	e, app := m.Editor(job), Of(job)
	if armed := []string{argocd.CascadeFinalizer}; !slices.Equal(app.Finalizers, armed) {
		if app, err = e.patch(ctx, app, set("/metadata/finalizers", armed)); err != nil {
			return err
		}
	}
	return e.remove(ctx, app)
}

// InPlace implements removal.Method.
func (Method) InPlace(job *removal.Job) bool { return len(inPlace(job)) > 0 }

func inPlace(job *removal.Job) []*argocd.Application {
	return index.Find[*argocd.Application](job.View, index.Cleanup(job.Key.Namespace, job.Key.Name))
}

// IsHarmless reports whether deleting the Application would delete nothing else, and nothing can sync it.
func IsHarmless(app *argocd.Application) bool {
	return len(app.Finalizers) == 0 && app.IsEmpty() && app.Operation == nil && argocd.ControllingSet(app) == ""
}
