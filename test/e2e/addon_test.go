package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/test/kube"
	"github.com/failover-cleanup/failover-cleanup/test/programs"
	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

func enable(f scenario.Fleet, flags ...string) {
	f.Helper()
	// clusteradm does not try again when the add-on's status changes under it.
	f.Eventually("clusteradm has enabled the add-on", func() error {
		_, err := f.Hub.Run(f.Context(), programs.Clusteradm, append([]string{"addon", "enable", "--names", "failover-cleanup", "--clusters", "east"}, flags...)...)
		return err
	})
}

func agentDeployment(namespace string) *appsv1.Deployment {
	return kube.Named(&appsv1.Deployment{}, namespace, "failover-cleanup-agent")
}

// awaitNoTrace waits until all that the add-on made for east is gone, there and on the hub.
func awaitNoTrace(f scenario.Fleet, namespace string) {
	f.Helper()
	crd := kube.Untyped(schema.FromAPIVersionAndKind("apiextensions.k8s.io/v1", "CustomResourceDefinition"), "", "orphanedworkloads."+v1alpha1.GroupName)
	f.Eventually("no trace of the add-on is left", func() (err error) {
		for c, objects := range map[*sandbox.Cluster][]client.Object{
			f.East: {
				agentDeployment(namespace), crd, kube.Named(&coordinationv1.Lease{}, namespace, v1alpha1.AddOnName),
				kube.Named(&rbacv1.ClusterRole{}, "", "failover-cleanup:agent"), kube.Named(&corev1.ServiceAccount{}, namespace, "failover-cleanup-agent"),
			},
			f.Hub: {kube.Named(&corev1.ConfigMap{}, "east", v1alpha1.RosterName), kube.Named(&rbacv1.RoleBinding{}, "east", "failover-cleanup:hub-agent")},
		} {
			for _, o := range objects {
				err = errors.Join(err, want(!f.Exists(c, o), "%T %s is on %s", o, o.GetName(), c.Name))
			}
		}
		return err
	})
}

func TestClusteradmEnablesAndDisables(t *testing.T) {
	f := fleet(t)
	agent := f.East.Kubelet.Containers()[0]
	enable(f)
	f.AwaitCondition(f.East, "ManifestApplied", metav1.ConditionTrue)
	f.AwaitCondition(f.East, "Available", metav1.ConditionTrue)
	f.AwaitCondition(f.East, "RegistrationApplied", metav1.ConditionTrue)
	contains(t, f.Run(f.Hub, programs.Clusteradm, "get", "addon", "failover-cleanup"), "east", "Available", "ManifestApplied", "RegistrationApplied", "true")
	f.Must(want(!agent.Exited(), "enabling twice restarted the agent"))
	for _, o := range []client.Object{kube.Named(&corev1.ConfigMap{}, "east", v1alpha1.RosterName), kube.Named(&rbacv1.RoleBinding{}, "east", "failover-cleanup:hub-agent")} {
		f.Must(want(f.Exists(f.Hub, o) && o.GetLabels()["velero.io/exclude-from-backup"] == "true", "%s would be backed up", o.GetName()))
	}
	f.Disable(f.East)
	awaitNoTrace(f, agentNamespace)

	// OCM polls, and so would only now and then meet the version on which it panics.
	scenario.Observe(f, f.East, &coordinationv1.Lease{}, func(lease *coordinationv1.Lease, _ bool) {
		if lease.Name == v1alpha1.AddOnName && lease.Spec.RenewTime == nil {
			t.Error("the agent's Lease had no renewTime")
		}
	})
	enable(f, "-n", "chosen")
	f.AwaitAgent(f.East)
	f.Must(want(f.Exists(f.East, agentDeployment("chosen")), "the agent is not in the chosen namespace"))
	f.Disable(f.East)
	awaitNoTrace(f, "chosen")
	namespace := kube.Named(&corev1.Namespace{}, "", "chosen")
	f.Must(want(f.Exists(f.East, namespace) && namespace.DeletionTimestamp == nil, "the chosen namespace was deleted, with whatever else lived there"))
}

func TestTheClusterLabelTogglesTheAddOnBesideClusteradm(t *testing.T) {
	f := fleet(t)
	f.Disable(f.East)
	label := func(cluster, value string) {
		f.Merge(f.Hub, kube.Named(&clusterv1.ManagedCluster{}, "", cluster), "metadata: {labels: {"+v1alpha1.EnableLabel+": "+value+"}}")
	}
	byClusteradm := f.AddOn(f.West).UID
	label("west", "enabled")
	label("east", "enabled")
	f.AwaitAgent(f.East)
	label("west", "null")
	label("east", "null")
	f.AwaitNoAgent(f.East)
	f.Must(want(f.AddOn(f.West).UID == byClusteradm, "clusteradm's add-on was removed"))
}

func TestAnAddOnDeploymentConfigReachesTheAgent(t *testing.T) {
	f := fleet(t)
	t.Cleanup(func() { f.Disable(f.East) })
	file := filepath.Join(t.TempDir(), "config.yaml")
	f.Must(os.WriteFile(file, []byte(`
apiVersion: addon.open-cluster-management.io/v1alpha1
kind: AddOnDeploymentConfig
metadata: {name: tuned, namespace: east}
spec:
  nodePlacement: {nodeSelector: {role: infra}, tolerations: [{key: infra, operator: Exists}]}
  proxyConfig: {httpsProxy: 'http://127.0.0.1:1', noProxy: 127.0.0.1}
  registries: [{mirror: mirror.example.com/dr, source: ""}]
  resourceRequirements: [{containerID: '*:*:agent', resources: {limits: {memory: 99Mi}}}]
  customizedVariables: [{name: logLevel, value: debug}, {name: logEncoder, value: json}, {name: extraKinds, value: kafkas.kafka.example.com}]`), 0o600))
	enable(f, "--config-file", file)
	var agent *standin.Container
	f.Eventually("the configured agent runs", func() error {
		if running := f.East.Kubelet.Containers(); len(running) == 1 {
			agent = running[0]
		}
		return want(agent != nil && agent.Pod.Spec.NodeSelector["role"] == "infra" && agent.Ready(t.Context()), "it does not")
	})
	pod := agent.Pod.Spec
	contains(t, fmt.Sprint(pod.Tolerations, pod.Containers[0].Image, agent.Env, pod.Containers[0].Resources.Limits.Memory()),
		"infra Exists", "mirror.example.com/dr/failover-cleanup:latest", "HTTPS_PROXY=http://127.0.0.1:1", "99Mi")
	contains(t, fmt.Sprint(logLines(t, agent.Log, "Starting")), `"msg":"Starting"`)

	t.Run("an extra kind comes with its permission, and its CRD only later", func(t *testing.T) {
		f := fleetAsItIs(t)
		w := f.Orphan(spec{Name: unique("extra")})
		w.Await(waiting, "VolumeGroupNotSecondary")
		f.Must(f.East.ApplyCRDs(t.Context(), sandbox.BareCRD("kafka.example.com", "v1", "Kafka", "kafkas")))
		f.Apply(f.East, w.Fill(`{apiVersion: kafka.example.com/v1, kind: Kafka,
  metadata: {name: bus, namespace: NS, annotations: {argocd.argoproj.io/tracking-id: 'NAME-east:kafka.example.com/Kafka:NS/bus'}}}`))
		f.Eventually("the agent lists the Kafka", func() error {
			record := kube.Named(&v1alpha1.OrphanedWorkload{}, "", w.Old())
			return want(f.Exists(f.East, record) && strings.Contains(fmt.Sprint(record.Status.Resources), "Kafka"), "it lists %v", record.Status.Resources)
		})
	})

	f.Merge(f.Hub, kube.Named(&addonv1alpha1.AddOnDeploymentConfig{}, "east", "tuned"), "spec: {customizedVariables: [{name: extraKinds, value: secrets}]}")
	f.AwaitMessage(f.East, "ManifestApplied", metav1.ConditionFalse, "east/tuned", "never reads Secrets")
	f.Throughout(time.Second, "the running agent stays", func() error { return want(!agent.Exited(), "it was replaced") })
}

func TestDegradedSaysWhatToDoAndClears(t *testing.T) {
	f := fleet(t)
	w := f.Orphan(spec{Name: unique("degraded")})
	id := w.Await(waiting, "VolumeGroupNotSecondary").Spec.WorkloadID
	f.AwaitCondition(f.East, "Degraded", metav1.ConditionFalse)
	f.Eventually("the orphan's condition is six minutes old", func() error {
		addOn := f.AddOn(f.East)
		meta.FindStatusCondition(addOn.Status.Conditions, "orphan.cleanup.open-cluster-management.io/"+id).LastTransitionTime.Time = time.Now().Add(-6 * time.Minute)
		return f.Hub.Status().Update(t.Context(), addOn)
	})
	f.AwaitMessage(f.East, "Degraded", metav1.ConditionTrue, w.Old(), "failover-cleanup status")
	f.AwaitMetric(f.Leader(), `failover_cleanup_workloads{cluster="east",kind="ApplicationSet",phase="Waiting",reason="VolumeGroupNotSecondary"}`, isOne)
	// Only what is open has a series that names its workload.
	var whileOpen string
	f.AwaitText("the manager", func() string {
		whileOpen, _ = f.Leader().Fetch(t.Context(), "metrics", "/metrics")
		return whileOpen
	}, "# TYPE failover_cleanup_open_cleanup ", "# TYPE failover_cleanup_open_move_runs_nowhere ")

	w.Demote().AwaitCleaned(byDecision)
	f.AwaitCondition(f.East, "Degraded", metav1.ConditionFalse)
	for _, series := range []string{`failover_cleanup_duration_seconds_count{method="PlacementDecision"}`, "failover_cleanup_decision_lifetime_seconds_count"} {
		f.AwaitMetric(f.Leader(), series, atLeast(1))
	}
	alerts, err := os.ReadFile(filepath.Join(programs.Root(), "manifests", "monitoring", "alerts.yaml"))
	f.Must(err)
	served, _ := f.Leader().Fetch(t.Context(), "metrics", "/metrics")
	for _, series := range regexp.MustCompile(`failover_cleanup_\w+`).FindAllString(string(alerts), -1) {
		f.Must(want(strings.Contains(whileOpen+served, "# TYPE "+series+" "), "an alert uses %s, which the manager does not serve", series))
	}
}

func TestAMissingOrNewerRosterIsNeverClean(t *testing.T) {
	f := fleet(t)
	t.Run("while no manager runs", func(t *testing.T) {
		f := fleetAsItIs(t)
		f.StopManagers()
		roster := kube.Named(&corev1.ConfigMap{}, "west", v1alpha1.RosterName)
		f.Merge(f.Hub, roster, `data: {roster.json: '{"version": 2, "workloads": {}}'}`)
		f.AwaitMessage(f.West, "OrphansFound", metav1.ConditionUnknown, "version 2")
		f.Delete(f.Hub, roster)
		f.Eventually("the agent misses its roster", func() error {
			return want(f.AwaitCondition(f.West, "Degraded", metav1.ConditionTrue).Reason == "RosterMissing", "it does not")
		})
	})
	f.AwaitCondition(f.West, "OrphansFound", metav1.ConditionFalse)
}

func TestAnAgentWatchesItsClusterOnlyWhileItsRosterHasEntries(t *testing.T) {
	f := fleet(t).Far()
	proxy := f.NewProxy()
	const onTheHub = 3
	onlyTheHub := func() error {
		return want(proxy.Watches.Load() == onTheHub, "it has %d watches", proxy.Watches.Load())
	}
	f.WriteRoster(0)
	f.RunAgent("far", nil, proxy.Config)
	f.AwaitCondition(&sandbox.Cluster{Name: "far"}, "OrphansFound", metav1.ConditionFalse)
	f.Eventually("it watches only the hub", onlyTheHub)

	f.WriteRoster(1)
	f.Eventually("it watches its cluster", func() error {
		return want(proxy.Watches.Load() > onTheHub+10, "it has %d watches", proxy.Watches.Load())
	})
	f.WriteRoster(0)
	f.Eventually("it has stopped", onlyTheHub)
}

func TestAHubThatLacksCRDsIsNoCrashAndPicksThemUp(t *testing.T) {
	f, ctx := fleet(t), t.Context()
	hub, stop, err := f.StartBare(ctx, "bare")
	t.Cleanup(stop)
	f.Must(errors.Join(err, hub.InstallCRDs(ctx, sandbox.OCMCRDs)))
	refused := f.Command("", "install", "--kubeconfig", hub.Kubeconfig, "--image", "failover-cleanup:test", "--apply")
	contains(t, refused.Stderr, "nothing was installed", "--argocd-namespace")
	f.Apply(hub, sandbox.Namespace("argocd")+"---"+sandbox.ManagedCluster("east", "https://east.invalid")+"---"+sandbox.ManagedCluster("west", "https://west.invalid"))
	installed := f.Command("", "install", "--kubeconfig", hub.Kubeconfig, "--image", "failover-cleanup:test", "--argocd-namespace", "argocd", "--apply")
	f.Must(want(installed.Code == 0, "install failed: %+v", installed))

	manager := f.RunManagerOn(hub, nil)
	f.Must(hub.Create(ctx, kube.Named(&addonv1alpha1.ManagedClusterAddOn{}, "east", v1alpha1.AddOnName)))
	awaitRoster := func(part string) {
		f.Eventually("the roster has "+part, func() error {
			roster := kube.Named(&corev1.ConfigMap{}, "east", v1alpha1.RosterName)
			return want(f.Exists(hub, roster) && strings.Contains(roster.Data["roster.json"], part), "it is %v", roster.Data)
		})
	}
	awaitRoster(`"workloads":[]`)
	f.AwaitText("the manager's log", func() string { return fmt.Sprint(logLines(t, manager.Log, "lacks")) },
		"ApplicationSet.argoproj.io", "DRPlacementControl.ramendr.openshift.io")

	// With Argo CD in a namespace of its own, no Ramen, and no agent anywhere.
	f.Must(hub.InstallCRDs(ctx, sandbox.ArgoCDCRDs))
	w := f.Workload(spec{Name: unique("bare")})
	inArgoCD := strings.NewReplacer("openshift-gitops", "argocd").Replace
	f.Apply(hub, inArgoCD(w.SetYAML()))
	elsewhere := scenario.Fleet{T: t, Sandbox: &sandbox.Sandbox{Hub: hub}}
	elsewhere.DecideIn("argocd", w.Name, 1, "", "west")
	f.Eventually("the ApplicationSet is refreshed", func() error {
		set := kube.Untyped(scenario.ApplicationSetKind, "argocd", w.Name)
		return want(f.Exists(hub, set) && len(set.GetAnnotations()) > 0, "it is not")
	})

	f.Must(hub.InstallCRDs(ctx, sandbox.RamenHubCRDs))
	f.Apply(hub, inArgoCD(w.ProtectionYAML(scenario.FailedOver, standin.RamenOff)))
	awaitRoster(w.Old())
	f.Must(want(!manager.Exited(), "the manager ended"))
}
