package e2e

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

// These are the ends of the fates in which Ramen and the add-on wait for each other. Each follows the printed remedy.

// neverPolls keeps Argo CD from acting on an emptied decision before the hub is lost.
var neverPolls = scenario.PollsEvery(time.Hour)

// optIn ends the opt-out that kept the add-on from mending a workload before its owner could err.
func optIn(w *scenario.Workload) {
	w.Helper()
	w.Merge(w.Hub, scenario.Set(w.Name), noOptOut)
}

func laterWritesAreKept(_ *testing.T, w *scenario.Workload) {
	w.AwaitPeerReady(ramenv1.Deployed)
	w.AwaitRunningOn(w.East)
	stale, later := w.Reversed(), w.Keeps(w.West, w.Manifests())
	if w.Version == standin.NewerRamen {
		stale.AwaitDemoted()
		// The failover alone is refused, and the add-on must not fall silent over that.
		first := stale.AwaitCleanup("Blocked", func(c *v1alpha1.FailoverCleanup) bool { return c.Status.Phase == blocked })
		w.FailOver(w.West)
		w.AwaitDRPC("refusing", refuses)
		stale.AwaitCleanup("Blocked anew", func(c *v1alpha1.FailoverCleanup) bool { return c.Name != first.Name && c.Status.Phase == blocked })
		stale.Follow(stale.AwaitReason(blocked, "OldCopyIsNewer", "later writes", "manifestwork"))
	} else {
		stale.Follow(stale.AwaitReason(blocked, "OldCopyIsNewer", "later writes"))
	}
	w.AwaitDecision("west")
	w.AwaitMended()
	w.AwaitRunningOn(w.West)
	w.AwaitProtectedOn(w.West)
	w.Must(later())
}

func refuses(drpc *ramenv1.DRPlacementControl) bool {
	return strings.Contains(fmt.Sprint(drpc.Status.Conditions), "not a valid Secondary target")
}

func failbackIsSetBack(_ *testing.T, w *scenario.Workload) {
	w.AwaitDemoted()
	w.AwaitDemotionSeenOnHub()
	w.FailOver(w.East)
	w.AwaitDRPC("refusing", refuses)
	optIn(w)
	remedy := w.AwaitReason(blocked, "MoveAskedTooSoon")
	w.Must(w.Intact(w.East))
	w.Follow(remedy)
	w.AwaitCleaned("")
	w.AwaitMended()

	w.CheckInvariants()
	back := w.Reversed()
	w.FailOver(w.East)
	back.AwaitDemoted()
	w.AwaitDecision("east")
	w.AwaitRunningOn(w.East)
	back.AwaitMended()
}

func podOwnersAreDeletedByHand(_ *testing.T, w *scenario.Workload) {
	w.AwaitDemoted()
	w.Delete(w.Hub, w.DRPCObject())
	w.AwaitDRPC("Deleting", func(drpc *ramenv1.DRPlacementControl) bool { return drpc.Status.Phase == ramenv1.Deleting })
	optIn(w)
	remedy := w.AwaitReason(blocked, "ProtectionRemoved", "kubectl delete", "On east, a lost hub's", "On west, a lost hub's")
	w.Must(w.Intact(w.East))
	w.Follow(remedy)
	w.AwaitNoPods(w.East)
	w.AwaitNoDRPC()
	w.Must(w.Intact(w.West))
}

// Only older Ramen deletes the VRG, and takes the failover for done.
func idleCopyIsCleaned(_ *testing.T, w *scenario.Workload) {
	w.AwaitDemoted()
	if w.Version == standin.OlderRamen {
		// OCM's eviction does this, when the opt-out has lasted for an hour.
		w.DeleteLostOwnerOfVRG(w.East)
		w.AwaitMended()
		optIn(w)
		w.Approve(w.Held(needsApproval, "VolumeGroupGone"))
	} else {
		optIn(w)
	}
	w.AwaitCleaned("")
	w.AwaitMended()
}

func onlyCopyIsKept(_ *testing.T, w *scenario.Workload) {
	only := w.Keeps(w.East, w.Manifests())
	remedy := w.AwaitReason(blocked, "RelocationInterrupted", "may be the only one", "manifestwork")
	w.Seen.HomeMoves()
	w.Follow(remedy)
	w.AwaitPeerReady(ramenv1.FailedOver)
	w.AwaitRunningOn(w.East)
	w.AwaitProtectedOn(w.East)
	w.Must(errors.Join(only(), want(!w.Seen.Cascaded(), "a deletion was started")))
}
