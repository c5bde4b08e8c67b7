package cleanup

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/report"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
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

func (p *pass) deletionBegan(ctx context.Context) {
	if status := &p.cleanup.Status; status.DeletionStartedAt == nil {
		status.DeletionStartedAt = now()
		p.audit(ctx)
	}
}

// awaitWitness waits for the agent. Argo CD also lets an Application go when it cannot reach the destination.
func (p *pass) awaitWitness(ctx context.Context) error {
	p.deletionBegan(ctx)
	if p.goneSince = cmp.Or(p.goneSince, time.Now()); !p.overdue(p.goneSince, witnessTimeout) {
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
		owners := kube.Filter(status.Preview.Resources, func(ref kube.Ref) bool { return kube.OwnsPods(ref) && !agent.Keeps(ref) })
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
		message += fmt.Sprintf(" It says %q.", phrase.Clip(strings.Join(errors, "; "), 500))
	}
	if facts.Report.State == report.Orphaned {
		message += " On " + facts.Old.Name + ": " + facts.Report.Message
	}
	return message + " Check that " + facts.Old.Name + " is reachable, and the controller behind each finalizer; the add-on removes none from a workload's objects."
}
