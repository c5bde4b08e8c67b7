package kind

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
)

// AnyPlacement stands for a generator that may read the decisions of any Placement.
const AnyPlacement = "*"

// PlacementsOf names the Placements whose decisions a generator can read, so that a Hub need not search.
func PlacementsOf(generator *argocd.DecisionGenerator) []string {
	if name, ok := generator.LabelSelector.MatchLabels[ocm.PlacementLabel]; ok {
		return []string{name}
	}
	for _, expression := range generator.LabelSelector.MatchExpressions {
		if expression.Key == ocm.PlacementLabel && expression.Operator == metav1.LabelSelectorOpIn {
			return expression.Values
		}
	}
	if placement, ok := ocm.PlacementNamedIn(generator.Name); ok {
		return []string{placement, AnyPlacement}
	}
	return []string{AnyPlacement}
}

// PlacementsFollowedBy is PlacementsOf for all the generators of an ApplicationSet.
func PlacementsFollowedBy(set *argocd.ApplicationSet) []string {
	var placements []string
	for _, generator := range set.PlacementGenerators() {
		placements = append(placements, PlacementsOf(generator.DecisionGenerator)...)
	}
	return placements
}

// PlacementGenerator is a generator that reads just the decisions of the named Placement.
func PlacementGenerator(placement string) *argocd.DecisionGenerator {
	generator := &argocd.DecisionGenerator{}
	generator.LabelSelector.MatchLabels = map[string]string{ocm.PlacementLabel: placement}
	return generator
}
