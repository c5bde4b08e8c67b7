package cleanup

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/manager/metrics"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/workload"
)

// finalizer keeps an open FailoverCleanup until all that it put in place is undone.
const finalizer = v1alpha1.GroupName + "/undo"

func (p *pass) withdraw(ctx context.Context, reason, message string) error {
	if err := p.methods.Undo(ctx, &p.Job); err != nil {
		return err
	}
	p.Cleanup.Status.Reasons = nil
	if danger := p.calledOff(); danger != "" {
		reason, message = judge.RelocationCalledOff, danger
	}
	p.note(reason, message)
	p.finish(v1alpha1.PhaseWithdrawn)
	return nil
}

func (p *pass) cleaned(ctx context.Context) error {
	if err := p.undoLeftovers(ctx); err != nil {
		return err
	}
	status := &p.Cleanup.Status
	if status.Phase == v1alpha1.PhaseDeleting {
		status.Deletions++
	}
	if p.awaitRestore() {
		return nil
	}
	// What stays in the status is what was approved.
	status.Reasons = kube.Filter(p.Record().Reasons, func(r v1alpha1.Reason) bool {
		return r.Verdict == v1alpha1.PhaseNeedsApproval && !slices.Contains(p.Record().StandingApproval, r.Reason)
	})
	p.noteWhatIsLeft()
	p.finish(v1alpha1.PhaseCleaned)
	if err := p.save(ctx); err != nil {
		return err
	}
	// The probe is the time at which the preview began.
	metrics.CleanupSeconds.WithLabelValues(string(status.Method)).Observe(p.clock.Since(time.UnixMilli(status.Probe)).Seconds())
	return nil
}

func (p *pass) finish(phase v1alpha1.Phase) {
	p.enter(phase)
	p.Cleanup.Status.FinishedAt, p.Cleanup.Status.Failure = p.Cleanup.Status.PhaseSince, nil
}

// retire lets go of a FailoverCleanup that has ended, is being deleted or is gone, and deletes one that has expired.
func (p *pass) retire(ctx context.Context) error {
	p.Final = true
	if p.Cleanup != nil && p.Cleanup.Status.Phase.Active() {
		// The cache may not show yet what was put in place last.
		if err := p.methods.Undo(ctx, &p.Job); err != nil {
			return err
		}
	} else if err := p.undoLeftovers(ctx); err != nil {
		return err
	}
	if err := dropInventories(ctx, p.client, &p.Job); err != nil || p.Cleanup == nil {
		return err
	}
	if err := p.release(ctx); err != nil {
		return err
	}
	status := &p.Cleanup.Status
	if p.Cleanup.DeletionTimestamp != nil {
		p.Cleanup = nil
		return nil
	}
	status.Failure, status.Reasons = nil, kube.Filter(status.Reasons, func(r v1alpha1.Reason) bool { return r.Reason != judge.StepFailed })
	return p.expire(ctx)
}

// maxFinalStatusBytes leaves room, under etcd's limit on one object, for the status itself.
const maxFinalStatusBytes = 450 << 10

// release takes our finalizer off. A record of a deletion also gets the copy of its status that lets it into hub backups.
func (p *pass) release(ctx context.Context) error {
	status, final := p.Cleanup.Status, p.finalStatus()
	if final == nil {
		err := hub.SetFinalizer(ctx, p.client, p.Cleanup, finalizer, false)
		p.Cleanup.Status = status
		return err
	}
	patch := client.MergeFromWithOptions(p.Cleanup.DeepCopy(), client.MergeFromWithOptimisticLock{})
	p.Cleanup.Spec.FinalStatus = final
	delete(p.Cleanup.Labels, ocm.NoBackupLabel)
	controllerutil.RemoveFinalizer(p.Cleanup, finalizer)
	return client.IgnoreNotFound(p.client.Patch(ctx, p.Cleanup, patch))
}

// finalStatus is nil where no copy is due, or it would not fit. It lacks the preview, whose list the records have.
func (p *pass) finalStatus() *v1alpha1.FailoverCleanupStatus {
	final := p.Cleanup.Status.DeepCopy()
	if p.Cleanup.DeletionTimestamp != nil || len(final.History) == 0 && final.Deletions == 0 {
		return nil
	}
	if copied := p.Cleanup.Spec.FinalStatus; copied != nil && copied.FinishedAt.Equal(final.FinishedAt) && p.Cleanup.Labels[ocm.NoBackupLabel] == "" {
		return nil
	}
	// The first release kept no record but its preview.
	if len(final.History) > 0 {
		final.Preview = nil
	}
	final.Failure, final.Reasons = nil, kube.Filter(final.Reasons, func(r v1alpha1.Reason) bool { return r.Reason != judge.StepFailed })
	if encoded, err := json.Marshal(final); err != nil || len(encoded) > maxFinalStatusBytes {
		return nil
	}
	return final
}

func (p *pass) expire(ctx context.Context) error {
	keep := p.Expiry
	if status := p.Cleanup.Status; len(status.History) > 0 || status.Deletions > 0 {
		keep = p.RecordExpiry
	}
	if left := keep - p.clock.Since(p.PhaseSince()); left > 0 {
		p.WakeIn(left)
		return nil
	}
	// While the same copy is back, the record counts towards OrphansReturned.
	if workload.Open(p.View.Cleanups(p.Cleanup.Spec.WorkloadID)) != nil || p.reading.Err() != nil {
		p.WakeIn(min(keep, time.Hour))
		return p.reading.Err()
	}
	if err := p.client.Delete(ctx, p.Cleanup, client.Preconditions{UID: &p.Cleanup.UID}); client.IgnoreNotFound(err) != nil {
		return err
	}
	p.Cleanup = nil
	return nil
}
