package cleanup

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
)

// announce leaves an Event for what a person may have to act on, or will look for afterwards.
func (p *pass) announce(ctx context.Context) {
	status := p.Cleanup.Status
	if status.Phase == p.saved.Phase && status.Summary == p.saved.Summary {
		return
	}
	log.FromContext(ctx).V(1).Info("The clean-up moved on", "phase", status.Phase, "reasons", status.Summary)
	switch stalled := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionStalled); {
	case stalled.Status == metav1.ConditionTrue:
		p.events.Event(p.Cleanup, corev1.EventTypeWarning, stalled.Reason, phrase.Clip(stalled.Message, 1000))
	case status.Phase == p.saved.Phase:
	case status.Phase == v1alpha1.PhaseCleaned:
		p.events.Eventf(p.Cleanup, corev1.EventTypeNormal, "Cleaned", "%s is gone from %s", p.Cleanup.Spec.Application, p.Cleanup.Spec.Cluster)
	case status.Phase == v1alpha1.PhaseWithdrawn && len(status.Reasons) > 0:
		p.events.Event(p.Cleanup, corev1.EventTypeNormal, "Withdrawn", status.Reasons[0].Message)
	}
}

// audit leaves the log line and the Event of a deletion, before it begins. A manager that takes over may repeat them.
func (p *pass) audit(ctx context.Context) {
	spec, entry := p.Cleanup.Spec, p.Record()
	if p.audited == p.Cleanup.Status.Probe {
		return
	}
	p.audited = p.Cleanup.Status.Probe
	var resources, uids, approved []string
	for _, o := range entry.Objects {
		resources, uids = append(resources, o.String()), append(uids, string(o.UID))
	}
	for _, reason := range entry.Reasons {
		approved = append(approved, reason.Reason)
	}
	approval := ptr.Deref(entry.Approval, v1alpha1.Approval{})
	log.FromContext(ctx).WithName("audit").Info("Deleting an old copy", "cluster", spec.Cluster, "application", spec.Application, "kind", spec.Kind,
		"method", entry.Method, "digest", entry.Digest, "approved", strings.Join(approved, ","), "approvedBy", approval.By, "note", approval.Note,
		"resources", resources, "uids", uids)
	p.events.Eventf(p.Cleanup, corev1.EventTypeNormal, "Deleting", "Deleting from %s, by method %s: %s", spec.Cluster, entry.Method, phrase.Plain(phrase.List(resources)))
}
