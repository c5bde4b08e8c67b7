package kind

import (
	"slices"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
)

var registered []Kind

// Register adds a kind of workload. Each kind's package calls it from init.
func Register(k Kind) { registered = append(registered, k) }

// All gives every kind.
func All() []Kind { return slices.Clone(registered) }

// Named gives nil for a kind that this release does not know.
func Named(name v1alpha1.WorkloadKind) Kind {
	for _, k := range registered {
		if k.Traits().Name == name {
			return k
		}
	}
	return nil
}

// DeletionOf gives nil for a kind that the agent does not delete.
func DeletionOf(name v1alpha1.WorkloadKind) Deletion {
	deletion, _ := Named(name).(Deletion)
	return deletion
}

// CascadeOf gives nil for a kind whose deletion cannot be halted.
func CascadeOf(name v1alpha1.WorkloadKind) Cascade {
	cascade, _ := Named(name).(Cascade)
	return cascade
}
