// Package subscription holds what we know of ACM's application Subscriptions. Its types have only the fields that we read.
package subscription

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
)

// GroupVersion is that of Subscriptions and PlacementRules.
var GroupVersion = schema.GroupVersion{Group: "apps.open-cluster-management.io", Version: "v1"}

// The kinds.
var (
	Kind        = schema.GroupKind{Group: GroupVersion.Group, Kind: "Subscription"}
	StatusKind  = schema.GroupKind{Group: GroupVersion.Group, Kind: "SubscriptionStatus"}
	ReleaseKind = schema.GroupKind{Group: GroupVersion.Group, Kind: "HelmRelease"}
)

const (
	// RuleKind is the kind of a PlacementRule.
	RuleKind = "PlacementRule"
	// LocalSuffix ends the name of a local Subscription on the hub itself.
	LocalSuffix = "-local"
	// HostingAnnotation names, as namespace/name, the Subscription that deployed an object.
	HostingAnnotation = "apps.open-cluster-management.io/hosting-subscription"
	// KeepAnnotation set to exactly "true" makes an object from Git outlive its Subscription.
	KeepAnnotation = "apps.open-cluster-management.io/do-not-delete"
	// ReleaseAnnotation is on each object that Helm installed.
	ReleaseAnnotation = "meta.helm.sh/release-name"
)

// AddToScheme registers the hub's kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &Subscription{}, &SubscriptionList{}, &PlacementRule{}, &PlacementRuleList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}

// Subscription deploys a channel's objects: on the hub to the clusters of a placement, and on a cluster locally.
//
// +kubebuilder:object:root=true
type Subscription struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              Spec  `json:"spec"`
	Status            State `json:"status"`
}

// Spec is a Subscription's spec.
type Spec struct {
	Placement Placement `json:"placement"`
}

// Placement says where a Subscription deploys.
type Placement struct {
	Ref PlacementRef `json:"placementRef"`
}

// PlacementRef names a Placement or a PlacementRule in the Subscription's namespace.
type PlacementRef struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

// State is a Subscription's status.
type State struct {
	Phase string `json:"phase"`
}

// SubscriptionList is a list of Subscriptions.
//
// +kubebuilder:object:root=true
type SubscriptionList struct { //nolint:revive // The scheme needs this name.
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Subscription `json:"items"`
}

// Follows reports whether the Subscription deploys to the clusters of this Placement or PlacementRule.
func (s *Subscription) Follows(kind, name string) bool {
	return s.Spec.Placement.Ref.Name == name && cmp.Or(s.Spec.Placement.Ref.Kind, RuleKind) == kind
}

// NameOn gives the name of the local Subscription. On the hub itself it must differ from the hub's.
func (s *Subscription) NameOn(cluster *ocm.Cluster) string {
	if ocm.IsHub(cluster) {
		return s.Name + LocalSuffix
	}
	return s.Name
}

// PlacementRule is the older form of a Placement, and holds its own decision.
//
// +kubebuilder:object:root=true
type PlacementRule struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Status            RuleStatus `json:"status"`
}

// RuleStatus is a PlacementRule's status.
//
// +kubebuilder:object:generate=true
type RuleStatus struct {
	Decisions []clusterv1beta1.ClusterDecision `json:"decisions"`
}

// PlacementRuleList is a list of PlacementRules.
//
// +kubebuilder:object:root=true
type PlacementRuleList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []PlacementRule `json:"items"`
}

// Decision gives the rule's choice in the form of a Placement's.
func (r *PlacementRule) Decision() *ocm.Decision {
	return &ocm.Decision{
		ObjectMeta: metav1.ObjectMeta{Namespace: r.Namespace, Name: r.Name},
		Status:     clusterv1beta1.PlacementDecisionStatus{Decisions: r.Status.Decisions},
	}
}

// Status is a SubscriptionStatus: the list that a cluster's agent deletes when the Subscription of that name goes.
type Status struct {
	Statuses struct {
		Packages []struct {
			APIVersion string `json:"apiVersion"`
			Kind       string `json:"kind"`
			Namespace  string `json:"namespace"`
			Name       string `json:"name"`
			Phase      string `json:"phase"`
		} `json:"packages"`
	} `json:"statuses"`
}

// Listed gives the objects, in order, and whether one of them failed to deploy. The namespace of an entry proves
// nothing: a cluster-scoped object has one too, and each of a chart's objects has the release's.
func (s *Status) Listed() (refs []kube.Ref, failed bool) {
	for _, p := range s.Statuses.Packages {
		ref := kube.Ref{Group: schema.FromAPIVersionAndKind(p.APIVersion, p.Kind).Group, Kind: p.Kind, Namespace: p.Namespace, Name: p.Name}
		refs, failed = append(refs, ref), failed || p.Phase == "Failed"
	}
	return kube.Sorted(refs), failed
}
