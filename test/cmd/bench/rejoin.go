package main

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

// away plants orphans while east is cut off, so that Ramen demotes them all when it rejoins.
func (t *timeline) away(stem string, count int, spec scenario.Spec) []*scenario.Workload {
	t.Must(t.Leave(t.Context(), t.East))
	spec.Ramen = standin.RamenRuns
	return t.plant(stem, count, spec)
}

func (t *timeline) lastGone(workloads []*scenario.Workload, began time.Time) (took time.Duration) {
	for _, w := range workloads {
		took = max(took, t.gone(w).Sub(began))
	}
	return took
}

// way is how a rejoining cluster's orphans are removed.
type way struct {
	name string
	pull bool
	// byHand removes one orphan with no add-on. Without it, the manager runs.
	byHand func(*timeline, *scenario.Workload)
	goal   float64
}

var (
	bareRunbook = way{name: "by the bare runbook", byHand: func(t *timeline, w *scenario.Workload) { t.runbook(w, true) }}
	byDefault   = way{name: "with the default settings", goal: 1.25}
	// The script does not wait for one deletion before it starts the next.
	byScript = way{name: "by script", pull: true, byHand: func(_ *timeline, w *scenario.Workload) { w.Delete(w.East, w.Delivered(w.East)[0]) }}
	byAgent  = way{name: "by method Agent", pull: true, goal: 1.5}
)

type rejoinFigures struct {
	all time.Duration
	// untilApplication counts from each new set's decision.
	untilApplication []time.Duration
	cpu              map[string]time.Duration
	requests         map[string]float64
}

// processes gives the ids of the programs that share the cores, by what they are.
func (b bench) processes(manager *standin.Container) map[string][]int {
	pids := func(name string, clusters ...*sandbox.Cluster) (all []int) {
		for _, c := range clusters {
			if p := c.Process(name); p != nil {
				all = append(all, p.PID())
			}
		}
		return all
	}
	all := map[string][]int{
		"the hub's API server": pids("kube-apiserver", b.Hub),
		"Argo CD": slices.Concat(pids(sandbox.ApplicationSetController, b.Hub),
			pids(sandbox.ApplicationController, b.Hub, b.East, b.West), pids("repo-server", b.Hub, b.East, b.West)),
		"the clusters' API servers":       pids("kube-apiserver", b.East, b.West),
		"the stand-ins and the benchmark": {os.Getpid()},
	}
	if manager != nil {
		all["the manager"], all["the agents"] = []int{manager.PID()}, []int{b.East.Kubelet.Containers()[0].PID(), b.West.Kubelet.Containers()[0].PID()}
	}
	return all
}

// rejoinBy times a cluster's return, beside one stuck workload and while new ApplicationSets get their decisions.
// By hand, each of those is refreshed at once too, so that both runs have the same load.
func (b bench) rejoinBy(how way) rejoinFigures {
	if how.byHand == nil {
		b.Enable(b.West, b.East)
	}
	b.StopManagers()
	// The agent of a cluster that is away reports nothing, so no clean-up is opened before the clock starts.
	b.signalEastsAgent(syscall.SIGSTOP)
	t := b.timeline()
	if how.pull {
		b.Use(sandbox.PullModel)
		t.followApplications(b.East)
		t.followApplications(b.West)
	}
	workloads := t.away("shop", b.rejoining+1, scenario.Spec{Pull: how.pull})
	stuck, workloads := workloads[0], workloads[1:]
	b.Merge(b.East, kube.Named(&corev1.PersistentVolumeClaim{}, stuck.Namespace, stuck.Name+"-data"), "metadata: {finalizers: [example.com/never]}")
	sets := make([]*scenario.Workload, b.newSets)
	b.each(len(sets), 4, func(i int) error {
		sets[i] = b.LoseTheRace(scenario.Spec{Name: fmt.Sprintf("new%04d", i), Repository: stuck.Repository, Set: "spec: {template: {spec: {source: {path: " + stuck.Name + "}}}}"})
		return nil
	})
	var manager *standin.Container
	if b.quiet(); how.byHand == nil {
		manager = b.RunManager(nil, "--log-level=info")
		b.awaitIdle(manager.PID())
	}

	requests, began, cpu := b.requestsSince(b.Hub), time.Now(), cpuSince(b.processes(manager))
	b.signalEastsAgent(syscall.SIGCONT)
	b.Must(b.Join(b.Context(), b.East))
	var deciding sync.WaitGroup
	deciding.Go(func() {
		for _, set := range sets {
			time.Sleep(500 * time.Millisecond)
			if b.Decide(set.Name, 1, "", "west"); how.byHand != nil {
				b.Refresh(set.Name)
			}
		}
	})
	if how.byHand != nil {
		b.each(len(workloads), 4, func(i int) error {
			t.when("demoted " + workloads[i].Name)
			how.byHand(t, workloads[i])
			return nil
		})
	}
	figures := rejoinFigures{all: t.lastGone(workloads, began), cpu: cpu(), requests: requests()}
	deciding.Wait()
	for _, set := range sets {
		figures.untilApplication = append(figures.untilApplication, t.when("created "+set.Live()).Sub(t.when("decided "+set.Name+"-decision-1")))
	}
	return figures
}

func (b bench) signalEastsAgent(signal syscall.Signal) {
	for _, agent := range b.East.Kubelet.Containers() {
		agent.Signal(signal)
	}
}

// rejoinSteps has the ways take turns. The first is the baseline.
func rejoinSteps(count int, ways ...way) []func(bench) {
	results := make([][]rejoinFigures, len(ways))
	var round []func(bench)
	for i, how := range ways {
		round = append(round, func(b bench) {
			figures := b.rejoinBy(how)
			results[i] = append(results[i], figures)
			fmt.Fprintf(os.Stderr, "(round %d of %d, %s: %s)\n", len(results[i]), count, how.name, figures.all.Round(100*time.Millisecond))
			if i > 0 && len(results[i]) == count {
				b.showRejoin(how, results[i], results[0])
			}
		})
	}
	return slices.Repeat(round, count)
}

// medianOf gives the median over the rounds of one of their figures.
func medianOf[T cmp.Ordered](all []rejoinFigures, pick func(rejoinFigures) T) T {
	var samples []T
	for _, round := range all {
		samples = append(samples, pick(round))
	}
	return median(samples)
}

func (b bench) showRejoin(how way, ours, bare []rejoinFigures) {
	var times, waits rounds
	for i := range ours {
		times.add(ours[i].all, bare[i].all)
		waits.ours, waits.baseline = append(waits.ours, ours[i].untilApplication...), append(waits.baseline, bare[i].untilApplication...)
	}
	times.show(fmt.Sprintf("%d on a cluster that rejoins, %s", b.rejoining, how.name), how.goal)
	slowest := percentile(waits.ours, 99)
	figure(fmt.Sprintf("  a new set's first Application meanwhile (p99 of %d)", len(waits.ours)), slowest, percentile(waits.baseline, 99), "under 1 s", slowest < time.Second)
	for _, name := range slices.Sorted(maps.Keys(ours[0].cpu)) {
		each := func(round rejoinFigures) time.Duration { return round.cpu[name] / time.Duration(b.rejoining) }
		figure("  CPU time for each: "+name, medianOf(ours, each), medianOf(bare, each), "", true)
	}
	for _, name := range slices.Sorted(maps.Keys(ours[0].requests)) {
		each := func(round rejoinFigures) float64 {
			return math.Round(10*round.requests[name]/float64(b.rejoining)) / 10
		}
		if medianOf(ours, each)+medianOf(bare, each) >= 0.3 {
			figure("  requests for each: "+name, medianOf(ours, each), medianOf(bare, each), "", true)
		}
	}
}
