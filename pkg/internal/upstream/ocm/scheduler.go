package ocm

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
)

// maxSafeClusters leaves room for many clusters to join before the scheduler splits a decision, at 100.
const maxSafeClusters = 50

// WrittenWhole reports whether a Placement's decisions cannot be seen half-written. The scheduler rewrites them
// one at a time, so a cluster that shifts from one to another is briefly in none. The Placement may be nil.
func WrittenWhole(placement *Placement, decisions []*Decision) bool {
	if placement == nil {
		// The scheduler's decisions do not outlive their Placement, so it is there and we cannot see it.
		return !slices.ContainsFunc(decisions, madeByScheduler)
	}
	if !Schedules(placement) {
		return true
	}
	if len(decisions) != 1 || hasGroupStrategy(placement) {
		return false
	}
	return max(len(decisions[0].Status.Decisions), int(placement.Status.NumberOfSelectedClusters)) <= maxSafeClusters
}

func madeByScheduler(decision *Decision) bool {
	return decision.Labels[clusterv1beta1.DecisionGroupIndexLabel] != ""
}

// The API server fills in "100%", and a Go client sends 0. Both mean one group.
func hasGroupStrategy(placement *Placement) bool {
	strategy := placement.Spec.DecisionStrategy.GroupStrategy
	size := strategy.ClustersPerDecisionGroup
	return len(strategy.DecisionGroups) > 0 || (size != intstr.IntOrString{} && size != intstr.FromString("100%"))
}
