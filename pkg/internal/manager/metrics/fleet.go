package metrics

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/orphans"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/report"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
)

var (
	workloads = prometheus.NewDesc(prefix+"workloads", "FailoverCleanups by phase and first reason.", []string{"phase", "reason"}, nil)
	oldest    = prometheus.NewDesc(prefix+"oldest_open_seconds", "Age of the oldest FailoverCleanup that has not ended.", nil, nil)
	decision  = prometheus.NewDesc(prefix+"oldest_decision_seconds", "Age of the oldest PlacementDecision of ours.", nil, nil)
	blind     = prometheus.NewDesc(prefix+"blind_agents", "Available clusters whose agent is silent or cannot see.", nil, nil)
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
	for _, desc := range []*prometheus.Desc{workloads, oldest, decision, blind} {
		out <- desc
	}
}

func (read fleetCollector) Collect(out chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	view := read()
	var open []*v1alpha1.FailoverCleanup
	for _, phase := range phases {
		cleanups := index.Find[*v1alpha1.FailoverCleanup](view, index.Phase(phase))
		for reason, count := range byFirstReason(cleanups) {
			gauge(workloads, count, string(phase), reason)
		}
		if !phase.Finished() {
			open = append(open, cleanups...)
		}
	}
	gauge(oldest, greatestAge(open))
	gauge(decision, greatestAge(index.Find[*ocm.Decision](view, index.Ours)))
	gauge(blind, blindAgents(view))
	if err := view.Err(); err != nil {
		out <- prometheus.NewInvalidMetric(workloads, err)
	}
}

func byFirstReason(cleanups []*v1alpha1.FailoverCleanup) map[string]float64 {
	known := map[string]string{}
	for _, rule := range orphans.Reasons() {
		known[rule.Reason] = rule.Reason
	}
	counts := map[string]float64{"": 0}
	for _, cleanup := range cleanups {
		reason := ""
		if len(cleanup.Status.Reasons) > 0 {
			reason = known[cleanup.Status.Reasons[0].Reason]
		}
		counts[reason]++
	}
	return counts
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
