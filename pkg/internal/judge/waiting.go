package judge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/report"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

func failoverInProgress(f *Facts) string {
	problem := ramen.Unsettled(f.DRPC)
	if problem == "" {
		return ""
	}
	return fmt.Sprintf("DRPlacementControl %s %s. The clean-up goes on when it settles; if it does not, read its conditions.", kube.Key(f.DRPC), problem)
}

// If ours were the only decision that names a cluster, Argo CD would delete the live copy.
func noLiveDecision(f *Facts) string {
	decisions := f.OthersDecisions(f.Cleanup)
	var problem string
	switch {
	case f.Old.Name == f.Home.Name:
		problem = "has its home on " + f.Old.Name
	case len(decisions) == 0:
		problem = "has no decision"
	case len(decisions) > 1:
		names := make([]string, len(decisions))
		for i, decision := range kube.ByKey(decisions) {
			names[i] = decision.Name
		}
		problem = "has several decisions: " + phrase.List(names)
	case decisions[0].DeletionTimestamp != nil:
		problem = "has a decision that is being deleted"
	case !ocm.Chosen(f.Home.Name, decisions) || len(decisions[0].Status.Decisions) > 1:
		problem = "has a decision, " + decisions[0].Name + ", that does not name " + f.Home.Name + " alone"
	case f.Deployed && !Owns(f.Cleanup, f.OldApplication):
		problem = "still has an Application on " + f.Old.Name + ", which Argo CD will delete by itself"
	default:
		return ""
	}
	return fmt.Sprintf("Placement %s %s. Wait until Ramen's decision names %s alone, and remove any decision that was added by hand.",
		kube.Key(f.Placement), problem, f.Home.Name)
}

func noLiveCopy(f *Facts) string {
	if f.Live != nil && f.Live.DeletionTimestamp == nil {
		return ""
	}
	return fmt.Sprintf("The home, %s, has no Application %s yet, so the old copy may be the only one. "+
		"If it does not come, read the conditions of ApplicationSet %s.", f.Home.Name, f.Home.Application.Name, kube.Key(f.Set()))
}

// Argo CD cannot finish a deletion on a cluster that is cut off, and the agent's report goes stale in silence.
func clusterUnavailable(f *Facts) string {
	var problems []string
	for _, site := range []struct {
		name    string
		cluster *ocm.Cluster
	}{{f.Old.Name, f.Old.Cluster}, {f.Home.Name, f.Home.Cluster}} {
		if !ocm.ClusterAvailable(site.cluster) && (site.cluster != nil || !f.Offline) {
			problems = append(problems, "ManagedCluster "+site.name+" is not Available.")
		}
	}
	switch {
	case !f.Offline && !ocm.AddOnAvailable(f.AddOn):
		problems = append(problems, "The add-on on "+f.Old.Name+" is not Available.")
	case f.Report.State != report.Orphaned:
		problems = append(problems, "The agent on "+f.Old.Name+" does not report this workload now; its OrphansFound condition says why.")
	case !knownObstacles(f.Report):
		problems = append(problems, "The agent on "+f.Old.Name+" reports an obstacle that this manager does not know: "+f.Report.Reason()+".")
	}
	if len(problems) == 0 {
		return ""
	}
	return strings.Join(problems, " ") + " Mend that, and the clean-up goes on by itself."
}

func knownObstacles(r report.Report) bool {
	for name := range r.Obstacles {
		if !slices.Contains(report.Obstacles, name) {
			return false
		}
	}
	return true
}

// Ramen takes a PVC deleted under a primary group as the user's wish, and drops the replica too.
func groupNotSecondary(f *Facts) string {
	return f.agentSees(report.VolumeGroupNotSecondary,
		"Deleting a volume now could delete its replica too. Wait for Ramen to demote the group; if it does not, read the DRPlacementControl's conditions.")
}

func previewFailed(f *Facts) string {
	app := f.OldApplication
	switch {
	case app != nil && !Owns(f.Cleanup, app) && (app.DeletionTimestamp != nil || CleanupOf(app) != ""):
		return fmt.Sprintf("Application %s is being deleted, or belongs to another clean-up. This one goes on when it is gone.", kube.Key(app))
	case f.Preview == nil:
		return ""
	case f.Preview.Error != "":
		return fmt.Sprintf("No preview of %s on %s: %s. The preview is tried again; mend what this names.",
			f.InstanceName(), f.Old.Name, strings.TrimRight(f.Preview.Error, "."))
	case len(f.Preview.Resources) == 0 && f.Stray() == nil:
		return fmt.Sprintf("Argo CD tracks nothing to delete on %s under the name %s. Its tracking method may have changed since, "+
			"or project %s forbids the objects. Mend that, or delete them by hand.", f.Old.Name, f.InstanceName(), f.Old.Application.Project)
	}
	return ""
}
