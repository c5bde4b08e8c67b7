// Package stalledsets tells when refreshing an ApplicationSet would bring a missing Application and delete nothing.
package stalledsets

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/kind"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
)

// Stalled gives, in order, the decided clusters for which the ApplicationSet has no Application. It gives none
// unless every Application that it has is still wanted: decisions pass through empty and half-written states,
// and an immediate refresh would turn each of those into a deletion. Nor does it give any if no refresh would help.
func Stalled(hub kind.Hub, set *argocd.ApplicationSet) []string {
	generators := set.PlacementGenerators()
	if len(generators) == 0 || set.DeletionTimestamp != nil || set.FailsWhateverIsDecided() {
		return nil
	}
	applications := hub.Applications(set)
	predictable := len(generators) == len(set.Spec.Generators) && set.Spec.TemplatePatch == "" &&
		!slices.ContainsFunc(generators, func(f argocd.PlacementGenerator) bool { return f.Nested })
	if len(applications) > 0 && !predictable {
		return nil
	}
	existing := map[string]bool{}
	for _, app := range applications {
		existing[app.Name] = true
	}
	wanted := map[string]bool{}
	var missing []string
	for _, generator := range generators {
		entries, ok := entriesOf(hub, generator, applications)
		if !ok {
			return nil
		}
		for _, entry := range entries {
			rendered, err := generator.Render(entry)
			if err != nil && len(applications) > 0 {
				return nil
			}
			wanted[rendered.Name] = true
			if !existing[rendered.Name] {
				missing = append(missing, entry.Cluster)
			}
		}
	}
	if slices.ContainsFunc(applications, func(app *argocd.Application) bool { return !wanted[app.Name] && app.DeletionTimestamp == nil }) {
		return nil
	}
	slices.Sort(missing)
	return slices.Compact(missing)
}

// entriesOf gives the entries that a pass would read now. It is not ok while a pass would fail for want of a
// decision, while a clean-up is at work, which does its own refreshing, or if a pass could lose an Application.
func entriesOf(hub kind.Hub, generator argocd.PlacementGenerator, applications []*argocd.Application) (entries []argocd.Entry, ok bool) {
	namespace := generator.Set.Namespace
	if len(applications) > 0 {
		namespace = cmp.Or(applications[0].Status.ControllerNamespace, namespace)
	}
	decisions := hub.Decisions(namespace, generator.DecisionGenerator)
	if len(applications) > 0 && mayBeHalfWritten(hub, namespace, decisions) {
		return nil, false
	}
	for _, decision := range decisions {
		if decision.Labels[v1alpha1.CleanupLabel] != "" || decision.DeletionTimestamp != nil {
			return nil, false
		}
		for _, decided := range decision.Status.Decisions {
			entry := argocd.Entry{Cluster: decided.ClusterName, Reason: decided.Reason, Server: ocm.Address(hub.Cluster(decided.ClusterName))}
			if generator.Admits(entry) {
				entries = append(entries, entry)
			}
		}
	}
	return entries, len(decisions) > 0
}

// mayBeHalfWritten looks ahead, because Argo CD reads the decisions after our refresh, and not at our check.
func mayBeHalfWritten(hub kind.Hub, namespace string, selected []*ocm.Decision) bool {
	placements := sets.New[string]()
	for _, decision := range selected {
		placements.Insert(decision.Labels[ocm.PlacementLabel])
	}
	for name := range placements.Delete("") {
		// The generator may select only some of the decisions between which a cluster can shift.
		all := &argocd.DecisionGenerator{LabelSelector: metav1.LabelSelector{MatchLabels: map[string]string{ocm.PlacementLabel: name}}}
		if !ocm.WrittenWhole(hub.Placement(namespace, name), hub.Decisions(namespace, all)) {
			return true
		}
	}
	return false
}

// Expected names the Applications that the ApplicationSet's decisions call for, as far as they can be told.
func Expected(hub kind.Hub, set *argocd.ApplicationSet) []string {
	var names []string
	for _, generator := range set.PlacementGenerators() {
		entries, _ := entriesOf(hub, generator, nil)
		for _, entry := range entries {
			if rendered, err := generator.Render(entry); err == nil {
				names = append(names, rendered.Name)
			}
		}
	}
	return names
}
