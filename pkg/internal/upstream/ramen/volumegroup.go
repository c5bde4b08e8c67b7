package ramen

import (
	"cmp"
	"slices"
	"strings"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
)

// The kind and the resource of a VolumeGroup.
var (
	VolumeGroupKind = ramenv1.GroupVersion.WithKind("VolumeReplicationGroup")
	VolumeGroups    = ramenv1.GroupVersion.WithResource("volumereplicationgroups").GroupResource()
)

const (
	clusterAnnotation = "drplacementcontrol.ramendr.openshift.io/destination-cluster"
	autoCleanup       = "AutoCleanup"
)

// ClaimFinalizer is how Ramen holds a claim that it replicates.
const ClaimFinalizer = "volumereplicationgroups.ramendr.openshift.io/pvc-vr-protection"

// WorkOf names the ManifestWork that carries a group, given as namespace/name, to its cluster.
func WorkOf(group string) string {
	namespace, name, _ := strings.Cut(group, "/")
	return name + "-" + namespace + "-vrg-mw"
}

// PromoteInWork is the JSON patch that makes the group in such a work primary.
const PromoteInWork = `[{"op":"replace","path":"/spec/workload/manifests/0/spec/replicationState","value":"primary"}]`

// RoleOf does not ask for status.state, which changes only after the pods are gone.
func RoleOf(group *VolumeGroup) v1alpha1.Role {
	observed := group.Status.ObservedGeneration == group.Generation
	switch secondary := group.Spec.ReplicationState == ramenv1.Secondary; {
	case secondary && observed:
		return v1alpha1.RoleSecondary
	case secondary:
		return v1alpha1.RoleDemoting
	case group.Spec.RunFinalSync && observed:
		return v1alpha1.RoleFinalSync
	}
	return v1alpha1.RolePrimary
}

// StateOf describes a workload's own group.
func StateOf(group *VolumeGroup) *v1alpha1.GroupState {
	cleanup := meta.FindStatusCondition(group.Status.Conditions, autoCleanup)
	state := &v1alpha1.GroupState{
		GroupRole:   v1alpha1.GroupRole{Name: group.Namespace + "/" + group.Name, Role: RoleOf(group)},
		Synchronous: group.Spec.Sync != nil,
		CleaningVMs: cleanup != nil && cleanup.Reason == "Progressing",
		Claims:      Protected(group),
	}
	if capture := group.Status.KubeObjectProtection.CaptureToRecoverFrom; capture != nil && !capture.StartTime.IsZero() {
		state.Captured = &capture.StartTime
	}
	return state
}

// ClusterOf names the cluster that Ramen made the group for, if the group says.
func ClusterOf(group *VolumeGroup) string { return group.Annotations[clusterAnnotation] }

// Protected gives, as namespace/name and in order, the claims that the group's status names.
func Protected(group *VolumeGroup) []string {
	var claims []string
	for _, claim := range group.Status.ProtectedPVCs {
		claims = append(claims, cmp.Or(claim.Namespace, group.Namespace)+"/"+claim.Name)
	}
	slices.Sort(claims)
	return claims
}

// Selectors gives what picks a workload's claims, and its other objects. Under a recipe neither applies, and an
// empty object selector, which takes whole namespaces, says nothing about what is the workload's.
func Selectors(claims *metav1.LabelSelector, protection *ramenv1.KubeObjectProtectionSpec) (claimSelector, objectSelector *metav1.LabelSelector) {
	switch {
	case protection == nil:
		return claims, nil
	case protection.RecipeRef != nil:
		return nil, nil
	}
	if objects := protection.KubeObjectSelector; objects != nil && len(objects.MatchLabels)+len(objects.MatchExpressions) > 0 {
		return claims, objects
	}
	return claims, nil
}

// Made reports whether an object's labels show it to be Ramen's or VolSync's own.
func Made(objectLabels labels.Set) bool {
	return objectLabels["app.kubernetes.io/created-by"] == "volsync" || objectLabels["ramendr.openshift.io/created-by-ramen"] == "true"
}

// IsReplicationGroup reports whether an API group is that of Ramen, or of the replication that it drives.
func IsReplicationGroup(apiGroup string) bool {
	return apiGroup == ramenv1.GroupVersion.Group || apiGroup == "volsync.backube" || apiGroup == "replication.storage.openshift.io"
}

// Namespaces gives the namespaces whose volumes the group may replicate.
func Namespaces(group *VolumeGroup) []string {
	if protected := group.Spec.ProtectedNamespaces; protected != nil && len(*protected) > 0 {
		return slices.Clone(*protected)
	}
	return []string{group.Namespace}
}

// Destinations gives, as namespace/name, the claims that VolSync writes to. They rightly stay on the secondary.
func Destinations(group *VolumeGroup) []string {
	var claims []string
	for _, spec := range group.Spec.VolSync.RDSpec {
		claims = append(claims, cmp.Or(spec.ProtectedPVC.Namespace, group.Namespace)+"/"+spec.ProtectedPVC.Name)
	}
	return claims
}

// TrimGroup gives a copy of the group with just what the functions above read. Its status says much of every claim.
func TrimGroup(group *VolumeGroup) *VolumeGroup {
	trimmed := &VolumeGroup{ObjectMeta: metav1.ObjectMeta{Namespace: group.Namespace, Name: group.Name, Generation: group.Generation}}
	if cluster := ClusterOf(group); cluster != "" {
		trimmed.Annotations = map[string]string{clusterAnnotation: cluster}
	}
	spec, status := group.Spec, group.Status
	trimmed.Spec = ramenv1.VolumeReplicationGroupSpec{
		ReplicationState: spec.ReplicationState, PVCSelector: spec.PVCSelector, ProtectedNamespaces: spec.ProtectedNamespaces,
		Sync: spec.Sync, RunFinalSync: spec.RunFinalSync, KubeObjectProtection: spec.KubeObjectProtection,
	}
	trimmed.Status.ObservedGeneration, trimmed.Status.KubeObjectProtection = status.ObservedGeneration, status.KubeObjectProtection
	for _, destination := range spec.VolSync.RDSpec {
		claim := ramenv1.ProtectedPVC{Namespace: destination.ProtectedPVC.Namespace, Name: destination.ProtectedPVC.Name}
		trimmed.Spec.VolSync.RDSpec = append(trimmed.Spec.VolSync.RDSpec, ramenv1.VolSyncReplicationDestinationSpec{ProtectedPVC: claim})
	}
	for _, claim := range status.ProtectedPVCs {
		trimmed.Status.ProtectedPVCs = append(trimmed.Status.ProtectedPVCs, ramenv1.ProtectedPVC{Namespace: claim.Namespace, Name: claim.Name})
	}
	if cleanup := meta.FindStatusCondition(status.Conditions, autoCleanup); cleanup != nil {
		trimmed.Status.Conditions = []metav1.Condition{{Type: autoCleanup, Reason: cleanup.Reason}}
	}
	return trimmed
}
