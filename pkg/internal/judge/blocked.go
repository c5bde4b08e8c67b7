package judge

import (
	"slices"
	"strings"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

// In a rehearsal the copy on the old cluster is the real one.
func testFailover(c *Case) Result {
	if !ramen.IsRehearsal(c.DRPC) {
		return Pass
	}
	return Fail("DRPlacementControl %s is in a test failover, so the copy on %s may be the real one. Finish or revert the test in Ramen.",
		kube.Key(c.DRPC), c.Old.Name)
}

func optedOut(c *Case) Result {
	by := slices.Clone(c.OptOuts)
	if kube.OptsOut(c.DRPC.Annotations) {
		by = append(by, "DRPlacementControl "+kube.Key(c.DRPC))
	}
	if c.Old.Cluster != nil && kube.OptsOut(c.Old.Cluster.Annotations) {
		by = append(by, "ManagedCluster "+c.Old.Name)
	}
	if len(by) == 0 {
		return Pass
	}
	return Fail("The annotation %s is set on %s. Remove it to allow the clean-up.", v1alpha1.SkipAnnotation, strings.Join(by, " and "))
}

// With two hubs alive, each may take the other's live copy for an orphan.
func hubNotActive(c *Case) Result {
	for _, schedule := range kube.ByKey(c.Backups) {
		if schedule.Collides() {
			return Fail("BackupSchedule %s is in phase BackupCollision, so two hubs are alive. "+
				"Shut the old hub down, then recreate the BackupSchedule on the one that stays.", kube.Key(schedule))
		}
	}
	return Pass
}

// maxRecords and maxRecorded keep a FailoverCleanup, with its preview and its records, within what etcd holds.
const (
	maxRecords  = 60
	maxRecorded = 2 * v1alpha1.MaxInventoryObjects
)

// What cannot be listed whole cannot be judged, or put on record.
func tooLarge(c *Case) Result {
	switch {
	case c.OldCopy.isTooLarge(), c.HomeCopy.isTooLarge(), len(c.Plan.Delete)+len(c.Plan.Stay) > v1alpha1.MaxInventoryObjects:
		return Fail("%s has more than %d objects, which is more than a clean-up can list. Once the VRG on %s is secondary, delete the old copy there by hand.",
			c.Application, v1alpha1.MaxInventoryObjects, c.Old.Name)
	case c.Recorded+len(c.Plan.Delete) > maxRecorded, len(c.Deleted) >= maxRecords:
		return Fail("The record has no room for another attempt. Save it, and start afresh with %s.", c.StartAfresh())
	}
	return Pass
}

const maxDeletions = 3

func orphansReturned(c *Case) Result {
	if c.Deletions < maxDeletions {
		return Pass
	}
	return Fail("%s was deleted from %s %d times and is back, so something recreates it, perhaps the old hub. Stop that, then start afresh with %s.",
		c.Application, c.Old.Name, c.Deletions, c.StartAfresh())
}
