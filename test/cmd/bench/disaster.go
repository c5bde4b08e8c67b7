package main

import (
	"fmt"
	"slices"
	"time"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"
	"golang.org/x/sync/errgroup"

	"github.com/failover-cleanup/failover-cleanup/test/scenario"
)

// disaster plants nothing, and so also runs on real OCM and Ramen. It counts from the old VRG's demotion to PeerReady.
func (b bench) disaster() {
	b.Enable(b.East, b.West)
	measure := func(name string, byHand bool) time.Duration {
		spec := scenario.Spec{Name: name, Version: b.RamenVersions()[len(b.RamenVersions())-1]}
		if byHand {
			spec.Set = `metadata: {annotations: {cleanup.open-cluster-management.io/skip: "true"}}`
		}
		w := b.Workload(spec).Deploy()
		w.Disaster()
		b.AwaitAgent(b.West)
		b.Must(b.East.Start(b.Context()))
		t := b.timeline()
		scenario.Observe(b.Fleet, b.Hub, &ramenv1.DRPlacementControl{}, func(drpc *ramenv1.DRPlacementControl, _ bool) {
			t.note("ready "+drpc.Name, drpc.Status.Progression == ramenv1.ProgressionCompleted)
		})
		var joined errgroup.Group
		joined.Go(func() error { return b.Join(b.Context(), b.East) })
		began := t.when("demoted " + name)
		if byHand {
			t.runbook(w, true)
		}
		b.Must(joined.Wait())
		w.AwaitMended()
		return t.when("ready " + name).Sub(began)
	}
	var times rounds
	var excess []time.Duration
	for i := range b.longRounds {
		times.add(measure(fmt.Sprint("ours", i), false), measure(fmt.Sprint("bare", i), true))
		excess = append(excess, times.ours[i]-times.baseline[i])
	}
	figure(fmt.Sprintf("After a hub loss, demotion to PeerReady (median of %d)", b.longRounds), median(times.ours), median(times.baseline), "", true)
	figure(fmt.Sprintf("  the excess; its rounds went from %.1f to %.1f s", slices.Min(excess).Seconds(), slices.Max(excess).Seconds()),
		median(excess), nil, "at most 2 s", median(excess) <= 2*time.Second)
}
