package metrics

import (
	"cmp"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/orphans"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/readiness"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/kind"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

const (
	maxClusters  = 100
	otherCluster = "other"
)

// series is the labels by which workloads are counted.
type series struct{ why, cluster, kind string }

// labelValues bounds those labels, whatever someone writes in a FailoverCleanup.
type labelValues struct{ reasons, clusters sets.Set[string] }

func knownLabels(hub index.View) labelValues {
	known := labelValues{reasons: sets.New(judge.NotRestored, judge.RelocationCalledOff), clusters: sets.New[string]()}
	for _, rule := range orphans.Reasons() {
		known.reasons.Insert(rule.Reason)
	}
	for _, policy := range index.All[*ramen.Policy](hub) {
		known.clusters.Insert(policy.Spec.DRClusters...)
	}
	known.clusters = sets.New(sets.List(known.clusters)[:min(len(known.clusters), maxClusters)]...)
	return known
}

func (l labelValues) series(why, cluster string, name v1alpha1.WorkloadKind) series {
	if !l.clusters.Has(cluster) {
		cluster = otherCluster
	}
	if kind.Named(name) == nil {
		name = ""
	}
	return series{why: why, cluster: cluster, kind: string(name)}
}

func (l labelValues) firstReason(cleanup *v1alpha1.FailoverCleanup) string {
	if reasons := cleanup.Status.Reasons; len(reasons) > 0 && l.reasons.Has(reasons[0].Reason) {
		return reasons[0].Reason
	}
	return ""
}

// Each count has a series with empty labels that is always there, so that a sum is zero and not absent.
func byFirstReason(cleanups []*v1alpha1.FailoverCleanup, known labelValues) map[series]float64 {
	counts := map[series]float64{{}: 0}
	for _, cleanup := range cleanups {
		reason := known.firstReason(cleanup)
		if reason == judge.RelocationCalledOff && !readiness.IsCalledOff(cleanup) {
			reason = ""
		}
		counts[known.series(reason, cleanup.Spec.Cluster, cmp.Or(cleanup.Spec.Kind, v1alpha1.KindApplicationSet))]++
	}
	return counts
}

func unableToFailOver(hub index.View, known labelValues) map[series]float64 {
	counts := map[series]float64{{}: 0}
	for _, drpc := range index.All[*ramen.DRPC](hub) {
		if r := readiness.Of(hub, drpc, index.Find[*v1alpha1.FailoverCleanup](hub, index.DRPC(kube.Key(drpc)))); r.Cause != "" {
			counts[known.series(string(r.Cause), r.Peer, r.Kind)]++
		}
	}
	return counts
}
