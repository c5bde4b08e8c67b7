package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/test/kube"
	"github.com/failover-cleanup/failover-cleanup/test/process"
	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
)

// The short form has these sizes too: with fewer objects, what any Go program needs hides what the objects cost.
const (
	agentObjects, agentEntries = 50_000, 1000
	// agentInventories is as many clean-ups as one report can open.
	agentInventories = 500
	learntKind       = "Database.example.com"
)

// shippedAgentEnv gives the environment of the agent's Deployment, and then frees the cores of the usual fleet.
func (b bench) shippedAgentEnv() []string {
	b.Enable(b.East)
	env := b.East.Kubelet.Containers()[0].Env
	for _, c := range []*sandbox.Cluster{b.Hub, b.East, b.West} {
		c.Lose()
	}
	return env
}

// trackedObject is an object as Argo CD applies it: with its tracking annotation, and itself in another.
func trackedObject(n, application int) string {
	kind := [...]struct{ version, kind, body string }{
		{"v1", "ConfigMap", `"data":{"settings":"` + strings.Repeat("key=value;", 60) + `"}`},
		{"example.com/v1", "Database", `"spec":{"size":"small"}`},
		{"v1", "Service", `"spec":{"clusterIP":"None","selector":{"app":"shop"},"ports":[{"port":80}]}`},
		{"v1", "PersistentVolumeClaim", `"spec":{"accessModes":["ReadWriteOnce"],"resources":{"requests":{"storage":"1Gi"}}}`},
		{"apps/v1", "Deployment", `"spec":{"selector":{"matchLabels":{"app":"shop"}},"template":{"metadata":{"labels":{"app":"shop"}},` +
			`"spec":{"containers":[{"name":"app","image":"registry.example.com/shop:v1"}]}}}`},
	}[n%5]
	name, namespace := fmt.Sprintf("object-%06d", n), fmt.Sprintf("shop-%04d", application)
	group := schema.FromAPIVersionAndKind(kind.version, kind.kind).Group
	return fmt.Sprintf(`{"apiVersion":%q,"kind":%q,"metadata":{"name":%q,"namespace":%q,"labels":{"app":"shop"},"annotations":{`+
		`"argocd.argoproj.io/tracking-id":"%[4]s-far:%[5]s/%[2]s:%[4]s/%[3]s","kubectl.kubernetes.io/last-applied-configuration":%[6]q}},%[6]s}`,
		kind.version, kind.kind, name, namespace, group, kind.body)
}

var marked = regexp.MustCompile(`ConfigMap (\S+) is marked`)

// agent takes the worst case: every object belongs to a workload on the roster, so all must be held and listed.
func (b bench) agent() {
	env := b.shippedAgentEnv()
	f := b.Far()
	f.Must(f.Hub.ApplyCRDs(b.Context(), sandbox.BareCRD("example.com", "v1", "Database", "databases")))
	b.each(agentEntries, 8, func(i int) error { return f.Hub.ApplyYAML(b.Context(), sandbox.Namespace(fmt.Sprintf("shop-%04d", i))) })
	b.each(agentObjects, 8, func(n int) error { return create(f, trackedObject(n, n/5%agentEntries)) })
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

	f.WriteRoster(0)
	agent := f.RunAgent("far", env, nil)
	peak := peakMemory(agent.PID())
	t.when("found No")
	b.awaitIdle(agent.PID())
	idle := peak()

	peak, largest := peakMemory(agent.PID()), largestStatus(f, "far")
	f.WriteRoster(agentEntries, learntKind)
	t.when(fmt.Sprint("found ", agentEntries))
	scenario.Observe(f, f.Hub, &v1alpha1.WorkloadInventory{}, func(inventory *v1alpha1.WorkloadInventory, _ bool) {
		t.note("answered "+inventory.Name, len(inventory.Status.Objects) == agentObjects/agentEntries)
	})
	b.each(agentInventories, 8, func(i int) error { return f.Hub.Create(b.Context(), inventoryOf(i)) })
	for i := range agentInventories {
		t.when("answered " + inventoryOf(i).Name)
	}
	b.awaitIdle(agent.PID())
	var delays []time.Duration
	for i := range 20 {
		changed := kube.Named(&corev1.ConfigMap{}, fmt.Sprintf("shop-%04d", i), fmt.Sprintf("object-%06d", 5*i))
		began := time.Now()
		f.Merge(f.Hub, changed, "metadata: {annotations: {argocd.argoproj.io/sync-options: Delete=confirm}}")
		delays = append(delays, t.when("marked "+changed.Namespace+"/"+changed.Name).Sub(began))
	}
	ours, plain, slowest := peak(), b.plainInformerMemory(f), percentile(delays, 100)
	figure(fmt.Sprintf("Agent, %d objects and %d orphans: peak memory", agentObjects, agentEntries), ours, plain, "under 64 MiB", ours < 64)
	figure("  slowest report of 20 changes, each right after the last", slowest, nil, "within 1 s", slowest < time.Second)
	figure("  the same, median", median(delays), nil, "", true)
	figure("  largest add-on status", fmt.Sprint(largest()>>10, " KiB"), nil, "under 500 KiB", largest() < 500<<10)
	figure("  peak memory with an empty roster", idle, nil, "under 32 MiB", idle < 32)
}

func inventoryOf(application int) *v1alpha1.WorkloadInventory {
	name := fmt.Sprintf("shop-%04d", application)
	return kube.Named(&v1alpha1.WorkloadInventory{Spec: v1alpha1.WorkloadInventorySpec{Question: v1alpha1.Question{
		Kind: v1alpha1.KindApplicationSet, Application: name + "-far", DeployerNamespace: "gitops", Namespaces: []string{name},
		VolumeGroup: name + "/shop", Tracking: v1alpha1.Tracking{LabelKey: "app.kubernetes.io/instance"}, Kinds: []string{learntKind},
	}}}, "far", name)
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
	custom := dynamicinformer.NewDynamicSharedInformerFactory(dynamic.NewForConfigOrDie(config), 0)
	custom.ForResource(schema.GroupVersionResource{Group: "example.com", Version: "v1", Resource: "databases"}).Informer()
	factory.Start(ctx.Done())
	custom.Start(ctx.Done())
	factory.WaitForCacheSync(ctx.Done())
	custom.WaitForCacheSync(ctx.Done())
	return nil
}
