package sandbox

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"os"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
	"github.com/failover-cleanup/failover-cleanup/test/process"
	"github.com/failover-cleanup/failover-cleanup/test/programs"
)

// ArgoCDNamespace is where Argo CD runs.
const ArgoCDNamespace = "openshift-gitops"

// The names of Argo CD's controllers among the hub's processes.
const (
	ApplicationController    = "application-controller"
	ApplicationSetController = "applicationset-controller"
)

const argoCDSettings = `
apiVersion: v1
kind: ConfigMap
metadata: {name: argocd-cm, namespace: openshift-gitops, labels: {app.kubernetes.io/part-of: argocd}}
data:
  # A part of what Argo CD's own manifests exclude.
  resource.exclusions: '[{apiGroups: [coordination.k8s.io, certificates.k8s.io, discovery.k8s.io], kinds: ["*"]}, {apiGroups: [""], kinds: [Endpoints]}]'
---
apiVersion: v1
kind: Secret
metadata: {name: argocd-secret, namespace: openshift-gitops, labels: {app.kubernetes.io/part-of: argocd}}
stringData: {server.secretkey: sandbox}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: acm-placement, namespace: openshift-gitops}
data: {apiVersion: cluster.open-cluster-management.io/v1beta1, kind: placementdecisions, statusListKey: decisions, matchKey: clusterName}
---
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: default, namespace: openshift-gitops}
spec:
  sourceRepos: ['*']
  destinations: [{server: '*', namespace: '*'}]
  clusterResourceWhitelist: [{group: '*', kind: '*'}]
`

// startArgoCD leaves every interval at its default.
func (s *Sandbox) startArgoCD(ctx context.Context) error {
	hub, redis, repoPort := s.Hub, process.FreeAddress(), process.FreePort()
	scratch, kubeconfig := hub.file("argocd"), hub.file("argocd.kubeconfig")
	err := errors.Join(hub.ApplyYAML(ctx, argoCDSettings), os.MkdirAll(scratch, 0o750), kube.WriteKubeconfig(kubeconfig, "hub", hub.admin, ArgoCDNamespace),
		hub.run(ctx, "redis", programs.Redis, nil, redis))
	if err != nil {
		return err
	}
	env := []string{
		"KUBECONFIG=" + kubeconfig, "ARGOCD_FAKE_IN_CLUSTER=true", "ARGOCD_GPG_ENABLED=false", "TMPDIR=" + scratch, "ARGOCD_TLS_DATA_PATH=" + scratch,
		"ARGOCD_SSH_DATA_PATH=" + scratch, "ARGOCD_PLUGINSOCKFILEPATH=" + scratch, "ARGOCD_APP_CONF_PATH=" + scratch, "GOGC=200",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=safe.directory", "GIT_CONFIG_VALUE_0=*",
	}
	repo := "127.0.0.1:" + repoPort
	err = hub.run(ctx, "repo-server", programs.ArgoCD, env, "repo-server", "--loglevel=warn", "--address=127.0.0.1", "--port="+repoPort,
		"--metrics-address=127.0.0.1", "--metrics-port="+process.FreePort(), "--redis="+redis, "--disable-tls")
	if err != nil {
		return err
	}
	probe := process.FreeAddress()
	return errors.Join(
		hub.await(ctx, "repo-server", listening(repo)),
		hub.run(ctx, ApplicationController, programs.ArgoCD, env, ApplicationController, "--loglevel=warn", "--metrics-port=-1",
			"--redis="+redis, "--repo-server="+repo, "--repo-server-plaintext"),
		hub.run(ctx, ApplicationSetController, programs.ArgoCD, env, ApplicationSetController, "--loglevel=warn", "--metrics-addr=0",
			"--probe-addr="+probe, "--webhook-addr="+process.FreeAddress(), "--argocd-repo-server="+repo, "--repo-server-plaintext"),
		hub.await(ctx, ApplicationSetController, listening(probe)),
	)
}

func listening(address string) func(context.Context) error {
	return func(ctx context.Context) error {
		connection, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		if err != nil {
			return err
		}
		return connection.Close()
	}
}

// registration is what ACM keeps on the hub for a cluster, its Argo CD Secret included.
func (c *Cluster) registration() string {
	encode := base64.StdEncoding.EncodeToString
	return ManagedCluster(c.Name, c.admin.Host) + fmt.Sprintf(`---
apiVersion: v1
kind: Secret
metadata: {name: %[1]s-cluster, namespace: openshift-gitops, labels: {argocd.argoproj.io/secret-type: cluster}}
stringData:
  name: %[1]s
  server: %[2]s
  config: '{"tlsClientConfig": {"caData": "%[3]s", "certData": "%[4]s", "keyData": "%[5]s"}}'
`, c.Name, c.admin.Host, encode(c.admin.CAData), encode(c.admin.CertData), encode(c.admin.KeyData))
}

// ManagedCluster is the YAML of a ManagedCluster and its namespace.
func ManagedCluster(name, address string) string {
	return fmt.Sprintf(`
apiVersion: v1
kind: Namespace
metadata: {name: %[1]s}
---
apiVersion: cluster.open-cluster-management.io/v1
kind: ManagedCluster
metadata: {name: %[1]s}
spec: {hubAcceptsClient: true, managedClusterClientConfigs: [{url: '%[2]s'}]}
`, name, address)
}
