package sandbox

import (
	"context"
	"fmt"
)

// PullModel is a real Argo CD on east and on west. The stand-in that carries Applications to them always runs on the hub.
var PullModel = &Part{
	install: func(ctx context.Context, c *Cluster) error {
		if c.isHub() {
			return nil
		}
		return c.installArgoCD(ctx)
	},
	onCluster: func(ctx context.Context, c *Cluster) error {
		if err := c.ApplyYAML(ctx, Namespace(ArgoCDNamespace)+workMayDeliver("argoproj.io", "applications")); err != nil {
			return err
		}
		return c.startArgoCD(ctx)
	},
}

// workMayDeliver is the role without which OCM's work agent cannot apply a custom kind.
func workMayDeliver(group, resource string) string {
	return fmt.Sprintf(`---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: 'work-delivers-%[2]s', labels: {open-cluster-management.io/aggregate-to-work: "true"}}
rules: [{apiGroups: [%[1]s], resources: [%[2]s], verbs: [get, list, watch, create, update, patch, delete]}]
`, group, resource)
}
