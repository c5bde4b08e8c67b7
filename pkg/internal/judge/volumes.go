package judge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/lists"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/kept"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

const vrgRemedy = "Deleting a volume now could delete its replica too. Wait for Ramen to demote the VRG; " +
	"if it does not, read the DRPlacementControl's conditions."

// vrgsIn names the workload's own VRG, and each that selects a PVC that would go, if it has one of the roles.
func (c *Case) vrgsIn(roles ...v1alpha1.Role) []string {
	var vrgs []v1alpha1.GroupRole
	if c.OldCopy.Group != nil {
		vrgs = append(vrgs, c.OldCopy.Group.GroupRole)
	}
	for _, o := range c.Plan.Delete {
		vrgs = append(vrgs, o.Groups...)
	}
	var names []string
	for _, vrg := range vrgs {
		if vrg.Role == v1alpha1.RoleFinalSync && (!c.StartsAtFinalSync() || vrg.Name != c.Question.VolumeGroup) {
			vrg.Role = v1alpha1.RolePrimary
		}
		if slices.Contains(roles, vrg.Role) {
			names = append(names, vrg.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Ramen takes a PVC deleted under a primary VRG as the user's wish, and drops the replica too.
func vrgIsPrimary(c *Case) Result {
	if !c.OldCopy.Known() {
		return NotYet
	}
	if primary := c.vrgsIn(v1alpha1.RolePrimary); len(primary) > 0 {
		return Fail("On %s, VolumeReplicationGroup %s is primary. %s", c.Old.Name, phrase.List(primary), vrgRemedy)
	}
	return Pass
}

// This stops no deletion, since older Ramen deletes the VRG as soon as the pods are gone.
func demotionUnseen(c *Case) Result {
	if !c.OldCopy.Known() {
		return NotYet
	}
	if c.OldCopy.Group == nil && !c.vrgGone() {
		return CannotTell("On %s, VolumeReplicationGroup %s is missing. %s", c.Old.Name, c.Question.VolumeGroup, vrgRemedy)
	}
	if c.vrgGone() && !lists.ShowsCopy(c.OldCopy.Inventory) {
		return CannotTell("Ramen has finished, and waits for nothing on %s. This clean-up ends as soon as the agent there has seen that.", c.Old.Name)
	}
	if demoting := c.vrgsIn(v1alpha1.RoleDemoting, ""); len(demoting) > 0 {
		return CannotTell("On %s, VolumeReplicationGroup %s is secondary in its spec, but Ramen has not acted on that yet. %s",
			c.Old.Name, phrase.List(demoting), vrgRemedy)
	}
	return Pass
}

func (c *Case) vrgGone() bool {
	return c.OldCopy.Known() && c.OldCopy.Group == nil && ramen.ExplainsMissingVRG(c.DRPC)
}

// Older Ramen deletes the secondary VRG once no pod uses its PVCs, so nothing shows what it replicated.
func vrgGone(c *Case) Result {
	switch {
	case !c.OldCopy.Known():
		return NotYet
	case !c.vrgGone(), !lists.ShowsCopy(c.OldCopy.Inventory):
		return Pass
	}
	pvcs := ""
	if refs := c.Plan.Where(lists.IsPVC); len(refs) > 0 {
		pvcs = " Nothing shows whether " + phrase.List(refs) + " was replicated."
	}
	return Fail("Ramen has finished, and has deleted VolumeReplicationGroup %s on %s.%s Check that %s has the data, then run %s.",
		c.Question.VolumeGroup, c.Old.Name, pvcs, c.Home.Name, c.Approve())
}

func unreplicatedVolume(c *Case) Result {
	if !c.OldCopy.Known() || c.OldCopy.Group == nil {
		// With no VRG, another rule speaks for all the PVCs.
		return Skip
	}
	var sentences []string
	if alone := c.unreplicated(); len(alone) > 0 {
		sentences = append(sentences, "On "+c.Old.Name+": "+
			phrase.About(lists.Refs(alone), "is not replicated, so this is its only copy.", "are not replicated, so these are their only copies."))
		if why := c.replication().whyNot(alone[0]); why != unprotected {
			sentences = append(sentences, fmt.Sprintf("For %s, %s.", alone[0].Name, why))
		}
	}
	doubtful := lists.Refs(kube.Filter(c.Plan.Doubtful, func(o v1alpha1.FoundObject) bool {
		return len(o.Groups) == 0 || slices.ContainsFunc(o.Groups, func(g v1alpha1.GroupRole) bool {
			return g.Role != v1alpha1.RoleSecondary && g.Name != c.Question.VolumeGroup
		})
	}))
	outcome := Failed
	if len(doubtful) > 0 {
		outcome = Unknown
		sentences = append(sentences, fmt.Sprintf("The owners of %s on %s cannot be followed, so it may go too, and no demoted VRG covers it. "+
			"Give the agent the owner's kind as an extra kind to find out.", phrase.List(doubtful), c.Old.Name))
	}
	if len(sentences) == 0 {
		return Pass
	}
	if keepFor := c.KeepFor(); keepFor > 0 && outcome == Failed {
		sentences = append(sentences, "A snapshot is taken before the deletion, and kept for "+kept.InWords(keepFor)+" from then.")
	}
	return Result{Outcome: outcome, Message: strings.Join(sentences, " ") + " Save what you need, then run " + c.Approve() + "."}
}

// Kubernetes keeps a deleted PVC for as long as a pod names it.
func pvcInUse(c *Case) Result {
	var uses []string
	for _, pvc := range c.Plan.Delete {
		if len(pvc.Holders) > 0 {
			uses = append(uses, fmt.Sprintf("PVC %s is in use by %s", lists.Key(pvc), phrase.List(pvc.Holders)))
		}
	}
	if len(uses) == 0 {
		return Pass
	}
	return Fail("On %s, %s. The clean-up does not delete such a pod, and Ramen waits for the PVC. Delete the pod.", c.Old.Name, phrase.List(uses))
}

func synchronous(c *Case) Result {
	subject := "DRPolicy " + c.Policy.Name
	if !ramen.IsSynchronous(c.Policy) {
		if !c.OldCopy.Known() || c.OldCopy.Group == nil || !c.OldCopy.Group.Synchronous {
			return Pass
		}
		subject = "VolumeReplicationGroup " + c.Question.VolumeGroup
	}
	return Fail("%s is Metro-DR, so %s and %s share their storage. Check that deleting the old PVCs leaves the volumes, then run %s.",
		subject, c.Old.Name, c.Home.Name, c.Approve())
}
