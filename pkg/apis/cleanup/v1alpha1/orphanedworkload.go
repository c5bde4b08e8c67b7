package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// OrphanedWorkload is a copy of a workload that a failover left on this cluster. The agent keeps it current.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=orphan
// +kubebuilder:printcolumn:name="Workload Namespace",type=string,JSONPath=`.status.namespace`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type OrphanedWorkload struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Status OrphanedWorkloadStatus `json:"status,omitempty"`
}

// OrphanedWorkloadStatus is what the agent sees.
type OrphanedWorkloadStatus struct {
	// Kind is what deployed the workload.
	Kind WorkloadKind `json:"kind,omitempty"`
	// Application is the name that the objects are tracked by.
	Application string `json:"application"`
	// Namespace is the workload's namespace.
	Namespace string `json:"namespace,omitempty"`
	// WorkloadID is the id on the roster.
	WorkloadID string `json:"workloadID"`
	// Reason is Orphaned, or the obstacles joined by commas.
	Reason string `json:"reason"`
	// Message is for people.
	Message string `json:"message,omitempty"`
	// Resources is what would be deleted.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=2000
	Resources []Resource `json:"resources,omitempty"`
	// Retained is what would stay.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=2000
	Retained []Resource `json:"retained,omitempty"`
	// Omitted counts the objects that did not fit in the lists.
	// +kubebuilder:validation:Minimum=0
	Omitted int32 `json:"omitted,omitempty"`
}

// OrphanedWorkloadList is a list of OrphanedWorkloads.
//
// +kubebuilder:object:root=true
type OrphanedWorkloadList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []OrphanedWorkload `json:"items"`
}
