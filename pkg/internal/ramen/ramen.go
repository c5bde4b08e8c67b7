// Package ramen holds what we know of Ramen, the operator behind ODF Regional-DR: where a workload is at home,
// when an action has settled, and which volumes are replicated.
package ramen

import (
	"cmp"
	"fmt"
	"slices"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

type (
	// DRPC protects one workload, and says where it should run.
	DRPC = ramenv1.DRPlacementControl
	// Policy pairs the clusters.
	Policy = ramenv1.DRPolicy
	// VolumeGroup replicates a workload's claims on one cluster.
	VolumeGroup = ramenv1.VolumeReplicationGroup
)

const (
	appNamespaceAnnotation = "drplacementcontrol.ramendr.openshift.io/app-namespace"
	testFailoverAnnotation = "drplacementcontrol.ramendr.openshift.io/test-failover-dryrun"
)

// VolumeGroupKind is the kind of a VolumeGroup.
var VolumeGroupKind = ramenv1.GroupVersion.WithKind("VolumeReplicationGroup")

// Home is the cluster that the workload should run on. It is empty when the DRPC does not say.
func Home(drpc *DRPC) string {
	if IsFailover(drpc) {
		return drpc.Spec.FailoverCluster
	}
	return cmp.Or(drpc.Spec.PreferredCluster, drpc.Status.PreferredDecision.ClusterName)
}

// IsFailover reports whether the last action asked for was a failover.
func IsFailover(drpc *DRPC) bool {
	return drpc.Spec.Action == ramenv1.ActionFailover
}

// IsRehearsal reports a test failover. Reverting one looks like a real clean-up but for the annotation.
func IsRehearsal(drpc *DRPC) bool {
	return drpc.Spec.DryRun || drpc.Annotations[testFailoverAnnotation] == "true"
}

// IsDiscovered reports a workload that no GitOps tool deploys, and that its user must clean up.
func IsDiscovered(drpc *DRPC) bool {
	return drpc.Spec.ProtectedNamespaces != nil && len(*drpc.Spec.ProtectedNamespaces) > 0
}

// PlacementOf gives the namespace and name of the DRPC's Placement.
func PlacementOf(drpc *DRPC) (namespace, name string) {
	return cmp.Or(drpc.Spec.PlacementRef.Namespace, drpc.Namespace), drpc.Spec.PlacementRef.Name
}

// VolumeGroupNamespace is where the workload's group lives on each cluster, under the DRPC's name.
func VolumeGroupNamespace(drpc *DRPC, destination string) string {
	return cmp.Or(drpc.Annotations[appNamespaceAnnotation], destination)
}

// Unsettled says why the DRPC's action has not come to rest, or nothing when it has. It does not ask for
// PeerReady or Protected: those need the orphans gone first.
func Unsettled(drpc *DRPC) string {
	want := map[ramenv1.DRAction]ramenv1.DRState{
		ramenv1.ActionFailover: ramenv1.FailedOver,
		ramenv1.ActionRelocate: ramenv1.Relocated,
		"":                     ramenv1.Deployed,
	}[drpc.Spec.Action]
	status := drpc.Status
	available := meta.FindStatusCondition(status.Conditions, ramenv1.ConditionAvailable)
	switch {
	case drpc.DeletionTimestamp != nil:
		return "is being deleted"
	case status.Progression == ramenv1.ProgressionActionPaused:
		return "is paused, as after a hub restore"
	case want == "" || status.Phase != want:
		return fmt.Sprintf("has action %q but is in phase %q", drpc.Spec.Action, status.Phase)
	case status.Progression != ramenv1.ProgressionCleaningUp && status.Progression != ramenv1.ProgressionCompleted:
		return fmt.Sprintf("is at progression %q", status.Progression)
	case available == nil || available.Status != metav1.ConditionTrue || available.ObservedGeneration != drpc.Generation:
		return "is not Available for its current generation"
	}
	return ""
}

// PeerReady reports whether Ramen would accept another failover or relocation.
func PeerReady(drpc *DRPC) bool {
	return meta.IsStatusConditionTrue(drpc.Status.Conditions, ramenv1.ConditionPeerReady)
}

// IsSynchronous reports a Metro-DR policy, whose clusters share their storage.
func IsSynchronous(policy *Policy) bool {
	return policy.Spec.SchedulingInterval == ""
}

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
