package sandbox

import (
	"errors"
	"os"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/rest"

	"github.com/failover-cleanup/failover-cleanup/test/audit"
	"github.com/failover-cleanup/failover-cleanup/test/kube"
)

// As gives the cluster's API under a user name of its own, by which the deletion audit tells the programs apart.
func (c *Cluster) As(user string) *kube.API {
	api, err := c.WithCredentials(c.authority.issue(user))
	// The cluster's own client was made from the same settings.
	utilruntime.Must(err)
	return api
}

func (c *Cluster) configFor(user string) *rest.Config {
	return &rest.Config{Host: "https://127.0.0.1:" + c.port, TLSClientConfig: c.authority.issue(user)}
}

// kubeconfigFor writes the kubeconfig of a real program, and gives its path.
func (c *Cluster) kubeconfigFor(user, namespace string) (string, error) {
	path := c.file(user + ".kubeconfig")
	return path, kube.WriteKubeconfig(path, c.Name, c.configFor(user), namespace)
}

// startAudit has the deletion audit follow the cluster, and gives the API server's flags for that.
func (c *Cluster) startAudit() (flags []string, err error) {
	policy := audit.ClusterPolicy
	if c.isHub() {
		policy = audit.HubPolicy
	}
	log, err := os.OpenFile(c.file("audit.log"), os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return nil, err
	}
	c.sandbox.Audit.Follow(c.Name, log.Name())
	// A log that is rotated would hide its entries.
	flags = []string{"--audit-policy-file=" + c.file("audit.yaml"), "--audit-log-path=" + log.Name(), "--audit-log-maxsize=100000"}
	return flags, errors.Join(log.Close(), os.WriteFile(c.file("audit.yaml"), []byte(policy), 0o600))
}
