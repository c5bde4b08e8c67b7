package e2e

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	clusterv1beta2 "open-cluster-management.io/api/cluster/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
)

// scheduled is an ApplicationSet that follows a Placement which OCM schedules. Its clusters are only names: they
// never join, their address is the hub's own, and Argo CD does not sync their Applications.
type scheduled struct {
	*scenario.Workload
	// The joiners sort before the members, so each that is selected shifts all those along the decisions.
	members, joiners []string
}

func newScheduled(f scenario.Fleet, members, joiners int, strategy string) scheduled {
	f.Helper()
	s := scheduled{Workload: f.Workload(spec{Name: unique("fleet"), Set: `
spec:
  generators: [{clusterDecisionResource: {configMapRef: acm-placement, requeueAfterSeconds: 3600, labelSelector: {matchLabels: {cluster.open-cluster-management.io/placement: NAME}}}}]
  syncPolicy: {preserveResourcesOnDeletion: true}
  template: {metadata: {annotations: {argocd.argoproj.io/skip-reconcile: "true"}}, spec: {syncPolicy: null}}`})}
	f.Cleanup(func() {
		f.Delete(f.Hub, scenario.Set(s.Name))
		f.Delete(f.Hub, kube.Named(&clusterv1beta1.Placement{}, gitops, s.Name))
		f.Eventually("its Applications are gone", func() error { return want(s.applications() == 0, "they are not") })
		for _, name := range slices.Concat(s.members, s.joiners) {
			f.Delete(f.Hub, kube.Named(&clusterv1.ManagedCluster{}, "", name))
			f.Delete(f.Hub, kube.Named(&corev1.Secret{}, gitops, name))
		}
	})
	for i := range members {
		s.members = append(s.members, s.register(fmt.Sprintf("%s-m%03d", s.Name, i), true))
	}
	for i := range joiners {
		s.joiners = append(s.joiners, s.register(fmt.Sprintf("%s-a%03d", s.Name, i), false))
	}
	f.Apply(f.Hub, s.Fill(`
apiVersion: cluster.open-cluster-management.io/v1beta1
kind: Placement
metadata: {name: NAME, namespace: openshift-gitops}
spec:
  predicates: [{requiredClusterSelector: {labelSelector: {matchLabels: {NAME: "true"}}}}]
  tolerations: [{key: cluster.open-cluster-management.io/unreachable, operator: Exists}]
  decisionStrategy: {`+strategy+`}`))
	s.awaitSelected(members)
	f.Apply(f.Hub, s.SetYAML())
	s.awaitApplications(members)
	return s
}

func (s scheduled) register(name string, selected bool) string {
	s.Helper()
	s.Apply(s.Hub, fmt.Sprintf(`
{apiVersion: cluster.open-cluster-management.io/v1, kind: ManagedCluster, metadata: {name: %[1]s, labels: {%[2]s: "%[3]t"}}, spec: {hubAcceptsClient: false}}
---
{apiVersion: v1, kind: Secret, metadata: {name: %[1]s, namespace: openshift-gitops, labels: {argocd.argoproj.io/secret-type: cluster}},
  stringData: {name: %[1]s, server: '%[4]s/%[1]s', config: '{}'}}`, name, s.Name, selected, s.Hub.Config.Host))
	return name
}

// selectJoiners labels them one after another, and waits until the scheduler has caught up.
func (s scheduled) selectJoiners(selected bool) {
	s.Helper()
	for _, name := range s.joiners {
		s.Merge(s.Hub, kube.Named(&clusterv1.ManagedCluster{}, "", name), fmt.Sprintf(`metadata: {labels: {%s: "%t"}}`, s.Name, selected))
	}
	count := len(s.members)
	if selected {
		count += len(s.joiners)
	}
	s.awaitSelected(count)
}

// leaveOutJoiners goes back to the members alone, in the decisions and the Applications.
func (s scheduled) leaveOutJoiners() {
	s.Helper()
	if s.selectJoiners(false); s.applications() != len(s.members) {
		s.Refresh(s.Name)
		s.awaitApplications(len(s.members))
	}
}

func (s scheduled) awaitSelected(count int) {
	s.Helper()
	s.Eventually(fmt.Sprint(count, " clusters are selected"), func() error {
		placement, named := kube.Named(&clusterv1beta1.Placement{}, gitops, s.Name), 0
		s.Exists(s.Hub, placement)
		for _, decision := range s.Decisions() {
			named += len(decision.Status.Decisions)
		}
		return want(named == count && int(placement.Status.NumberOfSelectedClusters) == count, "the decisions name %d; the Placement has %+v", named, placement.Status)
	})
}

func (s scheduled) applications() int {
	s.Helper()
	var list unstructured.UnstructuredList
	list.SetGroupVersionKind(scenario.ApplicationKind)
	s.Must(s.Hub.List(context.WithoutCancel(s.Context()), &list, client.InNamespace(gitops)))
	return len(slices.DeleteFunc(list.Items, func(app unstructured.Unstructured) bool { return !strings.HasPrefix(app.GetName(), s.Name+"-") }))
}

// awaitApplications also waits for the passes that their creation sets off, which would meet the next change half made.
func (s scheduled) awaitApplications(count int) {
	s.Helper()
	s.Eventually(fmt.Sprint("there are ", count, " Applications"), func() error {
		return want(s.applications() == count, "there are %d; the set says %q", s.applications(), s.SetError(s.Name))
	})
	awaitRest(s.Fleet, s.Name)
}

// The scheduler rewrites decisions one at a time, so a pass of Argo CD's meanwhile deletes the Application of a
// cluster that is between two. It runs alone, since the binding has every Placement in Argo CD's namespace scheduled.
func TestRefreshingUnderTheScheduler(t *testing.T) {
	f := fleet(t)
	binding := kube.Named(&clusterv1beta2.ManagedClusterSetBinding{Spec: clusterv1beta2.ManagedClusterSetBindingSpec{ClusterSet: "global"}}, gitops, "global")
	f.Must(f.Hub.Create(t.Context(), binding))
	t.Cleanup(func() { f.Delete(f.Hub, binding) })
	sizes := []struct {
		name             string
		members, joiners int
		strategy         string
	}{
		{"12 clusters join 12, two to a decision", 12, 12, "groupStrategy: {clustersPerDecisionGroup: 2}"},
		{"60 clusters join 101, at the default", 101, 60, ""},
	}
	// These run in turn: a new cluster Secret can set off a pass of any ApplicationSet.
	for _, size := range sizes[:rounds(1, len(sizes))] {
		t.Run(size.name+", and no Application is deleted", func(t *testing.T) {
			s := newScheduled(fleetAsItIs(t), size.members, size.joiners, size.strategy)
			var deleted sync.Map
			scenario.Observe(s.Fleet, s.Hub, scenario.App(""), func(app *unstructured.Unstructured, gone bool) {
				if cluster := strings.TrimPrefix(app.GetName(), s.Name+"-"); gone && slices.Contains(s.members, cluster) {
					deleted.Store(app.GetUID(), cluster)
				}
			})
			for range rounds(2, 10) {
				s.leaveOutJoiners()
				s.selectJoiners(true)
			}
			awaitRest(s.Fleet, s.Name)
			// The control: the set is alive, and only waits for its next pass.
			s.Refresh(s.Name)
			s.awaitApplications(size.members + size.joiners)
			for _, cluster := range deleted.Range {
				t.Errorf("the live Application for %s was deleted", cluster)
			}
		})
	}
	t.Run("a few clusters in one decision are refreshed", func(t *testing.T) {
		s := newScheduled(fleetAsItIs(t), 2, 2, "")
		s.selectJoiners(true)
		s.awaitApplications(4)
	})
}
