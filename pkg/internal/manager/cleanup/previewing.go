package cleanup

import (
	"cmp"
	"context"
	"fmt"

	"k8s.io/utils/ptr"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/lists"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/removal"
)

// previewing gets both witnesses' lists, and judges them.
func (p *pass) previewing(ctx context.Context) error {
	verdict := p.assess(nil)
	if p.holds(verdict) {
		return p.goBack(ctx, verdict)
	}
	// After a fallback, what the first method put in place goes first.
	if first := p.methods.BlockingRamen(); first.InPlace(&p.Job) {
		return cmp.Or(first.Undo(ctx, &p.Job), removal.NotYet("our decision to go"))
	}
	method := p.methods.Named(verdict.Method)
	if err := method.Preview(ctx, &p.Job); err != nil {
		return err
	}
	listing := p.awaitListing(method)
	if listing == nil {
		return nil
	}
	verdict = p.assess(listing)
	if p.mayDelete(verdict) && verdict.AwaitsKeeping() {
		return p.awaitKeeping(ctx, verdict)
	}
	permit := verdict.Permit(p.Cleanup.Spec.Approval)
	p.recordPreview(verdict)
	if permit == nil || p.Options.ReportOnly {
		return p.goBack(ctx, verdict)
	}
	p.show(verdict)
	stage := p.methods.Named(verdict.Method).Stage(&p.Job)
	if stage != removal.Prepared && stage != removal.Unprepared {
		return p.goBack(ctx, verdict)
	}
	if p.queued = !p.turns.enterStart(p.Key, p.methods.TraitsOf(verdict.Method)); p.queued {
		// The preview is judged again when the turn comes, and written then.
		p.Cleanup.Status = *p.saved.DeepCopy()
		p.WakeIn(startPatience)
		return nil
	}
	if stage == removal.Unprepared {
		return p.beginAdopting(ctx)
	}
	return p.beginDeleting(ctx, permit)
}

// awaitListing gives nil while a witness still has time to answer.
func (p *pass) awaitListing(method removal.Method) *lists.List {
	listing, late := method.Listing(&p.Job), p.Await(p.PhaseSince(), p.Deadlines.Preview)
	switch {
	case listing != nil && (listing.Error != "" || p.Facts.Current()):
		return listing
	case !late:
		return nil
	case listing == nil:
		return &lists.List{Error: fmt.Sprintf("Argo CD's application controller gave no list within %s", p.Deadlines.Preview)}
	}
	return &lists.List{Error: fmt.Sprintf("the agent did not confirm its inventory within %s, so that may be stale", p.Deadlines.Preview)}
}

// recordPreview puts a preview in the status. One that says the same as the last of this phase keeps its time, so that nothing is written.
func (p *pass) recordPreview(verdict judge.Verdict) {
	status := &p.Cleanup.Status
	last, preview := ptr.Deref(status.Preview, v1alpha1.Preview{}), p.previewOf(verdict)
	preview.TakenAt, preview.Failures = p.stamp(), 0
	again := last.TakenAt != nil && !last.TakenAt.Before(status.PhaseSince)
	if again {
		preview.TakenAt = last.TakenAt
	}
	if verdict.Has(judge.PreviewFailed) || verdict.Has(judge.PreviewMismatch) {
		if preview.Failures = last.Failures; !again || last.Failures == 0 {
			preview.Failures++
		}
	}
	status.Preview = preview
}

// previewOf gives the verdict's lists, with the time and the count of the preview on record.
func (p *pass) previewOf(verdict judge.Verdict) *v1alpha1.Preview {
	list := &verdict.Plan
	if p.Facts.Listing != nil && p.Facts.Listing.Error != "" {
		list = p.Facts.Listing
	}
	preview, last := list.Preview(), ptr.Deref(p.Cleanup.Status.Preview, v1alpha1.Preview{})
	preview.Facts, preview.TakenAt, preview.Failures = p.Facts.PreviewFacts(), last.TakenAt, last.Failures
	return preview
}
