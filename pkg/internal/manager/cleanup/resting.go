package cleanup

import (
	"context"
	"time"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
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
