package sandbox

import (
	"context"
	"crypto/tls"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"k8s.io/client-go/rest"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
	"github.com/failover-cleanup/failover-cleanup/test/process"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

// bootstrapAccount is who a klusterlet is until it has its certificate.
const bootstrapAccount = "cluster-bootstrap"

const bootstrapRBAC = `---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: cluster-bootstrap, namespace: open-cluster-management-hub}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: cluster-bootstrap}
rules:
- {apiGroups: [certificates.k8s.io], resources: [certificatesigningrequests], verbs: [create, get, list, watch]}
- {apiGroups: [cluster.open-cluster-management.io], resources: [managedclusters], verbs: [create, get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: cluster-bootstrap}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-bootstrap}
subjects: [{kind: ServiceAccount, name: cluster-bootstrap, namespace: open-cluster-management-hub}]
`

func (o realOCM) installHub(ctx context.Context, hub *Cluster) error {
	rbac, rbacErr := o.render(hub, ocmHubRBAC...)
	crds, crdErr := o.render(hub, ocmHubCRDs...)
	webhooks, webhookErr := o.render(hub, ocmWebhooks...)
	if err := errors.Join(rbacErr, crdErr, webhookErr); err != nil {
		return err
	}
	if err := errors.Join(hub.ApplyYAML(ctx, Namespace(ocmHubNamespace)+bootstrapRBAC), hub.ApplyAll(ctx, rbac...)); err != nil {
		return err
	}
	ports := map[string]string{}
	for program, folder := range map[string]string{"registration": "registration", "work": "work", "addon": "addon-manager"} {
		port := process.FreePort()
		ports["cluster-manager-"+program+"-webhook"] = port
		if err := o.startWebhook(ctx, hub, program, folder, port); err != nil {
			return err
		}
	}
	for _, manifest := range slices.Concat(crds, webhooks) {
		toLoopback(manifest.Object, ports)
	}
	return errors.Join(hub.createCRDs(ctx, crds), hub.ApplyAll(ctx, webhooks...))
}

// startWebhook confines the server, whose three listeners take every address. The hub's own certificate serves.
func (o realOCM) startWebhook(ctx context.Context, hub *Cluster, program, folder, port string) error {
	name := "ocm-" + program + "-webhook"
	account, err := o.serviceAccount(hub, folder+"/webhook-serviceaccount.yaml")
	if err != nil {
		return err
	}
	spec, err := o.spec(ctx, hub, name, ocmHubNamespace, account)
	if err != nil {
		return err
	}
	spec.Path = filepath.Join(o.dir, program)
	spec.Args = []string{"webhook-server", "--port=" + port, "--certdir=" + hub.Dir}
	if spec, err = hub.confined(ctx, spec, []string{port}, []string{hub.port}); err != nil {
		return err
	}
	config, err := rest.TLSConfigFor(rest.AnonymousClientConfig(hub.admin))
	if err = errors.Join(err, hub.Replace(name, spec)); err != nil {
		return err
	}
	return hub.await(ctx, name, func(ctx context.Context) error {
		connection, err := (&tls.Dialer{Config: config}).DialContext(ctx, "tcp", "127.0.0.1:"+port)
		if err != nil {
			return err
		}
		return connection.Close()
	})
}

func (o realOCM) startHub(ctx context.Context, hub *Cluster) error {
	for folder, command := range map[string][]string{
		"registration": {
			"registration", "controller", "--feature-gates=ManagedClusterAutoApproval=true",
			"--auto-approved-csr-users=system:serviceaccount:" + ocmHubNamespace + ":" + bootstrapAccount,
		},
		"addon-manager": {"addon", "manager"},
		"placement":     {"placement", "controller"},
	} {
		account, err := o.serviceAccount(hub, folder+"/serviceaccount.yaml")
		if err != nil {
			return err
		}
		spec, err := o.controller(ctx, hub, "ocm-"+folder, ocmHubNamespace, account, command...)
		if err != nil {
			return err
		}
		if err := hub.Replace("ocm-"+folder, spec); err != nil {
			return err
		}
	}
	return nil
}

// spec gives a program a folder of its own, and the credentials of a service account.
func (realOCM) spec(ctx context.Context, c *Cluster, name, namespace, account string) (process.Spec, error) {
	dir := c.file(name)
	config, err := standin.AsServiceAccount(ctx, c.API, namespace, account)
	if err = errors.Join(err, os.MkdirAll(dir, 0o750)); err != nil {
		return process.Spec{}, err
	}
	kubeconfig := filepath.Join(dir, "kubeconfig")
	spec := process.Spec{Log: dir + ".log", Env: []string{"KUBECONFIG=" + kubeconfig, "TMPDIR=" + dir, "HOME=" + dir}}
	return spec, kube.WriteKubeconfig(kubeconfig, c.Name, config, namespace)
}

// controller is spec for a command with the flags that all OCM's controllers and agents share.
func (o realOCM) controller(ctx context.Context, c *Cluster, name, namespace, account string, command ...string) (process.Spec, error) {
	spec, err := o.spec(ctx, c, name, namespace, account)
	spec.Path = filepath.Join(o.dir, command[0])
	spec.Args = slices.Concat(command[1:], []string{
		"--kubeconfig=" + filepath.Join(c.file(name), "kubeconfig"), "--namespace=" + namespace, "--disable-leader-election", "--listen=" + process.FreeAddress(),
	})
	return spec, err
}
