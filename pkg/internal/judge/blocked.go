package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/report"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

// In a rehearsal the copy on the old cluster is the real one.
func testFailover(f *Facts) string {
	if !ramen.IsRehearsal(f.DRPC) {
		return ""
	}
	return fmt.Sprintf("DRPlacementControl %s is in a test failover, so the copy on %s may be the real one. Finish or revert the test in Ramen.",
		kube.Key(f.DRPC), f.Old.Name)
}

func optedOut(f *Facts) string {
	var by []string
	if f.Set().Annotations[v1alpha1.SkipAnnotation] == "true" {
		by = append(by, "ApplicationSet "+kube.Key(f.Set()))
	}
	if f.Old.Cluster != nil && f.Old.Cluster.Annotations[v1alpha1.SkipAnnotation] == "true" {
		by = append(by, "ManagedCluster "+f.Old.Name)
	}
	if len(by) == 0 {
		return ""
	}
	return fmt.Sprintf("The annotation %s is set on %s. Remove it to allow the clean-up.", v1alpha1.SkipAnnotation, strings.Join(by, " and "))
}

// With two hubs alive, each may take the other's live copy for an orphan.
func hubNotActive(f *Facts) string {
	for _, schedule := range kube.ByKey(f.Backups) {
		if schedule.Collides() {
			return fmt.Sprintf("BackupSchedule %s is in phase BackupCollision, so two hubs are alive. "+
				"Shut the old hub down, then recreate the BackupSchedule on the one that stays.", kube.Key(schedule))
		}
	}
	return ""
}

// A preview must take the old name, since that is what the objects are tracked by.
func nameInUse(f *Facts) string {
	app := f.OldApplication
	switch {
	case f.Old.Application.Name == f.Home.Application.Name:
		return fmt.Sprintf("ApplicationSet %s names its Application %s on every cluster, so the old copy cannot have one of its own. "+
			"Delete the old copy on %s by hand, and put {{name}} in the template's name.", kube.Key(f.Set()), f.Old.Application.Name, f.Old.Name)
	case app == nil || Owns(f.Cleanup, app) || f.Stray() != nil:
		return ""
	case f.Set().Controls(app) && f.Deployed, CleanupOf(app) != "" && f.Old.Receives(app):
		// Someone else is at work on this same copy. That passes, and noLiveDecision or previewFailed waits for it.
		return ""
	case f.Old.Receives(app):
		return fmt.Sprintf("Application %s deploys to %s and belongs to %s %s. Remove it there, or delete the old copy by hand.",
			kube.Key(app), f.Old.Name, app.OwnerReferences[0].Kind, app.OwnerReferences[0].Name)
	}
	return fmt.Sprintf("Application %s has the old copy's name, but deploys to %s. Rename or remove it, or delete the old copy on %s by hand.",
		kube.Key(app), app.Target(), f.Old.Name)
}

const keepRemedy = "To keep an object, annotate it there with " + argocd.KeepMark + ". " +
	"If the agent does not watch its kind, remove its tracking label and annotation instead."

// A Namespace takes Ramen's group and every neighbour with it. A listed one counts as toDelete unless the agent saw its keep mark.
func sharedResource(f *Facts) string {
	var sentences []string
	if namespaces := f.toDelete(func(ref kube.Ref) bool { return kube.KindOf(ref) == kube.Namespace }); len(namespaces) > 0 {
		sentences = append(sentences, fmt.Sprintf("Argo CD would delete %s on %s, and all that is in it.", phrase.List(namespaces), f.Old.Name))
	} else if f.Report.Has(report.SharedResource) {
		sentences = append(sentences, strings.TrimSpace(f.agentSees(report.SharedResource, "")))
	}
	if shared := f.sharedWithNeighbours(); len(shared) > 0 {
		sentences = append(sentences, fmt.Sprintf("Argo CD would delete what another Application lists on %s: %s.", f.Old.Name, phrase.List(shared)))
	}
	if len(sentences) == 0 {
		return ""
	}
	return strings.Join(append(sentences, keepRemedy), " ")
}

func (f *Facts) sharedWithNeighbours() []string {
	if f.Preview == nil {
		return nil
	}
	toDelete := make(map[kube.Ref]bool, len(f.Preview.Resources))
	for _, ref := range f.Preview.Resources {
		toDelete[ref] = true
	}
	var shared []string
	for _, app := range f.Neighbours {
		if app.Name == f.Old.Application.Name && app.Namespace == f.Set().Namespace {
			continue
		}
		for _, resource := range app.Status.Resources {
			if toDelete[resource.Ref] {
				shared = append(shared, fmt.Sprintf("%s (Application %s)", resource.Ref, kube.Key(app)))
			}
		}
	}
	slices.Sort(shared)
	return slices.Compact(shared)
}

// A local Argo CD heals whatever the hub's deletes.
func pullModel(f *Facts) string {
	if message := f.agentSees(report.PullModel, "The add-on does not delete pull-model workloads."); message != "" || !f.Generator.Pulls() {
		return message
	}
	return fmt.Sprintf("ApplicationSet %s uses the pull model, whose workloads the add-on does not delete. "+
		"No local Application is left on %s, so delete the old copy there by hand once no check waits.", kube.Key(f.Set()), f.Old.Name)
}

// offerPullRemoval adds the commands that remove a local Application, but only once it is safe to run them.
func (v *Verdict) offerPullRemoval(f *Facts) {
	if !f.Report.Has(report.PullModel) {
		return
	}
	advice := " Do not remove it yet: other checks have not passed."
	if !slices.ContainsFunc(v.Reasons, func(r v1alpha1.Reason) bool { return r.Verdict != approval && r.Reason != report.PullModel }) {
		target := fmt.Sprintf("--context %s -n %s applications.argoproj.io %s", phrase.Shell(f.Old.Name),
			phrase.Shell(cmp.Or(f.Live.LocalNamespace(), f.Set().Namespace)), phrase.Shell(f.Old.Application.Name))
		advice = fmt.Sprintf(" To delete it with its objects, run `kubectl patch %s --type merge -p '{\"metadata\":{\"finalizers\":[%q]}}'` "+
			"and then `kubectl delete %s`.", target, argocd.CascadeFinalizer, target)
	}
	v.Reasons[slices.IndexFunc(v.Reasons, func(r v1alpha1.Reason) bool { return r.Reason == report.PullModel })].Message += advice
}

const maxDeletions = 3

func orphansReturned(f *Facts) string {
	if f.Deletions < maxDeletions {
		return ""
	}
	return fmt.Sprintf("%s was deleted from %s %d times and is back, so something recreates it, perhaps the old hub's Argo CD. "+
		"Stop that, then start afresh with `kubectl delete failovercleanups -n %s -l %s=%s`.",
		f.InstanceName(), f.Old.Name, f.Deletions, phrase.Shell(f.Set().Namespace), v1alpha1.WorkloadLabel, f.ID)
}
