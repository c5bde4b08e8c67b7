// Package judge decides whether a workload's old copy may be deleted, and how. It is one pure function from facts
// to a verdict with all its reasons, which the controller and the commands all call.
package judge

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/lists"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
)

// Verdict is the answer.
type Verdict struct {
	// Phase is Blocked, Waiting, NeedsApproval or Ready.
	Phase v1alpha1.Phase
	// Reasons are in the order of rank. Standing holds those that the DRPC approves ahead of time, which do not count.
	Reasons, Standing []v1alpha1.Reason
	// Notes hold nothing back.
	Notes []v1alpha1.Reason
	// Outcomes has the outcome of each reason's rules.
	Outcomes map[string]Outcome
	// Pending names the rules that wait for a preview or an inventory.
	Pending []string
	// Stops is set when a deletion that is under way must end.
	Stops bool
	// RestsOnPreview is set when another preview could change a reason, and Polls when one can change with no event.
	RestsOnPreview, Polls bool

	Plan   lists.List
	Keep   Keep
	Method v1alpha1.Method
	// MethodReason says why the method is Application.
	MethodReason string
	// Digest covers the objects and the reasons with their messages. It is empty until every rule has been run.
	Digest  string
	current bool
	moving  bool
	keeping *v1alpha1.KeepRequest
}

// Workload judges the old copy of one workload.
func Workload(f Facts) Verdict {
	v := Verdict{Phase: v1alpha1.PhaseReady, Outcomes: map[string]Outcome{}, Plan: f.Kind.Plan(&f)}
	if f.AbandonedVRG() == nil {
		v.Plan.Spare(isVRG)
	}
	v.Plan.Sort()
	c := &Case{Facts: &f, Plan: &v.Plan, Live: f.Kind.LiveCopy(&f)}
	var offers offers
	for _, rule := range RulesOf(f.Kind) {
		result := c.run(rule)
		v.add(rule, result)
		offers.note(rule, result)
	}
	slices.SortStableFunc(v.Reasons, func(a, b v1alpha1.Reason) int { return cmp.Compare(rank(a.Verdict), rank(b.Verdict)) })
	v.applyStandingApproval(c)
	offers.addTo(&v)
	v.noteEviction(&f)
	if len(v.Reasons) > 0 {
		v.Phase = v.Reasons[0].Verdict
	}
	v.Method, v.MethodReason = f.Kind.Method(&f, &v)
	v.MethodReason = phrase.Plain(v.MethodReason)
	if v.Plan.Whole && len(v.Pending) == 0 {
		v.Digest = v.digest(f.ID)
	}
	v.Keep, v.keeping = c.toKeep(), f.Keeping
	v.current, v.moving = f.Current(), f.Moving
	return v
}

// Current reports whether each agent that the verdict needs has answered the latest question.
func (f *Facts) Current() bool {
	return f.OldCopy.Current && (f.HomeCopy.Current || !f.HomeCopy.Asked && !f.Kind.Traits().NeedsHome)
}

// Answered reports whether each agent that was asked has answered, if only an earlier question.
func (f *Facts) Answered() bool {
	return f.OldCopy.Inventory != nil && (f.HomeCopy.Inventory != nil || !f.HomeCopy.Asked)
}

func (c *Case) run(rule Rule) Result {
	if c.Moving && rule.NeedsLiveCopy {
		return Result{Outcome: NotApplicable}
	}
	result := rule.Check(c)
	if result.Outcome == Passed && rule.ReadsPlan && !c.Plan.Whole {
		return NotYet
	}
	return result
}

func (v *Verdict) add(rule Rule, result Result) {
	if rule.IsNote() {
		if result.Message != "" {
			v.Notes = append(v.Notes, v1alpha1.Reason{Reason: rule.Reason, Message: phrase.Clip(phrase.Plain(result.Message), 4000)})
		}
		return
	}
	v.Outcomes[rule.Reason] = max(v.Outcomes[rule.Reason], result.Outcome)
	switch {
	case result.Outcome == Passed, result.Outcome == NotApplicable:
		return
	case result.Message == "":
		v.Pending = append(v.Pending, rule.Reason)
		return
	}
	verdict := rule.Verdict
	if result.Outcome == Unknown && verdict == blocked {
		verdict = waiting
	}
	v.Stops = v.Stops || rule.Stops && result.Outcome == Failed
	v.RestsOnPreview, v.Polls = v.RestsOnPreview || rule.ReadsPlan, v.Polls || rule.Polls
	message := phrase.Clip(phrase.Plain(result.Message), 4000)
	if at := slices.IndexFunc(v.Reasons, named(rule.Reason)); at >= 0 {
		v.Reasons[at].Message += " " + message
		v.Reasons[at].Verdict = slices.MinFunc([]v1alpha1.Phase{verdict, v.Reasons[at].Verdict}, func(a, b v1alpha1.Phase) int { return rank(a) - rank(b) })
	} else {
		v.Reasons = append(v.Reasons, v1alpha1.Reason{Reason: rule.Reason, Verdict: verdict, Message: message})
	}
}

func rank(verdict v1alpha1.Phase) int {
	return slices.Index([]v1alpha1.Phase{blocked, waiting, approval}, verdict)
}

func named(reason string) func(v1alpha1.Reason) bool {
	return func(r v1alpha1.Reason) bool { return r.Reason == reason }
}

// OCM's eviction takes no look at the volumes, so whoever holds a clean-up back must know that it is coming.
func (v *Verdict) noteEviction(f *Facts) {
	if len(v.Reasons) == 0 || !f.OldCopy.Known() || f.OldCopy.Deployer == nil || f.OldCopy.Deployer.EvictionStart == nil {
		return
	}
	v.Notes = append(v.Notes, v1alpha1.Reason{Reason: EvictionPending, Message: phrase.Plain(fmt.Sprintf(
		"Since %s OCM on %s counts towards evicting the lost hub's work, which deletes the old copy with no look at its volumes. "+
			"The default is an hour. To lengthen it, set appliedManifestWorkEvictionGracePeriod in the global KlusterletConfig.",
		f.OldCopy.Deployer.EvictionStart.UTC().Format(time.RFC3339), f.Old.Name))})
}

func (v *Verdict) digest(id string) string {
	parts := []string{id}
	for _, o := range v.Plan.Delete {
		parts = append(parts, o.Group, o.Kind, o.Namespace, o.Name, string(o.UID))
	}
	for _, reason := range v.Reasons {
		parts = append(parts, reason.Reason, reason.Message)
	}
	return phrase.Digest(16, parts...)
}

// Held reports whether something is Blocked or Waiting, which no approval overrides.
func (v Verdict) Held() bool { return v.Phase == blocked || v.Phase == waiting }

// Complete reports whether every rule has been run.
func (v Verdict) Complete() bool { return v.Digest != "" }

// Has reports whether the verdict has this reason.
func (v Verdict) Has(reason string) bool { return slices.ContainsFunc(v.Reasons, named(reason)) }

// Allows reports whether every rule was run, and the verdict is Ready or approved as it stands.
func (v Verdict) Allows(given *v1alpha1.Approval) bool {
	approved := v.Phase == approval && given != nil && given.Digest == v.Digest
	return v.Complete() && (v.Phase == v1alpha1.PhaseReady || approved)
}
