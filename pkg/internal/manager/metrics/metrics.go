// Package metrics holds the manager's Prometheus metrics. Each label has a bounded set of values, and none names a workload.
package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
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
	GuardedPolicies = factory.NewCounter(prometheus.CounterOpts{
		Name: prefix + "guarded_policies_total", Help: "Policy copies given an owner, so that Argo CD does not prune them.",
	})
)
