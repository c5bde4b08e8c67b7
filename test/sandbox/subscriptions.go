package sandbox

import (
	"context"
	"errors"
	"os"

	"github.com/failover-cleanup/failover-cleanup/test/audit"
	"github.com/failover-cleanup/failover-cleanup/test/programs"
)

// SubscriptionController is the name of the Subscription controllers among the processes of the hub and of each cluster.
const SubscriptionController = "subscription"

const subscriptionModule = "open-cluster-management.io/multicloud-operators-subscription"

var (
	subscriptionHubCRDs     = CRDs{"subscription", subscriptionModule, []string{"deploy/hub-common/*_crd*.yaml"}}
	subscriptionClusterCRDs = CRDs{"subscription", subscriptionModule, []string{
		"deploy/managed-common/*_subscriptions_crd*.yaml", "deploy/managed-common/*_subscriptionstatuses_crd*.yaml", "deploy/managed-common/*_helmreleases_crd.yaml",
	}}
)

// Subscriptions is the real Subscription and PlacementRule controllers on the hub, and their agent on east and west.
var Subscriptions = &Part{
	install: func(ctx context.Context, c *Cluster) error {
		if c.isHub() {
			return c.InstallCRDs(ctx, subscriptionHubCRDs)
		}
		return c.InstallCRDs(ctx, subscriptionClusterCRDs)
	},
	onHub: func(ctx context.Context, hub *Cluster) error { return hub.runSubscriptions(ctx) },
	onCluster: func(ctx context.Context, c *Cluster) error {
		return c.ApplyYAML(ctx, workMayDeliver("apps.open-cluster-management.io", "subscriptions"))
	},
	// The real agent, too, starts again when its hub kubeconfig changes.
	onJoin: func(ctx context.Context, hub, c *Cluster) error {
		return c.runSubscriptions(ctx, c.Name, hub.Kubeconfig)
	},
}

func (c *Cluster) runSubscriptions(ctx context.Context, args ...string) error {
	scratch := c.file("subscription")
	kubeconfig, err := c.kubeconfigFor(audit.SubscriptionAgent, "")
	if err := errors.Join(err, os.MkdirAll(scratch, 0o750)); err != nil {
		return err
	}
	return c.run(ctx, SubscriptionController, programs.Subscription, []string{"KUBECONFIG=" + kubeconfig, "TMPDIR=" + scratch, "CHARTS_DIR=" + scratch}, args...)
}
