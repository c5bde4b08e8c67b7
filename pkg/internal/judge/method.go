package judge

import (
	"fmt"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/report"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
)

// methodReason says why a decision would do harm or nothing. When it is empty, the vendor's procedure is used.
func methodReason(f *Facts, v *Verdict) string {
	set := "ApplicationSet " + kube.Key(f.Set())
	switch {
	case f.AlwaysApplication:
		return "The manager runs with --method=application."
	case f.Fallback != "":
		return f.Fallback
	case ocm.Schedules(f.Placement):
		return fmt.Sprintf("OCM still schedules Placement %s, and would delete an added decision.", kube.Key(f.Placement))
	case len(f.Siblings) > 0:
		return fmt.Sprintf("A decision would also reach ApplicationSet %s.", phrase.List(f.Siblings))
	case f.Generator.AdoptionHazard() != "":
		return set + " " + f.Generator.AdoptionHazard() + "."
	case !f.adoptable():
		return set + " would not turn an added decision into this same Application."
	case f.Live != nil && f.Live.HasDeleteHooks():
		return fmt.Sprintf("Application %s has delete hooks, which would run on %s.", f.Live.Name, f.Old.Name)
	case f.Report.Has(report.Terminating):
		return "An object is already terminating, which would stall a plain cascade."
	case f.Origin() != "":
		return fmt.Sprintf("A %s Application has the old name.", f.Origin())
	case v.Has(report.DeletionGuarded):
		return "Deletion is guarded, so withdrawing a decision would not delete everything."
	}
	return ""
}

// adoptable reports whether the generator would read our decision, and render from it the old name on the old cluster.
func (f *Facts) adoptable() bool {
	entry := f.Old.Entry()
	entry.Reason = ocm.CleanupReason
	rendered, err := f.Generator.Render(entry)
	return err == nil && rendered == f.Old.Application && rendered.Reaches(entry) && f.Set().Namespace == f.Placement.Namespace &&
		f.Generator.Selects(ocm.NextDecision(f.Placement.Name, f.OthersDecisions(f.Cleanup)))
}
