package moves

import (
	"slices"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/kind/appset"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

// This file says when Argo CD's removal of the old copy may be brought forward. That deletes PVCs, so every condition is needed.

// Evidence is what the hub shows of the old cluster, beyond what is cached.
type Evidence struct {
	// IsAway is set when the cluster's Lease is stale.
	IsAway bool
	// InWork is the old VRG as Ramen's ManifestWork has it, and InView as its ManagedClusterView does. Either may be nil.
	InWork, InView *ramen.VRG
}

// Dropped is an Application for the old cluster, which Ramen's decision no longer names.
type Dropped struct {
	Set         *argocd.ApplicationSet
	Application *argocd.Application
}

// IsHastenable reports a move that is under way, and that nobody has paused, is testing or has opted out.
func (m *Move) IsHastenable(hub Hub) bool {
	twoHubs := slices.ContainsFunc(hub.Backups(), (*ocm.BackupSchedule).Collides)
	return m.DRPC.Status.Phase != "" && !ramen.HasEnded(m.DRPC) && !ramen.IsPaused(m.DRPC) && !ramen.IsRehearsal(m.DRPC) && !m.OptsOut() && !twoHubs
}

// Dropped gives the old Applications that a pass of their ApplicationSet deletes, or has, with nothing else.
func (m *Move) Dropped(hub Hub) (dropped []Dropped) {
	if !m.IsHastenable(hub) || !m.ramenAloneDecides(hub) || !m.hasDecidedToLeave() {
		return nil
	}
	for _, w := range m.Workloads {
		d, ok := w.Details.(*appset.Details)
		if ok && d.Deployed && len(w.Decisions) == 1 && appset.CleanupOf(d.OldApplication) == "" && m.deletesOnlyTheOldCopy(hub, d) {
			dropped = append(dropped, Dropped{Set: d.Set(), Application: d.OldApplication})
		}
	}
	return dropped
}

// ramenAloneDecides holds when the one decision is written whole, and means what this DRPC asks for.
func (m *Move) ramenAloneDecides(hub Hub) bool {
	if m.Placement == nil || ocm.Schedules(m.Placement) || len(m.Decisions) != 1 {
		return false
	}
	owners := kube.Filter(hub.DRPCsOf(m.Placement.Name), func(drpc *ramen.DRPC) bool {
		namespace, _ := ramen.PlacementOf(drpc)
		return namespace == m.Placement.Namespace
	})
	return len(owners) == 1 && m.Decisions[0].Labels[v1alpha1.CleanupLabel] == "" && m.Decisions[0].DeletionTimestamp == nil
}

// hasDecidedToLeave never goes by an empty decision alone, which a restored hub has too.
func (m *Move) hasDecidedToLeave() bool {
	entries := m.Decisions[0].Status.Decisions
	namesJustTheHome := len(entries) == 1 && entries[0].ClusterName == m.Home.Name
	if ramen.IsFailover(m.DRPC) {
		return ramen.FailsOverNow(m.DRPC) && namesJustTheHome
	}
	return ramen.RelocatesNow(m.DRPC) && (len(entries) == 0 || namesJustTheHome)
}

func (m *Move) deletesOnlyTheOldCopy(hub Hub, d *appset.Details) bool {
	set := d.Set()
	if len(set.Spec.Generators) != 1 || d.Generator.Nested || set.Spec.TemplatePatch != "" || set.NeverDeletes() || set.DeletionTimestamp != nil {
		return false
	}
	decision := m.Decisions[0]
	if !d.Generator.Selects(decision.Name, decision.Labels) {
		return false
	}
	return !slices.ContainsFunc(hub.Applications(set), func(app *argocd.Application) bool {
		isWanted := app.Name == d.Home.Name && ocm.Chosen(m.Home.Name, m.Decisions) && d.AdmitsHome(m.Home)
		return app.Name != d.OldApplication.Name && !isWanted && app.DeletionTimestamp == nil
	})
}

// MayRemove reports whether Ramen has let go of the old copy. Under a VRG that is still primary, a deleted PVC can take its replica along.
func (m *Move) MayRemove(e Evidence) bool {
	if ramen.IsRelocation(m.DRPC) {
		if e.InWork != nil {
			return ramen.IsAskedToStop(e.InWork)
		}
		return m.AtOld.VRG == ramen.FinalSync || m.AtOld.VRG.IsSecondary()
	}
	if e.IsAway {
		return true
	}
	// The agent watches the VRG, where a view can be half a minute old.
	stage := m.AtOld.VRG
	if !m.AtOld.Known() {
		stage = ramen.StageOf(e.InView)
	}
	return stage.IsSecondary() && (e.InWork == nil || ramen.IsAskedToDemote(e.InWork))
}

// AwaitsDemotion reports that the old pods have gone, and that the old VRG has not got to demoting its volumes.
func (m *Move) AwaitsDemotion() bool { return m.AtOld.HasNoPods() && m.AtOld.VRG == ramen.Secondary }

// HasLeftPVCs reports a failover whose tool has left PVCs on the old cluster.
func (m *Move) HasLeftPVCs() bool {
	return ramen.IsFailover(m.DRPC) && m.AtOld.PVCsLeft && !ocm.Chosen(m.Old.Name, m.Decisions)
}

// AwaitsOnlyRamensHub reports that Ramen is still cleaning up, though the old VRG has gone.
func (m *Move) AwaitsOnlyRamensHub() bool {
	return m.AtOld.Known() && m.AtOld.VRG == "" && ramen.AwaitsCleanup(m.DRPC)
}
