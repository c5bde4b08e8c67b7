package v1alpha1

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// WorkloadInventory is a question about one workload, and the answer of one cluster's agent. It stands in that
// cluster's namespace on the hub while a FailoverCleanup is open. The manager writes the spec, and the agent the status.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=wli
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Kind",type=string,JSONPath=`.spec.kind`
// +kubebuilder:printcolumn:name="Application",type=string,JSONPath=`.spec.application`
// +kubebuilder:printcolumn:name="Live",type=boolean,JSONPath=`.spec.live`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type WorkloadInventory struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec WorkloadInventorySpec `json:"spec"`
	// +optional
	Status Inventory `json:"status,omitzero"`
}

// WorkloadInventoryList is a list of WorkloadInventories.
//
// +kubebuilder:object:root=true
type WorkloadInventoryList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []WorkloadInventory `json:"items"`
}

// WorkloadInventorySpec is what the manager asks.
type WorkloadInventorySpec struct {
	Question `json:",inline"`
	// Probe changes when the manager asks the same question anew.
	Probe int64 `json:"probe,omitempty"`
	// Order is set while the agent is to delete.
	Order *Order `json:"order,omitempty"`
}

// Question says which workload to look for on a cluster.
type Question struct {
	Kind WorkloadKind `json:"kind"`
	// Application is the name that the copy is tracked by, or that of its local Application or Subscription.
	Application string `json:"application"`
	// DeployerNamespace is the namespace of the local Application or Subscription.
	DeployerNamespace string `json:"deployerNamespace,omitempty"`
	// Namespaces are the workload's.
	// +listType=atomic
	Namespaces []string `json:"namespaces,omitempty"`
	// VolumeGroup is the workload's VolumeReplicationGroup, as namespace/name.
	VolumeGroup string `json:"volumeGroup"`
	// Tracking is how the hub's Argo CD marks its objects.
	// +optional
	Tracking Tracking `json:"tracking,omitzero"`
	// Live is set on the workload's home.
	Live bool `json:"live,omitempty"`
	// OldApplication asks the home what still carries the old copy's name.
	OldApplication string `json:"oldApplication,omitempty"`
	// MoveTarget is set when Ramen was asked to move the workload here. What it then restores is no old copy.
	MoveTarget bool `json:"moveTarget,omitempty"`
	// ClaimSelector picks a discovered application's PVCs, and ObjectSelector its other objects.
	ClaimSelector  *metav1.LabelSelector `json:"claimSelector,omitempty"`
	ObjectSelector *metav1.LabelSelector `json:"objectSelector,omitempty"`
	// RemoveAll is set when the DRPC of a discovered application asks to remove all that Ramen has captured.
	RemoveAll bool `json:"removeAll,omitempty"`
	// Siblings names the DRPC's other workloads, as Application does this one.
	// +listType=atomic
	Siblings []string `json:"siblings,omitempty"`
	// Claims are the PVCs, as namespace/name, that are known to be protected though this cluster's VRG may not say so.
	// +listType=atomic
	Claims []string `json:"claims,omitempty"`
	// Kinds are the learnt kinds, as Kind.group, in which to look too.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	Kinds []string `json:"kinds,omitempty"`
}

// Tracking is how one Argo CD marks its objects.
type Tracking struct {
	// Method is empty when Argo CD's settings do not say.
	Method         string `json:"method,omitempty"`
	LabelKey       string `json:"labelKey"`
	InstallationID string `json:"installationID,omitempty"`
}

// OrderVersion is the version of the orders that this release gives and carries out. An agent that names none knows
// no guards, and does not check before each delete.
const OrderVersion = 1

// Order has the agent delete objects.
type Order struct {
	// ID tells one order from the next.
	ID string `json:"id"`
	// Targets is what the agent itself deletes.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=2000
	Targets []Target `json:"targets"`
	// Judged holds the UIDs of all that may go with the targets. The agent stops if anything else would.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=2000
	Judged []types.UID `json:"judged,omitempty"`
	// Deadline is when the order lapses. The manager moves it on while its verdict stands.
	Deadline metav1.Time `json:"deadline"`
	// GroupGone is set when deleting with no VolumeReplicationGroup was approved.
	GroupGone bool `json:"groupGone,omitempty"`
	// FinalSync is set in a relocation, in which the deletion may begin at the VolumeReplicationGroup's final sync.
	FinalSync bool `json:"finalSync,omitempty"`
	// Guard is the deployer's guard that was approved. The agent stops at any other.
	// +kubebuilder:validation:MaxLength=256
	Guard string `json:"guard,omitempty"`
	// DeleteHooks is set when running the delete hooks was approved.
	DeleteHooks bool `json:"deleteHooks,omitempty"`
	// ConfirmedNames is Confirmed for the objects that the agent does not read.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=2000
	ConfirmedNames []Resource `json:"confirmedNames,omitempty"`
	// Confirmed holds the UIDs of the objects whose Delete=confirm, or whose keep mark, was overruled by an approval.
	// The agent stops at such a mark on any other.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=2000
	Confirmed []types.UID `json:"confirmed,omitempty"`
	// Stop takes the order back.
	Stop bool `json:"stop,omitempty"`
}

// Target is one object to delete.
type Target struct {
	Resource `json:",inline"`
	UID      types.UID `json:"uid"`
}

// OrderState is how far an order has come.
//
// +kubebuilder:validation:Enum=Pending;Started;Done;Stopped
type OrderState string

// The states of an order.
const (
	OrderPending OrderState = "Pending"
	OrderStarted OrderState = "Started"
	OrderDone    OrderState = "Done"
	OrderStopped OrderState = "Stopped"
)

// OrderStatus is the agent's word on an order.
type OrderStatus struct {
	ID    string     `json:"id"`
	State OrderState `json:"state"`
	// Refused is set when it was stopped because admission refuses one of its deletes.
	Refused bool `json:"refused,omitempty"`
	// Message says why it was stopped, or what keeps it from going on.
	// +kubebuilder:validation:MaxLength=2048
	Message string `json:"message,omitempty"`
}

// AddClaims adds PVCs, given as namespace/name, to the question's, as far as it has room.
func (q *Question) AddClaims(pvcs ...string) {
	all := slices.Concat(q.Claims, pvcs)
	slices.Sort(all)
	all = slices.Compact(all)
	q.Claims = all[:min(len(all), MaxInventoryObjects)]
}
