package cleanup

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/lists"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/workload"
)

// New gives the next FailoverCleanup for a workload that has had the earlier ones.
func New(namespace string, spec v1alpha1.FailoverCleanupSpec, earlier []*v1alpha1.FailoverCleanup) *v1alpha1.FailoverCleanup {
	round := 0
	for slices.ContainsFunc(earlier, func(c *v1alpha1.FailoverCleanup) bool { return c.Name == workload.CleanupName(spec, round) }) {
		round++
	}
	return &v1alpha1.FailoverCleanup{Spec: spec, ObjectMeta: metav1.ObjectMeta{
		Namespace: namespace, Name: workload.CleanupName(spec, round), Finalizers: []string{finalizer},
		Labels: map[string]string{v1alpha1.WorkloadLabel: spec.WorkloadID, ocm.NoBackupLabel: "true"},
	}}
}

func (p *pass) stamp() *metav1.MicroTime {
	return ptr.To(metav1.NewMicroTime(p.Now().Truncate(time.Microsecond)))
}

func (p *pass) enter(phase v1alpha1.Phase) {
	if status := &p.Cleanup.Status; status.Phase != phase {
		status.Phase, status.PhaseSince = phase, p.stamp()
	}
}

// assess gives the verdict with this listing, which may be nil.
func (p *pass) assess(listing *lists.List) judge.Verdict {
	p.Facts.Listing = listing
	return judge.Workload(*p.Facts)
}

// show puts the latest verdict in the status, with the list that an approval of it would cover.
func (p *pass) show(verdict judge.Verdict) {
	status := &p.Cleanup.Status
	status.Reasons, status.Digest = slices.Concat(verdict.Reasons, verdict.Notes), verdict.Digest
	status.Method, status.MethodReason = verdict.Method, verdict.MethodReason
	if !verdict.Plan.Whole {
		return
	}
	status.Preview = p.previewOf(verdict)
	if p.Facts.Listing == nil {
		// No tool made this list, so it must not pass for a preview on record.
		status.Preview.Facts = ""
	}
}

// note puts first among the reasons something that is no part of the verdict.
func (p *pass) note(reason, message string) {
	status := &p.Cleanup.Status
	status.Reasons = slices.Insert(kube.Filter(status.Reasons, func(r v1alpha1.Reason) bool { return r.Reason != reason }), 0,
		v1alpha1.Reason{Reason: reason, Message: phrase.Plain(message)})
}

// save writes the status if it has a phase, and has changed. The write fails if anyone changed the FailoverCleanup since it was read,
// as by taking an approval back.
func (p *pass) save(ctx context.Context) error {
	if p.Cleanup == nil || p.Cleanup.Status.Phase == "" || p.saveFailed {
		return nil
	}
	p.summarize()
	if equality.Semantic.DeepEqual(p.Cleanup.Status, p.saved) {
		return nil
	}
	if err := p.client.Status().Update(ctx, p.Cleanup); err != nil {
		p.saveFailed = true
		return fmt.Errorf("writing the status: %w", err)
	}
	p.announce(ctx)
	p.saved = *p.Cleanup.Status.DeepCopy()
	return nil
}

// summarize derives the summary and the conditions from the phase and the reasons.
func (p *pass) summarize() {
	status := &p.Cleanup.Status
	names := make([]string, len(status.Reasons))
	for i, reason := range status.Reasons {
		names[i] = reason.Reason
	}
	status.Summary, status.ObservedGeneration = strings.Join(names, ","), p.Cleanup.Generation
	phase := status.Phase
	p.setCondition(v1alpha1.ConditionComplete, phase.Finished(), v1alpha1.Reason{Reason: string(phase)})
	needsPerson := slices.IndexFunc(status.Reasons, func(r v1alpha1.Reason) bool {
		return r.Reason == judge.StepFailed || r.Reason == deletionStalled || r.Reason == judge.NotRestored && !phase.Finished() ||
			r.Verdict == phase && phase != v1alpha1.PhaseWaiting
	})
	if needsPerson >= 0 {
		p.setCondition(v1alpha1.ConditionStalled, true, status.Reasons[needsPerson])
	} else {
		p.setCondition(v1alpha1.ConditionStalled, false, v1alpha1.Reason{Reason: "AsExpected"})
	}
}

func (p *pass) setCondition(conditionType string, is bool, why v1alpha1.Reason) {
	condition := metav1.Condition{
		Type: conditionType, Status: metav1.ConditionFalse, Reason: why.Reason, Message: why.Message,
		ObservedGeneration: p.Cleanup.Generation, LastTransitionTime: metav1.NewTime(p.Now().Truncate(time.Second)),
	}
	if is {
		condition.Status = metav1.ConditionTrue
	}
	meta.SetStatusCondition(&p.Cleanup.Status.Conditions, condition)
}
