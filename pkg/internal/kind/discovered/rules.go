package discovered

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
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
	case c.OldCopy.Group != nil && c.OldCopy.Group.Captured != nil:
		return judge.Pass
	}
	return judge.Fail("VolumeReplicationGroup %s on %s records no capture of the workload's objects, so %s could not restore them. "+
		"Read the VRG's conditions; if you deploy the objects there yourself, delete the old copy by hand.", c.Question.VolumeGroup, c.Old.Name, c.Home.Name)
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
