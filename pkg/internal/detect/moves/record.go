package moves

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/kind/appset"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/report"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/workload"
)

// Patience is how long after PeerReady a record waits for a pod that may never come, as of a halted VM, or for an agent.
const Patience = 2 * time.Minute

const maxCleanups = 128

// Seen is what the manager knows of a move besides the hub's objects.
type Seen struct {
	Now time.Time
	// AskedAt and PeerReadyAt are set if this manager watched that happen.
	AskedAt, PeerReadyAt *metav1.Time
	// Snapshots is the move's KeepRequest, if it has one.
	Snapshots *v1alpha1.KeepRequest
}

// Status gives the status that the move's open record should have now.
func (m *Move) Status(hub Hub, seen Seen) v1alpha1.WorkloadMoveStatus {
	status := *m.Record.Status.DeepCopy()
	m.noteTimes(&status, seen)
	cleanups := m.cleanups(hub, status.Cleanups)
	for _, cleanup := range cleanups {
		if key := kube.Key(cleanup); !slices.Contains(status.Cleanups, key) && len(status.Cleanups) < maxCleanups {
			status.Cleanups = append(status.Cleanups, key)
		}
	}
	noteVolumes(&status, seen.Snapshots, cleanups)
	status.Phase, status.RunsNowhere = v1alpha1.MoveMoving, m.runsNowhere(&status)
	if status.WaitingFor = phrase.Clip(phrase.Plain(m.waitsFor(hub, &status, seen, workload.Open(cleanups))), 2000); status.WaitingFor == "" {
		End(&status, v1alpha1.MoveFinished, seen.Now)
	}
	return status
}

// End makes a status final.
func End(status *v1alpha1.WorkloadMoveStatus, phase v1alpha1.MovePhase, now time.Time) {
	status.Phase, status.EndedAt, status.WaitingFor, status.RunsNowhere = phase, inSeconds(&metav1.Time{Time: now}), "", false
}

func inSeconds(t *metav1.Time) *metav1.Time {
	if t == nil {
		return nil
	}
	return &metav1.Time{Time: t.Truncate(time.Second)}
}

// noteTimes takes each time from whoever saw it. A time from before the move was asked for is about an earlier one.
func (m *Move) noteTimes(status *v1alpha1.WorkloadMoveStatus, seen Seen) {
	if status.AskedAt = cmp.Or(status.AskedAt, inSeconds(seen.AskedAt)); status.AskedAt == nil && ramen.HasBegun(m.DRPC) {
		status.AskedAt = m.DRPC.Status.ActionStartTime
	}
	note := func(field **metav1.Time, at *metav1.Time) {
		if *field == nil && at != nil && !at.Before(status.AskedAt) {
			*field = inSeconds(at)
		}
	}
	if m.AtOld.Pods == report.Stopped {
		note(&status.OldStoppedAt, m.AtOld.Since)
	}
	if m.runsAtHome() {
		note(&status.NewRunningAt, m.AtHome.Since)
	}
	if ramen.HasEnded(m.DRPC) {
		note(&status.PeerReadyAt, cmp.Or(seen.PeerReadyAt, ramen.EndOf(m.DRPC)))
	}
}

// runsAtHome asks for a primary VRG, since the target of a refused failback still runs its own old copy.
func (m *Move) runsAtHome() bool {
	return m.AtHome.Pods == report.Running && (m.AtHome.VRG == ramen.Primary || m.AtHome.VRG == ramen.Promoting) && ramen.HasBegun(m.DRPC)
}

func (m *Move) runsNowhere(status *v1alpha1.WorkloadMoveStatus) bool {
	oldIsGone := status.OldStoppedAt != nil || !ocm.ClusterAvailable(m.Old.Cluster)
	return oldIsGone && m.AtHome.Known() && m.AtHome.Pods != report.Running && status.NewRunningAt == nil
}

// cleanups gives those of this move: the ones that the record names, and any of the DRPC's present workloads.
func (m *Move) cleanups(hub Hub, named []string) []*v1alpha1.FailoverCleanup {
	return kube.Filter(hub.CleanupsOf(kube.Key(m.DRPC)), func(c *v1alpha1.FailoverCleanup) bool {
		return slices.Contains(named, kube.Key(c)) || slices.ContainsFunc(m.Workloads, func(w *workload.Workload) bool { return w.ID == c.Spec.WorkloadID })
	})
}

// noteVolumes keeps the first word on each PVC, which is about the writes that the failover lost. A clean-up's later
// snapshot of a PVC that was missed may hold only what the resync brought.
func noteVolumes(status *v1alpha1.WorkloadMoveStatus, request *v1alpha1.KeepRequest, cleanups []*v1alpha1.FailoverCleanup) {
	add := func(volumes []v1alpha1.KeptVolume) {
		for _, volume := range volumes {
			isKnown := slices.ContainsFunc(status.Volumes, func(v v1alpha1.KeptVolume) bool { return v.Namespace == volume.Namespace && v.PVC == volume.PVC })
			if !isKnown && len(status.Volumes) < v1alpha1.MaxInventoryObjects {
				status.Volumes = append(status.Volumes, volume)
			}
		}
	}
	if request != nil && !status.VolumesSettled {
		if status.VolumesSettled = workload.IsAnswered(request); !status.VolumesSettled {
			return
		}
		add(request.Status.Volumes)
	}
	for _, cleanup := range cleanups {
		for _, record := range cleanup.Status.History {
			if record.Kept != nil {
				add(record.Kept.Volumes)
			}
		}
	}
}

// waitsFor is empty when the move has ended.
func (m *Move) waitsFor(hub Hub, status *v1alpha1.WorkloadMoveStatus, seen Seen, cleanup *v1alpha1.FailoverCleanup) string {
	switch {
	case cleanup != nil && cleanup.Status.Phase.Active():
		return fmt.Sprintf("FailoverCleanup %s is removing the old copy from %s.", kube.Key(cleanup), m.Old.Name)
	case cleanup != nil && cleanup.Status.Summary != "":
		return fmt.Sprintf("FailoverCleanup %s is %s (%s).", kube.Key(cleanup), cleanup.Status.Phase, cleanup.Status.Summary)
	case !ramen.HasEnded(m.DRPC):
		return m.ramenWaitsFor(hub)
	case cleanup != nil:
		return fmt.Sprintf("FailoverCleanup %s has not ended.", kube.Key(cleanup))
	}
	isPatient := seen.Now.Sub(m.PatientSince(status)) < Patience
	switch hasRun := status.NewRunningAt != nil || m.AtHome.Pods == report.Running; {
	case !hasRun && hub.AddOn(m.Home.Name) != nil && (isPatient || status.OldStoppedAt != nil && m.AtHome.Known()):
		return fmt.Sprintf("On %s, no pod that uses a PVC of VolumeReplicationGroup %s is ready.", m.Home.Name, m.VRG)
	case isPatient && status.OldStoppedAt == nil && (m.AtOld.Pods == report.Running || m.AtOld.Pods == report.Present):
		return fmt.Sprintf("On %s, a pod still uses a PVC of VolumeReplicationGroup %s.", m.Old.Name, m.VRG)
	case isPatient && seen.Snapshots != nil && !status.VolumesSettled:
		return fmt.Sprintf("The agent on %s has not answered KeepRequest %s.", m.Old.Name, kube.Key(seen.Snapshots))
	}
	return ""
}

// PatientSince is when Patience began to count.
func (m *Move) PatientSince(status *v1alpha1.WorkloadMoveStatus) time.Time {
	if status.PeerReadyAt != nil && m.Record.CreationTimestamp.Before(status.PeerReadyAt) {
		return status.PeerReadyAt.Time
	}
	return m.Record.CreationTimestamp.Time
}

func (m *Move) ramenWaitsFor(hub Hub) string {
	awaitsOld, _ := ramen.AwaitedViews(m.DRPC)
	if awaitsOld && ramen.HasBegun(m.DRPC) {
		if wait := m.oldClusterWaitsFor(hub); wait != "" {
			return wait
		}
	}
	if problem := ramen.Unsettled(m.DRPC); problem != "" {
		return fmt.Sprintf("DRPlacementControl %s %s.", kube.Key(m.DRPC), problem)
	}
	if ramen.RefusesFailover(m.DRPC) {
		return fmt.Sprintf("Ramen refuses the failover of DRPlacementControl %s, since %s is not ready for it.", kube.Key(m.DRPC), m.Home.Name)
	}
	return fmt.Sprintf("DRPlacementControl %s is not PeerReady.", kube.Key(m.DRPC))
}

func (m *Move) oldClusterWaitsFor(hub Hub) string {
	if !ocm.ClusterAvailable(m.Old.Cluster) {
		return "ManagedCluster " + m.Old.Name + " is not Available."
	}
	for _, w := range m.Workloads {
		if d, ok := w.Details.(*appset.Details); ok && d.Deployed && d.OldApplication.DeletionTimestamp == nil && !ocm.Chosen(m.Old.Name, m.Decisions) {
			return fmt.Sprintf("ApplicationSet %s has not deleted Application %s yet.", kube.Key(d.Set()), d.OldApplication.Name)
		}
		if addOn := hub.AddOn(m.Old.Name); addOn != nil {
			if waits := report.Of(addOn.Status.Conditions, w.ID).Waits; waits != "" {
				return "On " + m.Old.Name + ": " + waits
			}
		}
	}
	return ""
}
