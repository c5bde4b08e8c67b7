package main

import (
	"fmt"
	"time"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
)

// floodOfOrphans has more orphans than a report holds. To spare the cores they have no pods, and go by method Application.
func (b bench) floodOfOrphans() {
	b.Enable(b.East, b.West)
	b.StopManagers()
	t := b.timeline()
	scenario.Observe(b.Fleet, b.Hub, &v1alpha1.FailoverCleanup{}, func(c *v1alpha1.FailoverCleanup, _ bool) {
		t.note("cleaned "+c.Spec.ApplicationSet, c.Status.Phase == v1alpha1.PhaseCleaned)
	})
	// With a poll of 180 s, two thousand ApplicationSets would keep these two cores busy by themselves.
	workloads := t.away("flood", b.flood, scenario.Spec{
		Deployment: "spec: {replicas: 0}",
		Set: "spec: {generators: [{clusterDecisionResource: {configMapRef: acm-placement, requeueAfterSeconds: 3600, " +
			"labelSelector: {matchLabels: {cluster.open-cluster-management.io/placement: NAME}}}}]}",
	})
	largest, began := largestStatus(b.Fleet, "east"), time.Now()
	peak := peakMemory(b.RunManager(nil, "--log-level=info", "--method=application").PID())
	b.Must(b.Join(b.Context(), b.East))
	for _, w := range workloads {
		t.when("cleaned " + w.Name)
	}
	figure(fmt.Sprintf("%d orphans at once: all Cleaned after", len(workloads)), time.Since(began).Round(time.Second), nil, "", true)
	figure("  largest add-on status", fmt.Sprint(largest()>>10, " KiB"), nil, "under 500 KiB", largest() < 500<<10)
	figure("  the manager's peak memory", peak(), nil, "", true)
}
