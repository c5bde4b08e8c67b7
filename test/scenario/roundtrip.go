package scenario

import (
	"errors"
	"fmt"
	"slices"
	"time"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
)

// RoundTrip takes a workload through the shared disaster and back: it is protected, fails over from the lost east,
// outlasts the hub, and is relocated once east has rejoined. Nobody acts but to approve. It must end with one running
// copy that has the data last written to this PVC, and check must have foretold the approvals.
func (w *Workload) RoundTrip(pvc string) {
	w.Helper()
	w.Cleanup(w.Forget)
	w.Deploy()
	pvc = w.Fill(pvc)
	w.write(w.East, pvc, "written on east")
	foretold := slices.DeleteFunc(w.Forecast().Names(), func(name string) bool { return name == "StillRunning" })

	w.Until(EastIsLost)
	w.FailOver(w.West)
	w.AwaitFailedOver()
	w.awaitRunningWith(w.West, pvc, "written on east")
	w.AwaitProtectedOn(w.West)

	w.Until(HubIsRestored)
	w.AwaitFailedOver()

	w.Until(EastIsBack)
	approved := w.approveUntil(ramenv1.FailedOver)
	w.AwaitProtectedOn(w.West)
	w.write(w.West, pvc, "written on west")
	if w.Discovered && w.RealRamen() {
		w.AwaitCaptureSince(w.West, time.Now())
	}

	w.Relocate(w.East)
	approved = append(approved, w.Reversed().approveUntil(ramenv1.Relocated)...)
	w.awaitRunningWith(w.East, pvc, "written on west")
	w.AwaitNoPods(w.West)

	slices.Sort(approved)
	if approved = slices.Compact(approved); !slices.Equal(approved, foretold) {
		w.Errorf("check foretold the approvals %v, where %v were needed", foretold, approved)
	}
}

// PlannedMoves relocates a workload to west and fails it over to east again, with no hub lost. Where a tool deploys it,
// the add-on must delete nothing but the PVCs that the tool leaves.
func (w *Workload) PlannedMoves(pvc string) {
	w.Helper()
	w.Cleanup(w.Forget)
	w.Deploy()
	pvc = w.Fill(pvc)
	w.write(w.East, pvc, "written on east")
	w.AwaitProtectedOn(w.East)

	w.Relocate(w.West)
	approved := w.approveUntil(ramenv1.Relocated)
	w.awaitRunningWith(w.West, pvc, "written on east")
	w.AwaitProtectedOn(w.West)
	w.write(w.West, pvc, "written on west")
	if slices.Contains(approved, "CaptureStillToCome") {
		w.AwaitCaptureSince(w.West, time.Now())
	}

	back := w.Reversed()
	w.FailOver(w.East)
	approved = append(approved, back.approveUntil(ramenv1.FailedOver)...)
	w.awaitRunningWith(w.East, pvc, "written on west")
	w.AwaitNoPods(w.West)
	if w.Discovered {
		return
	}
	w.Must(Want(len(approved) == 0, "the moves needed the approvals %v", approved))
	for _, cleanup := range append(w.Cleanups(), back.Cleanups()...) {
		for _, record := range cleanup.Status.History {
			for _, o := range record.Objects {
				w.Must(Want(o.Kind == "PersistentVolumeClaim", "%s deleted %s, which is its tool's to delete", cleanup.Name, o.Resource))
			}
		}
	}
}

// AwaitCaptureSince outwaits the capture that a cluster was restored from. Real Ramen shows that one for the rest of
// its interval, and a relocation in that time has the restored objects count as newer.
func (w *Workload) AwaitCaptureSince(c *sandbox.Cluster, since time.Time) {
	w.Helper()
	w.Eventually(c.Name+" has a capture of its own", func() error {
		vrg := w.VRG()
		w.Exists(c, vrg)
		capture := vrg.Status.KubeObjectProtection.CaptureToRecoverFrom
		return Want(capture != nil && !capture.StartTime.Time.Before(since), "its capture is %v", capture)
	})
}

// write waits until the peer has the data too.
func (w *Workload) write(c *sandbox.Cluster, pvc, data string) {
	w.Helper()
	w.Eventually("PVC "+pvc+" takes a write on "+c.Name, func() error { return c.WriteVolume(w.ctx(), w.Namespace, pvc, data) })
	w.Eventually("PVC "+pvc+" is synced", func() error {
		synced, err := w.Synced(w.ctx(), w.Namespace, pvc)
		return errors.Join(err, Want(synced, "it is not"))
	})
}

func (w *Workload) awaitRunningWith(c *sandbox.Cluster, pvc, data string) {
	w.Helper()
	w.AwaitRunningOn(c)
	w.Eventually(fmt.Sprintf("a pod runs on %s with %q in PVC %s", c.Name, data, pvc), func() error {
		var pods corev1.PodList
		err := c.List(w.ctx(), &pods, client.InNamespace(w.Namespace))
		found, readErr := c.ReadVolume(w.ctx(), w.Namespace, pvc)
		running := slices.ContainsFunc(pods.Items, func(pod corev1.Pod) bool {
			mounts := func(v corev1.Volume) bool {
				return v.PersistentVolumeClaim != nil && v.PersistentVolumeClaim.ClaimName == pvc
			}
			return pod.Status.Phase == corev1.PodRunning && pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Spec.Volumes, mounts)
		})
		return errors.Join(err, readErr, Want(running, "no running pod mounts it"), Want(found == data, "it has %q", found))
	})
}

// approveUntil approves whatever the old copy's clean-ups ask, until the move has ended. It gives the reasons.
func (w *Workload) approveUntil(phase ramenv1.DRState) (reasons []string) {
	w.Helper()
	w.Eventually("Ramen is PeerReady in phase "+string(phase), func() error {
		cleanups := w.Cleanups()
		for _, c := range cleanups {
			if w.approveIfAsked(&c) {
				reasons = append(reasons, ReasonNames(c.Status.Reasons)...)
			}
			// That approval warns that objects may not be restored, and the note says how to bring them back.
			isMissed := slices.ContainsFunc(c.Status.Reasons, func(r v1alpha1.Reason) bool { return r.Reason == "NotRestored" })
			if isMissed && slices.Contains(reasons, "CaptureStillToCome") {
				w.Command("", "restore", c.Name, "--context", w.From().Name, "--manifests", "--apply", "--to-context", w.Home().Name)
			}
		}
		// A restored hub may be PeerReady with the old copy still there.
		var pods corev1.PodList
		w.Must(w.From().List(w.ctx(), &pods, client.InNamespace(w.Namespace)))
		isGone := len(pods.Items) == 0 && !slices.ContainsFunc(cleanups, func(c v1alpha1.FailoverCleanup) bool { return !c.Status.Phase.Finished() })
		drpc := w.DRPCObject()
		return w.seenAs(w.Hub, drpc, func() error {
			return Want(isGone && hasEnded(drpc, phase), "%s; the clean-ups are %s", describe(drpc), summary(cleanups))
		})
	})
	return reasons
}

func summary(cleanups []v1alpha1.FailoverCleanup) string {
	var parts []string
	for _, c := range cleanups {
		parts = append(parts, fmt.Sprint(c.Status.Phase, " ", c.Status.Reasons))
	}
	return fmt.Sprint(parts)
}
