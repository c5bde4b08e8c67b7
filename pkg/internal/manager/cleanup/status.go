package cleanup

import (
	"context"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/roster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
)

// New gives the next FailoverCleanup for a workload that has had the earlier ones.
func New(namespace string, spec v1alpha1.FailoverCleanupSpec, earlier []*v1alpha1.FailoverCleanup) *v1alpha1.FailoverCleanup {
	round := 0
	for slices.ContainsFunc(earlier, func(c *v1alpha1.FailoverCleanup) bool { return c.Name == roster.CleanupName(spec, round) }) {
		round++
	}
	return &v1alpha1.FailoverCleanup{Spec: spec, ObjectMeta: metav1.ObjectMeta{
		Namespace: namespace, Name: roster.CleanupName(spec, round), Finalizers: []string{finalizer},
		Labels: map[string]string{v1alpha1.WorkloadLabel: spec.WorkloadID, ocm.NoBackupLabel: "true"},
	}}
}

func now() *metav1.MicroTime {
	return ptr.To(metav1.NewMicroTime(time.Now().Truncate(time.Microsecond)))
}

func (p *pass) enter(phase v1alpha1.Phase) {
	if status := &p.cleanup.Status; status.Phase != phase {
		status.Phase, status.PhaseSince = phase, now()
	}
}

// judge gives the verdict with this preview, and puts it in the status.
func (p *pass) judge(preview *v1alpha1.Preview) judge.Verdict {
	p.facts.Preview = preview
	verdict := judge.Workload(*p.facts)
	status := &p.cleanup.Status
	if preview != nil {
		status.Preview = preview
	}
	status.Reasons, status.Digest = verdict.Reasons, verdict.Digest
	return verdict
}

func (p *pass) choose(verdict judge.Verdict) {
	p.cleanup.Status.Method, p.cleanup.Status.MethodReason = verdict.Method, verdict.MethodReason
}

// note puts first among the reasons something that is no part of the verdict.
func (p *pass) note(reason, message string) {
	p.dropNotes()
	p.cleanup.Status.Reasons = slices.Insert(p.cleanup.Status.Reasons, 0, v1alpha1.Reason{Reason: reason, Message: phrase.Plain(message)})
}

func (p *pass) dropNotes() {
	p.cleanup.Status.Reasons = kube.Filter(p.cleanup.Status.Reasons, func(r v1alpha1.Reason) bool { return r.Verdict != "" })
}

// save writes the status if it has changed. The write fails if anyone changed the FailoverCleanup since it was read,
// as by taking an approval back.
func (p *pass) save(ctx context.Context) error {
	status := &p.cleanup.Status
	names := make([]string, len(status.Reasons))
	for i, reason := range status.Reasons {
		names[i] = reason.Reason
	}
	status.Summary = strings.Join(names, ",")
	if equality.Semantic.DeepEqual(*status, p.saved) {
		return nil
	}
	if err := p.client.Status().Update(ctx, p.cleanup); err != nil {
		return err
	}
	p.announce(ctx)
	p.saved = *p.cleanup.Status.DeepCopy()
	return nil
}
