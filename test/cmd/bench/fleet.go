package main

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

type fleetFigures struct {
	peak, heap                 mebibytes
	firstCPU, restartCPU       time.Duration
	restart, change, changeCPU time.Duration
}

// fleet is objects in a real API server. No Argo CD runs there, and no agent stands behind any cluster but one.
func (b bench) fleet() {
	env := b.shippedAgentEnv()
	tenth, small := b.manage(b.clusters / 10)
	tenth.Hub.Lose()
	f, large := b.manage(b.clusters)
	figure(fmt.Sprintf("Manager, %d clusters, %d workloads (baseline: a tenth)", b.clusters, b.clusters*2/7), nil, nil, "", true)
	figure("  peak memory", large.peak, small.peak, "under 512 MiB, at most 10 times", large.peak < 512 && large.peak <= 10*small.peak)
	figure("  live heap", large.heap, small.heap, "", true)
	figure("  CPU time to set up every cluster", large.firstCPU, small.firstCPU, "at most 10 times", large.firstCPU <= 10*small.firstCPU)
	figure("  CPU time of a restart", large.restartCPU, small.restartCPU, "at most 10 times", large.restartCPU <= 10*small.restartCPU)
	figure("  time from a restart to idle", large.restart, small.restart, "", true)
	figure("  one DRPC's change: to the new roster (median of 50)", large.change, small.change, "the same, within a half", 2*large.change <= 3*small.change)
	figure("  one DRPC's change: CPU time (median of 50)", large.changeCPU, small.changeCPU, "the same, within a half", 2*large.changeCPU <= 3*small.changeCPU)
	b.settledFleet(f, env)
}

func (b bench) manage(clusters int) (scenario.Fleet, fleetFigures) {
	f := b.Bare("fleet", sandbox.OCMCRDs, sandbox.ArgoCDCRDs, sandbox.RamenHubCRDs, sandbox.RamenClusterCRDs, sandbox.PolicyCRD)
	f.Apply(f.Hub, sandbox.Namespace(scenario.GitOps))
	f.Must(b.Install(b.Context(), f.Hub))
	b.populate(f, clusters)

	var figures fleetFigures
	manager := f.RunManager(nil, "--log-level=info")
	peak := peakMemory(manager.PID())
	f.Within(30*time.Minute, "every cluster has its ManifestWork", func() error {
		b.awaitIdle(manager.PID())
		var works workv1.ManifestWorkList
		return errors.Join(f.Hub.List(b.Context(), &works), scenario.Want(len(works.Items) == clusters, "%d have", len(works.Items)))
	})
	figures.firstCPU, figures.peak = cpuTime(manager.PID()), peak()
	manager.Kill()

	began := time.Now()
	manager = f.RunManager(nil, "--log-level=info")
	peak = peakMemory(manager.PID())
	figures.restart, figures.restartCPU = b.awaitIdle(manager.PID()).Sub(began), cpuTime(manager.PID())
	figures.change, figures.changeCPU = b.changeDRPCs(f, manager)
	heap, found := f.Metric(manager, "go_gc_heap_live_bytes")
	f.Must(scenario.Want(found, "the manager does not report its heap"))
	figures.peak, figures.heap = max(figures.peak, peak()), mebibytes(heap/(1<<20))
	manager.Kill()
	return f, figures
}

// changeDRPCs gives a DRPC a new generation, which gives its workload a new id on one roster.
func (b bench) changeDRPCs(f scenario.Fleet, manager *standin.Container) (delay, cpu time.Duration) {
	rosters, err := f.Hub.Watch(b.Context(), &corev1.ConfigMapList{}, client.InNamespace(clusterName(0)))
	f.Must(err)
	defer rosters.Stop()
	<-rosters.ResultChan()
	var delays, costs []time.Duration
	for i := range 50 {
		began, used := time.Now(), cpuTime(manager.PID())
		f.Merge(f.Hub, f.Workload(scenario.Spec{Name: "shop0000", Repository: &scenario.Repository{}}).DRPCObject(), "spec: {preferredCluster: "+clusterName((i+1)%2)+"}")
		<-rosters.ResultChan()
		delays = append(delays, time.Since(began))
		time.Sleep(50 * time.Millisecond)
		costs = append(costs, cpuTime(manager.PID())-used)
	}
	return percentile(delays, 50), percentile(costs, 50)
}

// settledFleet counts what a leading manager, and one agent with workloads on its roster, ask of the API server.
func (b bench) settledFleet(f scenario.Fleet, agentEnv []string) {
	proxy := f.NewProxy()
	manager, agent := f.RunManagerOn(f.Hub, proxy.Config, "--log-level=info"), f.RunAgent(clusterName(0), agentEnv, proxy.Config)
	f.Eventually("the agent reports", func() error {
		return scenario.Want(strings.Contains(fmt.Sprint(f.AddOn(&sandbox.Cluster{Name: clusterName(0)}).Status.Conditions), "NoOrphans"), "it does not")
	})
	b.awaitIdle(manager.PID())
	b.awaitIdle(agent.PID())
	var writes atomic.Int64
	proxy.Intercept(func(write *scenario.Write) {
		writes.Add(1)
		write.Pass()
	})
	lists, events := proxy.Lists.Load(), proxy.Events.Load()
	f.Must(scenario.Want(lists > 0, "the proxy counted no list at the start, so it cannot count"))
	f.Throughout(b.settled, "both keep running", func() error { return scenario.Want(!manager.Exited() && !agent.Exited(), "one has ended") })
	written, listed := writes.Load()+proxy.Events.Load()-events, proxy.Lists.Load()-lists
	figure(fmt.Sprintf("  settled for %s: writes but Leases, and lists", b.settled), fmt.Sprint(written, " and ", listed), nil, "none", written+listed == 0)
}
