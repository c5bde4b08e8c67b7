package judge

import (
	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/report"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/roster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

// Hub looks up the rest of the facts.
type Hub interface {
	roster.Hub
	// DRPC takes namespace/name.
	DRPC(key string) *ramen.DRPC
	// ApplicationsOn gives the Applications whose Target is one of these.
	ApplicationsOn(targets []string) []*argocd.Application
	Backups() []*ocm.BackupSchedule
	AddOn(cluster string) *ocm.AddOn
	// Cleanups gives all the FailoverCleanups with this workload id.
	Cleanups(id string) []*v1alpha1.FailoverCleanup
}

// Gather gives the hub's facts about a workload.
func Gather(hub Hub, w *roster.Workload) Facts {
	return Facts{Workload: w, Neighbours: hub.ApplicationsOn(w.Old.Targets()), Backups: hub.Backups()}
}

// ForCleanup gives the facts for a FailoverCleanup, but for the preview. It derives the workload afresh, and takes
// the spec only as a hint where to look. It gives nil when the hub has no such workload, or no longer.
func ForCleanup(hub Hub, cleanup *v1alpha1.FailoverCleanup) *Facts {
	drpc := hub.DRPC(cleanup.Spec.DRPlacementControl)
	if drpc == nil {
		return nil
	}
	workloads, _ := roster.Derive(hub, drpc)
	for _, w := range workloads {
		if !w.Describes(cleanup) {
			continue
		}
		f := Gather(hub, w)
		f.Cleanup, f.Fallback, f.Deletions = cleanup.Name, cleanup.Status.Fallback, int(cleanup.Status.Deletions)
		if f.AddOn = hub.AddOn(w.Old.Name); f.AddOn != nil {
			f.Report = report.Of(f.AddOn.Status.Conditions, w.ID)
		}
		for _, other := range hub.Cleanups(w.ID) {
			if other.Name != cleanup.Name {
				f.Deletions += int(other.Status.Deletions)
			}
		}
		return &f
	}
	return nil
}

// PreviewFacts is a digest of what a preview depends on, as far as we can see it without taking another.
func (f *Facts) PreviewFacts() string {
	parts := []string{f.Report.Reason(), f.Report.Message, f.Tracking.Method, f.Tracking.LabelKey, f.Old.Application.Project}
	return phrase.Digest(16, append(parts, f.Report.Kept...)...)
}

// PreviewOnRecord gives the preview to judge by while none is in place: a stray Application's own list, since it is
// left as it is until the verdict allows, or else the record, if that was made for the present facts.
func (f *Facts) PreviewOnRecord(record *v1alpha1.Preview) *v1alpha1.Preview {
	if stray := f.Stray(); stray != nil {
		return PreviewOf(stray, f.Report)
	}
	if record != nil && record.Facts == f.PreviewFacts() {
		return record
	}
	return nil
}
