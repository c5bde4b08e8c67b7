package cleanup

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/manager/metrics"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/object"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/report"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/text"
)

const (
	deletionStalled = "DeletionStalled"
	// rescueAfter is how long a terminating object may hold a cascade before its pod owners are pruned.
	rescueAfter = 3 * time.Second
	// stalledAfter is how long a deletion may take before the status says what it waits for.
	stalledAfter = 30 * time.Second
	// witnessTimeout is how long the agent has to agree that the old copy went with the Application.
	witnessTimeout = 15 * time.Second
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
	app, status := p.facts.Namesake, &p.cleanup.Status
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
	return p.nudge(ctx)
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
	app := p.facts.Namesake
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
	if !p.adoptionHolds(verdict) || !p.answered() || !p.facts.Set().Controls(p.facts.Namesake) {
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
	return p.nudge(ctx)
}

// abort leaves Deleting before it undoes anything, since there a missing Application is taken for a deletion.
func (p *pass) abort(ctx context.Context, back v1alpha1.Phase, verdict judge.Verdict) error {
	p.enter(back)
	if err := p.save(ctx); err != nil {
		return err
	}
	return p.goBack(ctx, verdict)
}

func (p *pass) deletionBegan(ctx context.Context) {
	if status := &p.cleanup.Status; status.DeletionStartedAt == nil {
		status.DeletionStartedAt = now()
		p.audit(ctx)
	}
}

// awaitWitness waits for the agent. Argo CD also lets an Application go when it cannot reach the destination.
func (p *pass) awaitWitness(ctx context.Context) error {
	p.deletionBegan(ctx)
	if since, _ := p.goneSince.LoadOrStore(p.request(), time.Now()); !p.overdue(since.(time.Time), witnessTimeout) {
		return nil
	}
	p.cleanup.Status.Deletions++
	if preview := p.cleanup.Status.Preview; preview != nil {
		preview.Facts = ""
	}
	return p.goBack(ctx, p.judge(nil))
}

// watchCascade helps a deletion along, and says what it waits for. It never strips a finalizer from a workload's object.
func (p *pass) watchCascade(ctx context.Context, app *argocd.Application) error {
	p.deletionBegan(ctx)
	status := &p.cleanup.Status
	if slices.ContainsFunc(status.Reasons, func(r v1alpha1.Reason) bool { return r.Reason == report.DeletionGuarded }) {
		if err := p.applications().confirm(ctx, app); err != nil {
			return err
		}
	}
	// The list of kept objects must be whole, because a prune ignores their marks.
	agent := p.facts.Report
	if agent.Has(report.Terminating) && !agent.MoreKept && !app.Pruned() && status.Preview != nil &&
		p.overdue(status.DeletionStartedAt.Time, rescueAfter) {
		owners := object.Filter(status.Preview.Resources, func(ref object.Ref) bool { return object.OwnsPods(ref) && !agent.Keeps(ref) })
		if len(owners) > 0 {
			return p.applications().prune(ctx, app, p.facts.Destination(), owners)
		}
	}
	if p.overdue(status.DeletionStartedAt.Time, stalledAfter) {
		p.note(deletionStalled, stallMessage(p.facts, app))
	}
	return nil
}

func stallMessage(facts *judge.Facts, app *argocd.Application) string {
	message := fmt.Sprintf("Argo CD has not finished deleting Application %s (finalizer %s).", app.Name, strings.Join(app.Finalizers, " and "))
	if errors := app.Errors(); len(errors) > 0 {
		message += fmt.Sprintf(" It says %q.", text.Clip(strings.Join(errors, "; "), 500))
	}
	if facts.Report.State == report.Orphaned {
		message += " On " + facts.Old.Name + ": " + facts.Report.Message
	}
	return message + " Check that " + facts.Old.Name + " is reachable, and the controller behind each finalizer; the add-on removes none from a workload's objects."
}
