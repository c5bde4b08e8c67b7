package main

import (
	"fmt"
	"time"

	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
)

// delivered times method Agent. The last check to pass is manual mode, which the DRPC stops asking for.
func (b bench) delivered() {
	b.Enable(b.East, b.West)
	b.Use(sandbox.PullModel, sandbox.Subscriptions)
	t := b.timeline()
	for _, kind := range []struct {
		what, stem string
		spec       scenario.Spec
	}{{"pull-model workload", "pull", scenario.Spec{Pull: true}}, {"Subscription", "sub", scenario.Spec{Subscribed: &scenario.Subscribed{}}}} {
		measure := func(name string, clean func(*scenario.Workload)) time.Duration {
			kind.spec.Name = name
			w := b.Stranded(kind.spec)
			b.awaitIdle(b.West.Process(sandbox.ApplicationController).PID())
			began := time.Now()
			clean(w)
			return t.gone(w).Sub(began)
		}
		var times rounds
		for i := range b.rounds {
			times.add(measure(fmt.Sprintf("%s%04d", kind.stem, 2*i), func(w *scenario.Workload) { w.Release() }),
				measure(fmt.Sprintf("%s%04d", kind.stem, 2*i+1), func(w *scenario.Workload) { w.Delete(w.East, w.Delivered(w.East)[0]) }))
		}
		ours := median(times.ours)
		figure(fmt.Sprintf("One %s, last check to gone (median of %d)", kind.what, b.rounds), ours, median(times.baseline), "under 5 s", ours < 5*time.Second)
	}
}
