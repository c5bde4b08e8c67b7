package argocd

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// ListGenerator is a generator whose parameters stand in the ApplicationSet itself.
//
// +kubebuilder:object:generate=true
type ListGenerator struct {
	Elements []ListElement `json:"elements,omitempty"`
}

// ListElement is the parameters of one element that are plain values, with those under `values` as values.NAME.
//
// +kubebuilder:object:generate=true
type ListElement map[string]string

// UnmarshalJSON passes over what is no plain value. A name that uses it then cannot be told.
func (e *ListElement) UnmarshalJSON(data []byte) error {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(data, &fields); err != nil {
		return err
	}
	*e = ListElement{}
	for name, raw := range fields {
		var text string
		var values ListElement
		switch {
		case json.Unmarshal(raw, &text) == nil:
			(*e)[name] = text
		case name == "values" && json.Unmarshal(raw, &values) == nil:
			for inner, value := range values {
				(*e)["values."+inner] = value
			}
		case raw[0] != '{' && raw[0] != '[':
			(*e)[name] = string(raw)
		}
	}
	return nil
}

// Variants gives the generator once for each Application that it makes for a cluster: in a matrix with a list,
// once for each element.
func (g PlacementGenerator) Variants() []PlacementGenerator {
	if g.within == nil {
		return []PlacementGenerator{g}
	}
	if g.within.Matrix == nil {
		// In a merge, the first generator says which Applications there are, and the others only change them.
		if merge := g.within.Merge; merge.Generators[0].Decisions == g.DecisionGenerator {
			g.elements = listElements(merge.Generators[1:])
		}
		return []PlacementGenerator{g}
	}
	var variants []PlacementGenerator
	for _, element := range listElements(g.within.Matrix.Generators) {
		g.elements = []ListElement{element}
		variants = append(variants, g)
	}
	if len(variants) == 0 {
		return []PlacementGenerator{g}
	}
	return variants
}

func listElements(generators []Generator) []ListElement {
	var elements []ListElement
	for _, generator := range generators {
		if generator.List != nil {
			elements = append(elements, generator.List.Elements...)
		}
	}
	return elements
}

// addElements adds a matrix's element, which may use the cluster's parameters, or those of a merge that match.
func (g PlacementGenerator) addElements(parameters map[string]string) {
	base := maps.Clone(parameters)
	for _, element := range g.elements {
		if merge := g.within.Merge; merge != nil && slices.ContainsFunc(merge.MergeKeys, func(key string) bool { return element[key] != base[key] }) {
			continue
		}
		for name, value := range element {
			if strings.Contains(value, "{{") && !g.Set.Spec.GoTemplate {
				value = substitute(value, base)
			} else if strings.Contains(value, "{{") {
				// What cannot be rendered stays as it is, and is then no valid name.
				if rendered, err := execute(value, g.Set.Spec.GoTemplateOptions, base); err == nil {
					value = rendered
				}
			}
			parameters[name] = value
		}
	}
}
