// Package judge decides whether a workload's old copy may be deleted, and how. It is one pure function from facts
// to a verdict with all its reasons, which the controller, scan and explain all call.
package judge

import (
	"cmp"
	"slices"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/report"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/roster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
)

// Facts is all that a verdict rests on.
type Facts struct {
	*roster.Workload
	Report report.Report
	// Preview is nil until there is one. The rules that read it are then not run, and nothing may be deleted.
	Preview *v1alpha1.Preview
	// Neighbours are the Applications that deploy to the old cluster.
	Neighbours []*argocd.Application
	Backups    []*ocm.BackupSchedule
	AddOn      *ocm.AddOn
	// Offline is set for scan, which judges no add-on, and a cluster only if it has the ManagedCluster.
	Offline bool

	// Cleanup names the FailoverCleanup, if there is one.
	Cleanup string
	// Deletions counts how often this old copy was deleted before.
	Deletions int
	// Fallback is what an earlier step showed that rules out a decision.
	Fallback          string
	Manual            bool
	AlwaysApplication bool
}

// Verdict is the answer.
type Verdict struct {
	// Phase is Blocked, Waiting, NeedsApproval or Ready.
	Phase   v1alpha1.Phase
	Reasons []v1alpha1.Reason
	// Pending names the rules that could not be run for want of a preview.
	Pending []string
	Method  v1alpha1.Method
	// MethodReason says why the method is Application.
	MethodReason string
	// Digest covers the preview and the reasons with their messages. It is empty without a preview.
	Digest string
}

// Workload judges the old copy of one workload.
func Workload(f Facts) Verdict {
	v := Verdict{Phase: v1alpha1.PhaseReady}
	for _, r := range rules {
		if message := r.test(&f); message != "" {
			v.Reasons = append(v.Reasons, v1alpha1.Reason{Reason: r.reason, Verdict: r.verdict, Message: phrase.Plain(message)})
		} else if r.readsPreview && !f.listed() {
			v.Pending = append(v.Pending, r.reason)
		}
	}
	v.offerPullRemoval(&f)
	if len(v.Reasons) > 0 {
		v.Phase = v.Reasons[0].Verdict
	}
	v.MethodReason = phrase.Plain(methodReason(&f, &v))
	v.Method = v1alpha1.MethodPlacementDecision
	if v.MethodReason != "" {
		v.Method = v1alpha1.MethodApplication
	}
	if f.Preview != nil {
		v.Digest = digest(f.ID, f.Preview, v.Reasons)
	}
	return v
}

func digest(id string, preview *v1alpha1.Preview, reasons []v1alpha1.Reason) string {
	parts := []string{id}
	for _, ref := range kube.Sorted(preview.Resources) {
		parts = append(parts, ref.Group, ref.Kind, ref.Namespace, ref.Name)
	}
	for _, reason := range reasons {
		parts = append(parts, reason.Reason, reason.Message)
	}
	return phrase.Digest(16, parts...)
}

// Held reports whether something is Blocked or Waiting, which no approval overrides.
func (v Verdict) Held() bool {
	return v.Phase == v1alpha1.PhaseBlocked || v.Phase == v1alpha1.PhaseWaiting
}

// Has reports whether the verdict has this reason.
func (v Verdict) Has(reason string) bool {
	return slices.ContainsFunc(v.Reasons, func(r v1alpha1.Reason) bool { return r.Reason == reason })
}

// Allows reports whether deletion may start: there was a preview, and the verdict is Ready or approved as it stands.
func (v Verdict) Allows(approval *v1alpha1.Approval) bool {
	approved := v.Phase == v1alpha1.PhaseNeedsApproval && approval != nil && approval.Digest == v.Digest
	return v.Digest != "" && (v.Phase == v1alpha1.PhaseReady || approved)
}

// PreviewOf sorts what an Application lists into what a cascade deletes and what the agent knows it leaves.
func PreviewOf(app *argocd.Application, agent report.Report) *v1alpha1.Preview {
	toDelete := func(ref kube.Ref) bool { return !agent.Keeps(ref) }
	listed := app.Listed()
	return &v1alpha1.Preview{
		Resources: kube.Filter(listed, toDelete),
		Retained:  kube.Filter(listed, agent.Keeps),
		Confirm:   kube.Filter(app.NeedingConfirmation(), toDelete),
	}
}

func (f *Facts) listed() bool {
	return f.Preview != nil && f.Preview.Error == ""
}

func (f *Facts) toDelete(keep func(kube.Ref) bool) []kube.Ref {
	if f.Preview == nil {
		return nil
	}
	return kube.Sorted(kube.Filter(f.Preview.Resources, keep))
}

// approve is the end of a remedy that needs consent.
func (f *Facts) approve() string {
	return "`failover-cleanup approve " + phrase.Shell(cmp.Or(f.Cleanup, f.Old.Application.Name)) + "`"
}

// agentSees gives the agent's words for an obstacle with a remedy, or nothing if it sees none.
func (f *Facts) agentSees(obstacle, remedy string) string {
	if !f.Report.Has(obstacle) {
		return ""
	}
	return "On " + f.Old.Name + ": " + f.Report.Obstacles[obstacle] + " " + remedy
}
