package cleanup

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/manager/metrics"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/roster"
)

func (p *pass) withdraw(ctx context.Context, reason, message string) error {
	if err := p.undo(ctx); err != nil {
		return err
	}
	p.cleanup.Status.Reasons = nil
	p.note(reason, message)
	return p.finish(ctx, v1alpha1.PhaseWithdrawn)
}

func (p *pass) cleaned(ctx context.Context) error {
	if err := p.undoLeftovers(ctx); err != nil {
		return err
	}
	status := &p.cleanup.Status
	p.dropNotes()
	if err := p.finish(ctx, v1alpha1.PhaseCleaned); err != nil {
		return err
	}
	// The probe is the time at which the preview began.
	metrics.CleanupSeconds.WithLabelValues(string(status.Method)).Observe(time.Since(time.UnixMilli(status.Probe)).Seconds())
	return nil
}

func (p *pass) finish(ctx context.Context, phase v1alpha1.Phase) error {
	p.enter(phase)
	p.cleanup.Status.FinishedAt = p.cleanup.Status.PhaseSince
	return p.save(ctx)
}

// retire lets go of a FailoverCleanup that has ended or is being deleted, and deletes one that has expired.
func (p *pass) retire(ctx context.Context) error {
	undo := p.undoLeftovers
	if p.cleanup.Status.Phase.Active() {
		undo = p.undo
	}
	if err := undo(ctx); err != nil {
		return err
	}
	if err := setFinalizer(ctx, p.client, p.cleanup, finalizer, false); err != nil || p.cleanup.DeletionTimestamp != nil {
		return err
	}
	if left := p.Expiry - time.Since(p.phaseSince()); left > 0 {
		p.wakeIn(left)
		return nil
	}
	// While the same copy is back, the record counts towards OrphansReturned.
	view := p.cache.Cached(ctx)
	if roster.Open(view.Cleanups(p.cleanup.Spec.WorkloadID)) != nil || view.Err() != nil {
		p.wakeIn(min(p.Expiry, time.Hour))
		return view.Err()
	}
	return client.IgnoreNotFound(p.client.Delete(ctx, p.cleanup, client.Preconditions{UID: &p.cleanup.UID}))
}
