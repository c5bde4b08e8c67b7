package kind

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/lists"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

// This file is what the kinds share whose copy a local Application or Subscription deploys.

// DeployerPlan is the union of the deployer's own list and the agent's.
func DeployerPlan(f *judge.Facts) lists.List {
	if !f.OldCopy.Known() {
		return lists.List{}
	}
	deployer := ptr.Deref(f.OldCopy.Deployer, v1alpha1.Deployer{})
	return lists.Union(lists.OfTool(deployer.Resources, nil), f.OldCopy.Objects, lists.Anything)
}

// DeployerLiveCopy takes the live copy from the home's deployer, of which noun is the kind. translate gives the
// name that an object on the old cluster has at home.
func DeployerLiveCopy(f *judge.Facts, noun string, translate func(kube.Ref) kube.Ref) judge.LiveCopy {
	if !f.HomeCopy.Known() {
		return judge.LiveCopy{}
	}
	name := noun + " " + f.HomeQuestion.DeployerNamespace + "/" + f.HomeQuestion.Application
	deployer := f.HomeCopy.Deployer
	if deployer == nil || deployer.Terminating {
		return judge.LiveCopy{Known: true, Absent: fmt.Sprintf("The home, %s, has no %s, so the old copy may be the only one. "+
			"If it does not come, read the ManifestWorks in namespace %s of the hub.", f.Home.Name, name, f.Home.Name)}
	}
	deployed := kube.Set(deployer.Resources)
	return judge.LiveCopy{
		Known: true, Absent: EmptyHome(f), Name: name, Health: deployer.Health, Created: deployer.Created,
		Has: func(ref kube.Ref) bool { return deployed[ref] || deployed[translate(ref)] },
	}
}

// EmptyHome says so if the home's agent finds nothing of a workload that the old cluster's does find.
func EmptyHome(f *judge.Facts) string {
	if !f.HomeCopy.Known() || len(f.OldCopy.With(v1alpha1.MarkEvidence)) == 0 || slices.ContainsFunc(f.HomeCopy.Objects, func(o v1alpha1.FoundObject) bool {
		return !o.Has(v1alpha1.MarkTerminating) && !o.Has(v1alpha1.MarkOldName) && !o.Has(v1alpha1.MarkOwnerUnknown)
	}) {
		return ""
	}
	return fmt.Sprintf("The home, %s, holds nothing of %s, so the old copy may be the only one. Wait until it is deployed there.",
		f.Home.Name, f.HomeQuestion.Application)
}

// DeployerRules hold a clean-up that the agent cannot, or need not, carry out. byHand gives the commands that remove a deployer.
func DeployerRules(noun string, byHand func(*judge.Facts, kube.Ref) string) []judge.Rule {
	return []judge.Rule{
		{Verdict: v1alpha1.PhaseBlocked, Reason: judge.PullModel, Check: func(c *judge.Case) judge.Result { return undeliverable(c, noun, byHand) },
			PassMessage: PullModelPassMessage, Remedy: PullModelRemedy},
		{Verdict: v1alpha1.PhaseWaiting, Reason: judge.NoLiveDecision, Check: stillDelivered, Stops: true, Polls: true, AddOnOnly: true},
		{Verdict: v1alpha1.PhaseNeedsApproval, Reason: judge.DeletionGuarded, Check: deployerGuarded},
	}
}

// The words of the reason PullModel.
const (
	PullModelPassMessage = "Nothing on the old cluster manages the copy beyond our reach"
	PullModelRemedy      = "Run the commands in the message"
)

// The agent deletes only what a hub delivered, and only where that lists its own objects.
func undeliverable(c *judge.Case, noun string, byHand func(*judge.Facts, kube.Ref) string) judge.Result {
	if !c.OldCopy.Known() {
		return judge.NotYet
	}
	switch deployer := c.OldCopy.Deployer; {
	case deployer == nil && len(c.Plan.Delete) == 0, deployer != nil && deployer.Terminating:
		return judge.Skip
	case deployer == nil:
		return ByHand(judge.Fail("No local %s is left on %s to take the old copy with it.", noun, c.Old.Name), deleteEach(c))
	case len(deployer.Works) == 0:
		return ByHand(judge.Fail("No hub delivered %s on %s, so it is not the add-on's to delete.", deployer.Resource, c.Old.Name), byHand(c.Facts, deployer.Resource))
	case !deployer.Listed:
		return ByHand(judge.Fail("%s on %s has no list of its objects.", deployer.Resource, c.Old.Name),
			strings.TrimSuffix(byHand(c.Facts, deployer.Resource)+" and "+deleteEach(c), " and "))
	}
	return judge.Pass
}

const maxCommands = 10

func deleteEach(c *judge.Case) string {
	var commands []string
	for _, ref := range c.Plan.Where(func(o v1alpha1.FoundObject) bool { return !lists.GoesWithAnother(o) && o.Namespace != "" }) {
		if len(commands) == maxCommands {
			return strings.Join(commands, " and ") + ", and likewise for the rest of the preview"
		}
		commands = append(commands, c.Kubectl("delete", ref, "--wait=false"))
	}
	return strings.Join(commands, " and ")
}

// ByHand adds to a failure the commands that delete the old copy. The judge shows them only once it is safe to run them.
func ByHand(failure judge.Result, commands string) judge.Result {
	return failure.Offering("To delete it with its objects, run %s.", commands)
}

// While this hub has the ManifestWork, its work agent would bring the copy back, or is deleting it.
func stillDelivered(c *judge.Case) judge.Result {
	if !c.OldCopy.Known() {
		return judge.NotYet
	}
	if c.OldCopy.Deployer == nil {
		return judge.Skip
	}
	if works := kube.Filter(c.OldCopy.Deployer.Works, c.HasWork); len(works) > 0 {
		return judge.Fail("This hub still has ManifestWork %s for %s. The clean-up goes on when that is gone.", phrase.List(works), c.Old.Name)
	}
	if c.OldCopy.Deployer.Terminating {
		return judge.CannotTell("%s on %s is being deleted already. If it stays, check the controller behind its finalizer.", c.OldCopy.Deployer.Resource, c.Old.Name)
	}
	return judge.Pass
}

func deployerGuarded(c *judge.Case) judge.Result {
	switch {
	case !c.OldCopy.Known():
		return judge.NotYet
	case c.OldCopy.Deployer == nil || c.OldCopy.Deployer.Guard == "":
		return judge.Pass
	}
	return c.Guarded(fmt.Sprintf("%s on %s %s", c.OldCopy.Deployer.Resource, c.Old.Name, c.OldCopy.Deployer.Guard))
}
