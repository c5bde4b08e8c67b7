package argocd

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// PlacementGenerator is one decision generator of an ApplicationSet.
type PlacementGenerator struct {
	Set *ApplicationSet
	*DecisionGenerator
	// Nested is set inside a matrix or merge, which adds parameters that we cannot know.
	Nested bool
	filter *metav1.LabelSelector
}

// PlacementGenerators gives the ApplicationSet's decision generators, at any depth.
func (s *ApplicationSet) PlacementGenerators() []PlacementGenerator {
	return s.placementGenerators(s.Spec.Generators, false)
}

func (s *ApplicationSet) placementGenerators(generators []Generator, nested bool) []PlacementGenerator {
	var found []PlacementGenerator
	for _, generator := range generators {
		if generator.Decisions != nil {
			found = append(found, PlacementGenerator{Set: s, DecisionGenerator: generator.Decisions, Nested: nested, filter: generator.Selector})
		}
		for _, combination := range []*Combination{generator.Matrix, generator.Merge} {
			if combination != nil {
				found = append(found, s.placementGenerators(combination.Generators, true)...)
			}
		}
	}
	return found
}

// Selects reports whether the generator reads a decision. Argo CD wants a name or a selector, and not both.
func (g *DecisionGenerator) Selects(name string, decisionLabels map[string]string) bool {
	hasSelector := len(g.LabelSelector.MatchLabels)+len(g.LabelSelector.MatchExpressions) > 0
	if g.Name != "" {
		return !hasSelector && g.Name == name
	}
	return hasSelector && selectorMatches(&g.LabelSelector, decisionLabels)
}

func selectorMatches(selector *metav1.LabelSelector, values map[string]string) bool {
	compiled, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && compiled.Matches(labels.Set(values))
}

// DeletionGuard says how the ApplicationSet's owner asked for its objects to outlive a decision, if they did.
func (f PlacementGenerator) DeletionGuard() string {
	policy, finalizers := f.Set.Spec.SyncPolicy, f.template().Finalizers
	cascades := slices.ContainsFunc(finalizers, func(name string) bool { return strings.HasPrefix(name, CascadeFinalizer) })
	switch {
	case policy.PreserveResourcesOnDeletion:
		return "sets preserveResourcesOnDeletion"
	case policy.ApplicationsSync == "create-only" || policy.ApplicationsSync == "create-update":
		return "has the sync policy " + policy.ApplicationsSync + ", which never deletes"
	case len(finalizers) > 0 && !cascades:
		return "has template finalizers without " + CascadeFinalizer
	}
	return ""
}

// Pulls reports whether the generator's Applications use the pull model.
func (f PlacementGenerator) Pulls() bool { return f.template().Pull }

// AdoptionHazard says why letting this generator adopt an Application could sync something that nobody compared,
// or touch other Applications. It is empty when adoption is safe.
func (f PlacementGenerator) AdoptionHazard() string {
	spec := f.Set.Spec
	switch {
	case f.Nested || len(spec.Generators) > 1:
		return "has other generators, which a refresh would run too"
	case f.template().VariesElsewhere:
		return "uses generator parameters outside its template's name and destination"
	case spec.TemplatePatch != "":
		return "has a templatePatch"
	case spec.Strategy.Type == "RollingSync":
		return "uses RollingSync"
	case f.Name != "" || f.filter != nil:
		return "picks its decisions by name or filters their entries"
	}
	return ""
}
