// Package argocd holds what we know of Argo CD: how it tracks objects, renders ApplicationSets and deletes.
//
// Its types hold only the fields that we read, because Argo CD's own module cannot be imported without replace
// directives. They must never be written back whole: change them with patches.
package argocd

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

// GroupVersion is Argo CD's API version.
var GroupVersion = schema.GroupVersion{Group: "argoproj.io", Version: "v1alpha1"}

// The kind and the resource of an Application.
var (
	ApplicationKind = GroupVersion.WithKind("Application")
	Applications    = GroupVersion.WithResource("applications").GroupResource()
)

const (
	// CascadeFinalizer makes Argo CD delete what an Application tracks before the Application goes.
	CascadeFinalizer = "resources-finalizer.argocd.argoproj.io"
	// DeletionApprovedAnnotation releases objects marked Delete=confirm, if no earlier than the deletion.
	DeletionApprovedAnnotation = "argocd.argoproj.io/deletion-approved"

	pullLabel               = "apps.open-cluster-management.io/pull-to-ocm-managed-cluster"
	pullClusterAnnotation   = "apps.open-cluster-management.io/ocm-managed-cluster"
	pullNamespaceAnnotation = "apps.open-cluster-management.io/ocm-managed-cluster-app-namespace"
	inClusterName           = "in-cluster"
	inClusterServer         = "https://kubernetes.default.svc"
)

// AddToScheme registers this package's kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &Application{}, &ApplicationList{},
		&ApplicationSet{}, &ApplicationSetList{}, &AppProject{}, &AppProjectList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}

// Application is an Argo CD Application.
//
// +kubebuilder:object:root=true
type Application struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              ApplicationSpec   `json:"spec"`
	Operation         *Operation        `json:"operation,omitempty"`
	Status            ApplicationStatus `json:"status,omitzero"`
}

// ApplicationList is a list of Applications.
//
// +kubebuilder:object:root=true
type ApplicationList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Application `json:"items"`
}

// ApplicationSpec is an Application's spec.
//
// +kubebuilder:object:generate=true
type ApplicationSpec struct {
	Project        string          `json:"project"`
	Destination    Destination     `json:"destination"`
	Source         *Source         `json:"source,omitempty"`
	Sources        []Source        `json:"sources,omitempty"`
	SourceHydrator *SourceHydrator `json:"sourceHydrator,omitempty"`
	SyncPolicy     *SyncPolicy     `json:"syncPolicy,omitempty"`
}

// Destination is a cluster, by name or by address, and a namespace.
type Destination struct {
	Name      string `json:"name,omitempty"`
	Server    string `json:"server,omitempty"`
	Namespace string `json:"namespace,omitempty"`
}

// Source is where manifests come from.
type Source struct {
	RepoURL        string `json:"repoURL"`
	TargetRevision string `json:"targetRevision,omitempty"`
	Ref            string `json:"ref,omitempty"`
}

// SourceHydrator is the source of an Application whose manifests Argo CD itself writes to Git.
type SourceHydrator struct {
	DrySource Source `json:"drySource"`
}

// SyncPolicy says whether Argo CD syncs unasked.
//
// +kubebuilder:object:generate=true
type SyncPolicy struct {
	Automated   *Automated `json:"automated,omitempty"`
	SyncOptions []string   `json:"syncOptions,omitempty"`
}

// Automated is present when sync is automated.
type Automated struct{}

// Operation is a sync that was asked for.
type Operation struct {
	InitiatedBy Initiator `json:"initiatedBy"`
}

// Initiator is who asked for an operation.
type Initiator struct {
	Username string `json:"username,omitempty"`
}

// ApplicationStatus is an Application's status.
//
// +kubebuilder:object:generate=true
type ApplicationStatus struct {
	Resources           []ResourceStatus `json:"resources,omitempty"`
	Conditions          []Condition      `json:"conditions,omitempty"`
	Health              Health           `json:"health"`
	Sync                SyncStatus       `json:"sync"`
	OperationState      *OperationState  `json:"operationState,omitempty"`
	ControllerNamespace string           `json:"controllerNamespace,omitempty"`
}

// ResourceStatus is one object that an Application lists.
//
// +kubebuilder:object:generate=true
type ResourceStatus struct {
	kube.Ref                     `json:",inline"`
	Status                       string `json:"status,omitempty"`
	Hook                         bool   `json:"hook,omitempty"`
	RequiresPruning              bool   `json:"requiresPruning,omitempty"`
	RequiresDeletionConfirmation bool   `json:"requiresDeletionConfirmation,omitempty"`
}

// Condition is a condition of an Application or an ApplicationSet.
type Condition struct {
	Type    string `json:"type"`
	Status  string `json:"status,omitempty"`
	Message string `json:"message"`
}

// Health is an Application's health.
type Health struct {
	Status string `json:"status,omitempty"`
}

// SyncStatus is the result of the last comparison, and the spec that it was made for.
//
// +kubebuilder:object:generate=true
type SyncStatus struct {
	Status     string     `json:"status,omitempty"`
	ComparedTo ComparedTo `json:"comparedTo"`
}

// ComparedTo is the spec that a comparison was made for.
//
// +kubebuilder:object:generate=true
type ComparedTo struct {
	Sources []Source `json:"sources,omitempty"`
}

// OperationState is the running or last operation.
//
// +kubebuilder:object:generate=true
type OperationState struct {
	Operation  Operation  `json:"operation"`
	SyncResult SyncResult `json:"syncResult"`
}

// SyncResult is what an operation touched.
//
// +kubebuilder:object:generate=true
type SyncResult struct {
	Resources []ResourceResult `json:"resources,omitempty"`
}

// ResourceResult is one object that an operation touched.
//
// +kubebuilder:object:generate=true
type ResourceResult struct {
	kube.Ref `json:",inline"`
	HookType string `json:"hookType,omitempty"`
}

// InstanceName is the name that an Application's objects are tracked by.
func InstanceName(namespace, name, controllerNamespace string) string {
	if controllerNamespace == "" || namespace == controllerNamespace {
		return name
	}
	return namespace + "_" + name
}

// InstanceName is the name that the Application's objects are tracked by.
func (a *Application) InstanceName() string {
	return InstanceName(a.Namespace, a.Name, a.Status.ControllerNamespace)
}

// ControlNamespace is the namespace of the Argo CD that runs the Application, which holds its project and settings.
func (a *Application) ControlNamespace() string {
	return cmp.Or(a.Status.ControllerNamespace, a.Namespace)
}

// IsInCluster reports whether a Target is the cluster that Argo CD itself runs on.
func IsInCluster(target string) bool { return target == inClusterName || target == inClusterServer }

// Target is the cluster that the Application deploys to, as a name or an address.
func (a *Application) Target() string {
	if cluster := a.Annotations[pullClusterAnnotation]; cluster != "" {
		return cluster
	}
	return cmp.Or(a.Spec.Destination.Name, strings.TrimRight(a.Spec.Destination.Server, "/"))
}

// LocalNamespace is where the pull model puts the Application on its cluster, if the Application says.
func (a *Application) LocalNamespace() string {
	return a.Annotations[pullNamespaceAnnotation]
}

// Synced reports whether the last comparison found no difference.
func (a *Application) Synced() bool {
	return a.Status.Sync.Status == "Synced"
}

// Healthy reports whether Argo CD finds the Application healthy.
func (a *Application) Healthy() bool {
	return a.Status.Health.Status == "Healthy"
}

// Automated reports whether Argo CD may sync the Application unasked.
func (a *Application) Automated() bool {
	return a.Spec.SyncPolicy != nil && a.Spec.SyncPolicy.Automated != nil
}

// HasDeleteHooks reports whether the source has hooks that run on deletion: Argo CD then adds finalizers of its own.
func (a *Application) HasDeleteHooks() bool {
	return slices.ContainsFunc(a.Finalizers, func(finalizer string) bool {
		return strings.HasPrefix(finalizer, "post-delete-finalizer.argocd.argoproj.io") ||
			strings.HasPrefix(finalizer, "pre-delete-finalizer.argocd.argoproj.io")
	})
}

// Errors gives the messages of the Application's error conditions.
func (a *Application) Errors() []string {
	var messages []string
	for _, condition := range a.Status.Conditions {
		if strings.HasSuffix(condition.Type, "Error") {
			messages = append(messages, condition.Message)
		}
	}
	return messages
}
