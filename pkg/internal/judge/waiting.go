package judge

import (
	"fmt"
	"strings"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/report"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/workload"
)

func stepFailed(c *Case) Result {
	if c.StepFailure == "" || c.Refused {
		return Pass
	}
	return Result{Outcome: Failed, Message: StepFailure(c.StepFailure).Message}
}

// StepFailure is the reason for a step of our own that keeps failing. It is also given where there are no facts to judge.
func StepFailure(problem string) v1alpha1.Reason {
	return v1alpha1.Reason{Reason: StepFailed, Verdict: waiting, Message: phrase.Plain(fmt.Sprintf(
		"A step of the manager's keeps failing: %s. It is tried again, at least every two minutes; mend what this names.", strings.TrimRight(problem, ".")))}
}

func failoverInProgress(c *Case) Result {
	problem := ramen.Unsettled(c.DRPC)
	switch {
	case c.Moving && (ramen.RelocatesNow(c.DRPC) || ramen.IsPaused(c.DRPC)):
		return Skip
	case problem == "":
		return Pass
	case c.DRPC.DeletionTimestamp != nil, c.MoveAsked:
		// Another rule says more, and waiting would not help.
		return Skip
	}
	return Fail("DRPlacementControl %s %s. The clean-up goes on when it settles; if it does not, read its conditions.", kube.Key(c.DRPC), problem)
}

// The old VRG forgets a VolSync PVC for a moment, before it takes that for its destination. And a hub's work for the
// VRG may not have reached the cluster yet.
func onlyRamensLeft(c *Case) Result {
	if !c.OnlyLeftPVCs() || len(c.Plan.Delete) > 0 {
		return Pass
	}
	left := kube.Filter(c.Plan.Stay, func(ref kube.Ref) bool { return kube.KindOf(ref) == kube.PVC || ramen.IsVRG(ref) })
	return Fail("Only %s is left on %s, which Ramen still uses. The clean-up ends when Ramen has finished.", phrase.List(left), c.Old.Name)
}

// If ours were the only decision that names a cluster, the live copy would be deleted.
func noLiveDecision(c *Case) Result {
	_, decisions := c.SplitDecisions(c.Cleanup)
	var problem string
	switch {
	case c.Old.Name == c.Home.Name:
		problem = "has its home on " + c.Old.Name
	case c.Moving:
		return Skip
	case len(decisions) == 0:
		problem = "has no decision"
	case len(decisions) > 1:
		names := make([]string, len(decisions))
		for i, decision := range kube.ByKey(decisions) {
			names[i] = decision.Name
		}
		problem = "has several decisions: " + phrase.List(names)
	case decisions[0].DeletionTimestamp != nil:
		problem = "has a decision that is being deleted"
	case !ocm.Chosen(c.Home.Name, decisions) || len(decisions[0].Status.Decisions) > 1:
		problem = "has a decision, " + decisions[0].Name + ", that does not name " + c.Home.Name + " alone"
	default:
		return Pass
	}
	return Fail("%s %s. Wait until Ramen's decision names %s alone, and remove any decision that was added by hand.", c.PlacementName(), problem, c.Home.Name)
}

func noLiveCopy(c *Case) Result {
	switch {
	case c.Live.Absent != "":
		return Fail("%s", c.Live.Absent)
	case !c.Live.Known:
		return NotYet
	}
	return Pass
}

// A deletion cannot end on a cluster that is cut off, and an agent's answer goes stale in silence.
func clusterUnavailable(c *Case) Result {
	var problems []string
	for _, site := range []workload.Site{c.Old, c.Home} {
		if !ocm.ClusterAvailable(site.Cluster) && (site.Cluster != nil || !c.Offline) {
			problems = append(problems, "ManagedCluster "+site.Name+" is not Available.")
		}
	}
	if problem := silence(c.Old.Name, c.OldCopy); problem != "" {
		problems = append(problems, problem)
	} else if c.Report.State != report.Orphaned {
		problems = append(problems, "The agent on "+c.Old.Name+" does not report this workload now; its OrphansFound condition says why.")
	}
	if c.lacksCurrentAgent() {
		problems = append(problems, "The agent on "+c.Old.Name+" is of an earlier release, and nothing is deleted until the manager has upgraded it: "+describeAddOn(c.Old.Name))
	}
	switch problem := silence(c.Home.Name, c.HomeCopy); {
	case !c.HomeCopy.Asked && c.Kind.Traits().NeedsHome:
		problems = append(problems, "Only a look at "+c.Home.Name+" can show the live copy: enable the add-on there, or give scan that cluster too.")
	case c.HomeCopy.Asked && problem != "":
		problems = append(problems, problem)
	}
	if len(problems) == 0 {
		return Pass
	}
	return Fail("%s Mend that, and the clean-up goes on by itself.", strings.Join(problems, " "))
}

// lacksCurrentAgent reports an agent whose list may be short, and that would carry this release's order out wrongly.
func (c *Case) lacksCurrentAgent() bool {
	return c.OldCopy.Inventory != nil && c.OldCopy.OrderVersion < v1alpha1.OrderVersion
}

func describeAddOn(cluster string) string {
	return "if this lasts, read `kubectl describe managedclusteraddon " + v1alpha1.AddOnName + " -n " + phrase.Shell(cluster) + "`."
}

func silence(cluster string, answer Answer) string {
	switch {
	case answer.Inventory == nil:
		return "The agent on " + cluster + " has not answered yet. One from an earlier release cannot, until the manager has upgraded it: " + describeAddOn(cluster)
	case answer.Problem != "":
		return "The agent on " + cluster + " cannot answer: " + phrase.Clip(answer.Problem, 700)
	}
	return ""
}

func previewFailed(c *Case) Result {
	if c.Listing == nil || c.Listing.Error == "" {
		return Pass
	}
	return Fail("No preview of %s on %s: %s. The preview is tried again; mend what this names.",
		c.Application, c.Old.Name, strings.TrimRight(c.Listing.Error, "."))
}
