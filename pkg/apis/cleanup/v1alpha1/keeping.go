package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// KeepRequest asks one cluster's agent to take snapshots of an old copy's PVCs, and to save its manifests. It stands in
// that cluster's namespace on the hub while a clean-up or a move needs it. The manager writes the spec, and the agent the status.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="DRPC",type=string,JSONPath=`.spec.drPlacementControl`
// +kubebuilder:printcolumn:name="Done",type=boolean,JSONPath=`.status.done`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type KeepRequest struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec KeepRequestSpec `json:"spec"`
	// +optional
	Status KeepRequestStatus `json:"status,omitzero"`
}

// KeepRequestList is a list of KeepRequests.
//
// +kubebuilder:object:root=true
type KeepRequestList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []KeepRequest `json:"items"`
}

// KeepRequestSpec says what to keep, and for how long.
type KeepRequestSpec struct {
	// DRPlacementControl is the workload's DRPlacementControl, as namespace/name.
	DRPlacementControl string `json:"drPlacementControl"`
	// Record is the name of the FailoverCleanup or WorkloadMove that asks.
	Record string `json:"record"`
	// Episode tells this move from earlier ones, which may have left snapshots of the very same PVC.
	// +kubebuilder:validation:Pattern=`^[0-9a-f]{1,32}$`
	Episode string `json:"episode"`
	// Digest is that of the verdict which waits for this request. It is empty where no deletion does.
	Digest string `json:"digest,omitempty"`
	// AskedAt is when the manager last changed the request. A snapshot from just before that serves too.
	AskedAt metav1.Time `json:"askedAt"`
	// For is how long the snapshots and the manifests are kept.
	For metav1.Duration `json:"for"`
	// Timeout is how long a snapshot has to become ready.
	Timeout metav1.Duration `json:"timeout"`
	// PVCs are those to take a snapshot of.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=2000
	PVCs []Target `json:"pvcs,omitempty"`
	// VRG, given as namespace/name, adds every PVC that this VolumeReplicationGroup protects.
	VRG string `json:"vrg,omitempty"`
	// Protected names, as namespace/name, PVCs that the VRG protected and that may have gone since.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=2000
	Protected []string `json:"protected,omitempty"`
	// Racing is set when another program may delete or overwrite the volumes at any moment.
	Racing bool `json:"racing,omitempty"`
	// Objects are those whose manifests are saved.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=2000
	Objects []Target `json:"objects,omitempty"`
}

// KeepRequestStatus is the agent's answer.
type KeepRequestStatus struct {
	// ObservedGeneration is the generation of the request that this answers.
	// +kubebuilder:validation:Minimum=0
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Done is set when every PVC is kept or missed, and no unready snapshot of ours holds one.
	Done bool `json:"done,omitempty"`
	Kept `json:",inline"`
}

// Kept is what can be brought back of an old copy.
type Kept struct {
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=2000
	Volumes   []KeptVolume   `json:"volumes,omitempty"`
	Manifests *KeptManifests `json:"manifests,omitempty"`
}

// KeepResult says whether a PVC's data was kept.
//
// +kubebuilder:validation:Enum=kept;missed
type KeepResult string

// The results.
const (
	ResultKept   KeepResult = "kept"
	ResultMissed KeepResult = "missed"
)

// KeptVolume is the outcome for one PVC.
type KeptVolume struct {
	Namespace string    `json:"namespace"`
	PVC       string    `json:"pvc"`
	UID       types.UID `json:"uid,omitempty"`
	// Result is kept or missed.
	Result KeepResult `json:"result"`
	// Snapshot names the VolumeSnapshot, in the PVC's namespace.
	Snapshot string `json:"snapshot,omitempty"`
	// Bytes is the size of a PVC that is restored from it.
	Bytes int64 `json:"bytes,omitempty"`
	// Until is when the snapshot expires.
	Until *metav1.Time `json:"until,omitempty"`
	// Why is the cause of a miss.
	// +kubebuilder:validation:MaxLength=1024
	Why string `json:"why,omitempty"`
	// Failed is set when a snapshot was tried and did not become ready. The same request does not try again.
	Failed bool `json:"failed,omitempty"`
}

// KeptManifests is the outcome for the manifests.
type KeptManifests struct {
	// Name is that of the SavedCopy on the old cluster.
	Name string `json:"name,omitempty"`
	// Until is when that expires.
	Until *metav1.Time `json:"until,omitempty"`
	// Why says why they were not saved.
	// +kubebuilder:validation:MaxLength=1024
	Why string `json:"why,omitempty"`
}

// SavedCopy holds the manifests of what a clean-up deleted of a discovered application. It stands on the old cluster,
// and stays when the add-on goes. Manifests can hold passwords, so give nobody but administrators the right to read it.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:printcolumn:name="DRPC",type=string,JSONPath=`.metadata.annotations.cleanup\.open-cluster-management\.io/drplacementcontrol`
// +kubebuilder:printcolumn:name="Expires",type=string,JSONPath=`.metadata.annotations.cleanup\.open-cluster-management\.io/expires`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type SavedCopy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Manifests is a YAML stream, without the fields that tie an object to one cluster.
	Manifests string `json:"manifests"`
}

// SavedCopyList is a list of SavedCopies.
//
// +kubebuilder:object:root=true
type SavedCopyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []SavedCopy `json:"items"`
}
