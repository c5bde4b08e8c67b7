package ramen

import (
	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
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

// WhyAPVCIsHeld says what Ramen waits for before it lets go of a terminating PVC of a secondary VRG.
func WhyAPVCIsHeld(vrg string) string {
	return "Ramen holds a PVC until storage has demoted it, and older Ramen until it has deleted VolumeReplicationGroup " + vrg + ". " + WhyAVRGStays
}

// WhyAVRGStays explains that Ramen deletes a VRG by deleting its work, which does nothing while another work owns it too.
const WhyAVRGStays = "After a hub switch Ramen can delete a VolumeReplicationGroup only once OCM has evicted the lost hub's " +
	"AppliedManifestWork that owns it too, by default after an hour. To end that wait, delete the VRG's owner that has status.evictionStartTime."

// WhyNotPeerReady says what each version may still wait for once the old copy is gone.
const WhyNotPeerReady = "If this lasts after a hub switch, the lost hub's AppliedManifestWork still owns the old VolumeReplicationGroup, " +
	"and older Ramen waits until OCM evicts that work, by default after an hour. Newer Ramen waits for any PVC of the VRG that was kept."
