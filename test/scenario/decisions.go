package scenario

import (
	"fmt"
	"strings"

	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
)

// Decide writes a decision of a Placement, as a scheduler or an administrator would. With no clusters it has no status.
func (f Fleet) Decide(placement string, number int, reason string, clusters ...string) *clusterv1beta1.PlacementDecision {
	f.Helper()
	return f.DecideIn(GitOps, placement, number, reason, clusters...)
}

// DecideIn is Decide in any namespace.
func (f Fleet) DecideIn(namespace, placement string, number int, reason string, clusters ...string) *clusterv1beta1.PlacementDecision {
	f.Helper()
	decision := kube.Named(&clusterv1beta1.PlacementDecision{}, namespace, fmt.Sprintf("%s-decision-%d", placement, number))
	decision.Labels = map[string]string{clusterv1beta1.PlacementLabel: placement}
	f.Must(client.IgnoreAlreadyExists(f.Hub.Create(f.ctx(), decision)))
	if clusters != nil {
		entries := make([]string, len(clusters))
		for i, cluster := range clusters {
			entries[i] = fmt.Sprintf(`{"clusterName":%q,"reason":%q}`, cluster, reason)
		}
		patch := `{"status":{"decisions":[` + strings.Join(entries, ",") + `]}}`
		f.Must(f.Hub.Status().Patch(f.ctx(), decision, client.RawPatch("application/merge-patch+json", []byte(patch))))
	}
	return decision
}
