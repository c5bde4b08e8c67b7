package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/failover-cleanup/failover-cleanup/test/programs"
	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

const (
	hubKinds     = "drpc,drpolicies,applications.argoproj.io,applicationsets,appprojects,managedclusters,placements,placementdecisions,managedclusteraddons"
	clusterKinds = "all,pvc,configmaps,secrets,serviceaccounts,namespaces,volumereplicationgroups"
)

// commands times check and gather on workloads that run on east. Their Applications are objects: no Argo CD runs.
func (b bench) commands() {
	b.Enable(b.East, b.West)
	b.Hub.Process(sandbox.ApplicationController).Kill()
	b.Hub.Process(sandbox.ApplicationSetController).Kill()
	b.StopManagers()
	repository := b.NewRepository("usual")
	b.each(b.protected, 4, func(i int) error {
		w := b.Workload(scenario.Spec{Name: fmt.Sprintf("shop%04d", i), Repository: &repository})
		b.Apply(b.East, sandbox.Namespace(w.Namespace))
		w.PlantOn(b.East)
		b.Apply(b.Hub, w.ProtectionYAML("", standin.RamenRuns)+w.SetYAML())
		// The garbage collector runs here, so the owner must be the real one.
		set := scenario.Set(w.Name)
		b.Exists(b.Hub, set)
		return create(b.Fleet, strings.Replace(application(w.Name+"-east", "east", w.Name), "uid: '0'", "uid: "+string(set.GetUID()), 1))
	})
	b.awaitIdle(b.East.Process("kube-apiserver").PID())

	timed := func(run func()) time.Duration {
		began := time.Now()
		run()
		return time.Since(began)
	}
	byKubectl := func() {
		b.Run(b.Hub, programs.Kubectl, "get", hubKinds, "-A", "-o", "json")
		b.Run(b.East, programs.Kubectl, "get", clusterKinds, "-A", "-o", "json")
		b.Run(b.West, programs.Kubectl, "get", clusterKinds, "-A", "-o", "json")
	}
	sources := []string{"--hub", "context:hub", "--cluster", "east=context:east", "--cluster", "west=context:west"}
	var check, gather rounds
	for i := range 5 {
		baseline := timed(byKubectl)
		check.add(timed(func() {
			out := b.Command("", append([]string{"check", "-o", "json"}, sources...)...)
			b.Must(scenario.Want(out.Code < 2 && strings.Count(out.Stdout, `"drPlacementControl"`) == b.protected, "check said %.2000s%s", out.Stdout, out.Stderr))
		}), baseline)
		gather.add(timed(func() {
			out := b.Command("", append([]string{"gather", fmt.Sprint("gathered", i)}, sources...)...)
			b.Must(scenario.Want(out.Code == 0, "gather said %+v", out))
		}), baseline)
	}
	check.show(fmt.Sprintf("check, %d workloads, beside kubectl get", b.protected), 0)
	gather.show("gather, the same", 0)
}
