package discovered

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/lists"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

// Rules implements judge.Kind.
func (Kind) Rules() []judge.Rule {
	return []judge.Rule{
		{Verdict: v1alpha1.PhaseBlocked, Reason: judge.OrphansReturned, Check: recreated, Stops: true},
		{Verdict: v1alpha1.PhaseWaiting, Reason: "OwnerUnknown", Check: ownerUnknown,
			PassMessage: "Every pod's owners can be followed", Remedy: "Let the agent read the owner's kind"},
		{Verdict: v1alpha1.PhaseWaiting, Reason: "NoCapture", Check: noCapture,
			PassMessage: "A relocation has a capture to restore from", Remedy: "Check Ramen's object protection"},
		{Verdict: v1alpha1.PhaseWaiting, Reason: "RamenIsCleaning", Check: ramenIsCleaning, Stops: true, Disaster: true,
			PassMessage: "Ramen leaves the clean-up to us", Remedy: "Wait for Ramen"},
		{Verdict: v1alpha1.PhaseNeedsApproval, Reason: judge.DiscoveredApplication, Check: noGit, AddOnOnly: true,
			PassMessage: "Git holds the workload", Remedy: "Read the list, then approve"},
		{Verdict: v1alpha1.PhaseNeedsApproval, Reason: judge.OnlyRunningCopy, Check: onlyRunningCopy,
			PassMessage: "The workload runs elsewhere", Remedy: "Approve when it may stop"},
		{Verdict: v1alpha1.PhaseNeedsApproval, Reason: judge.CaptureStillToCome, Check: captureStillToCome,
			PassMessage: "Ramen has taken its last capture", Remedy: "Save the manifests, then approve"},
		{Verdict: v1alpha1.PhaseNeedsApproval, Reason: judge.RamenHasFinished, Check: ramenHasFinished, Disaster: true,
			PassMessage: "Ramen waits for this copy to go", Remedy: "Check that the copy is unwanted, then approve"},
		{Reason: judge.StillRunning, Check: stillRunning},
	}
}

// To delete again what an operator brings back would only fight it.
func recreated(c *judge.Case) judge.Result {
	deleted := map[kube.Ref]types.UID{}
	for _, record := range c.Deleted {
		for _, o := range record.Objects {
			deleted[o.Resource] = o.UID
		}
	}
	back := c.Plan.Where(func(o v1alpha1.FoundObject) bool {
		return deleted[o.Resource] != "" && deleted[o.Resource] != o.UID && !o.Has(v1alpha1.MarkReplication)
	})
	if len(back) == 0 {
		return judge.Pass
	}
	return judge.Fail("On %s, %s deleted and created again, perhaps by an operator elsewhere. Stop that, then start afresh with %s.",
		c.Old.Name, phrase.About(back, "was", "were"), c.StartAfresh())
}

// To delete below the top owner is in vain, and nothing says what else that owner holds.
func ownerUnknown(c *judge.Case) judge.Result {
	if !c.OldCopy.Known() {
		return judge.NotYet
	}
	var chains []string
	for _, o := range c.OldCopy.With(v1alpha1.MarkOwnerUnknown) {
		if o.Owner != nil && (o.Has(v1alpha1.MarkEvidence) || slices.ContainsFunc(o.Groups, func(g v1alpha1.GroupRole) bool { return g.Name == c.Question.VolumeGroup })) {
			chains = append(chains, fmt.Sprintf("%s belongs to %s", o.Resource, o.Owner))
		}
	}
	if len(chains) == 0 {
		return judge.Pass
	}
	return judge.CannotTell("On %s, %s, which the agent cannot read. If this lasts, give it that kind as an extra kind, or delete the owner by hand.",
		c.Old.Name, phrase.List(chains))
}

// The target gets only what was captured.
func noCapture(c *judge.Case) judge.Result {
	switch {
	case !c.Moving:
		return judge.Skip
	case !c.OldCopy.Known():
		return judge.NotYet
	case c.OldCopy.Group == nil || c.OldCopy.Group.Captured == nil:
	case c.OldCopy.Group.Role == v1alpha1.RoleSecondary && !c.OldCopy.Group.LastCaptureTaken:
		return judge.Fail("Ramen may still be capturing the workload's objects on %s, and %s gets only what that capture has. The clean-up goes on "+
			"when VolumeReplicationGroup %s is ClusterDataProtected for its present generation.", c.Old.Name, c.Home.Name, c.Question.VolumeGroup)
	default:
		return judge.Pass
	}
	return judge.Fail("VolumeReplicationGroup %s on %s records no capture of the workload's objects, so %s could not restore them. "+
		"Read the VRG's conditions; if you deploy the objects there yourself, delete the old copy by hand.", c.Question.VolumeGroup, c.Old.Name, c.Home.Name)
}

// A VolSync PVC's final sync needs the pods gone, and older Ramen captures once more after that.
func captureStillToCome(c *judge.Case) judge.Result {
	switch {
	case !c.Moving:
		return judge.Skip
	case !c.OldCopy.Known():
		return judge.NotYet
	case !c.StartsAtFinalSync() || c.OldCopy.Group.StopsCapturing:
		return judge.Pass
	}
	return judge.Fail("The final sync on %s starts only once the pods are gone, and this Ramen may capture the workload's objects again after that. "+
		"What is deleted would then be missing on %s. Save the manifests of the listed objects, so that you can apply them there, then run %s.",
		c.Old.Name, c.Home.Name, c.Approve())
}

// A halted VM or a CronJob has no pod for Ramen to wait for. Someone may also have made the copy since, on purpose.
func ramenHasFinished(c *judge.Case) judge.Result {
	if c.Moving || !ramen.IsCompleted(c.DRPC) || ramen.SkipsOldCopy(c.DRPC) || ramen.Unsettled(c.DRPC) != "" {
		return judge.Pass
	}
	return judge.Fail("Ramen has completed the move of DRPlacementControl %s, and does not wait for this copy on %s. If it starts a pod there, "+
		"replication stops. If nobody wants it, run %s.", kube.Key(c.DRPC), c.Old.Name, c.Approve())
}

// What uses no protected PVC is not found by one, and would run on both clusters.
func stillRunning(c *judge.Case) judge.Result {
	stays := kube.Set(c.Plan.Stay)
	owners := lists.Refs(kube.Filter(c.OldCopy.With(v1alpha1.MarkPodOwner), func(o v1alpha1.FoundObject) bool {
		return stays[o.Resource] && o.Has(v1alpha1.MarkSelected) && !o.Has(v1alpha1.MarkFinished) && !o.Has(v1alpha1.MarkSkip)
	}))
	if len(owners) == 0 {
		return judge.Pass
	}
	remedy := "If it is part of the workload, delete it by hand"
	if c.Question.ClaimSelector != nil && !c.Question.RemoveAll {
		remedy += ", or annotate the DRPlacementControl with " + v1alpha1.RemoveAnnotation + "=all"
	}
	return judge.Fail("On %s, %s no protected PVC, and so would go on running. %s.", c.Old.Name, phrase.About(owners, "uses", "use"), remedy)
}

func ramenIsCleaning(c *judge.Case) judge.Result {
	switch {
	case !c.OldCopy.Known():
		return judge.NotYet
	case c.OldCopy.Group == nil || !c.OldCopy.Group.CleaningVMs:
		return judge.Pass
	}
	return judge.Fail("Ramen is deleting the virtual machines on %s itself. The clean-up stands back until it has finished or given up.", c.Old.Name)
}

func noGit(c *judge.Case) judge.Result {
	return judge.Fail("No Git holds this workload, so only Ramen's capture could bring back what is deleted. Read the list, then run %s. "+
		"Secrets, RBAC, the Namespaces and all that is not on the list stay.", c.Approve())
}

func onlyRunningCopy(c *judge.Case) judge.Result {
	if !c.Moving {
		return judge.Skip
	}
	return judge.Fail("The workload is being relocated, and starts on %s only after this deletion on %s. When it may stop, run %s.",
		c.Home.Name, c.Old.Name, c.Approve())
}
