package main

import (
	"encoding/json"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/test/kube"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

// plant leaves so many orphans, from one repository, and waits for their live copies.
func (t *timeline) plant(stem string, count int, spec scenario.Spec) []*scenario.Workload {
	repository, files := t.NewRepository(stem), map[string]string{}
	workloads := make([]*scenario.Workload, count)
	for i := range workloads {
		spec.Name, spec.Repository = fmt.Sprintf("%s%04d", stem, i), &repository
		workloads[i] = t.Workload(spec)
		files[spec.Name+"/all.yaml"] = workloads[i].Manifests()
	}
	repository.Commit(files)
	t.each(count, 4, func(i int) error {
		w := workloads[i].Plant()
		t.when("decided " + w.Name + "-decision-1")
		w.Refresh(w.Name)
		t.when("healthy " + w.Live())
		return nil
	})
	return workloads
}

// runbook is the vendor's procedure with no check. With refresh it has no wait either.
func (t *timeline) runbook(w *scenario.Workload, refresh bool) {
	decision := w.Decide(w.Name, 2, "FailoverCleanup", "east")
	if refresh {
		w.Refresh(w.Name)
	}
	t.when("created " + w.Old())
	w.Delete(w.Hub, decision)
	if refresh {
		w.Refresh(w.Name)
	}
	t.gone(w)
}

// quiet waits for the programs to finish with what was planted.
func (b bench) quiet() {
	b.awaitIdle(b.Hub.Process("application-controller").PID())
}

func (b bench) oneWorkload() {
	b.StopManagers()
	t := b.timeline()
	workloads := t.plant("one", 2*b.rounds+2, scenario.Spec{})
	measure := func(workloads []*scenario.Workload, clean func(*scenario.Workload)) time.Duration {
		var samples []time.Duration
		for _, w := range workloads {
			b.quiet()
			w.Demote()
			began := t.when("demoted " + w.Name)
			clean(w)
			samples = append(samples, t.gone(w).Sub(began))
		}
		// The first has Argo CD read east for the first time.
		return percentile(samples[1:], 50)
	}
	bare := measure(workloads[:b.rounds+1], func(w *scenario.Workload) { t.runbook(w, true) })
	b.RunManager(nil, "--log-level=info")
	b.Enable(b.East, b.West)
	ours := measure(workloads[b.rounds+1:], func(*scenario.Workload) {})
	figure(fmt.Sprintf("One workload, last check to gone (median of %d)", b.rounds), ours, bare, "at most 2 times the bare runbook", ours <= 2*bare)
}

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

type rejoinFigures struct{ all, decisionLife, promptMedian, promptP99 time.Duration }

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
	if b.quiet(); !hand {
		b.awaitIdle(b.RunManager(nil, "--log-level=info").PID())
	}

	began := time.Now()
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
	all := t.lastGone(workloads, began)
	prompting.Wait()
	waits := make([]time.Duration, len(sets))
	for i, set := range sets {
		waits[i] = t.when("created " + set.Live()).Sub(t.when("decided " + set.Name + "-decision-1"))
	}
	return rejoinFigures{all, t.decisionLife(workloads), percentile(waits, 50), percentile(waits, 99)}
}

func (b bench) rejoinByHand() { *b.byHand = b.rejoinBy(true) }

func (b bench) rejoin() {
	ours, bare := b.rejoinBy(false), b.byHand
	figure(fmt.Sprintf("%d workloads on a cluster that rejoins, beside a stuck one", b.rejoining), ours.all, bare.all, "at most 2 times the bare runbook", ours.all <= 2*bare.all)
	figure("  median life of the decision", ours.decisionLife, bare.decisionLife, "under 1.5 s", ours.decisionLife < 1500*time.Millisecond)
	figure(fmt.Sprintf("  a new set's first Application meanwhile (p99 of %d)", b.prompts), ours.promptP99, bare.promptP99, "under 1 s", ours.promptP99 < time.Second)
	figure("  the same, median", ours.promptMedian, bare.promptMedian, "", true)
}

// waits measures what Argo CD's own timers cost, with no manager running.
func (b bench) waits() {
	b.StopManagers()
	t := b.timeline()
	w, set := t.plant("written", 1, scenario.Spec{})[0].Demote(), b.LoseTheRace(scenario.Spec{Name: "stock"})
	b.Decide(set.Name, 1, "", "west")
	began := t.when("demoted " + w.Name)
	t.runbook(w, false)
	figure("One workload, by the runbook as written", nil, t.gone(w).Sub(began), "", true)
	figure("A new set's first Application, by Argo CD's retry", nil, t.when("created "+set.Live()).Sub(t.when("decided stock-decision-1")), "", true)
}

// largestStatus follows the size of a ManagedClusterAddOn as the API server sends it, managed fields included.
func largestStatus(f scenario.Fleet, cluster string) func() int64 {
	var largest atomic.Int64
	events, err := f.Hub.Watch(f.Context(), &addonv1alpha1.ManagedClusterAddOnList{}, client.InNamespace(cluster))
	f.Must(err)
	f.Cleanup(events.Stop)
	go func() {
		for event := range events.ResultChan() {
			data, _ := json.Marshal(event.Object)
			largest.Store(max(largest.Load(), int64(len(data))))
		}
	}()
	return largest.Load
}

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
