package status

import (
	"cmp"
	"slices"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/orphans"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

// Explanation is the JSON of the explain command. Its keys are a promise to users.
type Explanation struct {
	Name               string          `json:"name"`
	Namespace          string          `json:"namespace"`
	Cluster            string          `json:"cluster"`
	Home               string          `json:"home"`
	Application        string          `json:"application"`
	ApplicationSet     string          `json:"applicationSet"`
	DRPlacementControl string          `json:"drPlacementControl"`
	Phase              v1alpha1.Phase  `json:"phase"`
	Method             v1alpha1.Method `json:"method"`
	MethodReason       string          `json:"methodReason"`
	// Evidence is the agent's message.
	Evidence string `json:"evidence"`
	// Notes are what the manager says besides the checks.
	Notes  []string `json:"notes"`
	Checks []Check  `json:"checks"`
	// Previewed is false while the two lists are unknown.
	Previewed  bool       `json:"previewed"`
	Resources  []kube.Ref `json:"resources"`
	Retained   []kube.Ref `json:"retained"`
	ApprovedBy string     `json:"approvedBy"`
}

// Check is one rule's outcome.
type Check struct {
	Reason string `json:"reason"`
	// Result is Passed, NotRun, Approved, or the verdict that the failure gives.
	Result  string `json:"result"`
	Message string `json:"message"`
}

// The results of a Check that are no verdict.
const (
	Passed   = "Passed"
	NotRun   = "NotRun"
	Approved = "Approved"
)

// Explain judges an open clean-up afresh. For one whose deletion has begun, it shows the verdict that allowed that.
func Explain(hub index.View, cleanup *v1alpha1.FailoverCleanup) Explanation {
	spec, status := cleanup.Spec, cleanup.Status
	e := Explanation{
		Name: cleanup.Name, Namespace: cleanup.Namespace, Cluster: spec.Cluster, Application: spec.Application,
		ApplicationSet: cleanup.Namespace + "/" + spec.ApplicationSet, DRPlacementControl: spec.DRPlacementControl,
		Phase: status.Phase, Method: status.Method, MethodReason: status.MethodReason,
		Notes: []string{}, Checks: []Check{}, Resources: []kube.Ref{}, Retained: []kube.Ref{},
	}
	for _, reason := range status.Reasons {
		if reason.Verdict == "" {
			e.Notes = append(e.Notes, reason.Message)
		}
	}
	verdict, preview := judge.Verdict{Reasons: status.Reasons, Digest: status.Digest}, status.Preview
	facts, _ := orphans.ForCleanup(hub, cleanup, true)
	if facts != nil {
		e.Home, e.Evidence = facts.Home.Name, facts.Report.Message
	}
	begun := status.Phase == v1alpha1.PhaseDeleting || status.Phase == v1alpha1.PhaseCleaned
	judged := begun
	if facts != nil && !begun && !status.Phase.Finished() {
		// Only the manager knows its own mode, and whether it learns kinds.
		if asked := hub.Inventory(spec.Cluster, cleanup); asked != nil {
			facts.Question.Kinds = asked.Spec.Kinds
		}
		if verdict.Has(judge.StepFailed) && status.Failure != nil {
			facts.StepFailure = status.Failure.Message
		}
		facts.Manual, facts.Listing = verdict.Has(judge.ManualMode), facts.ListingOnRecord(status.Preview)
		if verdict, preview, judged = judge.Workload(*facts), nil, true; verdict.Plan.Whole {
			preview = &v1alpha1.Preview{Resources: judge.Refs(verdict.Plan.Delete), Retained: verdict.Plan.Stay}
		}
	}
	if spec.Approval != nil && spec.Approval.Digest == verdict.Digest {
		e.ApprovedBy = spec.Approval.By
	} else if spec.Approval != nil && judged {
		e.Notes = append(e.Notes, "The approval by "+spec.Approval.By+" has lapsed: the preview or the reasons have changed since.")
	}
	if judged {
		e.Checks = checks(cmp.Or(spec.Kind, v1alpha1.KindApplicationSet), verdict, spec.Approval != nil && spec.Approval.Digest == verdict.Digest)
	}
	if e.Previewed = preview != nil && preview.Error == ""; e.Previewed {
		e.Resources, e.Retained = append(e.Resources, preview.Resources...), append(e.Retained, preview.Retained...)
	}
	return e
}

func checks(of v1alpha1.WorkloadKind, verdict judge.Verdict, approved bool) []Check {
	var list []Check
	rules := orphans.Reasons()
	if known := orphans.KindOf(of); known != nil {
		rules = judge.ReasonsOf(known)
	}
	for _, rule := range rules {
		check := Check{rule.Reason, Passed, rule.Claim}
		if at := slices.IndexFunc(verdict.Reasons, func(r v1alpha1.Reason) bool { return r.Reason == rule.Reason }); at >= 0 {
			check.Result, check.Message = string(verdict.Reasons[at].Verdict), verdict.Reasons[at].Message
			if approved && rule.Verdict == v1alpha1.PhaseNeedsApproval {
				check.Result = Approved
			}
		} else if slices.Contains(verdict.Pending, rule.Reason) {
			check.Result, check.Message = NotRun, "Needs a preview"
		}
		list = append(list, check)
	}
	return list
}
