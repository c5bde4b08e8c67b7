package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// WorkloadMove is the record of one failover or relocation. The manager keeps it in the namespace of the
// DRPlacementControl. Editing it changes nothing about the move.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=wlm
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="DRPC",type=string,JSONPath=`.spec.drPlacementControl`
// +kubebuilder:printcolumn:name="Action",type=string,JSONPath=`.spec.action`
// +kubebuilder:printcolumn:name="From",type=string,JSONPath=`.spec.from`
// +kubebuilder:printcolumn:name="To",type=string,JSONPath=`.spec.to`
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Waiting for",type=string,JSONPath=`.status.waitingFor`,priority=1
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type WorkloadMove struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   WorkloadMoveSpec   `json:"spec"`
	Status WorkloadMoveStatus `json:"status,omitempty"`
}

// WorkloadMoveList is a list of WorkloadMoves.
//
// +kubebuilder:object:root=true
type WorkloadMoveList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []WorkloadMove `json:"items"`
}

// WorkloadMoveSpec says which move this is.
type WorkloadMoveSpec struct {
	// DRPlacementControl is the name of the workload's DRPlacementControl, in this namespace.
	DRPlacementControl string `json:"drPlacementControl"`
	// Action is Failover or Relocate.
	// +kubebuilder:validation:Enum=Failover;Relocate
	Action string `json:"action"`
	// From is the cluster that the workload leaves.
	From string `json:"from"`
	// To is the cluster that it goes to.
	To string `json:"to"`
	// Sequence orders the moves of one DRPlacementControl, also after a hub restore.
	// +kubebuilder:validation:Minimum=1
	Sequence int64 `json:"sequence"`
	// FinalStatus is a copy of the status of a move that has ended, since a hub backup drops the status.
	FinalStatus *WorkloadMoveStatus `json:"finalStatus,omitempty"`
}

// MovePhase is where a move stands.
//
// +kubebuilder:validation:Enum=Moving;Finished;Superseded
type MovePhase string

// The phases of a WorkloadMove.
const (
	MoveMoving   MovePhase = "Moving"
	MoveFinished MovePhase = "Finished"
	// MoveSuperseded is a move whose DRPlacementControl asked for something else, or was deleted, before it had finished.
	MoveSuperseded MovePhase = "Superseded"
)

// Ended reports whether the record is final.
func (p MovePhase) Ended() bool { return p == MoveFinished || p == MoveSuperseded }

// WorkloadMoveStatus is what is known of the move. A time that nobody saw is left out.
type WorkloadMoveStatus struct {
	// Phase is Moving, Finished or Superseded.
	Phase MovePhase `json:"phase,omitempty"`
	// AskedAt is when the move was asked for, or else when Ramen began it.
	AskedAt *metav1.Time `json:"askedAt,omitempty"`
	// OldStoppedAt is when the last pod that used a protected PVC was gone from the old cluster.
	OldStoppedAt *metav1.Time `json:"oldStoppedAt,omitempty"`
	// NewRunningAt is when the first pod that uses a protected PVC was ready on the new cluster.
	NewRunningAt *metav1.Time `json:"newRunningAt,omitempty"`
	// PeerReadyAt is when Ramen had completed the move, and would accept the next.
	PeerReadyAt *metav1.Time `json:"peerReadyAt,omitempty"`
	// EndedAt is when the record became final.
	EndedAt *metav1.Time `json:"endedAt,omitempty"`
	// WaitingFor names what an open move waits for.
	// +kubebuilder:validation:MaxLength=2048
	WaitingFor string `json:"waitingFor,omitempty"`
	// RunsNowhere is set while the new cluster's agent sees no running pod, and the old copy has stopped or is out of reach.
	RunsNowhere bool `json:"runsNowhere,omitempty"`
	// Cleanups names the move's FailoverCleanups, as namespace/name.
	// +listType=set
	// +kubebuilder:validation:MaxItems=128
	Cleanups []string `json:"cleanups,omitempty"`
	// Volumes says of each PVC on the old cluster whether its data was kept. It is empty while keeping is off.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=2000
	Volumes []KeptVolume `json:"volumes,omitempty"`
	// VolumesSettled is set once the snapshots that follow a failover have all been taken, or missed.
	VolumesSettled bool `json:"volumesSettled,omitempty"`
}
