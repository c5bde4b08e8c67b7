package judge

import (
	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/report"
)

// The reasons that other packages act on.
const (
	TestFailover = "TestFailover"
	OptedOut     = "OptedOut"
	HubNotActive = "HubNotActive"
	ManualMode   = "ManualMode"
)

type rule struct {
	verdict v1alpha1.Phase
	reason  string
	// test gives a message that says what is so and what to do, or nothing when the rule passes.
	test          func(*Facts) string
	readsPreview  bool
	claim, remedy string
}

const (
	blocked  = v1alpha1.PhaseBlocked
	waiting  = v1alpha1.PhaseWaiting
	approval = v1alpha1.PhaseNeedsApproval
)

// rules is in the order of rank: the first that fails gives the verdict.
var rules = []rule{
	{blocked, TestFailover, testFailover, false, "The failover is real, not a test", "Finish or revert the test failover"},
	{blocked, OptedOut, optedOut, false, "Nobody opted out", "Remove the skip annotation"},
	{blocked, HubNotActive, hubNotActive, false, "No second hub is alive", "Shut the old hub down"},
	{blocked, "ApplicationNameInUse", nameInUse, false, "No other Application has the old name", "Free the name, or delete by hand"},
	{blocked, report.SharedResource, sharedResource, true, "No Namespace and no neighbour's object would go", "Mark the shared objects Delete=false"},
	{blocked, report.PullModel, pullModel, false, "No local Application manages the old copy", "Remove the local Application"},
	{blocked, "OrphansReturned", orphansReturned, false, "The old copy does not keep coming back", "Stop what recreates it"},

	{waiting, "FailoverInProgress", failoverInProgress, false, "The DRPlacementControl has settled", "Wait for Ramen"},
	{waiting, "NoLiveDecision", noLiveDecision, false, "One decision names the home", "Wait for Ramen; remove added decisions"},
	{waiting, "NoLiveCopy", noLiveCopy, false, "The home has its Application", "Check the ApplicationSet"},
	{waiting, "ClusterUnavailable", clusterUnavailable, false, "Both clusters and the agent are available", "Bring the cluster or its agent back"},
	{waiting, report.VolumeGroupNotSecondary, groupNotSecondary, false, "The old volume group is secondary", "Wait for Ramen to demote the group"},
	{waiting, "PreviewFailed", previewFailed, true, "Argo CD lists the old copy", "Mend what Argo CD reports"},

	{approval, "LiveCopyUnhealthy", liveCopyUnhealthy, false, "The live copy is healthy", "Mend the live copy, or approve"},
	{approval, "NotInLiveCopy", notInLiveCopy, true, "All that would go also exists at home", "Check the extra objects, then approve"},
	{approval, report.UnreplicatedVolume, unreplicatedVolume, false, "Every volume is replicated", "Save the data, then approve"},
	{approval, report.NewerThanFailover, newerThanFailover, false, "Nothing is newer than the failover", "Check the new objects, then approve"},
	{approval, "ClusterScopedResource", clusterScoped, true, "Nothing cluster-scoped would go", "Check who uses them, then approve"},
	{approval, report.DeletionGuarded, deletionGuarded, true, "Nobody guarded the objects against deletion", "Ask the owner, then approve"},
	{approval, "StrayApplication", strayApplication, false, "No unexplained Application has the old name", "Find who made it, then approve"},
	{approval, "SynchronousReplication", synchronous, false, "The clusters do not share storage", "Check the storage, then approve"},
	{approval, "NoFailoverRecorded", noFailoverRecorded, false, "The last action was a failover", "Check the home, then approve"},
	{approval, ManualMode, manualMode, false, "The manager may act unasked", "Read the preview, then approve"},
}

// Rule describes one check.
type Rule struct {
	Reason  string
	Verdict v1alpha1.Phase
	// Claim says what is so when the check passes, and Remedy in a few words what to do when it does not.
	Claim, Remedy string
}

// Rules lists every check, in the order of rank.
func Rules() []Rule {
	list := make([]Rule, len(rules))
	for i, r := range rules {
		list[i] = Rule{Reason: r.reason, Verdict: r.verdict, Claim: r.claim, Remedy: r.remedy}
	}
	return list
}
