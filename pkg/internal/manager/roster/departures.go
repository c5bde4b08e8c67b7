package roster

import (
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/orphans"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/roster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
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
}

// forget is called after the cache has changed. A derivation that is under way ends in a record that nobody reads again.
func (d *departures) forget(drpc string) { d.byDRPC.Delete(drpc) }

func (d *departures) from(view hub.Reading, cluster string) []candidate {
	var found []candidate
	for _, drpc := range view.DRPCsOn(cluster) {
		key := kube.Key(drpc)
		record, _ := d.byDRPC.LoadOrStore(key, &derived{})
		for _, c := range record.(*derived).get(view, key) {
			if c.spec.Cluster == cluster {
				found = append(found, c)
			}
		}
	}
	return found
}

func (d *derived) get(view hub.Reading, key string) []candidate {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.done {
		return d.candidates
	}
	// The DRPC is read again, since a change before this record was stored has not removed it.
	d.candidates = nil
	if drpc := view.DRPC(key); drpc != nil {
		workloads, gaps := orphans.Derive(view, drpc)
		for _, gap := range gaps {
			log.Log.V(1).Info("A workload is not covered", "drpc", gap.DRPC, "why", gap.Message)
		}
		for _, w := range workloads {
			d.candidates = append(d.candidates, candidate{entry: w.Listed(), departed: w.Departed, namespace: w.Namespace, spec: w.CleanupSpec()})
		}
	}
	d.done = view.Err() == nil
	return d.candidates
}
