package kind

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/cluster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/kind/deployers"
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
	if f.OnlyLeftPVCs() {
		return LeftPVCsPlan(f)
	}
	deployer := ptr.Deref(f.OldCopy.Deployer, v1alpha1.Deployer{})
	listed := deployer.Resources
	if deployer.Listed {
		listed = slices.Concat(listed, dropped(f))
	}
	plan := lists.Union(lists.OfTool(listed, nil), f.OldCopy.Objects, lists.Anything)
	SpareVolSyncs(f, &plan)
	return plan
}

// dropped gives what an earlier preview had, and the agent cannot see to be gone. A tool's list can become shorter
// while the tool still deletes the same, so they stay on ours.
func dropped(f *judge.Facts) []kube.Ref {
	found := kube.Set(lists.Refs(f.OldCopy.Objects))
	return kube.Filter(f.ListedBefore, func(ref kube.Ref) bool {
		of := kube.KindOf(ref)
		return !found[ref] && !cluster.IsWatched(of) && !slices.Contains(f.OldCopy.Kinds, of.String())
	})
}

// DeployedAtHome gives what the home's deployer lists, with what its own deployers and releases have deployed.
func DeployedAtHome(f *judge.Facts, listed []kube.Ref) map[kube.Ref]bool {
	deployed := kube.Set(listed)
	if !f.HomeCopy.Known() {
		return deployed
	}
	for _, o := range f.HomeCopy.Objects {
		if isIndirect := o.By != nil || o.Owner != nil && !lists.GoesWithAnother(o); isIndirect && !o.Has(v1alpha1.MarkTerminating) {
			deployed[o.Resource] = true
		}
	}
	return deployed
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
	deployed, renamed := DeployedAtHome(f, deployer.Resources), deployers.ReleasesAtHome(f.OldCopy.Inventory, f.HomeCopy.Inventory)
	return judge.LiveCopy{
		Known: true, Absent: EmptyHome(f), Name: name, Health: deployer.Health, Created: deployer.Created,
		Has: func(ref kube.Ref) bool { return deployed[ref] || deployed[translate(renamed(ref))] },
	}
}

// EmptyHome says so if the home's agent finds nothing of a workload that the old cluster's does find.
func EmptyHome(f *judge.Facts) string {
	if !f.HomeCopy.Known() || len(f.OldCopy.With(v1alpha1.MarkEvidence)) == 0 || slices.ContainsFunc(f.HomeCopy.Objects, func(o v1alpha1.FoundObject) bool {
		// Ramen restores the PVCs by itself, so one that the tool has not taken shows no copy.
		return !slices.ContainsFunc([]v1alpha1.Mark{
			v1alpha1.MarkTerminating, v1alpha1.MarkOldName, v1alpha1.MarkOwnerUnknown, v1alpha1.MarkUnread, v1alpha1.MarkLeft,
		}, o.Has)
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
	case c.OnlyLeftPVCs(), deployer == nil && len(c.Plan.Delete) == 0, deployer != nil && deployer.Terminating:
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
	if c.OldCopy.Deployer == nil || c.OnlyLeftPVCs() {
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
	case c.OldCopy.Deployer == nil || c.OldCopy.Deployer.Guard == "" || c.OnlyLeftPVCs():
		return judge.Pass
	}
	return c.Guarded(fmt.Sprintf("%s on %s %s", c.OldCopy.Deployer.Resource, c.Old.Name, c.OldCopy.Deployer.Guard))
}
