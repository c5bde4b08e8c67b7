package ocm

import (
	"testing"

	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	"sigs.k8s.io/yaml"
)

func TestWhichDecisionsAreWrittenWhole(t *testing.T) {
	const unscheduled = `metadata: {annotations: {cluster.open-cluster-management.io/experimental-scheduling-disable: 'true'}}`
	grouped := func(strategy string) string { return `spec: {decisionStrategy: {groupStrategy: {` + strategy + `}}}` }
	for name, c := range map[string]struct {
		placement string
		sizes     []int
		byHand    bool
		want      bool
	}{
		"one small decision":             {placement: `{}`, sizes: []int{50}, want: true},
		"one that is nearer to a split":  {placement: `{}`, sizes: []int{51}},
		"more selected than yet written": {placement: `status: {numberOfSelectedClusters: 51}`, sizes: []int{2}},
		"two decisions":                  {placement: `{}`, sizes: []int{1, 1}},
		"the API server's default":       {placement: grouped(`clustersPerDecisionGroup: 100%`), sizes: []int{2}, want: true},
		"a Go client's default":          {placement: grouped(`clustersPerDecisionGroup: 0`), sizes: []int{2}, want: true},
		"a group size, not yet reached":  {placement: grouped(`clustersPerDecisionGroup: 20`), sizes: []int{2}},
		"a group size in per cent":       {placement: grouped(`clustersPerDecisionGroup: 50%`), sizes: []int{1}},
		"named groups":                   {placement: grouped(`decisionGroups: [{groupName: canary}]`), sizes: []int{2}},
		"not scheduled":                  {placement: unscheduled, sizes: []int{100, 1}, want: true},
		"no Placement, decided by hand":  {placement: `null`, sizes: []int{1, 1}, byHand: true, want: true},
		"a Placement that we cannot see": {placement: `null`, sizes: []int{1}},
	} {
		var placement *Placement
		if err := yaml.UnmarshalStrict([]byte(c.placement), &placement); err != nil {
			t.Fatal(err)
		}
		var decisions []*Decision
		for _, size := range c.sizes {
			decision := &Decision{Status: clusterv1beta1.PlacementDecisionStatus{Decisions: make([]clusterv1beta1.ClusterDecision, size)}}
			if !c.byHand {
				decision.Labels = map[string]string{clusterv1beta1.DecisionGroupIndexLabel: "0"}
			}
			decisions = append(decisions, decision)
		}
		if got := WrittenWhole(placement, decisions); got != c.want {
			t.Errorf("%s: written whole is %t", name, got)
		}
	}
}
