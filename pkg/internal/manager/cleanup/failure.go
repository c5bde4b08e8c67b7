package cleanup

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/removal"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

const (
	// retrySoon follows a conflict, after which the cache is about to change anyway.
	retrySoon = 100 * time.Millisecond
	// lookAgain is the longest that a held clean-up goes without another look.
	lookAgain = 2 * time.Minute
)

// handle writes the status, whatever came of the pass, and gives each failing step its deadline.
func (p *pass) handle(ctx context.Context, err error) error {
	var unfit removal.UnfitError
	if errors.As(err, &unfit) {
		p.fallBack(unfit.Why)
		err = nil
	}
	if err != nil && !p.failingSince.IsZero() && p.clock.Since(p.failingSince) >= p.Deadlines.Step && p.Cleanup != nil {
		p.miss(ctx, err)
	}
	if err = errors.Join(err, within(ctx, p.Deadlines.Step, p.save)); err == nil {
		p.failingSince = time.Time{}
		return nil
	}
	if isPassing(err) {
		log.FromContext(ctx).V(1).Info("Trying again", "why", err.Error())
	} else {
		log.FromContext(ctx).Error(err, "A step failed")
	}
	p.failingSince = cmp.Or(p.failingSince, p.Now())
	failing := p.clock.Since(p.failingSince)
	p.WakeIn(min(max(retrySoon, failing/4), lookAgain))
	if failing < p.Deadlines.Step {
		p.WakeIn(p.Deadlines.Step - failing)
	}
	return err
}

// isPassing reports an error that is no sign of trouble by itself.
func isPassing(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || errors.Is(err, removal.ErrNotYet)
}

// miss is what follows a missed deadline: the other method if there is one, and otherwise a rest.
func (p *pass) miss(ctx context.Context, err error) {
	status := &p.Cleanup.Status
	switch {
	case p.inMethod && p.methods.TraitsOf(status.Method).Fallback != "" && status.DeletionStartedAt == nil && !p.saveFailed:
		p.fallBack("A step of method " + string(status.Method) + " kept failing: " + problem(err) + ".")
		p.failingSince = time.Time{}
	case status.Phase.Active() || !p.isBackingOff():
		p.giveUp(ctx, err)
	}
}

func problem(err error) string {
	return phrase.Clip(strings.ReplaceAll(err.Error(), "\n", "; "), 1500)
}

// fallBack rules out the present method. The next pass takes back what that has put in place, and previews anew.
func (p *pass) fallBack(why string) {
	status := &p.Cleanup.Status
	status.Fallback = phrase.Plain(why)
	status.Method, status.MethodReason = p.methods.TraitsOf(status.Method).Fallback, status.Fallback
	p.beginPreview()
	p.WakeIn(retrySoon)
}

// giveUp undoes what can be undone, and rests with StepFailed until the next try.
func (p *pass) giveUp(ctx context.Context, err error) {
	status := &p.Cleanup.Status
	if status.Phase.Active() {
		// What is left is undone in the resting phase, which keeps trying.
		_ = within(ctx, p.Deadlines.Step, func(ctx context.Context) error { return p.methods.Undo(ctx, &p.Job) })
	}
	count := ptr.Deref(status.Failure, v1alpha1.StepFailure{}).Count + 1
	pause := min(p.Deadlines.Step<<min(count-1, 4), lookAgain)
	status.Failure = &v1alpha1.StepFailure{Message: phrase.Plain(problem(err)), Count: count, RetryAt: metav1.NewTime(p.Now().Add(pause).Truncate(time.Second))}
	status.Failure.Refused = errors.As(err, &removal.RefusedError{})
	p.WakeIn(pause)
	switch {
	case status.Phase.Finished():
		status.Reasons = append(kube.Filter(status.Reasons, func(r v1alpha1.Reason) bool { return r.Reason != judge.StepFailed }), judge.StepFailure(problem(err)))
	case p.Facts == nil || p.reading.Err() != nil:
		status.Reasons, status.Digest = []v1alpha1.Reason{judge.StepFailure(problem(err))}, ""
		p.enter(v1alpha1.PhaseWaiting)
	default:
		p.Facts.StepFailure, p.Facts.Refused = status.Failure.Message, status.Failure.Refused
		verdict := p.assess(nil)
		p.show(verdict)
		p.enter(verdict.Phase)
	}
}

// isBackingOff reports whether the clean-up rests after a failure, and its next try is not due.
func (p *pass) isBackingOff() bool {
	failure := p.Cleanup.Status.Failure
	return failure != nil && p.Now().Before(failure.RetryAt.Time)
}
