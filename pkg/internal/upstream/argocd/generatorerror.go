package argocd

import (
	"slices"
	"strings"
)

// noDecisions is the decision generator's error when it selects nothing. A matrix or merge wraps it.
const noDecisions = "no clusterDecisionResources found"

// FailsWhateverIsDecided reports whether the last pass failed in a generator, and not for want of a decision.
// A pass that fails later, over one Application, still makes the others.
func (s *ApplicationSet) FailsWhateverIsDecided() bool {
	generated := slices.ContainsFunc(s.Status.Conditions, func(c Condition) bool {
		return c.Type == "ParametersGenerated" && c.Status == "True"
	})
	return !generated && s.Error() != "" && !strings.Contains(s.Error(), noDecisions)
}
