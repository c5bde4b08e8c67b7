// Package ramen holds what we know of Ramen, the operator behind ODF Regional-DR: where a workload is at home,
// when an action has settled, and which volumes are replicated.
package ramen

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

type (
	// DRPC protects one workload, and says where it should run.
	DRPC = ramenv1.DRPlacementControl
	// Policy pairs the clusters.
	Policy = ramenv1.DRPolicy
	// VRG replicates a workload's PVCs on one cluster.
	VRG = ramenv1.VolumeReplicationGroup
)

const (
	appNamespaceAnnotation = "drplacementcontrol.ramendr.openshift.io/app-namespace"
	testFailoverAnnotation = "drplacementcontrol.ramendr.openshift.io/test-failover-dryrun"
)

// Home is the cluster that the workload should run on. It is empty when the DRPC does not say.
func Home(drpc *DRPC) string {
	if IsFailover(drpc) {
		return drpc.Spec.FailoverCluster
	}
	return cmp.Or(drpc.Spec.PreferredCluster, drpc.Status.PreferredDecision.ClusterName)
}

// MayHaveLeft reports, by the DRPC alone, whether its workload could have left a copy on a cluster. One that has moved
// and names only its home could have come from anywhere.
func MayHaveLeft(drpc *DRPC, cluster string) bool {
	others := sets.New(drpc.Spec.PreferredCluster, drpc.Spec.FailoverCluster, drpc.Status.PreferredDecision.ClusterName).Delete("", Home(drpc))
	return others.Has(cluster) || len(others) == 0 && drpc.Spec.Action != "" && cluster != Home(drpc)
}

// IsFailover reports whether the last action asked for was a failover.
func IsFailover(drpc *DRPC) bool {
	return drpc.Spec.Action == ramenv1.ActionFailover
}

// IsRelocation reports whether the last action asked for was a relocation.
func IsRelocation(drpc *DRPC) bool {
	return drpc.Spec.Action == ramenv1.ActionRelocate
}

// IsRelocating reports a relocation that has not brought the workload to its target yet.
func IsRelocating(drpc *DRPC) bool {
	return IsRelocation(drpc) && drpc.Status.Phase != ramenv1.Relocated
}

// RelocatesNow reports whether Ramen is at work on the very relocation that the DRPC's spec asks for.
func RelocatesNow(drpc *DRPC) bool {
	return IsRelocation(drpc) && drpc.Status.Phase == ramenv1.Relocating && isCurrent(drpc) && !IsPaused(drpc) && drpc.DeletionTimestamp == nil
}

// isCurrent also asks a condition, since the status's own observedGeneration moves only with the phase.
func isCurrent(drpc *DRPC) bool {
	available := meta.FindStatusCondition(drpc.Status.Conditions, ramenv1.ConditionAvailable)
	return drpc.Status.ObservedGeneration == drpc.Generation || available != nil && available.ObservedGeneration == drpc.Generation
}

// RelocatesAwayFrom reports whether the DRPC still asks for a relocation to another cluster.
func RelocatesAwayFrom(drpc *DRPC, cluster string) bool {
	return drpc.DeletionTimestamp == nil && IsRelocation(drpc) && drpc.Spec.PreferredCluster != cluster
}

// IsCompleted reports whether Ramen has no step left to take.
func IsCompleted(drpc *DRPC) bool { return drpc.Status.Progression == ramenv1.ProgressionCompleted }

// WaitsForOldCopy reports whether what is left on the old cluster may be keeping Ramen from ending a move.
func WaitsForOldCopy(drpc *DRPC) bool {
	return AwaitsUser(drpc) || drpc.Spec.Action != "" && !IsCompleted(drpc) && !PeerReady(drpc)
}

// ProtectedBy gives, as namespace/name, the PVCs that the status of a discovered application's DRPC names. That has no
// namespaces, so with several it gives none.
func ProtectedBy(drpc *DRPC) (pvcs []string) {
	if !IsDiscovered(drpc) || len(*drpc.Spec.ProtectedNamespaces) > 1 {
		return nil
	}
	for _, name := range drpc.Status.ResourceConditions.ResourceMeta.ProtectedPVCs {
		pvcs = append(pvcs, (*drpc.Spec.ProtectedNamespaces)[0]+"/"+name)
	}
	slices.Sort(pvcs)
	return slices.Compact(pvcs)
}

// IsPaused reports a DRPC that waits for its user, as after a hub restore.
func IsPaused(drpc *DRPC) bool {
	return drpc.Status.Progression == ramenv1.ProgressionActionPaused
}

// AwaitsCleanup reports whether Ramen waits for an old copy to go.
func AwaitsCleanup(drpc *DRPC) bool {
	return drpc.Status.Progression == ramenv1.ProgressionCleaningUp || AwaitsUser(drpc)
}

// RefusesFailover reports a failover that Ramen will not begin, as its target is not empty. Only this message says so:
// the phase, the progression and PeerReady stay as they were.
func RefusesFailover(drpc *DRPC) bool {
	available := meta.FindStatusCondition(drpc.Status.Conditions, ramenv1.ConditionAvailable)
	return IsFailover(drpc) && available != nil &&
		strings.HasPrefix(available.Message, "unable to start failover, spec.FailoverCluster ("+drpc.Spec.FailoverCluster+")")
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

// VRGNamespace is where the workload's VRG lives on each cluster, under the DRPC's name.
func VRGNamespace(drpc *DRPC, destination string) string {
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
	case IsPaused(drpc):
		return "is paused, as after a hub restore"
	case want == "" || status.Phase != want:
		return fmt.Sprintf("has action %q but is in phase %q", drpc.Spec.Action, status.Phase)
	case status.Progression != ramenv1.ProgressionCompleted && !AwaitsCleanup(drpc):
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

// SkipsOldCopy reports the PeerReady that a restored hub sets to allow a failover. If the move then goes on with no
// change to the DRPC, Ramen takes that for the end of its clean-up, and completes without a look at the old cluster.
func SkipsOldCopy(drpc *DRPC) bool {
	return PeerReady(drpc) && meta.FindStatusCondition(drpc.Status.Conditions, ramenv1.ConditionPeerReady).Message == "Failover allowed"
}

// IsSynchronous reports a Metro-DR policy, whose clusters share their storage. This is Ramen's own rule.
func IsSynchronous(policy *Policy) bool {
	if len(policy.Status.Sync.PeerClasses) > 0 {
		return true
	}
	// An interval is a number and one of the units m, h and d.
	return len(policy.Status.Async.PeerClasses) == 0 && strings.Trim(policy.Spec.SchedulingInterval, "0mhd") == ""
}
