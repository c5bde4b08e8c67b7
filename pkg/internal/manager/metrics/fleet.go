package metrics

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/report"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
)

var (
	workloads = prometheus.NewDesc(prefix+"workloads", "FailoverCleanups by phase, first reason, cluster and kind.", []string{"phase", "reason", "cluster", "kind"}, nil)
	unable    = prometheus.NewDesc(prefix+"workloads_unable_to_fail_over", "DRPlacementControls that cannot fail over, by cause, peer cluster and kind.",
		[]string{"cause", "cluster", "kind"}, nil)
	oldest   = prometheus.NewDesc(prefix+"oldest_open_seconds", "Age of the oldest FailoverCleanup that has not ended.", nil, nil)
	decision = prometheus.NewDesc(prefix+"oldest_decision_seconds", "Age of the oldest PlacementDecision of ours.", nil, nil)
	blind    = prometheus.NewDesc(prefix+"blind_agents", "Available clusters whose agent is silent or cannot see.", nil, nil)
)

var phases = []v1alpha1.Phase{
	v1alpha1.PhaseBlocked, v1alpha1.PhaseWaiting, v1alpha1.PhaseNeedsApproval, v1alpha1.PhaseReady, v1alpha1.PhasePreviewing,
	v1alpha1.PhaseAdopting, v1alpha1.PhaseDeleting, v1alpha1.PhaseCleaned, v1alpha1.PhaseWithdrawn,
}

// Fleet reports the state of the fleet from the cache, for as long as this manager leads.
type Fleet struct{ Cache *hub.Cache }

// Start implements manager.Runnable.
func (f Fleet) Start(ctx context.Context) error {
	collector := fleetCollector(func() hub.Reading { return f.Cache.Cached(ctx) })
	if err := metrics.Registry.Register(collector); err != nil {
		return err
	}
	<-ctx.Done()
	metrics.Registry.Unregister(collector)
	return nil
}

type fleetCollector func() hub.Reading

func (fleetCollector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{workloads, unable, oldest, decision, blind, openCleanup, openMove, unnamed, keptSnapshots, keptBytes} {
		out <- desc
	}
}

func (read fleetCollector) Collect(out chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	view := read()
	known := knownLabels(view.View)
	for series, count := range unableToFailOver(view.View, known) {
		gauge(unable, count, series.why, series.cluster, series.kind)
	}
	var open []*v1alpha1.FailoverCleanup
	for _, phase := range phases {
		cleanups := index.Find[*v1alpha1.FailoverCleanup](view, index.Phase(phase))
		for series, count := range byFirstReason(cleanups, known) {
			gauge(workloads, count, string(phase), series.why, series.cluster, series.kind)
		}
		if !phase.Finished() {
			open = append(open, cleanups...)
		}
	}
	collectOpen(view.View, open, known, gauge)
	collectKept(view.View, known, gauge)
	gauge(oldest, greatestAge(open))
	gauge(decision, greatestAge(index.Find[*ocm.Decision](view, index.Ours)))
	gauge(blind, blindAgents(view))
	if err := view.Err(); err != nil {
		out <- prometheus.NewInvalidMetric(workloads, err)
	}
}

func greatestAge[T metav1.Object](objects []T) float64 {
	var age time.Duration
	for _, o := range objects {
		age = max(age, time.Since(o.GetCreationTimestamp().Time))
	}
	return age.Seconds()
}

func blindAgents(view hub.Reading) (count float64) {
	for _, addOn := range index.All[*ocm.AddOn](view) {
		found := meta.FindStatusCondition(addOn.Status.Conditions, report.OrphansFound)
		sees := ocm.AddOnAvailable(addOn) && found != nil && found.Status != metav1.ConditionUnknown
		if !sees && ocm.ClusterAvailable(view.Cluster(addOn.Namespace)) {
			count++
		}
	}
	return count
}
