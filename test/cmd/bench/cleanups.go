package main

import (
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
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
		if t.when("healthy " + w.Live()); w.Pull {
			t.when("healthy " + w.Old())
		}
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
	scenario.Observe(b.Fleet, b.Hub, &v1alpha1.FailoverCleanup{}, func(c *v1alpha1.FailoverCleanup, _ bool) {
		t.note(string(c.Status.Phase)+" "+c.Spec.ApplicationSet, true)
	})
	workloads := t.plant("one", 2*b.rounds+2, scenario.Spec{})
	manager := b.RunManager(nil, "--log-level=info")
	b.Enable(b.East, b.West)
	signal := func(signal syscall.Signal) {
		manager.Signal(signal)
		b.signalEastsAgent(signal)
	}
	measure := func(w *scenario.Workload, byHand bool) time.Duration {
		if b.quiet(); byHand {
			signal(syscall.SIGSTOP)
			defer signal(syscall.SIGCONT)
		}
		w.Demote()
		began := t.when("demoted " + w.Name)
		if byHand {
			t.runbook(w, true)
		}
		return t.gone(w).Sub(began)
	}
	// The first pair has Argo CD read east for the first time.
	measure(workloads[0], false)
	measure(workloads[1], true)
	var times rounds
	var ours []*scenario.Workload
	for pair := range slices.Chunk(workloads[2:], 2) {
		times.add(measure(pair[0], false), measure(pair[1], true))
		ours = append(ours, pair[0])
	}
	times.show("One workload, last check to gone", 1.25)
	t.showSteps(ours)
}

// showSteps gives the median time of each step of these clean-ups by decision.
func (t *timeline) showSteps(cleaned []*scenario.Workload) {
	names := []string{"hearing of the demotion", "the preview", "the comparison", "the adoption", "the fresh reads", "the cascade"}
	took := make([][]time.Duration, len(names))
	for _, w := range cleaned {
		decision := w.Name + "-decision-2"
		moments := []time.Time{
			t.when("demoted " + w.Name), t.when("Previewing " + w.Name), t.when("Adopting " + w.Name), t.when("created " + decision),
			t.when("Deleting " + w.Name), t.when("deleted " + decision), t.gone(w),
		}
		for i := range names {
			took[i] = append(took[i], moments[i+1].Sub(moments[i]))
		}
	}
	for i, name := range names {
		figure("  of that, "+name, median(took[i]), nil, "", true)
	}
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
