package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Record says what one deletion was to remove, why, and on whose word.
type Record struct {
	// Time is when the record was written, just before the deletion.
	Time   metav1.MicroTime `json:"time"`
	Method Method           `json:"method"`
	// Digest identifies the objects and the reasons.
	Digest string `json:"digest"`
	// Relocation is set when the workload could start on its new cluster only after this deletion.
	Relocation bool `json:"relocation,omitempty"`
	// Objects is what was to be deleted.
	// +listType=atomic
	Objects []RecordedObject `json:"objects,omitempty"`
	// Reasons is what needed approval, given or standing.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	Reasons []Reason `json:"reasons,omitempty"`
	// Approval is a person's approval of this digest, or else the standing one, whose `by` names the annotation.
	Approval *Approval `json:"approval,omitempty"`
	// StandingApproval names the reasons that the DRPlacementControl's annotation approved.
	// +listType=set
	StandingApproval []string `json:"standingApproval,omitempty"`
	// Kept is what can be brought back.
	Kept *Kept `json:"kept,omitempty"`
}

// RecordedObject is one object of a deletion.
type RecordedObject struct {
	Resource `json:",inline"`
	// UID is empty for a kind that the agent does not read, such as Secret.
	UID types.UID `json:"uid,omitempty"`
	// RunsPods is set on a pod's top owner, or a pod that has none, unless it had finished.
	RunsPods bool `json:"runsPods,omitempty"`
	// Volume is a PVC's PersistentVolume.
	Volume string `json:"volume,omitempty"`
}
