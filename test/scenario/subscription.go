package scenario

import (
	"errors"
	"fmt"
	"path/filepath"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
	"github.com/failover-cleanup/failover-cleanup/test/programs"
	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
)

// The kinds of the Subscription controllers.
var (
	SubscriptionKind       = schema.FromAPIVersionAndKind("apps.open-cluster-management.io/v1", "Subscription")
	SubscriptionStatusKind = schema.FromAPIVersionAndKind("apps.open-cluster-management.io/v1alpha1", "SubscriptionStatus")
	channelKind            = schema.FromAPIVersionAndKind("apps.open-cluster-management.io/v1", "Channel")
	placementRuleKind      = schema.FromAPIVersionAndKind("apps.open-cluster-management.io/v1", "PlacementRule")
)

// Subscribed says how Subscriptions deploy a workload. They stand in its namespace on the hub, with its DRPC.
type Subscribed struct {
	// ByRule has a PlacementRule in place of the Placement.
	ByRule bool
	// Helm takes the manifests from a Helm repository, not from Git.
	Helm bool
	// Second is the manifests in Git of a second Subscription, NAME-second, that follows the same placement.
	Second string
}

func (w *Workload) byRule() bool { return w.Subscribed != nil && w.Subscribed.ByRule }

func (w *Workload) subscriptions() (all []*unstructured.Unstructured) {
	if w.Subscribed == nil {
		return nil
	}
	all = append(all, kube.Untyped(SubscriptionKind, w.Namespace, w.Name))
	if w.Subscribed.Second != "" {
		all = append(all, kube.Untyped(SubscriptionKind, w.Namespace, w.Name+"-second"))
	}
	return all
}

const placementRule = `
apiVersion: apps.open-cluster-management.io/v1
kind: PlacementRule
metadata: {name: NAME, namespace: NS}
spec: {clusterReplicas: 1, schedulerName: ramen}`

func (w *Workload) placementKind() string {
	if w.byRule() {
		return placementRuleKind.Kind
	}
	return "Placement"
}

// publish puts the manifests where the Subscriptions' Channel leads, and gives the YAML of both.
func (w *Workload) publish() string {
	w.Helper()
	channel, chart := fmt.Sprintf("{type: Git, pathname: '%s/git/%s'}", w.Repositories, filepath.Base(w.Repository.Path)), ""
	if w.Subscribed.Helm {
		channel, chart = fmt.Sprintf("{type: HelmRepo, pathname: '%s'}", w.publishChart()), "name: NAME\n  packageOverrides: [{packageName: NAME, packageAlias: NAME}]"
	}
	if w.Subscribed.Second != "" {
		w.Repository.Commit(map[string]string{w.Name + "-second/all.yaml": w.Fill(w.Subscribed.Second)})
	}
	documents := "\n---\n{apiVersion: apps.open-cluster-management.io/v1, kind: Channel, metadata: {name: NAME, namespace: NS}, spec: " + channel + "}"
	for _, subscription := range w.subscriptions() {
		documents += fmt.Sprintf(`
---
apiVersion: apps.open-cluster-management.io/v1
kind: Subscription
metadata:
  name: %[1]s
  namespace: NS
  annotations: {apps.open-cluster-management.io/git-branch: main, apps.open-cluster-management.io/git-path: %[1]s}
spec:
  channel: NS/NAME
  placement: {placementRef: {kind: %[2]s, name: NAME}}
  %[3]s`, subscription.GetName(), w.placementKind(), chart)
	}
	return w.Fill(documents)
}

// publishChart packs the manifests with the real helm, and gives the address of their repository.
func (w *Workload) publishChart() string {
	w.Helper()
	w.Repository.Commit(map[string]string{
		"chart/Chart.yaml": w.Fill("{apiVersion: v2, name: NAME, version: 1.0.0}"), "chart/templates/all.yaml": w.Manifests(),
	})
	dir, address := filepath.Join(w.Dir, "charts", w.Name), w.Repositories+"/charts/"+w.Name
	w.Run(w.Hub, programs.Helm, "package", filepath.Join(w.Repository.Path, "chart"), "--destination", dir)
	w.Run(w.Hub, programs.Helm, "repo", "index", dir, "--url", address)
	return address
}

// awaitSubscribed waits until the cluster's agent has deployed the workload, and has listed it.
func (w *Workload) awaitSubscribed(c *sandbox.Cluster) {
	w.Helper()
	w.Eventually(w.Name+" is subscribed on "+c.Name, func() error {
		deployment := kube.Named(&appsv1.Deployment{}, w.Namespace, w.Name)
		err := errors.Join(w.Intact(c), Want(w.OnlyInGit || w.Exists(c, deployment) && deployment.Status.ReadyReplicas > 0, "no pod is ready"))
		for _, subscription := range w.subscriptions() {
			list := kube.Untyped(SubscriptionStatusKind, w.Namespace, subscription.GetName())
			w.Exists(c, list)
			packages, _, _ := unstructured.NestedSlice(list.Object, "statuses", "packages")
			err = errors.Join(err, Want(w.Exists(c, subscription) && len(packages) > 0, "%s lists nothing; it has %v", subscription.GetName(), subscription.Object["status"]))
		}
		return err
	})
}
