package roster

import (
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/orphans"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/roster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/workload"
)

// candidate is a workload that may belong on a cluster's roster.
type candidate struct {
	entry     roster.Listed
	departed  bool
	namespace string
	spec      v1alpha1.FailoverCleanupSpec
}

// departures remembers what was derived from each DRPC, so that one change costs one derivation however many
// workloads the cluster has.
type departures struct{ byDRPC sync.Map }

type derived struct {
	mutex      sync.Mutex
	done       bool
	candidates []candidate
	gaps       []roster.Gap
}

// forgetTouched is called after the cache has changed, and gives the clusters whose rosters may change. A derivation
// that is under way ends in a record that nobody reads again.
func (d *departures) forgetTouched(view hub.Reading, change hub.Change) sets.Set[string] {
	clusters, anywhere := sets.New[string](), false
	for _, o := range change.Objects() {
		if policy, ok := o.(*ramen.Policy); ok {
			clusters.Insert(policy.Spec.DRClusters...)
			// Until it came, its DRPCs may have been gaps on any roster.
			anywhere = anywhere || change.Before == nil
		}
		for _, drpc := range view.DRPCsTouchedBy(o) {
			d.byDRPC.Delete(kube.Key(drpc))
			if policy := view.Policy(drpc.Spec.DRPolicyRef.Name); policy != nil {
				clusters.Insert(policy.Spec.DRClusters...)
			} else {
				anywhere = true
			}
		}
	}
	if anywhere {
		for _, addOn := range index.All[*ocm.AddOn](view) {
			clusters.Insert(addOn.Namespace)
		}
	}
	return clusters
}

// from gives the workloads that may belong on a cluster's roster, and the DRPCs of which that cannot be told.
func (d *departures) from(view hub.Reading, cluster string) (found []candidate, gaps []roster.Gap) {
	withNoPolicy := kube.Filter(view.DRPCsWithNoPolicy(), func(drpc *ramen.DRPC) bool { return ramen.MayHaveLeft(drpc, cluster) })
	for _, drpc := range append(view.DRPCsOn(cluster), withNoPolicy...) {
		key := kube.Key(drpc)
		record, _ := d.byDRPC.LoadOrStore(key, &derived{})
		candidates, own := record.(*derived).get(view, key)
		found = append(found, kube.Filter(candidates, func(c candidate) bool { return c.spec.Cluster == cluster })...)
		if cluster != ramen.Home(drpc) {
			gaps = append(gaps, own...)
		}
	}
	return found, gaps
}

func (d *derived) get(view hub.Reading, key string) ([]candidate, []roster.Gap) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.done {
		return d.candidates, d.gaps
	}
	// The DRPC is read again, since a change before this record was stored has not removed it.
	d.candidates, d.gaps = nil, nil
	if drpc := view.DRPC(key); drpc != nil {
		var workloads []*workload.Workload
		workloads, d.gaps = orphans.Derive(view, drpc)
		for _, w := range workloads {
			d.candidates = append(d.candidates, candidate{entry: w.Listed(), departed: w.Departed, namespace: w.Namespace, spec: w.CleanupSpec()})
		}
	}
	d.done = view.Err() == nil
	return d.candidates, d.gaps
}

// openMoves gives those from or to a cluster, as far as their VRG can be told.
func (d *departures) openMoves(view hub.Reading, cluster string) (open []roster.OpenMove) {
	for _, move := range index.Find[*v1alpha1.WorkloadMove](view, index.Cluster(cluster)) {
		key := move.Namespace + "/" + move.Spec.DRPlacementControl
		record, _ := d.byDRPC.LoadOrStore(key, &derived{})
		if candidates, _ := record.(*derived).get(view, key); len(candidates) > 0 {
			open = append(open, roster.OpenMove{ID: workload.MoveID(move), VRG: candidates[0].entry.VolumeGroup})
		}
	}
	return open
}
