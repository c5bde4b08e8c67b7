// Package orphans puts the kinds of workload to work: it derives the workloads of a hub, finds their copies on a
// cluster, and gathers the facts for the judge.
package orphans

import (
	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/cluster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/kind"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/kind/appset"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/kind/discovered"
	subscriptionkind "github.com/failover-cleanup/failover-cleanup/pkg/internal/kind/subscription"
)

// kinds is every kind of workload. A new one needs a line here.
var kinds = []kind.Kind{
	appset.Push{},
	appset.Pull{},
	subscriptionkind.Kind{},
	discovered.Kind{},
}

// KindOf gives nil for a kind that this release does not know.
func KindOf(name v1alpha1.WorkloadKind) kind.Kind {
	for _, k := range kinds {
		if k.Traits().Name == name {
			return k
		}
	}
	return nil
}

// Reasons gives the first rule of every reason of every kind, in the order of rank.
func Reasons() []judge.Rule {
	all := make([]judge.Kind, len(kinds))
	for i, k := range kinds {
		all[i] = k
	}
	return judge.ReasonsOf(all...)
}

// InterestIn gives what must be kept of a cluster to answer these questions.
func InterestIn(questions ...v1alpha1.Question) cluster.Interest {
	interest := cluster.Interest{}.With()
	for _, q := range questions {
		if k := KindOf(q.Kind); k != nil {
			interest = k.Interest(interest, q)
		}
	}
	return interest
}
