package ocm

import (
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// ViewKind is ACM's ManagedClusterView, through which Ramen sees a cluster. Any change of one's annotations has it read at once.
var ViewKind = schema.GroupVersionKind{Group: "view.open-cluster-management.io", Version: "v1beta1", Kind: "ManagedClusterView"}

const (
	// ViewInterval is how often ACM reads each view by itself.
	ViewInterval = 30 * time.Second
	// ViewWritesPerSecond is what the one worker that serves a cluster's views can write to the hub.
	ViewWritesPerSecond = 5

	// ClusterLease names the Lease that a cluster renews in its namespace on the hub.
	ClusterLease = "managed-cluster-lease"

	defaultLeaseDuration = time.Minute
)

// IsAway reports a cluster that has missed two renewals of its Lease, which may be nil. OCM itself waits for five.
func IsAway(cluster *Cluster, lease *coordinationv1.Lease, now time.Time) bool {
	if cluster == nil {
		return false
	}
	if !ClusterAvailable(cluster) {
		return true
	}
	duration := time.Duration(cluster.Spec.LeaseDurationSeconds) * time.Second
	if duration <= 0 {
		duration = defaultLeaseDuration
	}
	return lease != nil && lease.Spec.RenewTime != nil && now.Sub(lease.Spec.RenewTime.Time) > 2*duration
}
