package v1alpha1

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// MaxInventoryObjects is the most objects that one clean-up can cover, so that etcd holds its lists.
const MaxInventoryObjects = 2000

// Inventory is what one cluster holds of one workload.
type Inventory struct {
	// ObservedGeneration is the generation of the question that this answers.
	// +kubebuilder:validation:Minimum=0
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Problem says why the agent cannot answer. The lists then mean nothing.
	// +kubebuilder:validation:MaxLength=2048
	Problem string `json:"problem,omitempty"`
	// TooLarge is set, and the lists are left out, when the workload has more objects than they can hold.
	TooLarge bool `json:"tooLarge,omitempty"`
	// Kinds are those, as Kind.group, in which the agent looked.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=512
	Kinds []string `json:"kinds,omitempty"`
	// Objects is what belongs to the workload, and the PVCs that may go with that.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=2000
	Objects []FoundObject `json:"objects,omitempty"`
	// Group is the workload's VolumeReplicationGroup, if the cluster has it.
	Group *GroupState `json:"group,omitempty"`
	// Deployer is the local Application or Subscription, if there is one.
	Deployer *Deployer `json:"deployer,omitempty"`
	// Users are the top owners of the pods that use the VRG's PVCs.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=2000
	Users []Resource `json:"users,omitempty"`
	// Shared is what something else on the cluster claims too.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=2000
	Shared []SharedObject `json:"shared,omitempty"`
	// OrderVersion is the latest version of orders that the agent can carry out. It gets no order of a later one.
	// +kubebuilder:validation:Minimum=0
	OrderVersion int32 `json:"orderVersion,omitempty"`
	// Order answers the spec's order.
	Order *OrderStatus `json:"order,omitempty"`
}

// FoundObject is one object on the cluster.
type FoundObject struct {
	Resource `json:",inline"`
	UID      types.UID    `json:"uid,omitempty"`
	Created  *metav1.Time `json:"created,omitempty"`
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	Marks []Mark `json:"marks,omitempty"`
	// Finalizers are given while the object is terminating, or has one whose effect is not known.
	// +listType=atomic
	Finalizers []string `json:"finalizers,omitempty"`
	// Owner is the last of its owners that could be named.
	Owner *Resource `json:"owner,omitempty"`
	// By is the child Application, child Subscription or HelmRelease that deployed it.
	By *Resource `json:"by,omitempty"`
	// Holders are the pods that use a PVC, and would not go.
	// +listType=atomic
	Holders []Resource `json:"holders,omitempty"`
	// Volume is a PVC's PersistentVolume.
	Volume string `json:"volume,omitempty"`
	// Groups are all the VolumeReplicationGroups that select a PVC.
	// +listType=atomic
	Groups []GroupRole `json:"groups,omitempty"`
	// Users are the top owners of the pods that use a terminating PVC.
	// +listType=atomic
	Users []Resource `json:"users,omitempty"`
}

// Has reports whether the object has a mark.
func (o FoundObject) Has(mark Mark) bool { return slices.Contains(o.Marks, mark) }

// Role is how far a VolumeReplicationGroup has been demoted.
//
// +kubebuilder:validation:Enum=Primary;FinalSync;Demoting;Secondary
type Role string

// The roles.
const (
	RolePrimary Role = "Primary"
	// RoleFinalSync is a primary VRG on which Ramen has seen the request for a relocation's final sync.
	RoleFinalSync Role = "FinalSync"
	// RoleDemoting is a VRG that is secondary in its spec, before Ramen has acted on that.
	RoleDemoting  Role = "Demoting"
	RoleSecondary Role = "Secondary"
)

// GroupRole is a VolumeReplicationGroup, as namespace/name, and its role.
type GroupRole struct {
	Name string `json:"name"`
	Role Role   `json:"role"`
}

// GroupState is the workload's own VolumeReplicationGroup.
type GroupState struct {
	GroupRole `json:",inline"`
	// Synchronous is set for Metro-DR.
	Synchronous bool `json:"synchronous,omitempty"`
	// Captured is when the last capture of the workload's objects began.
	Captured *metav1.Time `json:"captured,omitempty"`
	// CleaningVMs is set while Ramen deletes the virtual machines itself.
	CleaningVMs bool `json:"cleaningVMs,omitempty"`
	// Claims are the PVCs, as namespace/name, that the VRG says it protects.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=2000
	Claims []string `json:"claims,omitempty"`
	// NotReplicated are those of its PVCs that it says it cannot replicate, or does not yet.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=2000
	NotReplicated []string `json:"notReplicated,omitempty"`
	// VolSync are the PVCs that VolSync copies from, or to.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=2000
	VolSync []string `json:"volSync,omitempty"`
	// LastCaptureTaken is set once a secondary VRG will capture the workload's objects no more.
	LastCaptureTaken bool `json:"lastCaptureTaken,omitempty"`
	// StopsCapturing is set when this Ramen is known to take no capture once a final sync is prepared.
	StopsCapturing bool `json:"stopsCapturing,omitempty"`
	// LostWork names a lost hub's AppliedManifestWork that owns the VRG, and so keeps Ramen from deleting it.
	LostWork string `json:"lostWork,omitempty"`
}

// Deployer is the Application or Subscription that deploys a workload from within its cluster.
type Deployer struct {
	Resource    `json:",inline"`
	UID         types.UID    `json:"uid,omitempty"`
	Created     *metav1.Time `json:"created,omitempty"`
	Terminating bool         `json:"terminating,omitempty"`
	// Works names the ManifestWorks whose AppliedManifestWorks own it.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	Works []string `json:"works,omitempty"`
	// EvictionStart is when OCM began to count towards evicting it.
	EvictionStart *metav1.Time `json:"evictionStart,omitempty"`
	// Listed is false when it has no list of its own objects.
	Listed bool `json:"listed,omitempty"`
	// Resources is that list.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=2000
	Resources []Resource `json:"resources,omitempty"`
	// DeleteHooks is set when deleting it runs hooks.
	DeleteHooks bool `json:"deleteHooks,omitempty"`
	// Health is Healthy, or what it says instead.
	// +kubebuilder:validation:MaxLength=256
	Health string `json:"health,omitempty"`
	// Guard says how its owner asked for the objects to outlive it, if they did.
	// +kubebuilder:validation:MaxLength=256
	Guard string `json:"guard,omitempty"`
}

// SharedObject is an object, and who else claims it.
type SharedObject struct {
	Resource `json:",inline"`
	// +kubebuilder:validation:MaxLength=512
	By string `json:"by"`
}
