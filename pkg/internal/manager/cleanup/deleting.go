package cleanup

import (
	"context"
	"fmt"
	"slices"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/manager/metrics"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/report"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
)

// beginDeleting records the intent first, so that a manager that stops halfway knows what it finds.
func (p *pass) beginDeleting(ctx context.Context) error {
	p.enter(v1alpha1.PhaseDeleting)
	if err := p.save(ctx); err != nil {
		return err
	}
	return p.startDeletion(ctx)
}

func (p *pass) deleting(ctx context.Context) error {
	app, status := p.facts.OldApplication, &p.cleanup.Status
	if !judge.Owns(p.cleanup.Name, app) {
		app = nil
	}
	p.facts.Preview = nil
	verdict := judge.Workload(*p.facts)
	byDecision := status.Method == v1alpha1.MethodPlacementDecision
	switch {
	case app == nil && len(p.holds.decisions) == 0 && p.facts.Report.State == report.Gone:
		p.deletionBegan(ctx)
		status.Deletions++
		return p.cleaned(ctx)
	case p.facts.Wanted(p.cleanup.Name) || p.facts.DRPC.DeletionTimestamp != nil:
		return p.withdraw(ctx, "HomeMovingBack", "The workload may be moving back to "+p.facts.Old.Name+", so the deletion was stopped. Nothing is left to do.")
	case verdict.Has(judge.OptedOut), verdict.Has(judge.HubNotActive), verdict.Has(judge.TestFailover),
		isTakenBack(app), byDecision && status.Fallback != "":
		return p.goBack(ctx, p.judge(nil))
	case len(p.holds.decisions) > 0, app != nil && app.DeletionTimestamp == nil && !byDecision:
		return p.startDeletion(ctx)
	}
	if err := releaseHolds(ctx, p.client, p.cleanup.Name, p.holds.held); err != nil {
		return err
	}
	switch {
	case app == nil:
		return p.awaitWitness(ctx)
	case app.DeletionTimestamp != nil:
		return p.watchCascade(ctx, app)
	case verdict.Held():
		return p.goBack(ctx, p.judge(nil))
	case p.overdue(p.phaseSince(), setTimeout):
		status.Fallback = fmt.Sprintf("The ApplicationSet did not delete the Application within %s.", setTimeout)
		return nil
	}
	return p.refresh(ctx)
}

// startDeletion is the only place where a deletion starts. It judges once more, on fresh reads.
func (p *pass) startDeletion(ctx context.Context) error {
	view := p.cache.Fresh(ctx, func(cached hub.Reading) { p.factsFrom(cached) })
	p.facts = p.factsFrom(view)
	if err := view.Err(); err != nil {
		return fmt.Errorf("judging on fresh reads: %w", err)
	}
	if p.facts == nil {
		return fmt.Errorf("%w: the cache is behind", errNotYet)
	}
	if p.cleanup.Status.Method == v1alpha1.MethodPlacementDecision {
		return p.withdrawDecision(ctx)
	}
	app := p.facts.OldApplication
	if !judge.Owns(p.cleanup.Name, app) || app.DeletionTimestamp != nil {
		return fmt.Errorf("%w: the cache is behind", errNotYet)
	}
	var preview *v1alpha1.Preview
	if app.IsEmpty() && app.Compared() && app.ListingError() == "" && p.answered() {
		preview = judge.PreviewOf(app, p.facts.Report)
		preview.Facts = p.facts.PreviewFacts()
		if last := p.cleanup.Status.Preview; last != nil {
			// Unless the list has changed, no write comes between this judgement and the deletion.
			preview.TakenAt = last.TakenAt
		}
	}
	if verdict := p.judge(preview); !p.mayDelete(verdict) {
		return p.abort(ctx, v1alpha1.PhasePreviewing, verdict)
	}
	if err := p.save(ctx); err != nil {
		return err
	}
	return p.applications().cascade(ctx, app)
}

// answered reports whether the agent's report is from after this preview began.
func (p *pass) answered() bool {
	return p.facts.Report.Probe == p.cleanup.Status.Probe
}

func (p *pass) withdrawDecision(ctx context.Context) error {
	others := p.facts.OthersDecisions(p.cleanup.Name)
	ours := slices.DeleteFunc(slices.Clone(p.facts.Decisions), func(d *ocm.Decision) bool { return slices.Contains(others, d) })
	if len(ours) == 0 {
		return fmt.Errorf("%w: the cache is behind", errNotYet)
	}
	verdict := p.judge(p.facts.PreviewOnRecord(p.cleanup.Status.Preview))
	if !p.adoptionHolds(verdict) || !p.answered() || !p.facts.Set().Controls(p.facts.OldApplication) {
		return p.abort(ctx, v1alpha1.PhaseAdopting, verdict)
	}
	if err := deleteDecisions(ctx, p.client, ours); err != nil {
		return err
	}
	metrics.DecisionSeconds.Observe(p.decisions.leave(p.request()).Seconds())
	p.wakeIn(setTimeout)
	if err := releaseHolds(ctx, p.client, p.cleanup.Name, others); err != nil {
		return err
	}
	return p.refresh(ctx)
}

// abort leaves Deleting before it undoes anything, since there a missing Application is taken for a deletion.
func (p *pass) abort(ctx context.Context, back v1alpha1.Phase, verdict judge.Verdict) error {
	p.enter(back)
	if err := p.save(ctx); err != nil {
		return err
	}
	return p.goBack(ctx, verdict)
}
