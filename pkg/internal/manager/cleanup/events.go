package cleanup

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
)

// announce leaves an Event for what a person may have to act on, or will look for afterwards.
func (p *pass) announce(ctx context.Context) {
	status := p.cleanup.Status
	if status.Phase == p.saved.Phase && status.Summary == p.saved.Summary {
		return
	}
	log.FromContext(ctx).V(1).Info("The clean-up moved on", "phase", status.Phase, "reasons", status.Summary)
	switch {
	case status.Phase == v1alpha1.PhaseCleaned:
		p.events.Eventf(p.cleanup, corev1.EventTypeNormal, "Cleaned", "%s is gone from %s", p.cleanup.Spec.Application, p.cleanup.Spec.Cluster)
	case len(status.Reasons) == 0:
	case status.Phase == v1alpha1.PhaseWithdrawn:
		p.events.Event(p.cleanup, corev1.EventTypeNormal, "Withdrawn", status.Reasons[0].Message)
	case status.Phase == v1alpha1.PhaseBlocked, status.Phase == v1alpha1.PhaseNeedsApproval, status.Reasons[0].Reason == deletionStalled:
		p.events.Event(p.cleanup, corev1.EventTypeWarning, status.Reasons[0].Reason, phrase.Clip(status.Reasons[0].Message, 1000))
	}
}

// audit leaves the one log line and the Event of a deletion.
func (p *pass) audit(ctx context.Context) {
	spec, status := p.cleanup.Spec, p.cleanup.Status
	var resources []v1alpha1.Resource
	if status.Preview != nil {
		resources = status.Preview.Resources
	}
	approvedBy := ""
	if spec.Approval != nil && spec.Approval.Digest == status.Digest {
		approvedBy = spec.Approval.By
	}
	log.FromContext(ctx).WithName("audit").Info("Argo CD is deleting an old copy", "cluster", spec.Cluster, "application", spec.Application,
		"method", status.Method, "digest", status.Digest, "approved", status.Summary, "approvedBy", approvedBy, "resources", phrase.Strings(resources))
	p.events.Eventf(p.cleanup, corev1.EventTypeNormal, "Deleting", "Argo CD is deleting from %s, by method %s: %s",
		spec.Cluster, status.Method, phrase.Plain(phrase.List(resources)))
}
