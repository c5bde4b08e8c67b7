package sandbox

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/failover-cleanup/failover-cleanup/test/audit"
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
  %s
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

var argoCDAssets = assets{
	variable: "ARGOCD_ASSETS",
	holds:    "the program argocd, as Argo CD releases it, and a copy of its manifests/crds as crds/",
	programs: []string{"argocd"},
	files:    []string{"crds/application-crd.yaml", "crds/applicationset-crd.yaml", "crds/appproject-crd.yaml"},
}

// UsualTracking is the setting that tracks by annotation, as scenarios expect. That is the default from Argo CD 3 on,
// and a supplied one may be older.
func (s *Sandbox) UsualTracking() string {
	if s.argoCD != "" {
		return "annotation"
	}
	return ""
}

// installArgoCD leaves the ApplicationSet, whose schema is by far the largest, to the hub.
func (c *Cluster) installArgoCD(ctx context.Context) error {
	files := []string{"crds/application-crd.yaml", "crds/appproject-crd.yaml"}
	if c.isHub() {
		files = argoCDAssets.files
	}
	dir := c.sandbox.argoCD
	if dir == "" {
		source, err := ArgoCDCRDs.dir(ctx)
		if dir = filepath.Join(source, "manifests"); err != nil {
			return err
		}
	}
	crds, err := readAll(dir, files...)
	if err != nil {
		return err
	}
	return c.ApplyCRDs(ctx, crds)
}

// linkRenderers gathers the programs that the repo server looks for on its PATH.
func (s *Sandbox) linkRenderers(ctx context.Context) error {
	if !s.options.Renderers {
		return nil
	}
	err := os.MkdirAll(s.renderers(), 0o750)
	for _, program := range []programs.Program{programs.Helm, programs.Kustomize} {
		path, pathErr := program.Path(ctx)
		err = errors.Join(err, pathErr, os.Symlink(path, filepath.Join(s.renderers(), program.Name)))
	}
	return err
}

func (s *Sandbox) renderers() string { return filepath.Join(s.Dir, "bin") }

// argoCDServer says how to run one of Argo CD's servers on a cluster.
func (c *Cluster) argoCDServer(ctx context.Context, name string, args ...string) (spec process.Spec, err error) {
	scratch := c.file("argocd")
	spec = process.Spec{Args: append(args, "--loglevel=warn"), Log: c.file(name + ".log"), Env: []string{
		"KUBECONFIG=" + c.file("argocd.kubeconfig"), "ARGOCD_FAKE_IN_CLUSTER=true", "ARGOCD_GPG_ENABLED=false", "ARGOCD_ENABLE_K8S_EVENT=none",
		"TMPDIR=" + scratch, "ARGOCD_TLS_DATA_PATH=" + scratch,
		"ARGOCD_SSH_DATA_PATH=" + scratch, "ARGOCD_PLUGINSOCKFILEPATH=" + scratch, "ARGOCD_APP_CONF_PATH=" + scratch, "GOGC=200", "HOME=" + c.Dir,
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=safe.directory", "GIT_CONFIG_VALUE_0=*",
		"PATH=" + c.sandbox.renderers() + string(filepath.ListSeparator) + os.Getenv("PATH"),
	}}
	if dir := c.sandbox.argoCD; dir != "" {
		spec.Path, spec.Env = filepath.Join(dir, "argocd"), append(spec.Env, "ARGOCD_BINARY_NAME=argocd-"+name)
		return spec, nil
	}
	spec.Args = append([]string{name}, spec.Args...)
	spec.Path, err = programs.ArgoCD.Path(ctx)
	return spec, err
}

func (c *Cluster) runArgoCDServer(ctx context.Context, name, address string, args ...string) error {
	spec, err := c.argoCDServer(ctx, name, args...)
	if err != nil {
		return err
	}
	if err := c.Replace(name, spec); err != nil {
		return err
	}
	return c.await(ctx, name, listening(address))
}

// startArgoCD gives only the hub an ApplicationSet controller.
func (c *Cluster) startArgoCD(ctx context.Context) error {
	redisPort, repoPort := process.FreePort(), process.FreePort()
	redis, repo := "127.0.0.1:"+redisPort, "127.0.0.1:"+repoPort
	user := audit.LocalArgoCD
	if c.isHub() {
		user = audit.HubArgoCD
	}
	tracking := c.sandbox.UsualTracking()
	if tracking != "" {
		tracking = "application.resourceTrackingMethod: " + tracking
	}
	err := errors.Join(c.ApplyYAML(ctx, fmt.Sprintf(argoCDSettings, tracking)), os.MkdirAll(c.file("argocd"), 0o750),
		kube.WriteKubeconfig(c.file("argocd.kubeconfig"), c.Name, c.configFor(user), ArgoCDNamespace), c.run(ctx, "redis", programs.Redis, nil, redis))
	if err != nil {
		return err
	}
	err = c.runArgoCDServer(ctx, "repo-server", repo, "--address=127.0.0.1", "--port="+repoPort,
		"--metrics-address=127.0.0.1", "--metrics-port="+process.FreePort(), "--redis="+redis, "--disable-tls")
	if err != nil {
		return err
	}
	if err := c.startApplicationController(ctx, redisPort, repoPort); err != nil || !c.isHub() {
		return err
	}
	probe := process.FreeAddress()
	return c.runArgoCDServer(ctx, ApplicationSetController, probe, "--metrics-addr=0",
		"--probe-addr="+probe, "--webhook-addr="+process.FreeAddress(), "--argocd-repo-server="+repo, "--repo-server-plaintext")
}

// startApplicationController deals with its metrics listener, which takes every address. Our build can do without it;
// another is confined.
func (c *Cluster) startApplicationController(ctx context.Context, redisPort, repoPort string) error {
	spec, err := c.argoCDServer(ctx, ApplicationController, "--redis=127.0.0.1:"+redisPort, "--repo-server=127.0.0.1:"+repoPort, "--repo-server-plaintext")
	if err != nil {
		return err
	}
	if resync := c.sandbox.options.ArgoCDResync; resync != 0 {
		// A cluster that was away is tried again by then too.
		spec.Env = append(spec.Env, "ARGOCD_RECONCILIATION_TIMEOUT="+resync.String(), "ARGOCD_RECONCILIATION_JITTER=0s", "ARGOCD_CLUSTER_SYNC_RETRY_TIMEOUT_DURATION=1s")
	}
	if s := c.sandbox; s.argoCD == "" {
		spec.Args = append(spec.Args, "--metrics-port=-1")
	} else if spec, err = c.confined(ctx, spec, nil, sets.List(sets.New(redisPort, repoPort, c.port, s.East.port, s.West.port))); err != nil {
		return err
	}
	return c.Replace(ApplicationController, spec)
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
	encode, argoCD := base64.StdEncoding.EncodeToString, c.configFor(audit.HubArgoCD)
	return ManagedCluster(c.Name, c.admin.Host) + fmt.Sprintf(`---
apiVersion: v1
kind: Secret
metadata: {name: %[1]s-cluster, namespace: openshift-gitops, labels: {argocd.argoproj.io/secret-type: cluster}}
stringData:
  name: %[1]s
  server: %[2]s
  config: '{"tlsClientConfig": {"caData": "%[3]s", "certData": "%[4]s", "keyData": "%[5]s"}}'
`, c.Name, c.admin.Host, encode(argoCD.CAData), encode(argoCD.CertData), encode(argoCD.KeyData))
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
