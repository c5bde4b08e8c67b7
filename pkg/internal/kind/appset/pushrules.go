package appset

import (
	"fmt"
	"slices"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/kind"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/lists"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

// Rules implements judge.Kind.
func (Push) Rules() []judge.Rule {
	return []judge.Rule{
		{Verdict: v1alpha1.PhaseBlocked, Reason: "ApplicationNameInUse", Check: ifArgoCDDeletes(nameInUse),
			PassMessage: "No other Application has the old name", Remedy: "Free the name, or delete by hand"},
		{Verdict: v1alpha1.PhaseBlocked, Reason: judge.PullModel, Check: managedLocally, PassMessage: kind.PullModelPassMessage, Remedy: kind.PullModelRemedy},
		{Verdict: v1alpha1.PhaseWaiting, Reason: judge.NoLiveDecision, Check: ifArgoCDDeletes(stillDeployed)},
		{Verdict: v1alpha1.PhaseWaiting, Reason: judge.PreviewFailed, Check: ifArgoCDDeletes(nothingListed), ReadsPlan: true},
		{Verdict: v1alpha1.PhaseWaiting, Reason: judge.PreviewMismatch, Check: ifArgoCDDeletes(previewMismatch), ReadsPlan: true, Disaster: true,
			PassMessage: "Argo CD and the agent see the same old copy", Remedy: "Check Argo CD's Secret for the cluster"},
		{Verdict: v1alpha1.PhaseNeedsApproval, Reason: judge.DeletionGuarded, Check: setGuarded},
		{Verdict: v1alpha1.PhaseNeedsApproval, Reason: "StrayApplication", Check: ifArgoCDDeletes(strayApplication),
			PassMessage: "No unexplained Application has the old name", Remedy: "Find who made it, then approve"},
	}
}

// ifArgoCDDeletes skips a rule once only PVCs are left, which the agent deletes.
func ifArgoCDDeletes(check func(*judge.Case) judge.Result) func(*judge.Case) judge.Result {
	return func(c *judge.Case) judge.Result {
		if c.OnlyLeftPVCs() {
			return judge.Skip
		}
		return check(c)
	}
}

// A preview must take the old name, since that is what the objects are tracked by.
func nameInUse(c *judge.Case) judge.Result {
	d := Of(c.Workload)
	app := d.OldApplication
	switch {
	case d.Old.Name == d.Home.Name:
		return judge.Fail("ApplicationSet %s names its Application %s on every cluster, so the old copy cannot have one of its own. "+
			"Delete the old copy on %s by hand, and put {{name}} in the template's name.", kube.Key(d.Set()), d.Old.Name, c.Old.Name)
	case app == nil || Owns(c.Cleanup, app) || Leftover(c.Workload) != nil:
		return judge.Pass
	case d.Deployed, CleanupOf(app) != "" && (d.OldTarget == c.Old.Name || app.Spec.Destination == argocd.Nowhere):
		// Someone else is at work on this same copy. That passes, and another rule waits for it.
		return judge.Pass
	case d.OldTarget == c.Old.Name:
		return judge.Fail("Application %s deploys to %s and belongs to %s %s. Remove it there, or delete the old copy by hand.",
			kube.Key(app), c.Old.Name, app.OwnerReferences[0].Kind, app.OwnerReferences[0].Name)
	}
	return judge.Fail("Application %s has the old copy's name, but deploys to %s. Rename or remove it, or delete the old copy on %s by hand.",
		kube.Key(app), app.Target(), c.Old.Name)
}

// A local Argo CD heals whatever the hub's deletes.
func managedLocally(c *judge.Case) judge.Result {
	switch {
	case !c.OldCopy.Known():
		return judge.NotYet
	case c.OldCopy.Deployer == nil:
		return judge.Pass
	}
	local := c.OldCopy.Deployer.Resource
	return kind.ByHand(judge.Fail("On %s, the local %s still manages the old copy, though the ApplicationSet does not use the pull model.", c.Old.Name, local),
		deleteLocalApplication(c.Facts, local))
}

func deleteLocalApplication(f *judge.Facts, app kube.Ref) string {
	patch := fmt.Sprintf(`{"metadata":{"finalizers":[%q]}}`, argocd.CascadeFinalizer)
	return f.Kubectl("patch", app, "--type", "merge", "-p", patch) + " and then " + f.Kubectl("delete", app)
}

func stillDeployed(c *judge.Case) judge.Result {
	d := Of(c.Workload)
	if !d.Deployed || Owns(c.Cleanup, d.OldApplication) || Leftover(c.Workload) != nil {
		return judge.Pass
	}
	return judge.Fail("ApplicationSet %s still has an Application on %s, which Argo CD will delete by itself.", kube.Key(d.Set()), c.Old.Name)
}

// previewed reports whether the list is that of our own preview, which has just what a cascade takes or leaves.
func previewed(c *judge.Case) bool {
	return c.Plan.Whole && c.Listing != nil && Leftover(c.Workload) == nil
}

func nothingListed(c *judge.Case) judge.Result {
	d := Of(c.Workload)
	switch app := d.OldApplication; {
	case app != nil && !Owns(c.Cleanup, app) && (app.DeletionTimestamp != nil || CleanupOf(app) != ""):
		return judge.Fail("Application %s is being deleted, or belongs to another clean-up. This one goes on when it is gone.", kube.Key(app))
	case previewed(c) && len(c.Listing.Delete) == 0, c.Plan.Whole && len(c.Plan.Delete) == 0:
		return judge.Fail("Argo CD tracks nothing to delete on %s under the name %s. Its tracking method may have changed since, project %s may forbid "+
			"the objects, or its Secret for the cluster may point elsewhere. Mend that, or delete them by hand.", c.Old.Name, c.Question.Application, d.Old.Project)
	}
	return judge.Pass
}

// Argo CD keeps a cluster's address in a Secret that we may not read. Only the agents can show where it looks.
func previewMismatch(c *judge.Case) judge.Result {
	if !previewed(c) || len(c.Listing.Delete) == 0 {
		return judge.Pass
	}
	listed, found := kube.Sorted(c.Listing.Refs()), kube.Set(lists.Refs(c.OldCopy.Objects))
	onList, reachable, atHome := kube.Set(listed), withinProject(c.Facts), kube.Set(lists.Refs(c.HomeCopy.With(v1alpha1.MarkOldName)))
	absent := kube.Filter(listed, func(ref kube.Ref) bool {
		return !found[ref] && slices.Contains(c.OldCopy.Kinds, kube.KindOf(ref).String())
	})
	unlisted := lists.Refs(kube.Filter(c.OldCopy.With(v1alpha1.MarkEvidence), func(o v1alpha1.FoundObject) bool {
		return !onList[o.Resource] && !o.Has(v1alpha1.MarkStatefulSet) && !o.Has(v1alpha1.MarkUntracked) && reachable(o.Resource)
	}))
	var problem string
	switch {
	case len(absent) > 0:
		problem = "lists " + phrase.List(absent) + ", which the agent does not find there"
	case len(unlisted) > 0:
		problem = "does not list " + phrase.List(unlisted) + ", which the agent finds there"
	case !slices.ContainsFunc(listed, func(ref kube.Ref) bool { return !atHome[ref] }):
		problem = "lists only " + phrase.List(listed) + ", which carries the old name on " + c.Home.Name + " too"
	default:
		return judge.Pass
	}
	return judge.Fail("For %s, Argo CD %s. It may be looking at the wrong cluster: check the address in its Secret for %s. The preview is tried again.",
		c.Old.Name, problem, c.Old.Name)
}

func setGuarded(c *judge.Case) judge.Result {
	d := Of(c.Workload)
	if guard := d.Generator.DeletionGuard(); guard != "" {
		return c.Guarded("ApplicationSet " + kube.Key(d.Set()) + " " + guard)
	}
	// A templatePatch, or a person, can give an Application what the template lacks.
	for _, app := range []*argocd.Application{d.Live, Leftover(c.Workload)} {
		if app != nil && app.DeletionGuard() != "" {
			return c.Guarded("Application " + kube.Key(app) + " " + app.DeletionGuard())
		}
	}
	return judge.Pass
}

// Someone may have made it on purpose, to run the workload there.
func strayApplication(c *judge.Case) judge.Result {
	if Origin(c.Facts) != originStray {
		return judge.Pass
	}
	return judge.Fail("Application %s deploys to %s, has no owner, and no hub restore brought it. Find out who made it; to delete it "+
		"with the old copy, run %s.", kube.Key(Of(c.Workload).OldApplication), c.Old.Name, c.Approve())
}
