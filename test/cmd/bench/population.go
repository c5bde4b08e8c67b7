package main

import (
	"fmt"
	"strings"

	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/test/kube"
	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

// perPair is how many protected workloads each pair of DR clusters has, at any size of the fleet.
const perPair = 10

func clusterName(i int) string { return fmt.Sprintf("cluster-%04d", i) }

// populate keeps the proportions of 3,500 clusters, 1,000 protected workloads, 10,000 Applications and 35,000 policy copies.
func (b bench) populate(f scenario.Fleet, clusters int) {
	hubWide := kube.Named(&addonv1alpha1.ClusterManagementAddOn{}, "", v1alpha1.AddOnName)
	f.Exists(f.Hub, hubWide)
	f.Apply(f.Hub, `{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: default, namespace: openshift-gitops},
  spec: {destinations: [{server: '*', namespace: 'cluster-*0'}]}}`+application("policies", "local-cluster", ""))
	b.each(clusters, 8, func(i int) error {
		documents := sandbox.ManagedCluster(clusterName(i), "https://"+clusterName(i)+".invalid") + fmt.Sprintf(`---
{apiVersion: addon.open-cluster-management.io/v1alpha1, kind: ManagedClusterAddOn, spec: {}, metadata: {name: failover-cleanup, namespace: %s,
  ownerReferences: [{apiVersion: addon.open-cluster-management.io/v1alpha1, kind: ClusterManagementAddOn, name: failover-cleanup, uid: %s}]}}`, clusterName(i), hubWide.UID)
		// A tenth of the copies are within the project's reach, and get an owner.
		for n := range 10 {
			documents += fmt.Sprintf(`
---
{apiVersion: policy.open-cluster-management.io/v1, kind: Policy, spec: {disabled: false, policy-templates: []}, metadata: {name: ztp.base-%[2]d, namespace: %[1]s,
  annotations: {ran.openshift.io/ztp-deploy-wave: "1", policy.open-cluster-management.io/standards: NIST SP 800-53, argocd.argoproj.io/compare-options: IgnoreExtraneous},
  labels: {app.kubernetes.io/instance: policies, policy.open-cluster-management.io/root-policy: ztp.base-%[2]d, policy.open-cluster-management.io/cluster-name: %[1]s}}}`, clusterName(i), n)
		}
		return create(f, documents)
	})
	workloads, repository := clusters*2/7, f.NewRepository(fmt.Sprint("fleet", clusters))
	b.each(workloads, 8, func(i int) error {
		old, home := clusterName(i/perPair*2), clusterName(i/perPair*2+1)
		w := f.Workload(scenario.Spec{Name: fmt.Sprintf("shop%04d", i), Repository: &repository})
		f.Apply(f.Hub, strings.NewReplacer("east", old, "west", home, "regional", old).Replace(w.ProtectionYAML(scenario.FailedOver, standin.RamenOff)+w.SetYAML()))
		f.Decide(w.Name, 1, home, home)
		return create(f, application(w.Name+"-"+home, home, w.Name))
	})
	b.each(9*workloads, 8, func(i int) error {
		return create(f, application(fmt.Sprintf("other%05d", i), clusterName(i%clusters), ""))
	})
}

// application lists ten objects, as a small real one does.
func application(name, cluster, set string) string {
	owners, resources := "", make([]string, 10)
	if set != "" {
		owners = "{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, name: " + set + ", uid: '0', controller: true}"
	}
	for i := range resources {
		resources[i] = fmt.Sprintf("{group: apps, version: v1, kind: Deployment, namespace: %s, name: part-%d, status: Synced}", name, i)
	}
	return fmt.Sprintf(`
---
{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: %[1]s, namespace: openshift-gitops, ownerReferences: [%[3]s]},
  spec: {project: default, source: {repoURL: 'https://git.example.com/apps.git', path: %[1]s}, destination: {name: %[2]s, namespace: %[1]s}},
  status: {health: {status: Healthy}, sync: {status: Synced}, resources: [%[4]s], operationState: {phase: Succeeded, startedAt: '2026-01-01T00:00:00Z',
    operation: {sync: {}}, syncResult: {revision: main, resources: [%[4]s]}}}}`, name, cluster, owners, strings.Join(resources, ", "))
}
