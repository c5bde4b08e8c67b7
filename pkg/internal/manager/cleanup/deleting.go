package cleanup

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/orphans"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/report"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/removal"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

const (
	deletionStalled = "DeletionStalled"
	// cacheLag is how long a write that the cache does not show is not worth making again.
	cacheLag = time.Second
)

// beginDeleting writes the record and the intent first, so that a manager that stops halfway knows what it finds.
func (p *pass) beginDeleting(ctx context.Context, permit *judge.Permit) error {
	status := &p.Cleanup.Status
	before, next := len(status.History), permit.Record()
	// Another try at the very same deletion needs no record of its own.
	if last := p.Record(); last.Digest != next.Digest || last.Method != next.Method {
		next.Time = *p.stamp()
		status.History = append(status.History, next)
	}
	p.enter(v1alpha1.PhaseDeleting)
	if err := p.save(ctx); err != nil {
		return err
	}
	return p.commit(ctx, before)
}

// commit is the only place where a deletion starts. It judges once more, on fresh reads. If that refuses, the history
// is cut to keep, which drops only a record that this very pass wrote for a deletion that never began.
func (p *pass) commit(ctx context.Context, keep int) error {
	fresh := p.store.Fresh(ctx, func(cached hub.Reading) { p.factsFrom(cached) })
	job, method, status := p.Job, p.method(), &p.Cleanup.Status
	job.View = fresh.View
	var verdict judge.Verdict
	stage := removal.Interrupted
	if job.Facts, _ = p.factsFrom(fresh); job.Facts != nil {
		job.Facts.Listing = method.Listing(&job)
		verdict, stage = judge.Workload(*job.Facts), method.Stage(&job)
	}
	if err := fresh.Err(); err != nil {
		return fmt.Errorf("judging on fresh reads: %w", err)
	}
	if stage != removal.Prepared && stage != removal.Interrupted {
		return removal.NotYet("the cache to catch up")
	}
	permit := verdict.Permit(p.Cleanup.Spec.Approval)
	if permit == nil || p.Options.ReportOnly || stage != removal.Prepared || job.Facts.Settled || verdict.Digest != p.Record().Digest || verdict.Method != status.Method {
		// In Deleting, what is missing is taken for deleted, so the phase is left before anything is undone.
		status.History = status.History[:keep]
		p.enter(v1alpha1.PhaseWaiting)
		p.WakeIn(retrySoon)
		return p.save(ctx)
	}
	p.audit(ctx)
	err := method.Commit(ctx, &job, permit)
	if err == nil {
		p.committed = p.Now()
	}
	return p.replaceable(err)
}

// deleting keeps the verdict in force until the deletion ends.
func (p *pass) deleting(ctx context.Context) error {
	method, verdict := p.method(), p.assess(nil)
	if method == nil {
		return p.goBack(ctx, verdict)
	}
	switch stage := method.Stage(&p.Job); {
	case stage == removal.Finished && p.isGone():
		// Tidying up removes what shows that the deletion was ours, so that is written down first.
		p.deletionBegan()
		if err := p.save(ctx); err != nil {
			return err
		}
		return p.cleaned(ctx)
	case p.Facts.Wanted(p.Key.Name):
		return p.withdraw(ctx, "HomeMovingBack", "The workload may be moving back to "+p.Facts.Old.Name+", so the deletion was stopped. Nothing is left to do.")
	case verdict.Stops, stage == removal.Interrupted, stage == removal.Committed && p.isHeldBeforeStart(verdict):
		return p.goBack(ctx, verdict)
	case stage == removal.Prepared && p.clock.Since(p.committed) < cacheLag:
		return removal.NotYet("the cache to show the commit")
	case stage == removal.Prepared:
		return p.commit(ctx, len(p.Cleanup.Status.History))
	case stage == removal.Refused:
		_, err := method.Progress(ctx, &p.Job)
		p.giveUp(ctx, err)
		return nil
	case stage != removal.Committed:
		p.deletionBegan()
	}
	return p.follow(ctx, method, verdict)
}

// isGone reports whether the agent agrees that the deletion has ended. What was never the tool's to delete does not
// count. A kept PVC gets a clean-up of its own, if Ramen waits for it.
func (p *pass) isGone() bool {
	if p.Facts.Report.State == report.Gone {
		return true
	}
	old, strays := p.Facts.OldCopy, p.strays()
	return old.Known() && old.Deployer == nil && len(old.With(v1alpha1.MarkEvidence)) == len(strays) &&
		len(p.keptPVCs())+len(strays) > 0 && !slices.ContainsFunc(old.With(v1alpha1.MarkAwaited), p.isRecorded)
}

func (p *pass) isRecorded(found v1alpha1.FoundObject) bool {
	return slices.ContainsFunc(p.Record().Objects, func(o v1alpha1.RecordedObject) bool { return o.Resource == found.Resource })
}

// isHeldBeforeStart ignores failures that our own deletion causes, which the agent may see before the method does.
func (p *pass) isHeldBeforeStart(verdict judge.Verdict) bool {
	return verdict.Held() && p.Facts.Report.State == report.Orphaned && len(p.Facts.OldCopy.With(v1alpha1.MarkTerminating)) == 0 &&
		!p.methods.TraitsOf(verdict.Method).ByAgent
}

// finishedUnseen reports a resting clean-up whose agent was silent for too long, and then says that it had carried the order out.
func (p *pass) finishedUnseen() bool {
	status, method := p.Cleanup.Status, p.method()
	if status.Phase.Active() || status.DeletionStartedAt != nil || len(status.History) == 0 {
		return false
	}
	return method != nil && method.Traits().ByAgent && method.Stage(&p.Job) == removal.Finished
}

func (p *pass) deletionBegan() {
	if status := &p.Cleanup.Status; status.DeletionStartedAt == nil {
		status.DeletionStartedAt = p.stamp()
		status.Reasons = kube.Filter(status.Reasons, func(r v1alpha1.Reason) bool { return r.Reason != deletionStalled && r.Reason != judge.StepFailed })
	}
}

// follow helps a deletion along. A slow one is no failure, but says what it waits for.
func (p *pass) follow(ctx context.Context, method removal.Method, verdict judge.Verdict) error {
	status := &p.Cleanup.Status
	if err := p.recordAbandonedVRG(ctx); err != nil {
		return err
	}
	waitsFor, err := method.Progress(ctx, &p.Job)
	if err != nil {
		return p.replaceable(err)
	}
	if status.DeletionStartedAt == nil {
		if waitsFor != "" && p.Await(p.PhaseSince(), p.Deadlines.Stalled) {
			p.note(deletionStalled, waitsFor)
		}
		return nil
	}
	leaving := orphans.Terminating(p.Facts.OldCopy.With(v1alpha1.MarkTerminating))
	if method.Stage(&p.Job) == removal.Finished && leaving == "" {
		return p.awaitWitness(ctx, verdict)
	}
	p.finishedSince = time.Time{}
	if p.Await(status.DeletionStartedAt.Time, p.Deadlines.Stalled) {
		old := p.Facts.Old.Name
		p.note(deletionStalled, strings.Join(strings.Fields(fmt.Sprintf("%s %s Check that %s is reachable, and the controller behind each finalizer; "+
			"the add-on removes none from a workload's objects. %s", waitsFor, leaving, old, p.Facts.Holdups())), " "))
	}
	return nil
}

// recordAbandonedVRG puts on the record a VRG that Ramen has given up since the deletion began.
func (p *pass) recordAbandonedVRG(ctx context.Context) error {
	status, vrg := &p.Cleanup.Status, p.Facts.AbandonedVRG()
	if vrg == nil || status.DeletionStartedAt == nil || len(status.History) == 0 || p.isRecorded(*vrg) {
		return nil
	}
	record := &status.History[len(status.History)-1]
	record.Objects = append(record.Objects, v1alpha1.RecordedObject{Resource: vrg.Resource, UID: vrg.UID})
	if preview := status.Preview; preview != nil {
		preview.Resources, preview.Retained = append(preview.Resources, vrg.Resource), kube.Filter(preview.Retained, func(ref kube.Ref) bool { return ref != vrg.Resource })
	}
	return p.save(ctx)
}

// awaitWitness waits for the agent's Gone. A tool may also let go when it cannot reach the cluster.
func (p *pass) awaitWitness(ctx context.Context, verdict judge.Verdict) error {
	if p.finishedSince = cmp.Or(p.finishedSince, p.Now()); !p.Await(p.finishedSince, p.Deadlines.Confirmation) {
		return nil
	}
	if err := p.goBack(ctx, verdict); err != nil {
		return err
	}
	p.Cleanup.Status.Deletions++
	if preview := p.Cleanup.Status.Preview; preview != nil {
		preview.Facts = ""
	}
	return nil
}
