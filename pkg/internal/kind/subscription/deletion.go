package subscription

import (
	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/kind"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/subscription"
)

// A Subscription's agent deletes its whole list at once, so this is no kind.Cascade.
var _ kind.Deletion = Kind{}

// MayTarget implements kind.Deletion.
func (Kind) MayTarget(q v1alpha1.Question, ref kube.Ref) bool {
	return ref == kind.DeployerIn(q, subscription.Kind) || kind.MayBeLeft(q, ref)
}

// Verbs implements kind.Deletion.
func (Kind) Verbs(kube.Ref) []string { return []string{"delete"} }

// Steps implements kind.Deletion.
func (Kind) Steps(s *kind.Spot) ([]kind.Step, string) {
	pvcs, waitsFor := s.LeftPVCSteps()
	return append(kind.DeleteEach(s.AllButPVCs()), pvcs...), waitsFor
}
