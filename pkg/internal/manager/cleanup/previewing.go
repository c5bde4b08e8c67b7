package cleanup

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

// previewing asks Argo CD what it tracks under the old name, and for a decision also whether adoption would sync.
func (p *pass) previewing(ctx context.Context) error {
	app := p.facts.OldApplication
	if stray := p.facts.Stray(); stray != nil {
		verdict := p.judge(p.facts.PreviewOnRecord(nil))
		if !p.mayDelete(verdict) {
			return p.goBack(ctx, verdict)
		}
		return p.place(ctx, stray)
	}
	p.facts.Preview = nil
	switch verdict := judge.Workload(*p.facts); {
	case verdict.Held(), p.holds.undoing(), len(p.holds.decisions) > 0, app != nil && !judge.Owns(p.cleanup.Name, app):
		return p.goBack(ctx, p.judge(nil))
	case app == nil:
		return p.place(ctx, nil)
	case app.IsEmpty():
		return p.readPreview(ctx, app)
	}
	return p.readComparison(ctx, app)
}

// place makes the preview, out of an Application if there is one.
func (p *pass) place(ctx context.Context, app *argocd.Application) error {
	spec := argocd.EmptySpec(p.facts.Old.Application.Project, p.facts.Destination(), p.facts.Live)
	err := p.applications().take(ctx, app, spec, map[string]string{judge.OriginAnnotation: p.facts.Origin()})
	if apierrors.IsForbidden(err) || apierrors.IsInvalid(err) {
		return p.failPreview(ctx, fmt.Sprintf("%v. The manager writes only where `failover-cleanup install --argocd-namespace` allows it", err))
	}
	p.overdue(p.phaseSince(), previewTimeout)
	return err
}

func (p *pass) readPreview(ctx context.Context, app *argocd.Application) error {
	late := p.overdue(p.phaseSince(), previewTimeout)
	switch answered := p.answered(); {
	case app.InvalidSpec() || app.Compared() && app.ListingError() != "":
		return p.failPreview(ctx, fmt.Sprintf("Argo CD says %q", phrase.Clip(app.ListingError(), 1000)))
	case late && !app.Compared():
		return p.failPreview(ctx, fmt.Sprintf("Argo CD's application controller did not answer within %s", previewTimeout))
	case late && !answered:
		return p.failPreview(ctx, fmt.Sprintf("the agent did not confirm its report within %s, so the report may be stale", previewTimeout))
	case !app.Compared() || !answered:
		return nil
	}
	verdict := p.judge(p.record(judge.PreviewOf(app, p.facts.Report)))
	if !p.mayDelete(verdict) {
		return p.goBack(ctx, verdict)
	}
	p.choose(verdict)
	if verdict.Method == v1alpha1.MethodApplication {
		return p.beginDeleting(ctx)
	}
	if !p.adoptions.enter(p.request()) {
		p.wakeIn(adoptionPatience)
		return nil
	}
	// From here on the Application lists more than a cascade deletes, so the record must be saved first.
	if err := p.save(ctx); err != nil {
		return err
	}
	return p.applications().compare(ctx, app, p.facts.Live, p.facts.Destination())
}

// record stamps a preview. One that says the same as the last keeps its time, so that nothing is written.
func (p *pass) record(preview *v1alpha1.Preview) *v1alpha1.Preview {
	last := p.cleanup.Status.Preview
	preview.Facts, preview.TakenAt = p.facts.PreviewFacts(), now()
	if last != nil && last.TakenAt != nil && !last.TakenAt.Before(p.cleanup.Status.PhaseSince) {
		preview.TakenAt = last.TakenAt
	}
	if len(preview.Resources) == 0 {
		preview.Failures = 1
		if last != nil {
			preview.Failures += last.Failures
		}
	}
	return preview
}

func (p *pass) failPreview(ctx context.Context, why string) error {
	return p.goBack(ctx, p.judge(p.record(&v1alpha1.Preview{Error: phrase.Plain(why)})))
}

// readComparison goes on to adoption only if that would find nothing to sync.
func (p *pass) readComparison(ctx context.Context, app *argocd.Application) error {
	verdict := p.judge(p.facts.PreviewOnRecord(p.cleanup.Status.Preview))
	if !p.mayDelete(verdict) {
		return p.goBack(ctx, verdict)
	}
	if verdict.Method == v1alpha1.MethodApplication {
		return p.place(ctx, app)
	}
	if problem := p.comparisonProblem(app); problem != "" {
		p.cleanup.Status.Fallback, p.cleanup.Status.PhaseSince = problem, now()
		return nil
	}
	if !app.Compared() {
		return nil
	}
	if p.queued = !p.decisions.enter(p.request()); p.queued {
		return nil
	}
	p.enter(v1alpha1.PhaseAdopting)
	if err := p.save(ctx); err != nil {
		return err
	}
	return p.adopting(ctx)
}

func (p *pass) comparisonProblem(app *argocd.Application) string {
	late := p.overdue(p.phaseSince(), previewTimeout)
	switch {
	case app.InvalidSpec() || late && !app.Compared():
		return phrase.Plain("Argo CD could not compare the old copy with the live source. " + phrase.Clip(strings.Join(app.Errors(), "; "), 500))
	case !app.Compared():
		return ""
	case !app.Synced() || p.listsMore(app):
		return "The old copy is not Synced with the live source, so adoption would start a sync on it."
	case app.HasDeleteHooks():
		return "The source has delete hooks, which would run on the old cluster."
	case p.facts.Set().RefusedAsOwned(app.Name):
		// An abort waits for that very message, and could not tell it from this one.
		return "The ApplicationSet still reports the Application as owned by another, from an earlier attempt."
	}
	return ""
}

// listsMore reports whether the Application lists anything that the judged preview did not.
func (p *pass) listsMore(app *argocd.Application) bool {
	preview := p.cleanup.Status.Preview
	judged := kube.Sorted(slices.Concat(preview.Resources, preview.Retained))
	return slices.ContainsFunc(app.Status.Resources, func(r argocd.ResourceStatus) bool {
		_, found := slices.BinarySearchFunc(judged, r.Ref, kube.Compare)
		return !found
	})
}
