package scenario

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/test/kube"
	"github.com/failover-cleanup/failover-cleanup/test/programs"
	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
)

// AgentWork names the ManifestWork that carries the agent.
const AgentWork = "addon-failover-cleanup-deploy-0"

// AddOn gives a cluster's ManagedClusterAddOn, or an empty one with its name.
func (f Fleet) AddOn(c *sandbox.Cluster) *addonv1alpha1.ManagedClusterAddOn {
	f.Helper()
	addOn := kube.Named(&addonv1alpha1.ManagedClusterAddOn{}, c.Name, v1alpha1.AddOnName)
	f.Exists(f.Hub, addOn)
	return addOn
}

// AwaitCondition waits for a condition of a cluster's add-on.
func (f Fleet) AwaitCondition(c *sandbox.Cluster, kind string, status metav1.ConditionStatus) metav1.Condition {
	f.Helper()
	var found *metav1.Condition
	f.Eventually(fmt.Sprintf("the add-on on %s has %s=%s", c.Name, kind, status), func() error {
		found = meta.FindStatusCondition(f.AddOn(c).Status.Conditions, kind)
		return Want(found != nil && found.Status == status, "it has %v", found)
	})
	return *found
}

// AwaitMessage waits until a condition of a cluster's add-on also has these parts in its message.
func (f Fleet) AwaitMessage(c *sandbox.Cluster, kind string, status metav1.ConditionStatus, parts ...string) {
	f.Helper()
	f.AwaitText(fmt.Sprintf("%s=%s on %s", kind, status, c.Name), func() string { return f.AwaitCondition(c, kind, status).Message }, parts...)
}

// Enable turns the add-on on with the real clusteradm, and waits for the agents.
func (f Fleet) Enable(clusters ...*sandbox.Cluster) {
	f.Helper()
	for _, c := range clusters {
		// Scenarios that run side by side may all find it missing, and clusteradm does not try again after a conflict.
		f.Eventually("the add-on is enabled on "+c.Name, func() (err error) {
			if f.AddOn(c).UID == "" {
				_, err = f.Hub.Run(f.ctx(), programs.Clusteradm, "addon", "enable", "--names", v1alpha1.AddOnName, "--clusters", c.Name)
			}
			return err
		})
	}
	for _, c := range clusters {
		f.AwaitAgent(c)
	}
}

// AwaitAgent waits until a cluster's agent reports, and can see. OCM sets Available up to 30 s later.
func (f Fleet) AwaitAgent(c *sandbox.Cluster) {
	f.Helper()
	f.Eventually("the agent on "+c.Name+" reports", func() error {
		found := meta.FindStatusCondition(f.AddOn(c).Status.Conditions, "OrphansFound")
		// Another scenario's DRPC may be half made, or half gone.
		sees := found != nil && (found.Status != metav1.ConditionUnknown || found.Reason == "WorkloadUnknown")
		return Want(sees && len(c.Kubelet.Containers()) == 1, "OrphansFound is %v", found)
	})
}

// Disable turns the add-on off with the real clusteradm, and waits for the agent to go.
func (f Fleet) Disable(c *sandbox.Cluster) {
	f.Helper()
	if f.AddOn(c).UID != "" {
		f.Run(f.Hub, programs.Clusteradm, "addon", "disable", "--names", v1alpha1.AddOnName, "--clusters", c.Name)
	}
	f.AwaitNoAgent(c)
}

// AwaitNoAgent waits until a cluster's agent has gone. One that a lost hub also owns is evicted at once, not in an hour.
func (f Fleet) AwaitNoAgent(c *sandbox.Cluster) {
	f.Helper()
	f.Evict(c, AgentWork)
	work := kube.Named(&workv1.ManifestWork{}, c.Name, AgentWork)
	f.Eventually("the agent has left "+c.Name, func() error {
		return Want(len(c.Kubelet.Containers()) == 0 && !f.Exists(f.Hub, work) && f.AddOn(c).UID == "", "it is still there")
	})
}
