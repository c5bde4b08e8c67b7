package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/clientcmd"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

const (
	registrationAccount = "klusterlet-registration-sa"
	workAccount         = "klusterlet-work-sa"
)

// OCM's operator makes this role in code, so manifests/ lacks it.
const aggregateToWork = `---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: 'open-cluster-management:klusterlet-work:aggregate'}
aggregationRule: {clusterRoleSelectors: [{matchLabels: {open-cluster-management.io/aggregate-to-work: "true"}}]}
`

func (o realOCM) installKlusterlet(ctx context.Context, c *Cluster) error {
	crds, crdErr := o.render(c, klusterletCRDs...)
	rbac, rbacErr := o.render(c, klusterletRBAC...)
	if err := errors.Join(crdErr, rbacErr); err != nil {
		return err
	}
	return errors.Join(c.createCRDs(ctx, crds), c.ApplyYAML(ctx, Namespace(klusterletNamespace)+aggregateToWork), c.ApplyAll(ctx, rbac...))
}

// join switches hubs as ACM does: it replaces the bootstrap kubeconfig. The registration agent then ends itself, and
// starts again to get a new certificate; the work agent ends itself when that arrives.
func (o realOCM) join(ctx context.Context, hub, c *Cluster) error {
	if err := writeBootstrap(ctx, hub, c); err != nil {
		return err
	}
	if c.stopKlusterlet == nil {
		if err := o.startKlusterlet(ctx, c); err != nil {
			return err
		}
	}
	var cluster clusterv1.ManagedCluster
	err := wait.PollUntilContextTimeout(ctx, pollInterval, 2*startTimeout, true, func(ctx context.Context) (bool, error) {
		err := hub.Get(ctx, client.ObjectKey{Name: c.Name}, &cluster)
		return meta.IsStatusConditionTrue(cluster.Status.Conditions, clusterv1.ManagedClusterConditionJoined) &&
			meta.IsStatusConditionTrue(cluster.Status.Conditions, clusterv1.ManagedClusterConditionAvailable), err
	})
	if err != nil {
		return fmt.Errorf("waiting for %s to join (it has %v; see %s): %w", c.Name, cluster.Status.Conditions, c.file("ocm-registration.log"), err)
	}
	return nil
}

// writeBootstrap writes the file before the Secret that it stands for, since the agent watches the one and reads the other.
func writeBootstrap(ctx context.Context, hub, c *Cluster) error {
	config, err := standin.AsServiceAccount(ctx, hub.API, ocmHubNamespace, bootstrapAccount)
	if err != nil {
		return err
	}
	kubeconfig, err := clientcmd.Write(*kube.Kubeconfig("hub", config, ""))
	if err = errors.Join(err, os.WriteFile(c.file("bootstrap.kubeconfig"), kubeconfig, 0o600)); err != nil {
		return err
	}
	secret := kube.Named(&corev1.Secret{}, klusterletNamespace, "bootstrap-hub-kubeconfig")
	_, err = controllerutil.CreateOrUpdate(ctx, c, secret, func() error {
		secret.Data = map[string][]byte{"kubeconfig": kubeconfig}
		return nil
	})
	return err
}

func (o realOCM) startKlusterlet(ctx context.Context, c *Cluster) error {
	bootstrap, hubKubeconfig := c.file("bootstrap.kubeconfig"), filepath.Join(c.file("hub-kubeconfig"), "kubeconfig")
	registration, registrationErr := o.controller(ctx, c, "ocm-registration", klusterletNamespace, registrationAccount,
		"registration", "agent", "--spoke-cluster-name="+c.Name, "--bootstrap-kubeconfig="+bootstrap,
		"--hub-kubeconfig-dir="+filepath.Dir(hubKubeconfig), "--spoke-external-server-urls="+c.admin.Host)
	work, workErr := o.controller(ctx, c, "ocm-work", klusterletNamespace, workAccount,
		"work", "agent", "--spoke-cluster-name="+c.Name, "--agent-id="+c.Name, "--workload-source-driver=kube",
		"--workload-source-config="+hubKubeconfig, "--terminate-on-files="+hubKubeconfig)
	if err := errors.Join(registrationErr, workErr, os.MkdirAll(filepath.Dir(hubKubeconfig), 0o750)); err != nil {
		return err
	}
	stopRegistration, stopWork := c.supervise("ocm-registration", registration, bootstrap), c.supervise("ocm-work", work, hubKubeconfig)
	c.stopKlusterlet = func() {
		stopRegistration()
		stopWork()
	}
	return nil
}
