// Package ocm holds what we know of Open Cluster Management: decisions, availability, hub backups and policy copies.
package ocm

import (
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
)

type (
	// Cluster is a managed cluster.
	Cluster = clusterv1.ManagedCluster
	// Placement chooses clusters, unless Ramen does that for it.
	Placement = clusterv1beta1.Placement
	// Decision names the clusters that were chosen.
	Decision = clusterv1beta1.PlacementDecision
	// AddOn is the add-on on one cluster.
	AddOn = addonv1alpha1.ManagedClusterAddOn
)

const (
	// PlacementLabel ties a decision to its Placement.
	PlacementLabel = clusterv1beta1.PlacementLabel
	// CleanupReason is the reason in the decision of the vendor's runbook, and in ours.
	CleanupReason = "FailoverCleanup"
	// RootPolicyLabel marks a Policy as a copy that the propagator made.
	RootPolicyLabel = "policy.open-cluster-management.io/root-policy"
	// NoBackupLabel keeps out of hub backups an object on which it is "true".
	NoBackupLabel = "velero.io/exclude-from-backup"

	restoreLabel  = "velero.io/restore-name"
	decisionInfix = "-decision-"
)

// PolicyKind is the governance Policy, which we only ever read as metadata.
var PolicyKind = schema.GroupVersionKind{Group: "policy.open-cluster-management.io", Version: "v1", Kind: "Policy"}

// IsPolicyLabel reports whether a label is one that the propagator puts on its copies.
func IsPolicyLabel(key string) bool {
	return strings.HasPrefix(key, PolicyKind.Group+"/")
}

// Restored reports whether a hub restore brought the object.
func Restored(o metav1.Object) bool {
	return o.GetLabels()[restoreLabel] != ""
}

// Schedules reports whether OCM's scheduler still runs the Placement. It then deletes any decision not its own.
func Schedules(placement *Placement) bool {
	return placement.Annotations[clusterv1beta1.PlacementDisableAnnotation] != "true"
}

// ClusterAvailable reports whether the hub hears from the cluster.
func ClusterAvailable(cluster *Cluster) bool {
	return cluster != nil && cluster.DeletionTimestamp == nil &&
		meta.IsStatusConditionTrue(cluster.Status.Conditions, clusterv1.ManagedClusterConditionAvailable)
}

// AddOnAvailable reports whether the agent's Lease is fresh. When it is not, the agent's conditions go stale in silence.
func AddOnAvailable(addOn *AddOn) bool {
	return addOn != nil && addOn.DeletionTimestamp == nil &&
		meta.IsStatusConditionTrue(addOn.Status.Conditions, addonv1alpha1.ManagedClusterAddOnConditionAvailable)
}
