// Package metrics holds the manager's Prometheus metrics. Each label has a bounded set of values, and only open clean-ups and
// moves name a workload.
package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
)

const prefix = "failover_cleanup_"

var factory = promauto.With(metrics.Registry)

// What the controllers count.
var (
	CleanupSeconds = factory.NewHistogramVec(prometheus.HistogramOpts{
		Name: prefix + "duration_seconds", Help: "Time from the start of the last preview to Cleaned.",
		Buckets: prometheus.ExponentialBuckets(0.25, 2, 13),
	}, []string{"method"})
	DecisionSeconds = factory.NewHistogram(prometheus.HistogramOpts{
		Name: prefix + "decision_lifetime_seconds", Help: "Life of our PlacementDecisions, during which Ramen waits.",
		Buckets: prometheus.ExponentialBuckets(0.05, 2, 11),
	})
	Refreshes = factory.NewCounter(prometheus.CounterOpts{
		Name: prefix + "applicationset_refreshes_total", Help: "Refreshes of ApplicationSets that lacked an Application.",
	})
	Nudges = factory.NewCounterVec(prometheus.CounterOpts{
		Name: prefix + "move_nudges_total", Help: "Annotations that were written to hasten moves, by what got them.",
	}, []string{"object"})
	moveSeconds = factory.NewHistogramVec(prometheus.HistogramOpts{
		Name: prefix + "move_seconds", Help: "Time from asking for a move until the workload ran on its new cluster, and until PeerReady.",
		Buckets: prometheus.ExponentialBuckets(2, 2, 13),
	}, []string{"action", "until"})
	GuardedPolicies = factory.NewCounter(prometheus.CounterOpts{
		Name: prefix + "guarded_policies_total", Help: "Policy copies given an owner, so that Argo CD does not prune them.",
	})
)

// ObserveMove counts the times that are known of a move that has finished.
func ObserveMove(move *v1alpha1.WorkloadMove) {
	asked := move.Status.AskedAt
	for until, at := range map[string]*metav1.Time{"running": move.Status.NewRunningAt, "peer_ready": move.Status.PeerReadyAt} {
		if asked != nil && at != nil {
			moveSeconds.WithLabelValues(move.Spec.Action, until).Observe(at.Sub(asked.Time).Seconds())
		}
	}
}
