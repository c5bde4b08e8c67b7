package ocm

import (
	"strconv"
	"strings"

	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
)

// Chosen reports whether one of the decisions has an entry for the cluster.
func Chosen(cluster string, decisions []*Decision) bool {
	for _, decision := range decisions {
		for _, entry := range decision.Status.Decisions {
			if entry.ClusterName == cluster {
				return true
			}
		}
	}
	return false
}

// FirstDecision is the name of the decision that the scheduler or Ramen makes for a Placement.
func FirstDecision(placement string) string {
	return placement + decisionInfix + "1"
}

// PlacementNamedIn gives the Placement that a decision of this name would by custom belong to.
func PlacementNamedIn(decision string) (placement string, ok bool) {
	end := strings.LastIndex(decision, decisionInfix)
	return decision[:max(0, end)], end > 0
}

// NextDecision gives the name and labels of one more decision for the Placement, as the vendor's runbook forms them.
func NextDecision(placement string, existing []*Decision) (name string, labels map[string]string) {
	prefix := placement + decisionInfix
	number, group := len(existing), 0
	for _, decision := range existing {
		if n, err := strconv.Atoi(strings.TrimPrefix(decision.Name, prefix)); err == nil {
			number = max(number, n)
		}
		if n, err := strconv.Atoi(decision.Labels[clusterv1beta1.DecisionGroupIndexLabel]); err == nil {
			group = max(group, n)
		}
	}
	return prefix + strconv.Itoa(number+1), map[string]string{
		PlacementLabel:                         placement,
		clusterv1beta1.DecisionGroupIndexLabel: strconv.Itoa(group + 1),
		clusterv1beta1.DecisionGroupNameLabel:  "",
	}
}
