package ramen

import (
	"fmt"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
)

// This file holds all that differs between Ramen's versions. "Older" is ba567048 of September 2024, and "newer" is
// a78c2e37 of August 2026. Nothing tells a cluster's version, so each function holds for both.

// autoCleanup is the condition by which newer Ramen says whether it deletes virtual machines itself.
const autoCleanup = "AutoCleanup"

func cleansVMs(vrg *VRG) bool {
	cleanup := meta.FindStatusCondition(vrg.Status.Conditions, autoCleanup)
	return cleanup != nil && cleanup.Reason == "Progressing"
}

// AwaitsUser reports whether Ramen waits for a person to remove a discovered application. In a relocation older
// versions show that as a final sync which does not end.
func AwaitsUser(drpc *DRPC) bool {
	progression := drpc.Status.Progression
	return progression == ramenv1.ProgressionWaitOnUserToCleanUp || progression == ramenv1.ProgressionRunningFinalSync && IsDiscovered(drpc)
}

// Unprotected reports that Ramen says the workload is not being replicated. Older versions do not say.
func Unprotected(drpc *DRPC) bool {
	return meta.IsStatusConditionFalse(drpc.Status.Conditions, ramenv1.ConditionProtected)
}

// ExplainsMissingVRG reports whether Ramen may itself have deleted the old cluster's VRG. Older Ramen does so once no
// pod uses its PVCs, and then completes; newer Ramen keeps it.
func ExplainsMissingVRG(drpc *DRPC) bool {
	return drpc.Status.Progression == ramenv1.ProgressionCompleted && PeerReady(drpc)
}

// stopsCapturing reports a Ramen that takes no capture once a final sync is prepared. Its AutoCleanup condition came a
// year after that change.
func stopsCapturing(vrg *VRG) bool {
	return meta.FindStatusCondition(vrg.Status.Conditions, autoCleanup) != nil
}

// hasTakenLastCapture holds for both: older Ramen captures once more on demotion until this condition is true, and
// newer Ramen sets it at once.
func hasTakenLastCapture(vrg *VRG) bool {
	protected := meta.FindStatusCondition(vrg.Status.Conditions, clusterDataProtected)
	return vrg.Spec.ReplicationState == ramenv1.Secondary &&
		protected != nil && protected.Status == metav1.ConditionTrue && protected.ObservedGeneration == vrg.Generation
}

// MayAwaitDeletion reports a VRG that has become secondary, and that Ramen may want gone before it is PeerReady. Older
// Ramen deletes it by deleting its work, which does nothing while another work owns it too.
func MayAwaitDeletion(vrg *VRG) bool {
	return RoleOf(vrg) == v1alpha1.RoleSecondary && vrg.Status.State == ramenv1.SecondaryState && !stopsCapturing(vrg) && len(vrg.Spec.VolSync.RDSpec) == 0
}

// FreeVRG says how to end the wait for a VRG that a lost hub's work owns, after a space, and is empty if none does.
func FreeVRG(cluster string, vrg *v1alpha1.GroupState) string {
	if vrg == nil || vrg.LostWork == "" {
		return ""
	}
	return fmt.Sprintf(" On %s, a lost hub's AppliedManifestWork owns VolumeReplicationGroup %s, so Ramen cannot delete that VRG until OCM evicts the work. "+
		"To end the wait, run `kubectl delete --context %s appliedmanifestwork %s`.", cluster, vrg.Name, phrase.Shell(cluster), phrase.Shell(vrg.LostWork))
}

// CompletesBesideOldCopy reports a VRG, which may be nil, whose failover Ramen would complete while the old pods still run.
func CompletesBesideOldCopy(vrg *v1alpha1.GroupState) bool {
	return vrg != nil && len(vrg.VolSync) > 0 && !vrg.StopsCapturing
}
