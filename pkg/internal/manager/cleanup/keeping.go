package cleanup

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/workload"
)

const (
	// keepingNews is how long the snapshots may take before that is worth a write of the status.
	keepingNews = 2 * time.Second
	// discardTime is how long the agent has, beyond a snapshot's own deadline, to delete one that failed.
	discardTime = time.Minute
)

// noteKeepData puts the manager's setting where every reader of the clean-up finds it.
func (p *pass) noteKeepData() {
	if p.Cleanup.Status.KeepData = nil; p.KeepData > 0 {
		p.Cleanup.Status.KeepData = &metav1.Duration{Duration: p.KeepData}
	}
}

// awaitKeeping has the old copy kept, for a verdict that allows its deletion. The agent's answer brings the next pass.
func (p *pass) awaitKeeping(ctx context.Context, verdict judge.Verdict) error {
	p.Cleanup.Status = *p.saved.DeepCopy()
	request := p.Facts.Keeping
	if !verdict.Keep.IsAskedBy(request) || request.Spec.Digest != verdict.Digest {
		return p.askToKeep(ctx, verdict.Keep, verdict.Digest)
	}
	asked := request.Spec.AskedAt.Time
	if asked.Before(p.PhaseSince()) {
		asked = p.PhaseSince()
	}
	if p.Await(asked, p.Deadlines.Snapshot+discardTime) {
		return fmt.Errorf("the agent on %s has not finished KeepRequest %s; if a snapshot that failed cannot be deleted, its finalizers say why", request.Namespace, kube.Key(request))
	}
	if p.Await(asked, keepingNews) {
		p.show(verdict)
		p.note(judge.Keeping, "The agent on "+request.Namespace+" is keeping the old copy's data. The deletion follows by itself.")
	}
	return nil
}

// keepAtOnce is for an old copy that has the later writes, which Ramen may overwrite whatever we do.
func (p *pass) keepAtOnce(ctx context.Context, verdict judge.Verdict) error {
	if !verdict.Has(judge.OldCopyIsNewer) || p.Facts.KeepFor() == 0 || p.Facts.Keeping != nil || p.Options.ReportOnly {
		return nil
	}
	return p.askToKeep(ctx, judge.Keep{For: p.Facts.KeepFor(), VRG: p.Facts.Question.VolumeGroup}, "")
}

func (p *pass) askToKeep(ctx context.Context, keep judge.Keep, digest string) (err error) {
	spec := v1alpha1.KeepRequestSpec{
		DRPlacementControl: p.Cleanup.Spec.DRPlacementControl, Record: p.Key.Name, Episode: workload.Episode(p.Facts.DRPC), Digest: digest,
		AskedAt: metav1.NewTime(p.Now().Truncate(time.Second)), For: metav1.Duration{Duration: keep.For}, Timeout: metav1.Duration{Duration: p.Deadlines.Snapshot},
		PVCs: keep.PVCs, VRG: keep.VRG, Objects: keep.Objects,
	}
	// The cache may not show the last write yet. A conflict then keeps that from being made twice.
	if current := p.Facts.Keeping; current != nil {
		changed := current.DeepCopy()
		changed.Spec = spec
		err = p.client.Patch(ctx, changed, client.MergeFromWithOptions(current, client.MergeFromWithOptimisticLock{}))
	} else {
		name := workload.InventoryName(p.Key.Namespace, p.Key.Name)
		request := &v1alpha1.KeepRequest{ObjectMeta: hub.OwnedByAddOn(p.View.AddOn(p.Facts.Old.Name), name), Spec: spec}
		request.Labels[v1alpha1.CleanupLabel] = p.Key.Name
		err = p.client.Create(ctx, request)
	}
	if err != nil {
		return fmt.Errorf("writing the KeepRequest for %s: %w", p.Facts.Old.Name, err)
	}
	p.WakeIn(keepingNews)
	return nil
}
