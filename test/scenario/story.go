package scenario

import (
	"errors"
	"maps"
	"time"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

// LoseHub kills the hub, and restores its backup on a new one, which these clusters join.
func (f Fleet) LoseHub(backup sandbox.Backup, joining ...*sandbox.Cluster) {
	f.Helper()
	f.Must(f.ReplaceHub(f.Context(), backup, joining...))
}

// TakeBackup backs the hub up.
func (f Fleet) TakeBackup() sandbox.Backup {
	f.Helper()
	backup, err := f.BackUp(f.Context())
	f.Must(err)
	return backup
}

// Disaster loses east and the hub, and fails the workload over to west so that no one owns its old copy. It ends
// with east still away. Nothing is planted.
func (w *Workload) Disaster() {
	w.Helper()
	w.East.Lose()
	w.Logf("East is lost.")
	// Newer Ramen mends by itself a failover that begins on the new hub.
	failoverFirst := w.Version == standin.NewerRamen
	if failoverFirst {
		w.failOverToWest()
	}
	backup := w.TakeBackup()
	w.LoseHub(backup, w.West)
	w.Logf("The hub is lost. A new one gets %d objects from the backup, with no status and no owners. West joins it.", len(backup))
	if !failoverFirst {
		w.AwaitProgression(ramenv1.ProgressionActionPaused)
		w.failOverToWest()
	}
	w.AwaitRunningOn(w.West)
	w.Watch()
}

func (w *Workload) failOverToWest() {
	w.Helper()
	w.FailOver(w.West)
	w.AwaitRunningOn(w.West)
	w.Logf("%s fails over, and runs on west.", w.Name)
}

// Rejoin brings east back to the present hub.
func (f Fleet) Rejoin() {
	f.Helper()
	f.Must(f.BringBack(f.Context(), f.East))
	f.Logf("East is back.")
}

// DeleteLostOwnerOfVRG does as the runbook says. For an hour after a hub switch the lost hub's AppliedManifestWork
// owns the workload's VRG too, and Ramen cannot delete it.
func (w *Workload) DeleteLostOwnerOfVRG(c *sandbox.Cluster) {
	w.Helper()
	w.Eventually("no lost hub owns the VRG of "+w.Name+" on "+c.Name, func() error {
		lost := w.LostWorks(c, w.vrgWork())
		for _, owner := range lost {
			if owner.Status.EvictionStartTime != nil {
				w.Delete(c, &owner)
			}
		}
		return Want(len(lost) == 0, "%d do", len(lost))
	})
}

func (w *Workload) vrgWork() string { return w.Name + "-" + w.VRG().Namespace + "-vrg-mw" }

// Story is the add-on's main job from end to end, on a fleet where the add-on is not enabled yet.
func Story(f Fleet, name string) *Workload {
	f.Helper()
	w := f.Workload(Spec{Name: name, Version: f.NewestRamen()}).Deploy()
	f.Logf("Argo CD runs %s, a Deployment with a PersistentVolumeClaim, on east. Ramen protects it.", name)
	w.Disaster()
	w.Rejoin()

	w.AwaitDemoted()
	f.Throughout(2*time.Second, "the old copy stays while the add-on is off", func() error {
		return errors.Join(w.Intact(f.East), Want(!w.AwaitProgression(ramenv1.ProgressionCleaningUp), "the DRPC is PeerReady"))
	})
	f.Logf("Its old copy still runs, owned by no one. The DRPC is stuck in Cleaning Up, so no failover is possible.")
	scan := f.Command("", "scan", "--hub", "context:hub", "--cluster", "east=context:east", "--cluster", "west=context:west")
	f.Must(Want(scan.Code == 1, "scan did not exit with 1: %+v", scan))
	f.Logf("$ failover-cleanup scan --hub context:hub --cluster east=context:east --cluster west=context:west\n%s", scan.Stdout)

	w.narrate()
	f.Logf("$ clusteradm addon enable --names failover-cleanup --clusters east,west")
	f.Enable(f.East, f.West)
	cleanup := w.AwaitCleaned(v1alpha1.MethodPlacementDecision)
	w.checkDecision(cleanup)
	w.AwaitMended()
	f.AwaitCondition(f.East, "OrphansFound", metav1.ConditionFalse)
	w.CheckInvariants()
	f.Logf("The DRPC is PeerReady. West's objects have the same UIDs, and nothing of the add-on's is left.")
	f.Logf("From the preview to Cleaned took %s.", cleanup.Status.FinishedAt.Sub(time.UnixMilli(cleanup.Status.Probe)).Round(10*time.Millisecond))
	f.Logf("$ failover-cleanup status\n%s", f.Command("", "status").Stdout)
	return w
}

// AwaitMended waits until a failover whose old copy is gone has come to PeerReady.
func (w *Workload) AwaitMended() {
	w.Helper()
	w.AwaitPeerReady(ramenv1.FailedOver)
}

// narrate tells each phase as it is entered.
func (w *Workload) narrate() {
	told := map[v1alpha1.Phase]bool{}
	Observe(w.Fleet, w.Hub, &v1alpha1.FailoverCleanup{}, func(c *v1alpha1.FailoverCleanup, _ bool) {
		if c.Spec.ApplicationSet != w.Name || told[c.Status.Phase] {
			return
		}
		switch told[c.Status.Phase] = true; c.Status.Phase {
		case "":
			w.Logf("Finding: the agent on east reports %s, and the manager opens FailoverCleanup %s.", w.Old(), c.Name)
		case v1alpha1.PhasePreviewing:
			w.Logf("Preview: Argo CD is asked what it tracks on east under that name.")
		case v1alpha1.PhaseAdopting:
			w.Logf("Decision: every check passes for %v. A second PlacementDecision names east.", c.Status.Preview.Resources)
		case v1alpha1.PhaseDeleting:
			w.Logf("Deletion: the ApplicationSet owns the old copy. The decision is withdrawn, and Argo CD deletes.")
		case v1alpha1.PhaseCleaned:
			w.Logf("Cleaned: the Application is gone, and the agent agrees.")
		}
	})
}

// checkDecision compares our decision with the one in the vendor's runbook.
func (w *Workload) checkDecision(cleanup *v1alpha1.FailoverCleanup) {
	w.Helper()
	decisions := w.Seen.OurDecisions()
	w.Must(Want(len(decisions) == 1, "there were %d decisions of ours, not one", len(decisions)))
	decision := decisions[0]
	labels := map[string]string{
		"cluster.open-cluster-management.io/placement":            w.Name,
		"cluster.open-cluster-management.io/decision-group-index": "1",
		"cluster.open-cluster-management.io/decision-group-name":  "",
		"cleanup.open-cluster-management.io/cleanup":              cleanup.Name,
		"velero.io/exclude-from-backup":                           "true",
	}
	entries := decision.Status.Decisions
	w.Must(errors.Join(
		Want(decision.Name == w.Name+"-decision-2", "our decision was named %s", decision.Name),
		Want(maps.Equal(decision.Labels, labels), "our decision had the labels %v", decision.Labels),
		Want(len(decision.OwnerReferences) == 0, "our decision had an owner"),
		Want(len(entries) == 1 && entries[0].ClusterName == "east" && entries[0].Reason == "FailoverCleanup", "our decision said %+v", entries),
	))
}
