// Package v1alpha1 holds the kinds of cleanup.open-cluster-management.io, and the names that the add-on writes
// on the objects of others.
//
// +kubebuilder:object:generate=true
// +groupName=cleanup.open-cluster-management.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupName is the API group, and the prefix of the add-on's labels and annotations.
const GroupName = "cleanup.open-cluster-management.io"

const (
	// AddOnName names the ClusterManagementAddOn, each ManagedClusterAddOn and the agent's Lease.
	AddOnName = "failover-cleanup"
	// RosterName names the ConfigMap, in a cluster's hub namespace, that lists the workloads that left it.
	RosterName = "failover-cleanup-roster"
	// EnableLabel turns the add-on on for a ManagedCluster on which it is "enabled".
	EnableLabel = GroupName + "/failover-cleanup"
	// SkipAnnotation blocks the clean-ups of a DRPlacementControl, ApplicationSet, Subscription or ManagedCluster,
	// unless it is "false". On an object of a discovered application it keeps that object.
	SkipAnnotation = GroupName + "/skip"
	// ApproveAnnotation on a DRPlacementControl lists the reasons that are approved ahead of time.
	ApproveAnnotation = GroupName + "/approve"
	// ModeAnnotation set to "manual" on a DRPlacementControl or a ManagedCluster asks for approval of each clean-up there.
	ModeAnnotation = GroupName + "/mode"
	// RemoveAnnotation set to "all" on the DRPlacementControl of a discovered application has a clean-up remove all that Ramen has captured.
	RemoveAnnotation = GroupName + "/remove"
	// AcknowledgedAnnotation on a FailoverCleanup says that a person has dealt with its note NotRestored or RelocationCalledOff.
	AcknowledgedAnnotation = GroupName + "/acknowledged"
	// KeepDataAnnotation on a DRPlacementControl says how long snapshots of its old copies are kept, as 168h or 7d. 0 keeps none.
	KeepDataAnnotation = GroupName + "/keep-data"
	// RestoredFromLabel marks a PVC that was restored from a kept snapshot, which it names. No clean-up deletes such a PVC.
	RestoredFromLabel = GroupName + "/restored-from"
	// KeptLabel marks the VolumeSnapshots and SavedCopies that an agent made. Its value tells one move from another.
	KeptLabel = GroupName + "/kept"
	// ExpiresAnnotation on those holds the time, as in RFC 3339, from which the agent deletes them. Change it to keep one longer.
	ExpiresAnnotation = GroupName + "/expires"

	// GrantName names the ManifestWork that lends a cluster's agent the right to delete.
	GrantName = "failover-cleanup-grant"
	// CleanupLabel names the FailoverCleanup that a preview, a PlacementDecision or a WorkloadInventory belongs to.
	CleanupLabel = GroupName + "/cleanup"
	// WorkloadLabel holds the roster id on a FailoverCleanup.
	WorkloadLabel = GroupName + "/workload"
)

// GroupVersion is the version that this package describes.
var GroupVersion = schema.GroupVersion{Group: GroupName, Version: "v1alpha1"}

// AddToScheme registers this package's kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &FailoverCleanup{}, &FailoverCleanupList{}, &OrphanedWorkload{}, &OrphanedWorkloadList{},
		&WorkloadInventory{}, &WorkloadInventoryList{}, &WorkloadMove{}, &WorkloadMoveList{}, &KeepRequest{}, &KeepRequestList{},
		&SavedCopy{}, &SavedCopyList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}

// Resource names an object on a managed cluster.
type Resource struct {
	// +optional
	Group string `json:"group"`
	Kind  string `json:"kind"`
	// +optional
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// String gives the form used in messages: "Deployment shop/web".
func (r Resource) String() string {
	if r.Namespace == "" {
		return r.Kind + " " + r.Name
	}
	return r.Kind + " " + r.Namespace + "/" + r.Name
}
