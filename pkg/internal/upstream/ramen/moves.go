package ramen

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"
	"gomodules.xyz/jsonpatch/v2"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
)

// This file is what Ramen looks at, and waits for, while it moves a workload.

// Stage is how far a VRG has come in a move. It is empty where there is no VRG.
type Stage string

// The stages, in the order in which a VRG that comes and then goes meets them.
const (
	Promoting Stage = "Promoting"
	Primary   Stage = "Primary"
	FinalSync Stage = "FinalSync"
	// Demoting is secondary in the spec alone. Secondary has been acted on, and Demoted has let go of its volumes.
	Demoting  Stage = "Demoting"
	Secondary Stage = "Secondary"
	Demoted   Stage = "Demoted"
)

// StageOf takes nil for a VRG that is absent.
func StageOf(vrg *VRG) Stage {
	if vrg == nil {
		return ""
	}
	switch role := RoleOf(vrg); {
	case role == v1alpha1.RoleSecondary && vrg.Status.State == ramenv1.SecondaryState:
		return Demoted
	case role == v1alpha1.RolePrimary && (vrg.Status.State != ramenv1.PrimaryState || vrg.Status.ObservedGeneration != vrg.Generation):
		return Promoting
	default:
		return Stage(role)
	}
}

// IsSecondary reports a VRG that is secondary, and whose controller has seen that.
func (s Stage) IsSecondary() bool { return s == Secondary || s == Demoted }

// FailsOverNow reports whether Ramen is at work on, or has done, the very failover that the DRPC's spec asks for.
func FailsOverNow(drpc *DRPC) bool {
	inPhase := drpc.Status.Phase == ramenv1.FailingOver || drpc.Status.Phase == ramenv1.FailedOver
	return IsFailover(drpc) && inPhase && isCurrent(drpc) && !RefusesFailover(drpc)
}

// HasBegun reports whether the DRPC's status is about the action in its spec.
func HasBegun(drpc *DRPC) bool {
	relocated := IsRelocation(drpc) && drpc.Status.Phase == ramenv1.Relocated && isCurrent(drpc)
	return FailsOverNow(drpc) || RelocatesNow(drpc) || relocated
}

// HasEnded reports whether Ramen has completed the action, and would accept the next.
func HasEnded(drpc *DRPC) bool {
	return Unsettled(drpc) == "" && IsCompleted(drpc) && PeerReady(drpc) && !RefusesFailover(drpc)
}

// EndOf gives the time at which an action that has ended did so, if Ramen recorded it.
func EndOf(drpc *DRPC) *metav1.Time {
	if start, took := drpc.Status.ActionStartTime, drpc.Status.ActionDuration; start != nil && took != nil {
		return &metav1.Time{Time: start.Add(took.Duration)}
	}
	if ready := meta.FindStatusCondition(drpc.Status.Conditions, ramenv1.ConditionPeerReady); ready != nil && !SkipsOldCopy(drpc) {
		return &ready.LastTransitionTime
	}
	return nil
}

var (
	aboutTheOldCluster = []ramenv1.ProgressionStatus{
		ramenv1.ProgressionPreparingFinalSync, ramenv1.ProgressionClearingPlacement, ramenv1.ProgressionRunningFinalSync,
		ramenv1.ProgressionFinalSyncComplete, ramenv1.ProgressionEnsuringVolumesAreSecondary, ramenv1.ProgressionWaitOnUserToCleanUp,
		ramenv1.ProgressionCleaningUp,
	}
	aboutTheHome = []ramenv1.ProgressionStatus{
		ramenv1.ProgressionFailingOverToCluster, ramenv1.ProgressionWaitingForResourceRestore, ramenv1.ProgressionUpdatedPlacement,
		ramenv1.ProgressionWaitForReadiness,
	}
)

// AwaitedViews says whose VRG Ramen waits to see change. At a progression that we do not know, it may be either's.
func AwaitedViews(drpc *DRPC) (old, home bool) {
	progression := drpc.Status.Progression
	return !slices.Contains(aboutTheHome, progression), !slices.Contains(aboutTheOldCluster, progression)
}

// ViewOf names the ManagedClusterView through which Ramen sees a VRG, given as namespace/name.
func ViewOf(vrg string) string {
	namespace, name, _ := strings.Cut(vrg, "/")
	return name + "-" + namespace + "-vrg-mcv"
}

// VRGIn gives the VRG that one of Ramen's works carries, or nil.
func VRGIn(work *workv1.ManifestWork) *VRG {
	var vrg VRG
	if work == nil || len(work.Spec.Workload.Manifests) == 0 || json.Unmarshal(work.Spec.Workload.Manifests[0].Raw, &vrg) != nil || vrg.Kind != VRGKind.Kind {
		return nil
	}
	return &vrg
}

// IsAskedToStop reports a VRG whose spec has Ramen's order for the workload to leave.
func IsAskedToStop(vrg *VRG) bool { return vrg.Spec.RunFinalSync || IsAskedToDemote(vrg) }

// IsAskedToDemote reports a VRG that is secondary in its spec.
func IsAskedToDemote(vrg *VRG) bool { return vrg.Spec.ReplicationState == ramenv1.Secondary }

// AnnotateInWork gives the JSON patch that sets an annotation on the VRG of just this version of a work. The VRG's
// controller watches neither pods nor attachments, and an annotation ends its back-off.
func AnnotateInWork(work *workv1.ManifestWork, key, value string) []jsonpatch.Operation {
	annotations := map[string]string{}
	maps.Copy(annotations, VRGIn(work).Annotations)
	annotations[key] = value
	return []jsonpatch.Operation{
		jsonpatch.NewOperation("replace", "/metadata/resourceVersion", work.ResourceVersion),
		jsonpatch.NewOperation("add", "/spec/workload/manifests/0/metadata/annotations", annotations),
	}
}

// AsCompleted gives a DRPC as it would be once Ramen has completed its failover.
func AsCompleted(drpc *DRPC) *DRPC {
	drpc = drpc.DeepCopy()
	drpc.Status.Phase, drpc.Status.Progression = ramenv1.FailedOver, ramenv1.ProgressionCompleted
	drpc.Status.Conditions = []metav1.Condition{
		{Type: ramenv1.ConditionAvailable, Status: metav1.ConditionTrue, ObservedGeneration: drpc.Generation},
		{Type: ramenv1.ConditionPeerReady, Status: metav1.ConditionTrue, ObservedGeneration: drpc.Generation},
	}
	return drpc
}
