package cleanup

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
)

// Our decision says what it is for, so that it can be undone safely even when its FailoverCleanup is gone.
const (
	applicationAnnotation = v1alpha1.GroupName + "/application"
	setAnnotation         = v1alpha1.GroupName + "/applicationset"
)

// adopting is the vendor's runbook: a second decision makes the ApplicationSet own the old copy.
func (p *pass) adopting(ctx context.Context) error {
	verdict := p.judge(p.facts.PreviewOnRecord(p.cleanup.Status.Preview))
	if !p.adoptionHolds(verdict) {
		return p.goBack(ctx, verdict)
	}
	if len(p.holds.decisions) == 0 || len(p.holds.decisions[0].Status.Decisions) == 0 {
		return p.decide(ctx)
	}
	switch {
	case p.facts.Set().Controls(p.facts.OldApplication):
		return p.beginDeleting(ctx)
	case p.overdue(p.holds.decisions[0].CreationTimestamp.Time, setTimeout):
		p.cleanup.Status.Fallback = fmt.Sprintf("The ApplicationSet did not adopt the Application within %s.", setTimeout)
		return nil
	}
	return p.refresh(ctx)
}

// adoptionHolds reports whether a decision may go on to delete just what was judged.
func (p *pass) adoptionHolds(verdict judge.Verdict) bool {
	app := p.facts.OldApplication
	return p.mayDelete(verdict) && verdict.Method == v1alpha1.MethodPlacementDecision &&
		judge.Owns(p.cleanup.Name, app) && !isBeingUndone(app) && !app.IsEmpty() && !app.HasDeleteHooks() && !p.listsMore(app)
}

// decide puts in place, in this order, the hold, the released Application and the decision.
func (p *pass) decide(ctx context.Context) error {
	if p.queued = !p.decisions.enter(p.request()); p.queued {
		return nil
	}
	// If Ramen's decision went while ours exists, Argo CD would delete the live copy.
	ramens := p.facts.OthersDecisions(p.cleanup.Name)
	if err := setFinalizer(ctx, p.client, ramens[0].DeepCopy(), index.HoldPrefix+p.cleanup.Name, true); err != nil {
		return fmt.Errorf("holding Ramen's decision: %w", err)
	}
	if err := p.applications().release(ctx, p.facts.OldApplication); err != nil {
		return err
	}
	decision := p.newDecision(ramens)
	if len(p.holds.decisions) > 0 {
		decision = p.holds.decisions[0].DeepCopy()
	} else if err := p.client.Create(ctx, decision); err != nil {
		return fmt.Errorf("creating our decision: %w", err)
	}
	decision.Status.Decisions = []clusterv1beta1.ClusterDecision{{ClusterName: p.facts.Old.Name, Reason: ocm.CleanupReason}}
	if err := p.client.Status().Update(ctx, decision); err != nil {
		return fmt.Errorf("filling in our decision: %w", err)
	}
	p.wakeIn(setTimeout)
	return p.refresh(ctx)
}

// refresh asks for one pass of the ApplicationSet in each phase. A manager that has just started, or whose request
// failed, asks again.
func (p *pass) refresh(ctx context.Context) error {
	if p.refreshed == p.cleanup.Status.Phase {
		return nil
	}
	if err := hub.Refresh(ctx, p.client, p.facts.Set()); err != nil {
		return err
	}
	p.refreshed = p.cleanup.Status.Phase
	return nil
}

// newDecision has no owner: garbage collection must never withdraw it, since withdrawing is what deletes.
func (p *pass) newDecision(existing []*ocm.Decision) *ocm.Decision {
	name, labels := ocm.NextDecision(p.facts.Placement.Name, existing)
	labels[v1alpha1.CleanupLabel], labels[ocm.NoBackupLabel] = p.cleanup.Name, "true"
	return &ocm.Decision{ObjectMeta: metav1.ObjectMeta{
		Namespace: p.cleanup.Namespace, Name: name, Labels: labels,
		Annotations: map[string]string{applicationAnnotation: p.facts.Old.Application.Name, setAnnotation: p.facts.Set().Name},
	}}
}
