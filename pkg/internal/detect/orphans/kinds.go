// Package orphans puts the kinds of workload to work: it derives the workloads of a hub, finds their copies on a
// cluster, and gathers the facts for the judge.
package orphans

import (
	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/cluster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/kind"
	_ "github.com/failover-cleanup/failover-cleanup/pkg/internal/kind/appset"       // Each kind registers itself.
	_ "github.com/failover-cleanup/failover-cleanup/pkg/internal/kind/discovered"   // Likewise.
	_ "github.com/failover-cleanup/failover-cleanup/pkg/internal/kind/subscription" // Likewise.
)

// Reasons gives the first rule of every reason of every kind, in the order of rank.
func Reasons() []judge.Rule {
	var all []judge.Kind
	for _, k := range kind.All() {
		all = append(all, k)
	}
	return judge.ReasonsOf(all...)
}

// InterestIn gives what must be kept of a cluster to answer these questions.
func InterestIn(questions ...v1alpha1.Question) cluster.Interest {
	interest := cluster.Interest{}.With()
	for _, q := range questions {
		if k := kind.Named(q.Kind); k != nil {
			interest = k.Interest(interest, q)
		}
	}
	return interest
}
