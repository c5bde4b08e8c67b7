package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/test/process"
	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

// managed is a fleet of one size, and what the manager spent on it.
type managed struct {
	scenario.Fleet
	peak, heap, allocated mebibytes
	firstCPU              time.Duration
	// These have a sample for each restart.
	restart, restartCPU, change, changeCPU []time.Duration
}

// fleet is objects in a real API server. No Argo CD runs there, and no agent stands behind any cluster but one.
func (b bench) fleet() {
	env := b.shippedAgentEnv()
	small, large := b.setUp(b.clusters/10), b.setUp(b.clusters)
	// A machine's speed drifts, so the sizes take turns, and the least disturbed round counts.
	for range b.restarts {
		b.restart(small)
		b.restart(large)
	}
	small.Hub.Lose()
	best := func(what string, ours, tenth []time.Duration, goal string, times float64) {
		figure("  "+what, slices.Min(ours), slices.Min(tenth), goal, slices.Min(ours).Seconds() <= times*slices.Min(tenth).Seconds())
	}
	figure(fmt.Sprintf("Manager, %d clusters, %d workloads (baseline: a tenth)", b.clusters, b.clusters*2/7), nil, nil, "", true)
	figure("  peak memory", large.peak, small.peak, "under 512 MiB, at most 10 times", large.peak < 512 && large.peak <= 10*small.peak)
	figure("  live heap", large.heap, small.heap, "", true)
	figure("  setting up every cluster: memory allocated in all", large.allocated, small.allocated, "at most 10 times", large.allocated <= 10*small.allocated)
	figure("  setting up every cluster: CPU time, taken once", large.firstCPU, small.firstCPU, "at most 10 times", large.firstCPU <= 10*small.firstCPU)
	best(fmt.Sprintf("a restart: CPU time (best of %d)", b.restarts), large.restartCPU, small.restartCPU, "at most 10 times", 10)
	best("a restart: time until idle", large.restart, small.restart, "at most 10 times", 10)
	best("one DRPC's change: to the new roster (median of 50)", large.change, small.change, "the same, within a half", 1.5)
	best("one DRPC's change: CPU time (median of 50)", large.changeCPU, small.changeCPU, "the same, within a half", 1.5)
	b.settledFleet(large.Fleet, env)
}

// setUp fills a hub, and has a manager meet it for the first time.
func (b bench) setUp(clusters int) *managed {
	m := &managed{Fleet: b.Bare(fmt.Sprint("fleet", clusters), sandbox.OCMCRDs, sandbox.ArgoCDCRDs, sandbox.RamenHubCRDs, sandbox.RamenClusterCRDs, sandbox.PolicyCRD)}
	m.Apply(m.Hub, sandbox.Namespace(scenario.GitOps))
	m.Must(b.Install(b.Context(), m.Hub))
	b.populate(m.Fleet, clusters)

	manager := m.RunManager(nil, "--log-level=info")
	defer manager.Kill()
	peak := peakMemory(manager.PID())
	m.Within(30*time.Minute, "every cluster has its ManifestWork", func() error {
		b.awaitIdle(manager.PID())
		var works workv1.ManifestWorkList
		return errors.Join(m.Hub.List(b.Context(), &works), scenario.Want(len(works.Items) == clusters, "%d have", len(works.Items)))
	})
	m.firstCPU, m.peak, m.allocated = process.CPUTime(manager.PID()), peak(), b.bytesMetric(manager, "go_gc_heap_allocs_bytes_total")
	return m
}

func (b bench) restart(m *managed) {
	began := time.Now()
	manager := m.RunManager(nil, "--log-level=info")
	defer manager.Kill()
	peak := peakMemory(manager.PID())
	m.restart, m.restartCPU = append(m.restart, b.awaitIdle(manager.PID()).Sub(began)), append(m.restartCPU, process.CPUTime(manager.PID()))
	delay, cpu := b.changeDRPCs(m.Fleet, manager)
	m.change, m.changeCPU = append(m.change, delay), append(m.changeCPU, cpu)
	m.peak, m.heap = max(m.peak, peak()), b.bytesMetric(manager, "go_gc_heap_live_bytes")
}

func (b bench) bytesMetric(manager *standin.Container, name string) mebibytes {
	bytes, found := b.Metric(manager, name)
	b.Must(scenario.Want(found, "the manager has no metric %s", name))
	return mebibytes(bytes / (1 << 20))
}

// changeDRPCs gives a DRPC a new generation, which gives its workload a new id on one roster.
func (b bench) changeDRPCs(f scenario.Fleet, manager *standin.Container) (delay, cpu time.Duration) {
	rosters, err := f.Hub.Watch(b.Context(), &corev1.ConfigMapList{}, client.InNamespace(clusterName(0)))
	f.Must(err)
	defer rosters.Stop()
	<-rosters.ResultChan()
	var delays, costs []time.Duration
	for i := range 50 {
		began, used := time.Now(), process.CPUTime(manager.PID())
		f.Merge(f.Hub, f.Workload(scenario.Spec{Name: "shop0000", Repository: &scenario.Repository{}}).DRPCObject(), "spec: {preferredCluster: "+clusterName((i+1)%2)+"}")
		<-rosters.ResultChan()
		delays = append(delays, time.Since(began))
		time.Sleep(50 * time.Millisecond)
		costs = append(costs, process.CPUTime(manager.PID())-used)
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
