package judge

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/lists"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

// standingReasons describe the workload and not the disaster, so its owner can approve them ahead of time.
var standingReasons = []string{
	ClusterScopedResource, UnreplicatedVolume, SynchronousReplication, DiscoveredApplication, OnlyRunningCopy, UnknownFinalizer, DeleteHooks, RamenHasFinished,
}

// applyStandingApproval takes out the reasons that the DRPC's annotation approves, and says which names approve nothing.
func (v *Verdict) applyStandingApproval(f *Case) {
	var ignored []string
	for _, name := range strings.FieldsFunc(f.DRPC.Annotations[v1alpha1.ApproveAnnotation], func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		at := slices.IndexFunc(v.Reasons, named(name))
		switch {
		case !slices.Contains(standingReasons, name) || slices.Contains(f.Kind.Traits().NeverStanding, name):
			ignored = append(ignored, fmt.Sprintf("%.60q cannot be approved ahead of time", name))
		case at < 0:
		case v.Outcomes[name] == Unknown || v.Reasons[at].Verdict != approval:
			ignored = append(ignored, name+" rests on something unknown")
		case name == UnreplicatedVolume && ramen.IsRelocation(f.DRPC):
			ignored = append(ignored, name+" needs a person in a relocation, where the data can still be saved")
		case name == UnreplicatedVolume && slices.ContainsFunc(f.unreplicated(), lists.Marked(v1alpha1.MarkLeft)):
			ignored = append(ignored, name+" needs a person for a PVC that the deploying tool would have left")
		default:
			v.Standing, v.Reasons = append(v.Standing, v.Reasons[at]), slices.Delete(v.Reasons, at, at+1)
		}
	}
	if len(ignored) > 0 {
		v.Notes = append(v.Notes, v1alpha1.Reason{Reason: StandingApprovalIgnored, Message: phrase.Plain(fmt.Sprintf(
			"In annotation %s of DRPlacementControl %s: %s. It can name only %s.", v1alpha1.ApproveAnnotation, kube.Key(f.DRPC),
			phrase.List(ignored), strings.Join(standingReasons, ", ")))})
	}
}
