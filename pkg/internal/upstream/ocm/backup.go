package ocm

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
)

// BackupSchedule is the part of ACM's hub backup schedule that we read.
//
// +kubebuilder:object:root=true
type BackupSchedule struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Status            BackupStatus `json:"status"`
}

// BackupStatus is a BackupSchedule's status.
type BackupStatus struct {
	Phase string `json:"phase"`
}

// BackupScheduleList is a list of BackupSchedules.
//
// +kubebuilder:object:root=true
type BackupScheduleList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []BackupSchedule `json:"items"`
}

// Collides reports whether another hub writes to the same backup store, so that two hubs are alive.
func (s *BackupSchedule) Collides() bool {
	return s.Status.Phase == "BackupCollision"
}

// AddToScheme registers BackupSchedule, which shares its group and version with Placement.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(clusterv1beta1.SchemeGroupVersion, &BackupSchedule{}, &BackupScheduleList{})
	return nil
}
