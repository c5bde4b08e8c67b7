// Package moves follows a failover or a relocation: which move a DRPC asks for, what is known of it, what it waits for,
// and which of those waits can safely be ended.
package moves

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/orphans"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/kept"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/report"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/workload"
)

// Hub looks up what a move rests on. A DRPC is given as namespace/name.
type Hub interface {
	orphans.Hub
	// DRPCsOf gives at least the DRPCs, in any namespace, that name a Placement of this name.
	DRPCsOf(placement string) []*ramen.DRPC
	CleanupsOf(drpc string) []*v1alpha1.FailoverCleanup
	// MovesOf has the latest last.
	MovesOf(drpc string) []*v1alpha1.WorkloadMove
}

// Move is the failover or relocation that a DRPC's spec asks for, whether or not it has ended.
type Move struct {
	workload.Protection
	Workloads []*workload.Workload
	// VRG is namespace/name, and empty if the hub cannot tell.
	VRG string
	// Record is the DRPC's latest WorkloadMove, if that is about this move.
	Record *v1alpha1.WorkloadMove
	// AtOld and AtHome are the agents' words.
	AtOld, AtHome report.Move
}

// Of gives nil for a DRPC that asks for no move, for a test failover, and while the hub cannot tell the clusters.
func Of(hub Hub, drpc *ramen.DRPC) *Move {
	if drpc == nil || !ramen.IsFailover(drpc) && !ramen.IsRelocation(drpc) || drpc.Spec.DryRun || drpc.DeletionTimestamp != nil {
		return nil
	}
	protections, _ := orphans.Protections(hub, drpc)
	if len(protections) == 0 {
		return nil
	}
	m := &Move{Protection: protections[0], VRG: drpc.Status.ResourceConditions.ResourceMeta.Namespace + "/" + drpc.Name}
	if m.Workloads, _ = orphans.DeriveFor(hub, m.Protection); len(m.Workloads) > 0 {
		m.VRG = m.Workloads[0].Question.VolumeGroup
	} else if m.VRG[0] == '/' {
		m.VRG = ""
	}
	if all := hub.MovesOf(kube.Key(drpc)); len(all) > 0 && Describes(all[len(all)-1], drpc) {
		m.Record = all[len(all)-1]
		m.AtOld, m.AtHome = wordOf(hub, m.Old.Name, m.Record), wordOf(hub, m.Home.Name, m.Record)
	}
	return m
}

func wordOf(hub Hub, cluster string, record *v1alpha1.WorkloadMove) report.Move {
	if addOn := hub.AddOn(cluster); addOn != nil {
		return report.MoveIn(addOn.Status.Conditions, workload.MoveID(record))
	}
	return report.Move{}
}

// Describes reports whether a record is about the move that the DRPC asks for. If Ramen began that after the record
// had ended, the workload has gone there once more while nobody watched.
func Describes(record *v1alpha1.WorkloadMove, drpc *ramen.DRPC) bool {
	if drpc == nil || drpc.DeletionTimestamp != nil || drpc.Spec.DryRun || record.Spec.Action != string(drpc.Spec.Action) || record.Spec.To != ramen.Home(drpc) {
		return false
	}
	began, ended := drpc.Status.ActionStartTime, record.Status.EndedAt
	if record.Status.Phase == v1alpha1.MoveSuperseded {
		return false
	}
	return began == nil || ended == nil || !ended.Before(began) || !ramen.HasBegun(drpc)
}

// IsOpen reports whether the move has a record that has not ended.
func (m *Move) IsOpen() bool { return m.Record != nil && !m.Record.Status.Phase.Ended() }

// NeedsRecord reports a move that has none, and is under way or is known to have happened since a time.
func (m *Move) NeedsRecord(since time.Time) bool {
	if m.Record != nil || m.DRPC.Status.Phase == "" || ramen.IsPaused(m.DRPC) {
		return false
	}
	if !ramen.HasEnded(m.DRPC) {
		return true
	}
	began := m.DRPC.Status.ActionStartTime
	return began != nil && began.After(since)
}

// NewRecord gives the WorkloadMove that follows the DRPC's earlier ones.
func (m *Move) NewRecord(earlier []*v1alpha1.WorkloadMove) *v1alpha1.WorkloadMove {
	sequence := int64(1)
	if len(earlier) > 0 {
		sequence += earlier[len(earlier)-1].Spec.Sequence
	}
	return &v1alpha1.WorkloadMove{
		ObjectMeta: metav1.ObjectMeta{Namespace: m.DRPC.Namespace, Name: workload.MoveName(m.DRPC, sequence), Labels: map[string]string{ocm.NoBackupLabel: "true"}},
		Spec: v1alpha1.WorkloadMoveSpec{
			DRPlacementControl: m.DRPC.Name, Action: string(m.DRPC.Spec.Action), From: m.Old.Name, To: m.Home.Name, Sequence: sequence,
		},
	}
}

// OptsOut reports the skip annotation on anything that the move concerns.
func (m *Move) OptsOut() bool {
	return slices.ContainsFunc(m.annotations(m.Old, m.Home), kube.OptsOut) ||
		slices.ContainsFunc(m.Workloads, func(w *workload.Workload) bool { return len(w.OptOuts) > 0 })
}

// IsManual reports that the DRPC or the old cluster asks for approval of each clean-up.
func (m *Move) IsManual() bool {
	return slices.ContainsFunc(m.annotations(m.Old), kube.AsksForApproval)
}

func (m *Move) annotations(sites ...workload.Site) []map[string]string {
	all := []map[string]string{m.DRPC.Annotations}
	for _, site := range sites {
		if site.Cluster != nil {
			all = append(all, site.Cluster.Annotations)
		}
	}
	return all
}

// KeepFor says how long snapshots of the old copy are kept, if they are to be taken as soon as its cluster answers.
// A relocation loses no writes, and Metro-DR has no second volume.
func (m *Move) KeepFor(hub Hub, byDefault time.Duration) time.Duration {
	if !ramen.FailsOverNow(m.DRPC) || ramen.IsSynchronous(m.Policy) || m.VRG == "" || m.OptsOut() || hub.AddOn(m.Old.Name) == nil {
		return 0
	}
	// The clean-up tells of an annotation that cannot be read.
	duration, _ := kept.Duration(m.DRPC.Annotations, byDefault)
	return duration
}

// AwaitsSnapshots reports that nothing may be hastened that removes the old copy.
func (m *Move) AwaitsSnapshots(hub Hub, byDefault time.Duration) bool {
	return m.KeepFor(hub, byDefault) > 0 && (m.Record == nil || !m.Record.Status.VolumesSettled)
}

// ProtectedPVCs gives, as namespace/name, those that the DRPC's status names. That has no namespaces, so with several it gives none.
func (m *Move) ProtectedPVCs() (pvcs []string) {
	if len(m.Workloads) == 0 || len(m.Workloads[0].Question.Namespaces) != 1 {
		return nil
	}
	names := m.DRPC.Status.ResourceConditions.ResourceMeta.ProtectedPVCs
	for _, name := range names[:min(len(names), v1alpha1.MaxInventoryObjects)] {
		pvcs = append(pvcs, m.Workloads[0].Question.Namespaces[0]+"/"+name)
	}
	return pvcs
}
