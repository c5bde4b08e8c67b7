package main

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

// keeping times a clean-up that takes its own snapshot, against one with keeping off. The last check to pass is manual mode.
func (b bench) keeping() {
	b.Enable(b.East, b.West)
	b.Use(sandbox.PullModel, sandbox.Snapshots)
	t := b.timeline()
	scenario.Observe(b.Fleet, b.East, kube.Untyped(standin.SnapshotKind, "", ""), func(o *unstructured.Unstructured, _ bool) {
		ready, _, _ := unstructured.NestedBool(o.Object, "status", "readyToUse")
		t.note("snapshot "+o.GetNamespace(), true)
		t.note("snapshot ready "+o.GetNamespace(), ready)
	})
	measure := func(name, keepFor string) time.Duration {
		w := b.Stranded(scenario.Spec{Name: name, Pull: true})
		b.awaitIdle(b.West.Process(sandbox.ApplicationController).PID())
		began := time.Now()
		w.Merge(b.Hub, w.DRPCObject(), "metadata: {annotations: {cleanup.open-cluster-management.io/mode: null, cleanup.open-cluster-management.io/keep-data: '"+keepFor+"'}}")
		return t.gone(w).Sub(began)
	}
	var times rounds
	var snapshots, excess []time.Duration
	for i := range b.rounds {
		name := fmt.Sprintf("kept%04d", i)
		times.add(measure(name, "7d"), measure(fmt.Sprintf("plain%04d", i), "0"))
		snapshots = append(snapshots, t.when("snapshot ready "+name).Sub(t.when("snapshot "+name)))
		excess = append(excess, times.ours[i]-times.baseline[i]-snapshots[i])
	}
	figure(fmt.Sprintf("One clean-up with keeping on, and off (median of %d)", b.rounds), median(times.ours), median(times.baseline), "", true)
	figure("  its snapshot", median(snapshots), nil, "", true)
	figure("  what keeping adds beyond the snapshot", median(excess), nil, "at most 1 s", median(excess) <= time.Second)
}
