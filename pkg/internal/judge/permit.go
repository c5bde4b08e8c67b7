package judge

import (
	"slices"
	"strings"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/lists"
)

// Unnamed is on record as the approver when an approval has no `by`, so that it does not pass for an automatic deletion.
const Unnamed = "(a person who gave no name)"

// Permit is what a method needs to start a deletion. Only a verdict that allows one, on current answers, gives it.
type Permit struct {
	verdict  Verdict
	approval *v1alpha1.Approval
}

// Permit gives nil unless the deletion may start now.
func (v Verdict) Permit(given *v1alpha1.Approval) *Permit {
	if !v.Allows(given) || !v.current || v.AwaitsKeeping() {
		return nil
	}
	if v.Phase != approval {
		given = nil
	}
	return &Permit{verdict: v, approval: given}
}

// Plan is what may be deleted.
func (p *Permit) Plan() *lists.List { return &p.verdict.Plan }

// Method is how.
func (p *Permit) Method() v1alpha1.Method { return p.verdict.Method }

// Approves reports whether the permit rests on an approval of this reason.
func (p *Permit) Approves(reason string) bool { return p.verdict.Has(reason) }

// Record gives what is written down before the deletion, but for the time.
func (p *Permit) Record() v1alpha1.Record {
	v := p.verdict
	record := v1alpha1.Record{Method: v.Method, Digest: v.Digest, Reasons: slices.Concat(v.Reasons, v.Standing), Approval: p.approval.DeepCopy()}
	record.Objects, record.Relocation = v.Plan.Recorded(), v.moving
	if !v.Keep.IsNothing() {
		record.Kept = v.keeping.Status.Kept.DeepCopy()
	}
	for _, reason := range v.Standing {
		record.StandingApproval = append(record.StandingApproval, reason.Reason)
	}
	if record.Approval != nil && strings.TrimSpace(record.Approval.By) == "" {
		record.Approval.By = Unnamed
	}
	if record.Approval == nil && len(v.Standing) > 0 {
		record.Approval = &v1alpha1.Approval{Digest: v.Digest, By: "annotation " + v1alpha1.ApproveAnnotation}
	}
	return record
}
