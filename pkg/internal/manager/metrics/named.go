package metrics

import (
	"cmp"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/report"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
)

// maxNamed bounds each of the metrics that name a workload. Those that need a person come first.
const maxNamed = 500

var (
	openCleanup = prometheus.NewDesc(prefix+"open_cleanup", "1 for each FailoverCleanup that has not ended, up to 500.",
		[]string{"namespace", "workload", "cleanup", "cluster", "phase", "reason"}, nil)
	openMove = prometheus.NewDesc(prefix+"open_move_runs_nowhere", "For each WorkloadMove that has not ended, up to 500: 1 if the workload runs nowhere.",
		[]string{"namespace", "workload", "move", "action", "cluster"}, nil)
	unnamed = prometheus.NewDesc(prefix+"open_without_series", "Open clean-ups and moves beyond the 500 of each that have a series.", nil, nil)

	keptSnapshots = prometheus.NewDesc(prefix+"kept_snapshots", "VolumeSnapshots that are kept of old copies.", []string{"cluster"}, nil)
	keptBytes     = prometheus.NewDesc(prefix+"kept_snapshot_bytes", "The sum of their restore sizes.", []string{"cluster"}, nil)
)

type gaugeFunc func(desc *prometheus.Desc, value float64, labels ...string)

// asLabel keeps whatever someone wrote in a record short and printable, since an alert's text quotes it.
func asLabel(value string) string { return phrase.Clip(phrase.Plain(value), 253) }

func firstIf(first bool) int {
	if first {
		return 0
	}
	return 1
}

func collectOpen(hub index.View, cleanups []*v1alpha1.FailoverCleanup, known labelValues, gauge gaugeFunc) {
	urgency := func(c *v1alpha1.FailoverCleanup) int {
		return firstIf(c.Status.Phase == v1alpha1.PhaseNeedsApproval || known.firstReason(c) == judge.NotRestored)
	}
	cleanups = kube.ByKey(cleanups)
	slices.SortStableFunc(cleanups, func(a, b *v1alpha1.FailoverCleanup) int { return cmp.Compare(urgency(a), urgency(b)) })
	for _, c := range cleanups[:min(len(cleanups), maxNamed)] {
		_, drpc, _ := strings.Cut(c.Spec.DRPlacementControl, "/")
		phase := c.Status.Phase
		if approval := c.Spec.Approval; phase == v1alpha1.PhaseNeedsApproval && approval != nil && approval.Digest == c.Status.Digest {
			phase = v1alpha1.PhaseWaiting
		}
		gauge(openCleanup, 1, c.Namespace, asLabel(drpc), c.Name, asLabel(c.Spec.Cluster), string(phase), known.firstReason(c))
	}
	moves := kube.ByKey(index.Find[*v1alpha1.WorkloadMove](hub, index.OpenMoves))
	slices.SortStableFunc(moves, func(a, b *v1alpha1.WorkloadMove) int {
		return cmp.Compare(firstIf(a.Status.RunsNowhere), firstIf(b.Status.RunsNowhere))
	})
	for _, m := range moves[:min(len(moves), maxNamed)] {
		gauge(openMove, float64(1-firstIf(m.Status.RunsNowhere)), m.Namespace, asLabel(m.Spec.DRPlacementControl), m.Name, m.Spec.Action, asLabel(m.Spec.To))
	}
	gauge(unnamed, float64(max(len(cleanups)-maxNamed, 0)+max(len(moves)-maxNamed, 0)))
}

func collectKept(hub index.View, known labelValues, gauge gaugeFunc) {
	byCluster := map[string]report.Holdings{}
	for _, addOn := range index.All[*ocm.AddOn](hub) {
		if h := report.HoldingsIn(addOn.Status.Conditions); h.Snapshots > 0 {
			cluster := known.series("", addOn.Namespace, "").cluster
			byCluster[cluster] = report.Holdings{Snapshots: byCluster[cluster].Snapshots + h.Snapshots, Bytes: byCluster[cluster].Bytes + h.Bytes}
		}
	}
	for cluster, h := range byCluster {
		gauge(keptSnapshots, float64(h.Snapshots), cluster)
		gauge(keptBytes, float64(h.Bytes), cluster)
	}
}
