package main

import (
	"fmt"
	"time"

	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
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
	b.awaitIdle(b.Hub.Process(sandbox.ApplicationController).PID())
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
