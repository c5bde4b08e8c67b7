package argocd

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// PlacementGenerator is one decision generator of an ApplicationSet.
type PlacementGenerator struct {
	Set *ApplicationSet
	*DecisionGenerator
	// Nested is set inside a matrix or merge, which adds parameters.
	Nested bool
	filter *metav1.LabelSelector
	// within is the matrix or merge that holds it directly.
	within *Generator
	// elements are the lists' elements that apply to one of its Variants.
	elements []ListElement
}

// PlacementGenerators gives the ApplicationSet's decision generators, at any depth.
func (s *ApplicationSet) PlacementGenerators() []PlacementGenerator {
	return s.placementGenerators(s.Spec.Generators, nil)
}

func (s *ApplicationSet) placementGenerators(generators []Generator, within *Generator) []PlacementGenerator {
	var found []PlacementGenerator
	for _, generator := range generators {
		if generator.Decisions != nil {
			found = append(found, PlacementGenerator{Set: s, DecisionGenerator: generator.Decisions, Nested: within != nil, within: within, filter: generator.Selector})
		}
		for _, combination := range []*Combination{generator.Matrix, generator.Merge} {
			if combination != nil {
				found = append(found, s.placementGenerators(combination.Generators, &generator)...)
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

// Pulls reports whether the generator's Applications use the pull model.
func (g PlacementGenerator) Pulls() bool { return g.template().Pull }

// AdoptionHazard says why letting this generator adopt an Application could sync something that nobody compared,
// or touch other Applications. It is empty when adoption is safe.
func (g PlacementGenerator) AdoptionHazard() string {
	spec := g.Set.Spec
	switch {
	case g.Nested || len(spec.Generators) > 1:
		return "has other generators, which a refresh would run too"
	case g.template().VariesElsewhere:
		return "uses generator parameters outside its template's name and destination"
	case spec.TemplatePatch != "":
		return "has a templatePatch"
	case spec.Strategy.Type == "RollingSync":
		return "uses RollingSync"
	case g.Name != "" || g.filter != nil:
		return "picks its decisions by name or filters their entries"
	}
	return ""
}
