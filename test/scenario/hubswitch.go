package scenario

import (
	"slices"
	"strings"
	"time"

	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

// SwitchHub loses the hub alone, restores its backup on a new one, and has both clusters join that.
func (f Fleet) SwitchHub() {
	f.Helper()
	f.LoseHub(f.TakeBackup(), f.East, f.West)
}

// LostWorks gives the AppliedManifestWorks that earlier hubs left on a cluster, of the works whose names begin so.
func (f Fleet) LostWorks(c *sandbox.Cluster, prefix string) []workv1.AppliedManifestWork {
	f.Helper()
	var list workv1.AppliedManifestWorkList
	f.Must(c.List(f.ctx(), &list))
	return slices.DeleteFunc(list.Items, func(applied workv1.AppliedManifestWork) bool {
		return applied.Spec.HubHash == standin.HubHash(f.Hub.API) || !strings.HasPrefix(applied.Spec.ManifestWorkName, prefix)
	})
}

// Evict has the grace period of those LostWorks run out, and waits until the work agent has removed them. It is for
// tidying up, and for scenarios about the eviction itself.
func (f Fleet) Evict(c *sandbox.Cluster, prefix string) {
	f.Helper()
	f.Eventually("the lost hub's works are evicted from "+c.Name, func() error {
		lost := f.LostWorks(c, prefix)
		for _, applied := range lost {
			// Only the work agent starts the clock.
			if began := applied.Status.EvictionStartTime; began != nil && time.Since(began.Time) < standin.EvictionGracePeriod {
				patch := client.MergeFrom(applied.DeepCopy())
				began.Time = began.Add(-standin.EvictionGracePeriod)
				f.Must(client.IgnoreNotFound(c.Status().Patch(f.ctx(), &applied, patch)))
			}
		}
		return Want(len(lost) == 0, "%d are left", len(lost))
	})
}
