package judge

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/lists"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

// While the live copy is in doubt, the old one may be the way back.
func liveCopyUnhealthy(c *Case) Result {
	const remedy = "%s on %s is %s, so you may still need the old copy. Mend the live copy, or run %s."
	switch {
	case c.Live.Absent != "", c.Live.Health == NoHealth:
		return Skip
	case !c.Live.Known:
		return NotYet
	case c.Live.Health == "":
		return CannotTell(remedy, c.Live.Name, c.Home.Name, "of unknown health", c.Approve())
	case c.Live.Health != Healthy:
		return Fail(remedy, c.Live.Name, c.Home.Name, c.Live.Health, c.Approve())
	}
	return Pass
}

// A tool takes whatever carries the name, a bystander with a copied annotation too.
func notInLiveCopy(c *Case) Result {
	switch {
	case c.Live.Absent != "":
		return Skip
	case !c.Live.Known:
		return NotYet
	}
	extra := kube.Filter(c.Plan.Delete, func(o v1alpha1.FoundObject) bool {
		made := o.Has(v1alpha1.MarkFinishedHook) || o.Has(v1alpha1.MarkStatefulSet) || o.Has(v1alpha1.MarkLeft) || lists.GoesWithAnother(o)
		return !made && !c.Live.Has(o.Resource)
	})
	if len(extra) == 0 {
		return Pass
	}
	return Fail("On %s the clean-up would delete what %s does not have on %s: %s. If it may go, run %s. %s",
		c.Old.Name, c.Live.Name, c.Home.Name, phrase.List(lists.Refs(extra)), c.Approve(), c.howToKeep(extra))
}

// What was made after the failover is somebody's deliberate work. A pod's own PVCs come anew with each pod.
func newerThanFailover(c *Case) Result {
	dated := kube.Filter(c.Plan.Delete, func(o v1alpha1.FoundObject) bool {
		return o.Created != nil && !lists.GoesWithAnother(o) && (!c.Moving || o.Has(v1alpha1.MarkPodOwner))
	})
	since, event := c.failoverTime()
	switch {
	case !c.OldCopy.Known():
		return NotYet
	case len(dated) == 0, since == nil && (c.Moving || c.Live.Absent != ""):
		return Skip
	case since == nil && !c.Live.Known:
		return NotYet
	case since == nil:
		return CannotTell("Nothing says when the failover began, so an object on %s may be newer. If all of the old copy may go, run %s.", c.Old.Name, c.Approve())
	}
	newer := lists.Refs(kube.Filter(dated, func(o v1alpha1.FoundObject) bool { return o.Created.Unix() > since.Unix() }))
	if len(newer) == 0 {
		return Pass
	}
	return Fail("On %s, %s after %s (%s). Find out who created the newer objects; if they may go, run %s.",
		c.Old.Name, phrase.About(newer, "was created", "were created"), event, stamp(since), c.Approve())
}

// failoverTime falls back on the live copy, since a restored DRPC does not know when its action began.
func (c *Case) failoverTime() (at *metav1.Time, event string) {
	switch owners := earliest(podOwners(c.HomeCopy)); {
	case c.Moving && c.OldCopy.Known() && c.OldCopy.Group != nil:
		return c.OldCopy.Group.Captured, "the last capture, so " + c.Home.Name + " would not get it"
	case c.Moving:
		return nil, ""
	case c.DRPC.Status.ActionStartTime != nil:
		return c.DRPC.Status.ActionStartTime, "the failover began"
	case owners != nil:
		return owners, "the live copy's pod owners were"
	}
	return c.Live.Created, "the live copy's " + c.Live.Name + " was"
}

func clusterScoped(c *Case) Result {
	wide := c.Plan.Where(func(o v1alpha1.FoundObject) bool {
		return o.Namespace == "" && !isOfKind(kube.Namespace)(o) && !isOfKind(kube.CRD)(o)
	})
	if len(wide) == 0 {
		return Pass
	}
	return Fail("The clean-up would delete %s, which all of %s may use. If nothing else there does, run %s.", phrase.List(wide), c.Old.Name, c.Approve())
}

func deletionGuarded(c *Case) Result {
	if kept := c.Plan.Where(lists.Marked(v1alpha1.MarkKept)); len(kept) > 0 {
		return c.Guarded(fmt.Sprintf("On %s, %s to be kept, but Ramen cannot finish the move until that is deleted",
			c.Old.Name, phrase.About(kept, "is marked", "are marked")))
	}
	confirm := c.Plan.Confirm()
	if len(confirm) == 0 {
		return Pass
	}
	return c.Guarded("Marked Delete=confirm on " + c.Old.Name + ": " + phrase.List(confirm))
}

// Guarded is the failure of a DeletionGuarded rule, with what shows the guard.
func (f *Facts) Guarded(guard string) Result {
	return Fail("%s. Ask the workload's owner; if the old copy may go, run %s.", guard, f.Approve())
}

// Without a failover, nothing explains why a copy is there.
func noFailoverRecorded(c *Case) Result {
	// What the tool has deleted by itself needs no explanation, and an abandoned VRG holds no data.
	onlyTheVRG := c.OnlyLeftPVCs() && len(c.Plan.Delete) == 1 && isVRG(c.Plan.Delete[0])
	if ramen.IsFailover(c.DRPC) || onlyTheVRG {
		return Pass
	}
	return Fail("DRPlacementControl %s records no failover, as after a restore from an older backup. Check that %s really has the live copy, then run %s.",
		kube.Key(c.DRPC), c.Home.Name, c.Approve())
}

func manualMode(c *Case) Result {
	var why string
	switch {
	case kube.AsksForApproval(c.DRPC.Annotations):
		why = "DRPlacementControl " + kube.Key(c.DRPC) + " has the annotation " + v1alpha1.ModeAnnotation
	case c.Old.Cluster != nil && kube.AsksForApproval(c.Old.Cluster.Annotations):
		why = "ManagedCluster " + c.Old.Name + " has the annotation " + v1alpha1.ModeAnnotation
	case c.Manual:
		why = "The manager runs with --mode=manual"
	default:
		return Pass
	}
	return Fail("%s. Read the preview, then run %s.", why, c.Approve())
}
