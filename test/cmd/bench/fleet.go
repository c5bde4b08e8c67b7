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

	"github.com/failover-cleanup/failover-cleanup/test/process"
	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

// managed is a fleet of one size, and what the manager spent on it.
type managed struct {
	scenario.Fleet
	peak, heap mebibytes
	firstCPU   time.Duration
	// These have a sample for each restart.
	restartCPU, changeCPU []time.Duration
}

// fleet is objects in a real API server. No Argo CD runs there, and no agent stands behind any cluster but one.
func (b bench) fleet() {
	env := b.shippedAgentEnv()
	small, large := b.setUp(b.clusters/10), b.setUp(b.clusters)
	for range b.longRounds {
		b.restart(small)
		b.restart(large)
	}
	small.Hub.Lose()
	figure(fmt.Sprintf("Manager, %d clusters, %d workloads (baseline: a tenth)", b.clusters, b.clusters*2/7), nil, nil, "", true)
	figure("  peak memory", large.peak, small.peak, "under 256 MiB", large.peak < 256)
	figure("  live heap", large.heap, small.heap, "", true)
	figure("  setting up every cluster: CPU time, taken once", large.firstCPU, small.firstCPU, "", true)
	(&rounds{ours: large.restartCPU, baseline: small.restartCPU}).show("  a restart: CPU time", 10)
	(&rounds{ours: large.changeCPU, baseline: small.changeCPU}).show("  one DRPC's change: CPU time", 1.5)
	b.settledFleet(large.Fleet, env)
}

// setUp fills a hub, and has a manager meet it for the first time.
func (b bench) setUp(clusters int) *managed {
	m := &managed{Fleet: b.Bare(fmt.Sprint("fleet", clusters), sandbox.OCMCRDs, sandbox.ArgoCDCRDs, sandbox.RamenHubCRDs, sandbox.RamenClusterCRDs, sandbox.PolicyCRD)}
	m.Apply(m.Hub, sandbox.Namespace(scenario.GitOps))
	m.Must(m.Hub.Install(b.Context()))
	b.populate(m.Fleet, clusters)

	manager := m.RunManager(nil, "--log-level=info")
	defer manager.Kill()
	peak := peakMemory(manager.PID())
	m.Within(30*time.Minute, "every cluster has its ManifestWork", func() error {
		b.awaitIdle(manager.PID())
		var works workv1.ManifestWorkList
		return errors.Join(m.Hub.List(b.Context(), &works), scenario.Want(len(works.Items) == clusters, "%d have", len(works.Items)))
	})
	m.firstCPU, m.peak = process.CPUTime(manager.PID()), peak()
	return m
}

func (b bench) restart(m *managed) {
	manager := m.RunManager(nil, "--log-level=info")
	defer manager.Kill()
	peak := peakMemory(manager.PID())
	b.awaitIdle(manager.PID())
	m.restartCPU = append(m.restartCPU, process.CPUTime(manager.PID()))
	m.changeCPU = append(m.changeCPU, b.changeDRPCs(m.Fleet, manager))
	m.peak, m.heap = max(m.peak, peak()), b.bytesMetric(manager, "go_gc_heap_live_bytes")
}

func (b bench) bytesMetric(manager *standin.Container, name string) mebibytes {
	bytes, found := b.Metric(manager, name)
	b.Must(scenario.Want(found, "the manager has no metric %s", name))
	return mebibytes(bytes / (1 << 20))
}

// changeDRPCs gives a DRPC a new generation, which gives its workload a new id on one roster.
func (b bench) changeDRPCs(f scenario.Fleet, manager *standin.Container) (cpu time.Duration) {
	rosters, err := f.Hub.Watch(b.Context(), &corev1.ConfigMapList{}, client.InNamespace(clusterName(0)))
	f.Must(err)
	defer rosters.Stop()
	<-rosters.ResultChan()
	var costs []time.Duration
	for i := range 50 {
		used := process.CPUTime(manager.PID())
		f.Merge(f.Hub, f.Workload(scenario.Spec{Name: "shop0000", Repository: &scenario.Repository{}}).DRPCObject(), "spec: {preferredCluster: "+clusterName((i+1)%2)+"}")
		<-rosters.ResultChan()
		time.Sleep(50 * time.Millisecond)
		costs = append(costs, process.CPUTime(manager.PID())-used)
	}
	return median(costs)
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
