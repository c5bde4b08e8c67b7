package main

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

// The three ways in which workloads are moved.
const (
	stock = "stock"
	ours  = "ours"
	// floor is stock with every poll at one second.
	floor = "floor"
)

// What is measured of each move.
const (
	failoverToPod   = "failover, until the new pod runs"
	returnToReady   = "from the old cluster's return to PeerReady"
	returnToStop    = "from that return until the old pod is told to stop"
	returnToGone    = "from that return until the old pod has gone"
	relocationToPod = "relocation, until the new pod runs"
	downtime        = "a relocation's downtime"
)

const argoCDPoll = 180 * time.Second

type movedKind struct {
	name string
	spec scenario.Spec
	// waitsForArgoCD is set where the goals ask for more.
	waitsForArgoCD bool
}

var movedKinds = []movedKind{
	{name: "push", waitsForArgoCD: true}, {name: "pull", spec: scenario.Spec{Pull: true}, waitsForArgoCD: true},
	{name: "subscription", spec: scenario.Spec{Subscribed: &scenario.Subscribed{}}}, {name: "discovered", spec: scenario.Spec{Discovered: true}},
}

// moveTimes has, by way and then by kind and figure, a time for each phase of the polls.
type moveTimes map[string]map[[2]string][]time.Duration

func movesSteps(ways []string) (steps []func(bench)) {
	times := moveTimes{}
	for i, way := range ways {
		steps = append(steps, func(b bench) {
			if !b.RealRamen() {
				fmt.Println("Section moves is left out: it needs RAMEN_ASSETS.")
				return
			}
			if times[way] = b.movesBy(way); i == len(ways)-1 {
				times.show()
			}
		})
	}
	return steps
}

func (b bench) movable(name string, spec scenario.Spec, way string) *scenario.Workload {
	poll := argoCDPoll
	if way == floor {
		poll = time.Second
	}
	spec.Name, spec.Set, spec.LateSet = name, scenario.PollsEvery(poll), true
	spec.Deployment = "spec: {template: {metadata: {labels: {" + standin.SlowToStop + ": 'true'}}, spec: {terminationGracePeriodSeconds: 10}}}"
	if spec.Discovered {
		spec.DRPC = "{metadata: {annotations: {" + v1alpha1.ApproveAnnotation + ": 'DiscoveredApplication,OnlyRunningCopy'}}, spec: {kubeObjectProtection: {captureInterval: 1m}}}"
	}
	return b.Workload(spec)
}

// prepare runs the add-on only for our own way.
func (b bench) prepare(way string) {
	if way == ours {
		b.Enable(b.East, b.West)
	} else {
		b.StopManagers()
	}
}

// spreadPolls has the ith workload's move, which starts at starts(i), find phase(i) of Argo CD's poll left. A refresh does not
// move the next poll, so each ApplicationSet polls quickly until its moment. The views all get one phase, which begins now.
func (b bench) spreadPolls(all []*scenario.Workload, way string, phase func(i int) float64, starts func(i int) time.Duration) {
	if way == floor {
		return
	}
	b.SetViewInterval(standin.ACMViewInterval)
	if way == ours {
		// Ours does not wait for Argo CD's poll, whatever its phase.
		time.Sleep(standin.ACMViewInterval)
		return
	}
	quick, begin := time.Duration(1+len(all)/10)*time.Second, time.After(argoCDPoll)
	var changes sync.WaitGroup
	for i, w := range all {
		if w.Subscribed == nil && !w.Discovered {
			changes.Go(func() {
				moment := time.After((starts(i) + time.Duration(phase(i)*float64(argoCDPoll))) % argoCDPoll)
				b.Merge(b.Hub, scenario.Set(w.Name), w.Fill(scenario.PollsEvery(quick)))
				<-moment
				b.Merge(b.Hub, scenario.Set(w.Name), w.Fill(scenario.PollsEvery(argoCDPoll)))
			})
		}
	}
	changes.Wait()
	<-begin
}

// startOf spreads the moves of one kind evenly over the views' interval, and keeps two cores from being what is measured.
func (b bench) startOf(i int) time.Duration {
	step := standin.ACMViewInterval / time.Duration(b.phases)
	return step/2 + time.Duration(i)*(standin.ACMViewInterval+step)/time.Duration(len(movedKinds))
}

// movesBy relocates workloads of each kind to west, loses west, fails them over, and brings west back.
func (b bench) movesBy(way string) map[[2]string][]time.Duration {
	b.prepare(way)
	b.Use(sandbox.PullModel, sandbox.Subscriptions)
	var all []*scenario.Workload
	for phase := range b.phases {
		for _, kind := range movedKinds {
			all = append(all, b.movable(fmt.Sprint(kind.name, phase), kind.spec, way))
		}
	}
	b.each(len(all), 4, func(i int) error { all[i].Launch(); return nil })
	for _, w := range all {
		w.AwaitDeployed()
	}
	t, times := b.moveTimeline(all, way), map[[2]string][]time.Duration{}
	note := func(i int, figure string, took time.Duration) {
		key := [2]string{movedKinds[i%len(movedKinds)].name, figure}
		times[key] = append(times[key], took)
		fmt.Fprintf(os.Stderr, "(%s, %s, %s: %s)\n", way, all[i].Name, figure, took.Round(100*time.Millisecond))
	}
	spread := func() {
		b.spreadPolls(all, way, func(i int) float64 { return (float64(i/len(movedKinds)) + 0.5) / float64(b.phases) }, b.startOf)
	}

	spread()
	asked := b.inTurn(all, func(w *scenario.Workload) { w.Relocate(b.West) })
	for i, w := range all {
		running := t.when("running on west " + w.Name)
		note(i, relocationToPod, running.Sub(asked[i]))
		note(i, downtime, running.Sub(t.when("stopping on east "+w.Name)))
	}
	b.SetViewInterval(standin.ShortViewInterval)
	for _, w := range all {
		w.ReadViews()
		w.AwaitPeerReady(ramenv1.Relocated)
		w.AwaitProtectedOn(b.West)
	}

	spread()
	b.Must(b.Leave(b.Context(), b.West))
	b.West.Lose()
	t.watchPods(b.East, "again ")
	asked = b.inTurn(all, func(w *scenario.Workload) { w.FailOver(b.East) })
	for i, w := range all {
		note(i, failoverToPod, t.when("again running on east "+w.Name).Sub(asked[i]))
	}
	for _, w := range all {
		w.AwaitFailedOver()
	}

	b.Must(b.West.Start(b.Context()))
	t.helpOn(b.West, all, way)
	t.watchPods(b.West, "again ")
	returned := time.Now()
	b.Must(b.Join(b.Context(), b.West))
	for i, w := range all {
		note(i, returnToReady, t.when("ready FailedOver "+w.Name).Sub(returned))
		note(i, returnToStop, t.when("again stopping on west "+w.Name).Sub(returned))
		note(i, returnToGone, t.when("again gone from west "+w.Name).Sub(returned))
	}
	return times
}

// inTurn gives the time at which each move was asked for.
func (b bench) inTurn(all []*scenario.Workload, ask func(*scenario.Workload)) (asked []time.Time) {
	began := time.Now()
	for i, w := range all {
		time.Sleep(time.Until(began.Add(b.startOf(i))))
		asked = append(asked, time.Now())
		ask(w)
	}
	return asked
}

func (times moveTimes) show() {
	for _, what := range []string{failoverToPod, returnToReady, returnToStop, returnToGone, relocationToPod, downtime} {
		fmt.Println(what)
		for _, kind := range movedKinds {
			of := func(way string) time.Duration {
				return median(times[way][[2]string{kind.name, what}]).Round(100 * time.Millisecond)
			}
			if len(times) < 3 || what == returnToStop || what == returnToGone {
				for _, way := range slices.Sorted(maps.Keys(times)) {
					figure("  "+kind.name+", "+way, of(way), nil, "", true)
				}
				continue
			}
			quicker := of(stock).Seconds() / of(ours).Seconds()
			goal := goalFor(what, kind)
			figure(fmt.Sprintf("  %s, against stock: %.1f times quicker", kind.name, quicker), of(ours), of(stock), goalText(goal), quicker >= goal)
			near := of(ours) <= slices.Max([]time.Duration{of(floor) * 5 / 4, of(floor) + 3*time.Second})
			figure("    against the floor", of(ours), of(floor), "within 1.25 times, or 3 s", near)
		}
	}
}

func goalFor(what string, kind movedKind) float64 {
	switch {
	case what == downtime:
		return 1
	case what == failoverToPod && kind.waitsForArgoCD:
		return 10
	case what == failoverToPod:
		return 0
	case kind.waitsForArgoCD:
		return 8
	}
	return 3
}

func goalText(goal float64) string {
	if goal == 0 {
		return ""
	}
	return fmt.Sprintf("at least %v times", goal)
}
