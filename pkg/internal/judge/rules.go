package judge

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/lists"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/report"
)

// The reasons that other packages act on, or extend.
const (
	TestFailover            = "TestFailover"
	OptedOut                = "OptedOut"
	HubNotActive            = "HubNotActive"
	OrphansReturned         = "OrphansReturned"
	PullModel               = report.PullModel
	NoLiveDecision          = "NoLiveDecision"
	VolumeGroupNotSecondary = report.VolumeGroupNotSecondary
	PreviewFailed           = "PreviewFailed"
	PreviewMismatch         = "PreviewMismatch"
	StepFailed              = "StepFailed"
	UnreplicatedVolume      = report.UnreplicatedVolume
	ClusterScopedResource   = "ClusterScopedResource"
	DeletionGuarded         = report.DeletionGuarded
	SynchronousReplication  = "SynchronousReplication"
	VolumeGroupGone         = "VolumeGroupGone"
	DiscoveredApplication   = "DiscoveredApplication"
	OnlyRunningCopy         = "OnlyRunningCopy"
	ManualMode              = "ManualMode"
	FailoverInProgress      = "FailoverInProgress"
	DeletionRefused         = "DeletionRefused"
	UnknownFinalizer        = "UnknownFinalizer"
	DeleteHooks             = "DeleteHooks"
	CaptureStillToCome      = "CaptureStillToCome"
	RamenHasFinished        = "RamenHasFinished"
	DataNotKept             = "DataNotKept"
	OldCopyIsNewer          = "OldCopyIsNewer"
)

// WorkloadUnknown is the reason, given with no verdict, of a clean-up whose workload the hub cannot derive for now.
const WorkloadUnknown = report.WorkloadUnknown

// The notes that the state machine gives.
const (
	// Queued waits for its turn, and Keeping for its snapshots.
	Queued  = "Queued"
	Keeping = "Keeping"
	// ApprovalIgnored has an approval whose digest is not the present one.
	ApprovalIgnored = "ApprovalIgnored"
)

// The notes that a verdict may have.
const (
	EvictionPending         = "EvictionPending"
	StandingApprovalIgnored = "StandingApprovalIgnored"
	PVCInUse                = "PVCInUse"
	StillRunning            = "StillRunning"
)

// The notes that a clean-up gets after its deletion.
const (
	NotRestored         = "NotRestored"
	RelocationCalledOff = "RelocationCalledOff"
)

// Outcome is how a check came out. Only the first two let a deletion start unasked. A later one outranks an earlier.
type Outcome int

// The outcomes.
const (
	NotApplicable Outcome = iota
	Passed
	Failed
	Unknown
)

// Result is an outcome, with a message that says what is so and what to do.
type Result struct {
	Outcome Outcome
	Message string
	// Offer is a sentence with commands that delete. It is added to the message only if no other rule objects.
	Offer string
}

// Offering gives the result with an Offer.
func (r Result) Offering(format string, arguments ...any) Result {
	r.Offer = fmt.Sprintf(format, arguments...)
	return r
}

// The results that need no message.
var (
	Pass = Result{Outcome: Passed}
	Skip = Result{Outcome: NotApplicable}
	// NotYet waits for a preview or an inventory. Another rule speaks up if that does not come.
	NotYet = Result{Outcome: Unknown}
)

// Fail is the result of a check that found its hazard.
func Fail(format string, arguments ...any) Result {
	return Result{Outcome: Failed, Message: fmt.Sprintf(format, arguments...)}
}

// CannotTell is the result of a check that lacks a fact which will not come by itself.
func CannotTell(format string, arguments ...any) Result {
	return Result{Outcome: Unknown, Message: fmt.Sprintf(format, arguments...)}
}

// Case is the facts, with what the kind makes of them.
type Case struct {
	*Facts
	Plan *lists.List
	Live LiveCopy
}

// Rule is one check.
type Rule struct {
	Reason string
	// Verdict is empty for a note.
	Verdict v1alpha1.Phase
	Check   func(*Case) Result
	// PassMessage says what is so when the check passes, and Remedy in a few words what to do when it does not.
	// A rule that extends another's reason has neither.
	PassMessage, Remedy string
	// Stops is set when a failure also ends a deletion that is under way.
	Stops bool
	// ReadsPlan is set when it cannot pass before both witnesses have spoken.
	ReadsPlan bool
	// NeedsLiveCopy is set when it does not apply to a workload that starts at home only after the deletion.
	NeedsLiveCopy bool
	// Disaster is set, on a reason's first rule, when it is about the disaster and not the workload, and so cannot be foreseen.
	Disaster bool
	// Polls is set when no watch tells that its fact has changed.
	Polls bool
	// AddOnOnly is set when it holds back only the add-on, and says nothing against a person who deletes by hand.
	AddOnOnly bool
}

// IsNote reports a rule that holds nothing back.
func (r Rule) IsNote() bool { return r.Verdict == "" }

const (
	blocked  = v1alpha1.PhaseBlocked
	waiting  = v1alpha1.PhaseWaiting
	approval = v1alpha1.PhaseNeedsApproval
)

var shared = []Rule{
	{Verdict: blocked, Reason: TestFailover, Check: testFailover, Stops: true, Disaster: true,
		PassMessage: "The failover is real, not a test", Remedy: "Finish or revert the test failover"},
	{Verdict: blocked, Reason: OldCopyIsNewer, Check: oldCopyIsNewer, Stops: true, NeedsLiveCopy: true, Disaster: true,
		PassMessage: "The home has the later writes", Remedy: "Set Failover to this cluster again"},
	{Verdict: blocked, Reason: "MoveAskedTooSoon", Check: moveAskedTooSoon, Stops: true, Disaster: true,
		PassMessage: "No move to the old cluster was asked for", Remedy: "Set the DRPlacementControl back"},
	{Verdict: blocked, Reason: "ProtectionRemoved", Check: protectionRemoved, Stops: true, Disaster: true,
		PassMessage: "The workload is still protected", Remedy: "Delete the old pods' owners"},
	{Verdict: blocked, Reason: "RelocationInterrupted", Check: relocationInterrupted, Stops: true, Disaster: true,
		PassMessage: "No relocation was cut short", Remedy: "Keep this copy; fail over to it"},
	{Verdict: blocked, Reason: "DemotionSkipped", Check: demotionSkipped, Stops: true, Disaster: true,
		PassMessage: "Ramen has not passed over the old VRG", Remedy: "Change the DRPC's preferredCluster"},
	{Verdict: blocked, Reason: OptedOut, Check: optedOut, Stops: true,
		PassMessage: "Nobody opted out", Remedy: "Remove the skip annotation"},
	{Verdict: blocked, Reason: HubNotActive, Check: hubNotActive, Stops: true, Disaster: true,
		PassMessage: "No second hub is alive", Remedy: "Shut the old hub down"},
	{Verdict: blocked, Reason: "TooLarge", Check: tooLarge,
		PassMessage: "The old copy can be listed whole", Remedy: "Delete the old copy by hand"},
	{Verdict: blocked, Reason: report.SharedResource, Check: sharedResource, ReadsPlan: true,
		PassMessage: "No Namespace and no neighbour's object would go", Remedy: "Mark the shared objects to be kept"},
	{Verdict: blocked, Reason: DeletionRefused, Check: deletionRefused, ReadsPlan: true,
		PassMessage: "Nothing refuses the deletion", Remedy: "Lift the protection, if the copy may go"},
	{Verdict: blocked, Reason: OrphansReturned, Check: orphansReturned, Disaster: true,
		PassMessage: "The old copy does not keep coming back", Remedy: "Stop what recreates it"},

	{Verdict: waiting, Reason: StepFailed, Check: stepFailed, Disaster: true,
		PassMessage: "The manager's own steps succeed", Remedy: "Mend what the error names"},
	{Verdict: waiting, Reason: FailoverInProgress, Check: failoverInProgress, Disaster: true,
		PassMessage: "The DRPlacementControl has settled", Remedy: "Wait for Ramen"},
	{Verdict: waiting, Reason: FailoverInProgress, Check: onlyRamensLeft},
	{Verdict: waiting, Reason: NoLiveDecision, Check: noLiveDecision, Disaster: true,
		PassMessage: "One decision names the home", Remedy: "Wait for Ramen; remove added decisions"},
	{Verdict: waiting, Reason: "NoLiveCopy", Check: noLiveCopy, Stops: true, NeedsLiveCopy: true, Disaster: true,
		PassMessage: "The home has its copy", Remedy: "See why the home has no copy"},
	{Verdict: waiting, Reason: "ClusterUnavailable", Check: clusterUnavailable, Disaster: true,
		PassMessage: "Both clusters are available, and their agents answer", Remedy: "Bring the cluster or its agent back"},
	{Verdict: waiting, Reason: VolumeGroupNotSecondary, Check: vrgIsPrimary, Stops: true,
		PassMessage: "Every VRG of the old copy is secondary", Remedy: "Wait for Ramen to demote the VRG"},
	{Verdict: waiting, Reason: VolumeGroupNotSecondary, Check: demotionUnseen},
	{Verdict: waiting, Reason: PreviewFailed, Check: previewFailed, ReadsPlan: true,
		PassMessage: "The deploying tool and the agent have both listed the old copy", Remedy: "Mend what the message quotes"},
	{Verdict: waiting, Reason: PreviewFailed, Check: deployerWithNoList},

	{Verdict: approval, Reason: "LiveCopyUnhealthy", Check: liveCopyUnhealthy, NeedsLiveCopy: true, Disaster: true,
		PassMessage: "The live copy is healthy", Remedy: "Mend the live copy, or approve"},
	{Verdict: approval, Reason: "NotInLiveCopy", Check: notInLiveCopy, ReadsPlan: true, NeedsLiveCopy: true,
		PassMessage: "All that would go also exists at home", Remedy: "Check the extra objects, then approve"},
	{Verdict: approval, Reason: VolumeGroupGone, Check: vrgGone, Disaster: true,
		PassMessage: "The old VRG is there", Remedy: "Check the home's data, then approve"},
	{Verdict: approval, Reason: UnreplicatedVolume, Check: unreplicatedVolume, ReadsPlan: true,
		PassMessage: "Every volume is replicated", Remedy: "Save the data, then approve"},
	{Verdict: approval, Reason: DataNotKept, Check: dataNotKept,
		PassMessage: "What is to be kept can be", Remedy: "Mend the snapshots, or approve"},
	{Verdict: approval, Reason: report.NewerThanFailover, Check: newerThanFailover, Disaster: true,
		PassMessage: "Nothing is newer than the failover", Remedy: "Check the new objects, then approve"},
	{Verdict: approval, Reason: ClusterScopedResource, Check: clusterScoped, ReadsPlan: true,
		PassMessage: "Nothing cluster-scoped would go", Remedy: "Check who uses them, then approve"},
	{Verdict: approval, Reason: DeletionGuarded, Check: deletionGuarded, ReadsPlan: true,
		PassMessage: "Nobody guarded the objects against deletion", Remedy: "Ask the owner, then approve"},
	{Verdict: approval, Reason: UnknownFinalizer, Check: unknownFinalizer, ReadsPlan: true,
		PassMessage: "No unknown controller acts on the deletion", Remedy: "Find out what the finalizer deletes, then approve"},
	{Verdict: approval, Reason: DeleteHooks, Check: deleteHooks,
		PassMessage: "No delete hook would run", Remedy: "Read the hooks, then approve"},
	{Verdict: approval, Reason: SynchronousReplication, Check: synchronous,
		PassMessage: "The clusters do not share storage", Remedy: "Check the storage, then approve"},
	{Verdict: approval, Reason: "NoFailoverRecorded", Check: noFailoverRecorded, NeedsLiveCopy: true, Disaster: true,
		PassMessage: "The last action was a failover", Remedy: "Check the home, then approve"},

	{Reason: PVCInUse, Check: pvcInUse},
}

// manual comes after a kind's own rules, since it is the least telling reason.
var manual = Rule{Verdict: approval, Reason: ManualMode, Check: manualMode, AddOnOnly: true,
	PassMessage: "The manager may act unasked", Remedy: "Read the preview, then approve"}

// RulesOf gives every check that workloads of these kinds meet.
func RulesOf(kinds ...Kind) []Rule {
	rules := slices.Clone(shared)
	for _, kind := range kinds {
		rules = append(rules, kind.Rules()...)
	}
	return append(rules, manual)
}

// ReasonsOf gives the first rule of each reason but the notes, in the order of rank.
func ReasonsOf(kinds ...Kind) []Rule {
	var first []Rule
	for _, rule := range RulesOf(kinds...) {
		if !rule.IsNote() && !slices.ContainsFunc(first, func(other Rule) bool { return other.Reason == rule.Reason }) {
			first = append(first, rule)
		}
	}
	slices.SortStableFunc(first, func(a, b Rule) int { return cmp.Compare(rank(a.Verdict), rank(b.Verdict)) })
	return first
}
