package appset

import (
	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/kind"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/lists"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

// Argo CD deletes all else, so the agent gets only the PVCs that it leaves.
var _ kind.Deletion = Push{}

// Targets implements kind.Deletion.
func (Push) Targets(_ *judge.Facts, list *lists.List) []v1alpha1.Target {
	return kind.LeftPVCTargets(list)
}

// MayTarget implements kind.Deletion.
func (Push) MayTarget(q v1alpha1.Question, ref kube.Ref) bool { return kind.MayBeLeft(q, ref) }

// Verbs implements kind.Deletion.
func (Push) Verbs(kube.Ref) []string { return []string{"delete"} }

// Objection implements kind.Deletion.
func (Push) Objection(s *kind.Spot) string { return s.LeftPVCObjection() }

// Steps implements kind.Deletion.
func (Push) Steps(s *kind.Spot) ([]kind.Step, string) { return s.LeftPVCSteps() }
