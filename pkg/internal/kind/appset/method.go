package appset

import (
	"fmt"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
)

// Method implements judge.Kind. It is the vendor's procedure, unless a decision would do harm or nothing.
func (Push) Method(f *judge.Facts, v *judge.Verdict) (v1alpha1.Method, string) {
	if f.OnlyLeftPVCs() {
		return v1alpha1.MethodAgent, ""
	}
	if reason := whyNoDecision(f, v); reason != "" {
		return v1alpha1.MethodApplication, reason
	}
	return v1alpha1.MethodPlacementDecision, ""
}

func whyNoDecision(f *judge.Facts, v *judge.Verdict) string {
	d := Of(f.Workload)
	set := "ApplicationSet " + kube.Key(d.Set())
	switch {
	case f.AlwaysApplication:
		return "The manager runs with --method=application."
	case f.Fallback != "":
		return f.Fallback
	case f.Moving:
		return "The workload is being relocated, and a second decision would unsettle that."
	case f.DRPC.Spec.Action == "":
		return fmt.Sprintf("DRPlacementControl %s has no action, and a second decision would unsettle it.", kube.Key(f.DRPC))
	case ocm.Schedules(f.Placement):
		return fmt.Sprintf("OCM still schedules Placement %s, and would delete an added decision.", kube.Key(f.Placement))
	case len(d.Siblings) > 0:
		return fmt.Sprintf("A decision would also reach ApplicationSet %s.", phrase.List(d.Siblings))
	case d.Generator.AdoptionHazard() != "":
		return set + " " + d.Generator.AdoptionHazard() + "."
	case !adoptable(f):
		return set + " would not turn an added decision into this same Application."
	case d.Live != nil && d.Live.HasDeleteHooks():
		return fmt.Sprintf("Application %s has delete hooks, which would run on %s.", d.Live.Name, f.Old.Name)
	case len(f.OldCopy.With(v1alpha1.MarkTerminating)) > 0:
		return "An object is already terminating, which would stall a plain cascade."
	case Origin(f) != "":
		return fmt.Sprintf("A %s Application has the old name.", Origin(f))
	case v.Has(judge.DeletionGuarded):
		return "Deletion is guarded, so withdrawing a decision would not delete everything."
	}
	return ""
}

// adoptable reports whether the generator would read our decision, and render from it the old name on the old cluster.
func adoptable(f *judge.Facts) bool {
	d, entry := Of(f.Workload), entryFor(f.Old)
	entry.Reason = ocm.CleanupReason
	rendered, err := d.Generator.Render(entry)
	_, others := f.SplitDecisions(f.Cleanup)
	return err == nil && rendered == d.Old && rendered.Reaches(entry) && d.Set().Namespace == f.Placement.Namespace &&
		d.Generator.Selects(ocm.NextDecision(f.Placement.Name, others))
}
