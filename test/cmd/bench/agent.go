package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/test/kube"
	"github.com/failover-cleanup/failover-cleanup/test/process"
	"github.com/failover-cleanup/failover-cleanup/test/programs"
	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

// bare gives a fleet whose hub is an API server of its own, with no controllers.
func (b bench) bare(name string, crds ...sandbox.CRDs) scenario.Fleet {
	hub, stop, err := b.StartBare(b.Context(), name)
	b.Cleanup(stop)
	definition, readErr := os.ReadFile(filepath.Join(programs.Root(), "manifests/crds/cleanup.open-cluster-management.io_orphanedworkloads.yaml"))
	b.Must(errors.Join(err, readErr))
	b.Must(errors.Join(hub.InstallCRDs(b.Context(), crds...), hub.ApplyCRDs(b.Context(), string(definition))))
	alone := &sandbox.Sandbox{Hub: hub, Dir: b.Dir}
	alone.UseBinary(b.Binary())
	return scenario.Fleet{T: b.T, Sandbox: alone}
}

// shippedAgentEnv gives the environment of the agent's Deployment, and then frees the cores of the usual fleet.
func (b bench) shippedAgentEnv() []string {
	b.Enable(b.East)
	env := b.East.Kubelet.Containers()[0].Env
	for _, c := range []*sandbox.Cluster{b.Hub, b.East, b.West} {
		c.Lose()
	}
	return append(env, "POD_NAMESPACE=default")
}

// runAgent runs an agent for which one API server is both its cluster and its hub. via may be nil.
func runAgent(f scenario.Fleet, cluster string, env []string, via *rest.Config) *process.Process {
	f.Apply(f.Hub, `
{apiVersion: v1, kind: ServiceAccount, metadata: {name: failover-cleanup-agent, namespace: default}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: bench-agent},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin},
  subjects: [{kind: ServiceAccount, name: failover-cleanup-agent, namespace: default}]}`)
	config, err := standin.AsServiceAccount(f.Context(), f.Hub.API, "default", "failover-cleanup-agent")
	if f.Must(err); via != nil {
		config.Host, config.CAData = via.Host, via.CAData
	}
	kubeconfig := filepath.Join(f.Hub.Dir, "agent.kubeconfig")
	f.Must(kube.WriteKubeconfig(kubeconfig, "bench", config, ""))
	f.Must(f.Hub.Replace("agent", process.Spec{Path: f.Binary(), Env: env, Log: filepath.Join(f.Hub.Dir, "agent.log"), Args: []string{
		"agent", "--kubeconfig=" + kubeconfig, "--hub-kubeconfig=" + kubeconfig, "--cluster-name=" + cluster, "--health-address=0",
	}}))
	return f.Hub.Process("agent")
}

// trackedObject is an object as Argo CD applies it: with its tracking annotation, and itself in another.
func trackedObject(n, application int) string {
	kind := [...]struct{ version, kind, body string }{
		{"v1", "ConfigMap", `"data":{"settings":"` + strings.Repeat("key=value;", 60) + `"}`},
		{"v1", "ConfigMap", `"data":{"colour":"green"}`},
		{"v1", "Service", `"spec":{"clusterIP":"None","selector":{"app":"shop"},"ports":[{"port":80}]}`},
		{"v1", "PersistentVolumeClaim", `"spec":{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"1Gi"}}}`},
		{"apps/v1", "Deployment", `"spec":{"selector":{"matchLabels":{"app":"shop"}},"template":{"metadata":{"labels":{"app":"shop"}},` +
			`"spec":{"containers":[{"name":"app","image":"registry.example.com/shop:v1"}]}}}`},
	}[n%5]
	name, namespace := fmt.Sprintf("object-%06d", n), fmt.Sprintf("shop-%04d", application)
	group := map[bool]string{true: "apps"}[kind.kind == "Deployment"]
	return fmt.Sprintf(`{"apiVersion":%q,"kind":%q,"metadata":{"name":%q,"namespace":%q,"labels":{"app":"shop"},"annotations":{`+
		`"argocd.argoproj.io/tracking-id":"%[4]s-far:%[5]s/%[2]s:%[4]s/%[3]s","kubectl.kubernetes.io/last-applied-configuration":%[6]q}},%[6]s}`,
		kind.version, kind.kind, name, namespace, group, kind.body)
}

func writeRoster(f scenario.Fleet, entries int) {
	list := make([]string, entries)
	for i := range list {
		list[i] = fmt.Sprintf(`{"id":"%016[1]x","application":"shop-%04[1]d-far","argocd":"gitops","namespace":"shop-%04[1]d","volumeGroup":"shop-%04[1]d/shop"}`, i)
	}
	data, err := json.Marshal(`{"version":1,"tracking":{"gitops":{"labelKey":"app.kubernetes.io/instance"}},"workloads":[` + strings.Join(list, ",") + `]}`)
	f.Must(err)
	f.Apply(f.Hub, fmt.Sprintf(`{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":%q,"namespace":"far"},"data":{"roster.json":%s}}`, v1alpha1.RosterName, data))
}

var marked = regexp.MustCompile(`ConfigMap (\S+) is marked`)

// agent takes the worst case: every object belongs to a workload on the roster, so all must be held and listed.
func (b bench) agent() {
	env := b.shippedAgentEnv()
	f := b.bare("far", sandbox.OCMCRDs, sandbox.RamenClusterCRDs)
	f.Apply(f.Hub, sandbox.Namespace("far")+"---\n{apiVersion: addon.open-cluster-management.io/v1alpha1, kind: ManagedClusterAddOn, metadata: {name: failover-cleanup, namespace: far}, spec: {}}")
	b.each(b.entries, 8, func(i int) error { return f.Hub.ApplyYAML(b.Context(), sandbox.Namespace(fmt.Sprintf("shop-%04d", i))) })
	b.each(b.objects, 8, func(n int) error { return create(f, trackedObject(n, n/5%b.entries)) })
	t := &timeline{bench: b}
	scenario.Observe(f, f.Hub, &addonv1alpha1.ManagedClusterAddOn{}, func(addOn *addonv1alpha1.ManagedClusterAddOn, _ bool) {
		for _, condition := range addOn.Status.Conditions {
			count, _, _ := strings.Cut(condition.Message, " orphaned")
			t.note("found "+count, condition.Type == "OrphansFound")
			if found := marked.FindStringSubmatch(condition.Message); found != nil {
				t.note("marked "+found[1], true)
			}
		}
	})

	writeRoster(f, 0)
	agent := runAgent(f, "far", env, nil)
	peak := peakMemory(agent.PID())
	t.when("found No")
	b.awaitIdle(agent.PID())
	idle := peak()

	peak, largest := peakMemory(agent.PID()), largestStatus(f, "far")
	writeRoster(f, b.entries)
	t.when(fmt.Sprint("found ", b.entries))
	b.awaitIdle(agent.PID())
	var delays []time.Duration
	for i := range 20 {
		changed := kube.Named(&corev1.ConfigMap{}, fmt.Sprintf("shop-%04d", i), fmt.Sprintf("object-%06d", 5*i))
		began := time.Now()
		f.Merge(f.Hub, changed, "metadata: {annotations: {argocd.argoproj.io/sync-options: Delete=confirm}}")
		delays = append(delays, t.when("marked "+changed.Namespace+"/"+changed.Name).Sub(began))
	}
	ours, plain, slowest := peak(), b.plainInformerMemory(f), percentile(delays, 100)
	figure(fmt.Sprintf("Agent, %d objects and %d orphans: peak memory", b.objects, b.entries), ours, plain, "under 64 MiB, and a fifth", ours < 64 && ours <= plain/5)
	figure("  slowest report of 20 changes, each right after the last", slowest, nil, "within 1 s", slowest < time.Second)
	figure("  largest add-on status", fmt.Sprint(largest()>>10, " KiB"), nil, "under 500 KiB", largest() < 500<<10)
	figure("  peak memory with an empty roster", idle, nil, "under 32 MiB", idle < 32)
}

func create(f scenario.Fleet, document string) error {
	objects, err := kube.Parse(document)
	for _, o := range objects {
		err = errors.Join(err, f.Hub.Create(f.Context(), o))
	}
	return err
}

func (b bench) plainInformerMemory(f scenario.Fleet) mebibytes {
	self, err := os.Executable()
	b.Must(errors.Join(err, f.Hub.Replace("informer", process.Spec{Path: self, Args: []string{"-informer", f.Hub.Kubeconfig}, Log: filepath.Join(f.Hub.Dir, "informer.log")})))
	informer := f.Hub.Process("informer")
	peak := peakMemory(informer.PID())
	<-informer.Done()
	return peak()
}

// plainInformers is the baseline: client-go's usual informers on the same kinds, until they have synced.
func plainInformers(ctx context.Context, kubeconfig string) error {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return err
	}
	factory := informers.NewSharedInformerFactory(kubernetes.NewForConfigOrDie(config), 0)
	factory.Core().V1().ConfigMaps().Informer()
	factory.Core().V1().Services().Informer()
	factory.Core().V1().PersistentVolumeClaims().Informer()
	factory.Apps().V1().Deployments().Informer()
	factory.Start(ctx.Done())
	factory.WaitForCacheSync(ctx.Done())
	return nil
}
