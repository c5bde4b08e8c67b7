package cleanup

import (
	"context"
	"fmt"
	"time"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/removal"
)

// pollInterval is for a reason of whose end no watch tells.
const pollInterval = 3 * time.Second

// resting is every phase in which no method has anything in place. It starts a preview when one is needed or
// deletion may follow.
func (p *pass) resting(ctx context.Context) error {
	if err := p.undoLeftovers(ctx); err != nil {
		return err
	}
	status := &p.Cleanup.Status
	if status.Phase == "" && !p.Facts.Answered() && !p.Await(p.PhaseSince(), p.Deadlines.FirstAnswer) {
		return nil
	}
	if p.isBackingOff() {
		p.Facts.StepFailure, p.Facts.Refused = status.Failure.Message, status.Failure.Refused
		p.WakeIn(status.Failure.RetryAt.Sub(p.Now()))
	}
	verdict := p.assess(p.Facts.ListingOnRecord(status.Preview))
	if p.Facts.Listing != nil && p.awaitNextPreview(verdict) {
		verdict = p.assess(nil)
	}
	if p.holds(verdict) {
		p.rest(verdict)
		return p.keepAtOnce(ctx, verdict)
	}
	if p.methods.TraitsOf(verdict.Method).BlocksRamen && p.turns.isCrowded(p.Key) {
		status.Fallback = fmt.Sprintf("More than %d clean-ups were waiting for their turn, and a decision takes longer.", maxWaitingForDecision)
		p.Facts.Fallback = status.Fallback
		verdict = p.assess(p.Facts.Listing)
	}
	p.show(verdict)
	if p.queued = !p.turns.previews.enter(p.Key); p.queued {
		p.enter(v1alpha1.PhaseWaiting)
		p.note(judge.Queued, "Other clean-ups are being previewed. This one follows by itself.")
		p.WakeIn(previewPatience)
		return nil
	}
	p.beginPreview()
	if err := p.save(ctx); err != nil {
		return err
	}
	if err := hub.SetFinalizer(ctx, p.client, p.Cleanup, finalizer, true); err != nil {
		return err
	}
	return p.previewing(ctx)
}

// holds reports whether the verdict is a reason to rest. One that waits for a preview is not.
func (p *pass) holds(verdict judge.Verdict) bool {
	return verdict.Held() || verdict.Complete() && !p.mayDelete(verdict)
}

func (p *pass) mayDelete(verdict judge.Verdict) bool {
	return !p.Options.ReportOnly && verdict.Allows(p.Cleanup.Spec.Approval)
}

// awaitNextPreview reports whether another preview is due. After a failure it backs off from 2 s. A reason that rests
// on what only the tool sees, such as a Secret, is looked at again too, so that following its remedy is enough.
func (p *pass) awaitNextPreview(verdict judge.Verdict) (due bool) {
	preview := p.Cleanup.Status.Preview
	switch {
	case preview.TakenAt == nil:
		return true
	case preview.Failures > 0:
		return p.Await(preview.TakenAt.Time, min(time.Second<<min(preview.Failures, 8), lookAgain))
	}
	return verdict.RestsOnPreview && !p.methods.TraitsOf(verdict.Method).ByAgent && p.Await(preview.TakenAt.Time, lookAgain)
}

// rest shows a verdict that holds the clean-up, and looks again in time.
func (p *pass) rest(verdict judge.Verdict) {
	p.show(verdict)
	p.enter(verdict.Phase)
	if given := p.Cleanup.Spec.Approval; given != nil && verdict.Phase == v1alpha1.PhaseNeedsApproval && given.Digest != verdict.Digest {
		p.Cleanup.Status.Reasons = append(p.Cleanup.Status.Reasons, v1alpha1.Reason{Reason: judge.ApprovalIgnored, Message: phrase.Plain(fmt.Sprintf(
			"The approval in the spec names digest %.40q, but the present list and reasons have digest %q. Read them, and approve that.", given.Digest, verdict.Digest))})
	}
	if p.WakeIn(lookAgain); verdict.Polls {
		p.WakeIn(pollInterval)
	}
}

// beginPreview asks the agents anew, so that nothing is deleted on an answer from before.
func (p *pass) beginPreview() {
	status := &p.Cleanup.Status
	status.Phase, status.PhaseSince, status.DeletionStartedAt = v1alpha1.PhasePreviewing, p.stamp(), nil
	status.Probe = max(p.Now().UnixMilli(), status.Probe+1)
	p.Facts.OldCopy.Current = false
	p.memo.method, p.finishedSince, p.committed = removal.Memory{}, time.Time{}, time.Time{}
}

// goBack undoes all that is in place, and rests with the verdict. One that would allow deletion is tried anew.
func (p *pass) goBack(ctx context.Context, verdict judge.Verdict) error {
	if err := p.methods.Undo(ctx, &p.Job); err != nil {
		return err
	}
	if p.holds(verdict) {
		p.rest(verdict)
	} else {
		p.show(verdict)
		p.enter(v1alpha1.PhaseWaiting)
	}
	return nil
}

// cannotTell holds a clean-up whose workload cannot be derived for now. That is not the same as gone.
func (p *pass) cannotTell(ctx context.Context) error {
	status := &p.Cleanup.Status
	if status.Phase.Active() || p.methods.InPlace(&p.Job) {
		if err := p.methods.Undo(ctx, &p.Job); err != nil {
			return err
		}
	}
	status.Digest, status.Reasons = "", []v1alpha1.Reason{{Reason: judge.WorkloadUnknown, Verdict: v1alpha1.PhaseWaiting, Message: phrase.Plain(fmt.Sprintf(
		"The hub cannot tell the workload of DRPlacementControl %s: %s. Mend that, and the clean-up goes on by itself.", p.gaps[0].DRPC, p.gaps[0].Message))}}
	p.enter(v1alpha1.PhaseWaiting)
	p.WakeIn(lookAgain)
	return nil
}
