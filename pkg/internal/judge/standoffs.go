package judge

import (
	"fmt"
	"slices"
	"strings"
	"time"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/lists"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

// These rules are about states in which Ramen waits for us and we for Ramen. Each says so, and gives the way out.

// A backup from before a failover makes Ramen take the first cluster for the home again, and demote the later writes.
func oldCopyIsNewer(c *Case) Result {
	switch {
	case ramen.IsFailover(c.DRPC) && !c.MoveAsked || c.Live.Absent != "":
		return Skip
	case !c.OldCopy.Known() || c.HomeCopy.Asked && !c.HomeCopy.Known():
		return NotYet
	}
	for _, pick := range []func(Answer) []v1alpha1.FoundObject{podOwners, dataPVCs} {
		old, home := earliest(pick(c.OldCopy)), earliest(pick(c.HomeCopy))
		switch {
		case old != nil && !c.HomeCopy.Asked:
			return CannotTell("DRPlacementControl %s records no failover, and without a look at %s nothing shows which copy has the later writes. "+
				"Enable the add-on there, or give scan that cluster too.", kube.Key(c.DRPC), c.Home.Name)
		case old == nil || home == nil:
		case home.Before(old):
			return Fail("Ramen has DRPlacementControl %s on %s, but the copy on %s (%s) is newer than the one there (%s). The hub's backup missed "+
				"a failover, and this copy has the later writes: do not delete it. %s", kube.Key(c.DRPC),
				c.Home.Name, c.Old.Name, stamp(old), stamp(home), c.homeAgain())
		default:
			return Pass
		}
	}
	return Skip
}

func podOwners(a Answer) []v1alpha1.FoundObject {
	return kube.Filter(a.With(v1alpha1.MarkPodOwner), func(o v1alpha1.FoundObject) bool {
		return !o.Has(v1alpha1.MarkOldName) && !o.Has(v1alpha1.MarkFinishedHook) && !o.Has(v1alpha1.MarkUntracked)
	})
}

func dataPVCs(a Answer) []v1alpha1.FoundObject {
	if !a.Known() {
		return nil
	}
	return kube.Filter(a.Objects, func(o v1alpha1.FoundObject) bool {
		return lists.IsPVC(o) && !o.Has(v1alpha1.MarkReplication) && !o.Has(v1alpha1.MarkOwnerUnknown)
	})
}

func earliest(objects []v1alpha1.FoundObject) (first *metav1.Time) {
	for _, o := range objects {
		if o.Created != nil && (first == nil || o.Created.Before(first)) {
			first = o.Created
		}
	}
	return first
}

func stamp(t *metav1.Time) string { return t.UTC().Format(time.RFC3339) }

// A restored hub that finds two primaries can take its own "Failover allowed" for the end of the clean-up. That holds
// for one generation of the DRPC, and a failover does not read preferredCluster.
func demotionSkipped(c *Case) Result {
	switch {
	case !ramen.FailsOverNow(c.DRPC) || !ramen.IsCompleted(c.DRPC) || !ramen.SkipsOldCopy(c.DRPC):
		return Skip
	case !c.OldCopy.Known():
		return NotYet
	case c.OldCopy.Group == nil || c.OldCopy.Group.Role != v1alpha1.RolePrimary:
		return Pass
	}
	other := c.Home.Name
	if c.DRPC.Spec.PreferredCluster == other {
		other = c.Old.Name
	}
	return Fail("Ramen has completed the failover of DRPlacementControl %s without a look at %s, whose VRG is still primary. Older Ramen leaves it so "+
		"until the DRPC's spec changes. This change moves nothing: %s.", kube.Key(c.DRPC), c.Old.Name, c.patchDRPC(ramenv1.ActionFailover, "preferredCluster", other))
}

// Ramen refuses, for ever, to move a workload to a cluster that still has its old copy.
func moveAskedTooSoon(c *Case) Result {
	switch {
	case !c.MoveAsked:
		return Pass
	case oldCopyIsNewer(c).Outcome > Passed:
		// To set the DRPC back would lead to deleting the later writes.
		return Skip
	}
	back := c.patchDRPC(ramenv1.ActionFailover, "failoverCluster", c.Home.Name)
	if c.DRPC.Status.Phase == ramenv1.Relocated {
		back = c.patchDRPC(ramenv1.ActionRelocate, "preferredCluster", c.Home.Name)
	}
	return Fail("DRPlacementControl %s asks for %s, which still holds an old copy, so Ramen keeps the workload on %s. Set it back with %s. "+
		"After the clean-up, ask for the move again.", kube.Key(c.DRPC), c.Old.Name, c.Home.Name, back)
}

// A deleted DRPC stays while the old pods run, and nothing then says which copy its owner wants.
func protectionRemoved(c *Case) Result {
	if c.DRPC.DeletionTimestamp == nil {
		return Pass
	}
	message := fmt.Sprintf("DRPlacementControl %s is being deleted, and Ramen waits for the old pods on %s to go.", kube.Key(c.DRPC), c.Old.Name)
	owners := lists.Refs(podOwners(c.OldCopy))
	if c.OldCopy.Known() && c.OldCopy.Deployer != nil {
		// It would bring the pod owners back.
		owners = []kube.Ref{c.OldCopy.Deployer.Resource}
	}
	if len(owners) == 0 {
		return Fail("%s Nothing of the workload's runs pods there; its PVCs are yours to delete once the DRPlacementControl is gone.%s", message, c.freeVRGs())
	}
	var commands []string
	for _, owner := range owners {
		commands = append(commands, c.Kubectl("delete", owner))
	}
	return Fail("%s", message).Offering("If the copy on %s is the one to keep, run %s. What is left on %s is then yours to delete.%s",
		c.Home.Name, strings.Join(commands, " and "), c.Old.Name, c.freeVRGs())
}

// freeVRGs covers both clusters, since a deleted DRPC stays until both its VRGs have gone.
func (f *Facts) freeVRGs() (sentences string) {
	if f.OldCopy.Known() {
		sentences += ramen.FreeVRG(f.Old.Name, f.OldCopy.Group)
	}
	if f.HomeCopy.Known() {
		sentences += ramen.FreeVRG(f.Home.Name, f.HomeCopy.Group)
	}
	return sentences
}

// Holdups names what a deletion is seen to wait for, besides its tool.
func (f *Facts) Holdups() string {
	var sentences []string
	for _, pvc := range f.OldCopy.With(v1alpha1.MarkTerminating) {
		if len(pvc.Holders) > 0 {
			sentences = append(sentences, fmt.Sprintf("PVC %s is in use by %s, which the clean-up does not delete.", lists.Key(pvc), phrase.List(pvc.Holders)))
		}
	}
	isHeld := slices.ContainsFunc(f.OldCopy.With(v1alpha1.MarkTerminating), lists.Marked(v1alpha1.MarkHeld))
	if kept := kube.Filter(f.OldCopy.With(v1alpha1.MarkHeld), lists.Marked(v1alpha1.MarkKept)); isHeld && len(kept) > 0 {
		sentences = append(sentences, "The same VRG protects "+phrase.List(lists.Refs(kept))+", which is kept.")
	}
	return strings.Join(sentences[:min(len(sentences), 3)], " ")
}

// AbandonedVRG gives the old VRG if Ramen has ordered its removal, by withdrawing its work, and a lost hub's work keeps
// it all the same. Older Ramen is not PeerReady, and holds the old PVCs, until it is gone.
func (f *Facts) AbandonedVRG() *v1alpha1.FoundObject {
	left := f.OldCopy.With(v1alpha1.MarkLeft)
	at := slices.IndexFunc(left, isVRG)
	if at < 0 || ramen.Unsettled(f.DRPC) != "" || !ramen.AwaitsCleanup(f.DRPC) || f.HasWork(ramen.WorkOf(f.Question.VolumeGroup)) {
		return nil
	}
	return &left[at]
}

func isVRG(o v1alpha1.FoundObject) bool { return ramen.IsVRG(o.Resource) }

// Ramen stays paused whatever is deleted, and the target has nothing to start from.
func relocationInterrupted(c *Case) Result {
	switch {
	case !ramen.IsRelocation(c.DRPC) || !ramen.IsPaused(c.DRPC) || c.MoveAsked:
		return Pass
	case len(podOwners(c.HomeCopy)) > 0:
		return Pass
	}
	return Fail("The relocation of DRPlacementControl %s to %s is paused, and no copy is known there. The one on %s may be the only one, and deleting "+
		"it does not unpause Ramen. Keep it. %s", kube.Key(c.DRPC), c.Home.Name, c.Old.Name, c.homeAgain())
}

// homeAgain says how to keep the old copy. Ramen refuses a failover to a VRG that it has begun to demote, and
// cannot end that demotion while the copy stands; so the VRG must be turned back by hand.
func (f *Facts) homeAgain() string {
	remedy := "Make " + f.Old.Name + " the home again with " + f.patchDRPC(ramenv1.ActionFailover, "failoverCluster", f.Old.Name) + "."
	const refuses = " Ramen refuses that while the VRG there is secondary"
	switch {
	case !f.OldCopy.Known():
		return remedy + refuses + "; this message says more once the agent has answered."
	case f.OldCopy.Group == nil || f.OldCopy.Group.Role == v1alpha1.RolePrimary || f.OldCopy.Group.Role == v1alpha1.RoleFinalSync:
		return remedy
	case slices.ContainsFunc(f.OldCopy.With(v1alpha1.MarkTerminating), lists.IsPVC):
		// Under a primary VRG Ramen would drop that PVC's replica.
		return remedy + refuses + " and has a PVC that is being deleted. Save that volume's data, and ask the vendor's support."
	}
	return fmt.Sprintf("%s%s, so then set it primary in Ramen's own work: `kubectl patch manifestwork -n %s %s --type json -p %s`.",
		remedy, refuses, phrase.Shell(f.Old.Name), phrase.Shell(ramen.WorkOf(f.Question.VolumeGroup)), phrase.Shell(ramen.PromoteInWork))
}
