package scenario

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/client-go/rest"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/test/kube"
	"github.com/failover-cleanup/failover-cleanup/test/process"
	"github.com/failover-cleanup/failover-cleanup/test/programs"
	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

// Bare gives a fleet whose hub is an API server of its own, with no controllers.
func (f Fleet) Bare(name string, crds ...sandbox.CRDs) Fleet {
	hub, stop, err := f.StartBare(f.Context(), name)
	f.Cleanup(stop)
	f.Must(err)
	f.Must(hub.InstallCRDs(f.Context(), crds...))
	for _, resource := range []string{"orphanedworkloads", "workloadinventories"} {
		definition, err := os.ReadFile(filepath.Join(programs.Root(), "manifests/crds", v1alpha1.GroupName+"_"+resource+".yaml"))
		f.Must(errors.Join(err, hub.ApplyCRDs(f.Context(), string(definition))))
	}
	alone := &sandbox.Sandbox{Hub: hub, Dir: f.Dir, Audit: f.Audit}
	alone.UseBinary(f.Binary())
	return Fleet{T: f.T, Sandbox: alone}
}

// RunAgent runs an agent for which one API server is both its cluster and its hub. via may be nil.
func (f Fleet) RunAgent(cluster string, env []string, via *rest.Config) *process.Process {
	f.Apply(f.Hub, `
{apiVersion: v1, kind: ServiceAccount, metadata: {name: failover-cleanup-agent, namespace: default}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: bare-agent},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin},
  subjects: [{kind: ServiceAccount, name: failover-cleanup-agent, namespace: default}]}`)
	config, err := standin.AsServiceAccount(f.Context(), f.Hub.API, "default", "failover-cleanup-agent")
	if f.Must(err); via != nil {
		config.Host, config.CAData = via.Host, via.CAData
	}
	kubeconfig := filepath.Join(f.Hub.Dir, "agent.kubeconfig")
	f.Must(kube.WriteKubeconfig(kubeconfig, "bare", config, ""))
	f.Must(f.Hub.Replace("agent", process.Spec{Path: f.Binary(), Env: append(env, "POD_NAMESPACE=default"), Log: filepath.Join(f.Hub.Dir, "agent.log"), Args: []string{
		"agent", "--kubeconfig=" + kubeconfig, "--hub-kubeconfig=" + kubeconfig, "--cluster-name=" + cluster, "--health-address=0",
	}}))
	return f.Hub.Process("agent")
}

// WriteRoster gives the cluster far a roster of so many workloads, shop-0000 and on, with these learnt kinds.
func (f Fleet) WriteRoster(entries int, kinds ...string) {
	learnt, err := json.Marshal(kinds)
	f.Must(err)
	list := make([]string, entries)
	for i := range list {
		list[i] = fmt.Sprintf(`{"id":"%016[1]x","application":"shop-%04[1]d-far","argocd":"gitops","namespace":"shop-%04[1]d","volumeGroup":"shop-%04[1]d/shop","kinds":%[2]s}`, i, learnt)
	}
	data, err := json.Marshal(`{"version":1,"tracking":{"gitops":{"labelKey":"app.kubernetes.io/instance"}},"workloads":[` + strings.Join(list, ",") + `]}`)
	f.Must(err)
	f.Apply(f.Hub, fmt.Sprintf(`{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":%q,"namespace":"far"},"data":{"roster.json":%s}}`, v1alpha1.RosterName, data))
}

// Far gives a Bare fleet with the add-on enabled on the cluster far, which has no manager and no agent yet.
func (f Fleet) Far() Fleet {
	f = f.Bare("far", sandbox.OCMCRDs, sandbox.RamenClusterCRDs)
	f.Apply(f.Hub, sandbox.Namespace("far")+
		"---\n{apiVersion: addon.open-cluster-management.io/v1alpha1, kind: ManagedClusterAddOn, metadata: {name: failover-cleanup, namespace: far}, spec: {}}")
	return f
}
