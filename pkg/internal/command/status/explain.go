package status

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/command/history"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/orphans"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/kind"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

// Explanation is the JSON of the explain command for a clean-up. Its keys are a promise to users.
type Explanation struct {
	Name               string                `json:"name"`
	Namespace          string                `json:"namespace"`
	Kind               v1alpha1.WorkloadKind `json:"kind"`
	Cluster            string                `json:"cluster"`
	Home               string                `json:"home"`
	Application        string                `json:"application"`
	ApplicationSet     string                `json:"applicationSet"`
	DRPlacementControl string                `json:"drPlacementControl"`
	Phase              v1alpha1.Phase        `json:"phase"`
	Method             v1alpha1.Method       `json:"method"`
	MethodReason       string                `json:"methodReason"`
	OpenedAt           time.Time             `json:"openedAt,omitzero"`
	PhaseSince         time.Time             `json:"phaseSince,omitzero"`
	PreviewedAt        time.Time             `json:"previewedAt,omitzero"`
	// Causes are what holds the clean-up now.
	Causes []v1alpha1.Reason `json:"causes"`
	// Evidence is the agent's message.
	Evidence string `json:"evidence"`
	// Notes are what the manager says besides the checks.
	Notes  []string `json:"notes"`
	Checks []Check  `json:"checks"`
	// Previewed is false while the two lists are unknown.
	Previewed  bool               `json:"previewed"`
	Resources  []kube.Ref         `json:"resources"`
	Retained   []kube.Ref         `json:"retained"`
	ApprovedBy string             `json:"approvedBy"`
	Deletions  []history.Deletion `json:"deletions"`
	// NotSeen says what a tenant could not read.
	NotSeen []string `json:"notSeen,omitempty"`
}

// Check is one rule's outcome.
type Check struct {
	Reason string `json:"reason"`
	// Result is Passed, NotApplicable, NotRun, Approved, or the verdict that the failure gives.
	Result  string `json:"result"`
	Message string `json:"message"`
}

// The results of a Check that are no verdict.
const (
	Passed        = "Passed"
	NotApplicable = "NotApplicable"
	NotRun        = "NotRun"
	Approved      = "Approved"
)

// Explain judges an open clean-up afresh. For one whose deletion has begun, it shows the verdict that allowed that.
func Explain(hub index.View, cleanup *v1alpha1.FailoverCleanup) Explanation {
	e, status := describe(cleanup), cleanup.Status
	facts, _ := orphans.ForCleanup(hub, cleanup, true)
	if facts != nil {
		e.Home, e.Evidence = facts.Home.Name, facts.Report.Message
	}
	switch {
	case status.Phase == v1alpha1.PhaseDeleting || status.Phase == v1alpha1.PhaseCleaned:
		e.fromRecords(status.Preview, slices.ContainsFunc(status.History, func(r v1alpha1.Record) bool { return r.Relocation }))
	case status.Phase.Finished():
	case facts == nil, facts.Keeping == nil && (judge.Verdict{Reasons: status.Reasons}).Has(judge.DataNotKept):
		e.fromStatus(cleanup)
	default:
		e.fromVerdict(judgeAfresh(hub, cleanup, facts), cleanup.Spec.Approval)
	}
	return e
}

func describe(cleanup *v1alpha1.FailoverCleanup) Explanation {
	spec, status := cleanup.Spec, cleanup.Status
	e := Explanation{
		Name: cleanup.Name, Namespace: cleanup.Namespace, Kind: cmp.Or(spec.Kind, v1alpha1.KindApplicationSet), Cluster: spec.Cluster,
		Application: spec.Application, DRPlacementControl: spec.DRPlacementControl,
		Phase: status.Phase, Method: status.Method, MethodReason: status.MethodReason,
		OpenedAt: cleanup.CreationTimestamp.UTC(), PhaseSince: timeOf(status.PhaseSince),
		Causes: []v1alpha1.Reason{}, Notes: []string{}, Checks: []Check{}, Resources: []kube.Ref{}, Retained: []kube.Ref{},
		Deletions: history.Of([]*v1alpha1.FailoverCleanup{cleanup}, history.Filter{}).Deletions,
	}
	if spec.ApplicationSet != "" {
		e.ApplicationSet = cleanup.Namespace + "/" + spec.ApplicationSet
	}
	if status.Preview != nil {
		e.PreviewedAt = timeOf(status.Preview.TakenAt)
	}
	for _, reason := range status.Reasons {
		if reason.Verdict == "" && reason.Reason != judge.ApprovalIgnored {
			e.Notes = append(e.Notes, reason.Message)
		}
	}
	return e
}

func timeOf(t *metav1.MicroTime) time.Time {
	if t == nil {
		return time.Time{}
	}
	return t.UTC()
}

// judgeAfresh takes from the status what only the manager knows: its mode, its failures, and whether it learns kinds.
func judgeAfresh(hub index.View, cleanup *v1alpha1.FailoverCleanup, facts *judge.Facts) judge.Verdict {
	status := cleanup.Status
	stored := judge.Verdict{Reasons: status.Reasons}
	if asked := hub.Inventory(cleanup.Spec.Cluster, cleanup); asked != nil {
		facts.Question.Kinds = asked.Spec.Kinds
	}
	if failure := status.Failure; failure != nil && (stored.Has(judge.StepFailed) || failure.Refused && stored.Has(judge.DeletionRefused)) {
		facts.StepFailure, facts.Refused = failure.Message, failure.Refused
	}
	facts.Manual, facts.Listing = stored.Has(judge.ManualMode), facts.ListingOnRecord(status.Preview)
	return judge.Workload(*facts)
}

func (e *Explanation) fromVerdict(verdict judge.Verdict, approval *v1alpha1.Approval) {
	approved := verdict.Standing
	switch {
	case approval != nil && approval.Digest == verdict.Digest:
		e.ApprovedBy, approved = cmp.Or(approval.By, judge.Unnamed), slices.Concat(approved, verdict.Reasons)
	case approval != nil && verdict.Complete():
		e.Notes = append(e.Notes, "The approval by "+cmp.Or(approval.By, judge.Unnamed)+" has lapsed: the preview or the reasons have changed since.")
		fallthrough
	default:
		e.Causes = append(e.Causes, verdict.Reasons...)
	}
	e.listChecks(approved, func(rule judge.Rule) string {
		if slices.Contains(verdict.Pending, rule.Reason) {
			return NotRun
		} else if verdict.Outcomes[rule.Reason] == judge.NotApplicable {
			return NotApplicable
		}
		return Passed
	})
	if e.Previewed = verdict.Plan.Whole; e.Previewed {
		e.Resources, e.Retained = append(e.Resources, verdict.Plan.Refs()...), append(e.Retained, verdict.Plan.Stay...)
	}
}

// fromStatus shows the verdict as the manager last wrote it.
func (e *Explanation) fromStatus(cleanup *v1alpha1.FailoverCleanup) {
	status := cleanup.Status
	if approval := cleanup.Spec.Approval; approval != nil && approval.Digest == status.Digest {
		e.ApprovedBy = cmp.Or(approval.By, judge.Unnamed)
	} else {
		e.Causes = append(e.Causes, holding(status.Reasons)...)
	}
	for _, note := range status.Reasons {
		if note.Reason == judge.ApprovalIgnored {
			e.Notes = append(e.Notes, note.Message)
		}
	}
	if e.Previewed = status.Digest != "" && status.Preview != nil; e.Previewed {
		e.Resources, e.Retained = append(e.Resources, status.Preview.Resources...), append(e.Retained, status.Preview.Retained...)
	}
}

// fromRecords shows nothing as deleted of a copy that went by itself.
func (e *Explanation) fromRecords(preview *v1alpha1.Preview, relocation bool) {
	if len(e.Deletions) == 0 {
		return
	}
	for _, deletion := range e.Deletions {
		for _, o := range deletion.Objects {
			e.Resources = append(e.Resources, o.Resource)
		}
	}
	if e.Previewed, e.Resources = true, append([]kube.Ref{}, kube.Sorted(e.Resources)...); preview != nil {
		e.Retained = append(e.Retained, preview.Retained...)
	}
	last := e.Deletions[len(e.Deletions)-1]
	moving := relocation || slices.Contains(last.ReasonNames(), judge.OnlyRunningCopy)
	e.ApprovedBy = last.ApprovedBy
	e.listChecks(last.Reasons, func(rule judge.Rule) string {
		if moving && rule.NeedsLiveCopy {
			return NotApplicable
		}
		return Passed
	})
}

// listChecks gives each rule of the kind its result: from the causes, the approved reasons, or else from otherwise.
func (e *Explanation) listChecks(approved []v1alpha1.Reason, otherwise func(judge.Rule) string) {
	rules := orphans.Reasons()
	if known := kind.Named(e.Kind); known != nil {
		rules = judge.ReasonsOf(known)
	}
	for _, rule := range rules {
		check := Check{Reason: rule.Reason, Result: otherwise(rule), Message: rule.PassMessage}
		ofRule := func(r v1alpha1.Reason) bool { return r.Reason == rule.Reason }
		if at := slices.IndexFunc(e.Causes, ofRule); at >= 0 {
			check.Result, check.Message = string(e.Causes[at].Verdict), e.Causes[at].Message
		} else if at := slices.IndexFunc(approved, ofRule); at >= 0 {
			check.Result, check.Message = Approved, approved[at].Message
		}
		e.Checks = append(e.Checks, check)
	}
}
