package discovered

import (
	"slices"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/kind"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/lists"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

var _ kind.Deletion = Kind{}

// Targets implements kind.Deletion. What has an owner or a deployer goes with that.
func (Kind) Targets(_ *judge.Facts, list *lists.List) (targets []v1alpha1.Target) {
	for _, o := range list.Delete {
		if !o.Has(v1alpha1.MarkOwned) && o.By == nil {
			targets = append(targets, v1alpha1.Target{Resource: o.Resource, UID: o.UID})
		}
	}
	return targets
}

// MayTarget implements kind.Deletion.
func (Kind) MayTarget(q v1alpha1.Question, ref kube.Ref) bool {
	of := kube.KindOf(ref)
	inWorkload := slices.Contains(q.Namespaces, ref.Namespace) && ref.Name != ""
	return inWorkload && kube.IsWellFormed(of) && !kube.IsGuarded(of) && !ramen.IsReplicationAPIGroup(of.Group)
}

// Verbs implements kind.Deletion.
func (Kind) Verbs(kube.Ref) []string { return []string{"delete"} }

// Objection implements kind.Deletion. No tool reads the marks that keep an object, so the agent must.
func (Kind) Objection(s *kind.Spot) string {
	judged, _ := s.Judged()
	for _, o := range judged {
		if (o.Has(v1alpha1.MarkKept) || o.Has(v1alpha1.MarkSkip)) && !o.Has(v1alpha1.MarkReplication) && !o.Has(v1alpha1.MarkTerminating) {
			return o.String() + " is now marked to be kept"
		}
	}
	return ""
}

// Steps implements kind.Deletion. The PVCs go once all else is terminating. To wait until that is gone would never end:
// a VM waits for its own disk, which Ramen holds until every PVC of the consistency group is deleted.
func (Kind) Steps(s *kind.Spot) ([]kind.Step, string) {
	steps := kind.DeleteEach(s.AllButPVCs())
	if len(steps) == 0 {
		return s.PVCSteps()
	}
	for i := range steps {
		// An owner's going then shows that its pods have gone.
		steps[i].Foreground = !steps[i].Target.Is(kube.Pod)
	}
	return steps, ""
}
