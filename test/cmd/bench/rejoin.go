package main

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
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

func (t *timeline) decisionLife(workloads []*scenario.Workload) time.Duration {
	lives := make([]time.Duration, len(workloads))
	for i, w := range workloads {
		lives[i] = t.when("deleted " + w.Name + "-decision-2").Sub(t.when("created " + w.Name + "-decision-2"))
	}
	return percentile(lives, 50)
}

type rejoinFigures struct {
	all, slowest, decisionLife time.Duration
	// untilRefresh and untilApplication count from each new set's decision.
	untilRefresh, untilApplication []time.Duration
	cpu                            map[string]time.Duration
}

// processes gives the ids of the programs that share the cores, by what they are.
func (b bench) processes(manager *standin.Container) map[string][]int {
	pid := func(c *sandbox.Cluster, name string) int { return c.Process(name).PID() }
	all := map[string][]int{
		"the hub's API server":            {pid(b.Hub, "kube-apiserver")},
		"Argo CD":                         {pid(b.Hub, sandbox.ApplicationController), pid(b.Hub, sandbox.ApplicationSetController), pid(b.Hub, "repo-server")},
		"the clusters' API servers":       {pid(b.East, "kube-apiserver"), pid(b.West, "kube-apiserver")},
		"the stand-ins and the benchmark": {os.Getpid()},
	}
	if manager != nil {
		all["the manager"], all["the agent"] = []int{manager.PID()}, []int{b.East.Kubelet.Containers()[0].PID()}
	}
	return all
}

// rejoinBy times a cluster's return, beside one stuck workload and while new ApplicationSets get their decisions.
// By hand, each of those is refreshed at once too, so that both runs have the same load.
func (b bench) rejoinBy(hand bool) rejoinFigures {
	b.Enable(b.West, b.East)
	b.StopManagers()
	if hand {
		b.Disable(b.East)
	}
	t := b.timeline()
	workloads := t.away("shop", b.rejoining+1, scenario.Spec{})
	stuck, workloads := workloads[0], workloads[1:]
	b.Merge(b.East, kube.Named(&corev1.PersistentVolumeClaim{}, stuck.Namespace, stuck.Name+"-data"), "metadata: {finalizers: [example.com/never]}")
	sets := make([]*scenario.Workload, b.prompts)
	b.each(len(sets), 4, func(i int) error {
		sets[i] = b.LoseTheRace(scenario.Spec{Name: fmt.Sprintf("new%04d", i), Repository: stuck.Repository, Set: "spec: {template: {spec: {source: {path: " + stuck.Name + "}}}}"})
		return nil
	})
	var manager *standin.Container
	if b.quiet(); !hand {
		manager = b.RunManager(nil, "--log-level=info")
		b.awaitIdle(manager.PID())
	}

	began, cpu := time.Now(), cpuSince(b.processes(manager))
	b.Must(b.Join(b.Context(), b.East))
	var prompting sync.WaitGroup
	prompting.Go(func() {
		for _, set := range sets {
			time.Sleep(500 * time.Millisecond)
			if b.Decide(set.Name, 1, "", "west"); hand {
				b.Refresh(set.Name)
			}
		}
	})
	if hand {
		b.each(len(workloads), 4, func(i int) error {
			t.when("demoted " + workloads[i].Name)
			t.runbook(workloads[i], true)
			return nil
		})
	}
	figures := rejoinFigures{all: t.lastGone(workloads, began), cpu: cpu(), decisionLife: t.decisionLife(workloads)}
	prompting.Wait()
	for _, set := range sets {
		decided := t.when("decided " + set.Name + "-decision-1")
		figures.untilRefresh = append(figures.untilRefresh, t.when("refreshed "+set.Name).Sub(decided))
		figures.untilApplication = append(figures.untilApplication, t.when("created "+set.Live()).Sub(decided))
	}
	return figures
}

// rejoinSteps has the bare runbook and the add-on take turns, since a machine's speed drifts.
func rejoinSteps(rounds int) []func(bench) {
	var ours, bare []rejoinFigures
	return slices.Repeat([]func(bench){
		func(b bench) { bare = append(bare, b.rejoinBy(true)) },
		func(b bench) {
			if ours = append(ours, b.rejoinBy(false)); len(ours) == rounds {
				b.showRejoin(pooled(ours), pooled(bare))
			}
		},
	}, rounds)
}

// pooled gives the fastest round, with the new sets' waits of all rounds.
func pooled(rounds []rejoinFigures) rejoinFigures {
	best := slices.MinFunc(rounds, func(a, b rejoinFigures) int { return cmp.Compare(a.all, b.all) })
	best.untilRefresh, best.untilApplication = nil, nil
	for _, round := range rounds {
		best.slowest = max(best.slowest, round.all)
		best.untilRefresh, best.untilApplication = append(best.untilRefresh, round.untilRefresh...), append(best.untilApplication, round.untilApplication...)
	}
	return best
}

func (b bench) showRejoin(ours, bare rejoinFigures) {
	figure(fmt.Sprintf("%d workloads on a cluster that rejoins, beside a stuck one", b.rejoining), ours.all, bare.all, "at most 2 times the bare runbook", ours.all <= 2*bare.all)
	if b.rejoins > 1 {
		figure(fmt.Sprintf("  that was the fastest of %d rounds; the slowest", b.rejoins), ours.slowest, bare.slowest, "", true)
	}
	figure("  median life of the decision", ours.decisionLife, bare.decisionLife, "under 1.5 s", ours.decisionLife < 1500*time.Millisecond)
	slowest := percentile(ours.untilApplication, 99)
	figure(fmt.Sprintf("  a new set's first Application meanwhile (p99 of %d)", len(ours.untilApplication)), slowest, percentile(bare.untilApplication, 99), "under 1 s", slowest < time.Second)
	figure("  the same, median", percentile(ours.untilApplication, 50), percentile(bare.untilApplication, 50), "", true)
	figure("  the part of that until the refresh, p99", percentile(ours.untilRefresh, 99), percentile(bare.untilRefresh, 99), "", true)
	figure("  the same, median", percentile(ours.untilRefresh, 50), percentile(bare.untilRefresh, 50), "", true)
	for _, name := range slices.Sorted(maps.Keys(ours.cpu)) {
		figure("  CPU time for each workload: "+name, ours.cpu[name]/time.Duration(b.rejoining), bare.cpu[name]/time.Duration(b.rejoining), "", true)
	}
}
