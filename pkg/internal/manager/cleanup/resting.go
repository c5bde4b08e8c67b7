package cleanup

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/manager/metrics"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/roster"
)

// resting is every phase in which nothing of ours exists. It starts a preview when one is needed or deletion may follow.
func (p *pass) resting(ctx context.Context) error {
	if err := p.undoLeftovers(ctx); err != nil {
		return err
	}
	preview := p.facts.PreviewOnRecord(p.cleanup.Status.Preview)
	if preview != nil && preview.Failures > 0 && p.retryDue(preview) {
		preview = nil
	}
	verdict := p.judge(preview)
	p.choose(verdict)
	if verdict.Held() || preview != nil && !p.mayDelete(verdict) {
		p.enter(verdict.Phase)
		return nil
	}
	if p.queued = !p.previews.enter(p.request()); p.queued {
		p.enter(v1alpha1.PhaseWaiting)
		p.note("Queued", "Other clean-ups are being previewed. This one follows by itself.")
		p.wakeIn(previewPatience)
		return nil
	}
	p.enter(v1alpha1.PhasePreviewing)
	status := &p.cleanup.Status
	status.Probe = max(time.Now().UnixMilli(), status.Probe+1)
	status.DeletionStartedAt = nil
	if err := p.save(ctx); err != nil {
		return err
	}
	if err := setFinalizer(ctx, p.client, p.cleanup, finalizer, true); err != nil {
		return err
	}
	return p.previewing(ctx)
}

func (p *pass) mayDelete(verdict judge.Verdict) bool {
	return !p.ReportOnly && verdict.Allows(p.cleanup.Spec.Approval)
}

// retryDue backs off from 2 s to about four minutes.
func (p *pass) retryDue(failed *v1alpha1.Preview) bool {
	return failed.TakenAt == nil || p.overdue(failed.TakenAt.Time, time.Second<<min(failed.Failures, 8))
}

// goBack undoes all that is in place, and rests with the verdict. One that would allow deletion is tried anew.
func (p *pass) goBack(ctx context.Context, verdict judge.Verdict) error {
	if err := p.undo(ctx); err != nil {
		return err
	}
	p.choose(verdict)
	if verdict.Held() || verdict.Digest != "" && !p.mayDelete(verdict) {
		p.enter(verdict.Phase)
	} else {
		p.enter(v1alpha1.PhaseWaiting)
	}
	return nil
}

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
