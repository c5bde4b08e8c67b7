package ramen

import (
	"cmp"
	"fmt"
	"slices"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// The kind and the resource of a VolumeGroup.
var (
	VolumeGroupKind = ramenv1.GroupVersion.WithKind("VolumeReplicationGroup")
	VolumeGroups    = ramenv1.GroupVersion.WithResource("volumereplicationgroups").GroupResource()
)

// NotSecondary says why the group may still act as the primary, or nothing when it will not.
// It does not ask for status.state, which changes only after the pods are gone.
func NotSecondary(group *VolumeGroup) string {
	switch {
	case group == nil:
		return "is missing"
	case group.Spec.ReplicationState != ramenv1.Secondary:
		return fmt.Sprintf("is %q in its spec", group.Spec.ReplicationState)
	case group.Status.ObservedGeneration != group.Generation:
		return "is secondary in its spec, but Ramen has not acted on that yet"
	}
	return ""
}

// Namespaces gives the namespaces whose volumes the group may replicate.
func Namespaces(group *VolumeGroup) []string {
	if protected := group.Spec.ProtectedNamespaces; protected != nil && len(*protected) > 0 {
		return slices.Clone(*protected)
	}
	return []string{group.Namespace}
}

// Selects reports whether the group replicates a claim with these labels in one of its Namespaces.
func Selects(group *VolumeGroup, claimLabels labels.Labels) bool {
	selector, err := metav1.LabelSelectorAsSelector(&group.Spec.PVCSelector)
	return err == nil && selector.Matches(claimLabels)
}

// Destinations gives, as namespace/name, the claims that VolSync writes to. They rightly stay on the secondary.
func Destinations(group *VolumeGroup) []string {
	var claims []string
	for _, spec := range group.Spec.VolSync.RDSpec {
		claims = append(claims, cmp.Or(spec.ProtectedPVC.Namespace, group.Namespace)+"/"+spec.ProtectedPVC.Name)
	}
	return claims
}

// TrimGroup gives a copy of the group with just what the functions above read. Its status lists every claim.
func TrimGroup(group *VolumeGroup) *VolumeGroup {
	trimmed := &VolumeGroup{ObjectMeta: metav1.ObjectMeta{Namespace: group.Namespace, Name: group.Name, Generation: group.Generation}}
	trimmed.Spec.ReplicationState, trimmed.Spec.PVCSelector = group.Spec.ReplicationState, group.Spec.PVCSelector
	trimmed.Spec.ProtectedNamespaces, trimmed.Status.ObservedGeneration = group.Spec.ProtectedNamespaces, group.Status.ObservedGeneration
	for _, spec := range group.Spec.VolSync.RDSpec {
		claim := ramenv1.ProtectedPVC{Namespace: spec.ProtectedPVC.Namespace, Name: spec.ProtectedPVC.Name}
		trimmed.Spec.VolSync.RDSpec = append(trimmed.Spec.VolSync.RDSpec, ramenv1.VolSyncReplicationDestinationSpec{ProtectedPVC: claim})
	}
	return trimmed
}
