package e2e

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

// ramenHabits are Ramen's own, so the add-on is kept out. They pass unchanged on the stand-in and on real Ramen.
var ramenHabits = map[string]func(scenario.Fleet, standin.RamenVersion){
	"a failover loses the last write, and leaves a StatefulSet's PVC": failoverLeavesAPVC,
	"a relocation waits for a StatefulSet's PVC, and loses no write":  relocationWaitsForAPVC,
	"a PVC is deleted under a primary VRG":                            pvcIsDeletedUnderAPrimary,
	"only older Ramen captures again on demotion":                     demotionMayCaptureAgain,
}

func TestTheStandInDoesAsRamenDoes(t *testing.T) {
	t.Parallel()
	for _, version := range shared.RamenVersions() {
		for name, play := range ramenHabits {
			t.Run(fmt.Sprint(name, " on ", version), func(t *testing.T) { play(beside(t), version) })
		}
	}
}

const (
	loneStatefulSet = `
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db, namespace: NS}
spec:
  selector: {matchLabels: {app: NAME}}
  template: {metadata: {labels: {app: NAME}}, spec: {containers: [{name: db, image: busybox}]}}
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]`

	// restsFor outlasts two polls of a view.
	restsFor = 2*standin.ShortViewInterval + 500*time.Millisecond
)

// watchedPVC is the PVC of one name, on either cluster.
type watchedPVC struct {
	*scenario.Workload
	name string
}

// leftToRamen deploys a workload that the add-on does not touch, and waits until "first" in this PVC is synced.
func leftToRamen(f scenario.Fleet, s spec, pvc string) watchedPVC {
	f.Helper()
	s.Name, s.DRPC = unique("habit"), optOut
	w := f.Workload(s)
	f.Cleanup(w.Forget)
	p := watchedPVC{w.Deploy(), w.Fill(pvc)}
	p.write(w.East, "first")
	p.Eventually(p.name+" is synced", func() error {
		synced, err := p.Synced(p.Context(), p.Namespace, p.name)
		return errors.Join(err, want(synced, "it is not"))
	})
	p.AwaitProtectedOn(w.East)
	return p
}

func (p watchedPVC) object() *corev1.PersistentVolumeClaim {
	return kube.Named(&corev1.PersistentVolumeClaim{}, p.Namespace, p.name)
}

func (p watchedPVC) write(c *sandbox.Cluster, data string) {
	p.Helper()
	p.Eventually(p.name+" takes a write on "+c.Name, func() error { return c.WriteVolume(p.Context(), p.Namespace, p.name, data) })
}

func (p watchedPVC) awaitData(c *sandbox.Cluster, data string) {
	p.Helper()
	p.Eventually(fmt.Sprintf("%s holds %q on %s", p.name, data, c.Name), func() error {
		found, err := c.ReadVolume(p.Context(), p.Namespace, p.name)
		return errors.Join(err, want(found == data, "it holds %q", found))
	})
}

func (p watchedPVC) await(c *sandbox.Cluster, what string, matches func(*corev1.PersistentVolumeClaim) bool) (pvc *corev1.PersistentVolumeClaim) {
	p.Helper()
	p.Eventually(p.name+" on "+c.Name+" "+what, func() error {
		pvc = p.object()
		return want(p.Exists(c, pvc) && matches(pvc), "it has %+v", pvc.ObjectMeta)
	})
	return pvc
}

func (p watchedPVC) awaitGone(c *sandbox.Cluster) {
	p.Helper()
	p.Eventually(p.name+" has left "+c.Name, func() error { return want(!p.Exists(c, p.object()), "it has not") })
}

// awaitObstacle waits until east's VRG gives this as the reason that the PVC is not demoted.
func (p watchedPVC) awaitObstacle(part string) {
	p.Helper()
	p.Eventually("the VRG says of "+p.name+": "+part, func() error {
		vrg := p.VRG()
		p.Exists(p.East, vrg)
		return want(slices.ContainsFunc(vrg.Status.ProtectedPVCs, func(entry ramenv1.ProtectedPVC) bool {
			ready := meta.FindStatusCondition(entry.Conditions, standin.DataReady)
			return entry.Name == p.name && ready != nil && ready.Status == "False" && strings.Contains(ready.Message, part)
		}), "it lists %+v", vrg.Status.ProtectedPVCs)
	})
}

func heldByRamen(pvc *corev1.PersistentVolumeClaim) bool {
	return slices.Contains(pvc.Finalizers, standin.PVCProtection)
}

func failoverLeavesAPVC(f scenario.Fleet, version standin.RamenVersion) {
	p := leftToRamen(f, spec{Version: version, Discovered: true, OnlyInGit: true, InGit: loneStatefulSet}, "data-db-0")
	old := p.await(f.East, "is Ramen's", func(pvc *corev1.PersistentVolumeClaim) bool {
		return heldByRamen(pvc) && pvc.Labels["ramendr.openshift.io/owner-name"] == p.Name
	})
	f.Merge(f.East, p.object(), "metadata: {labels: {"+standin.NotDetached+": slow}}")
	f.Must(f.East.WriteVolumeUnsynced(f.Context(), p.Namespace, p.name, "lost"))

	p.FailOver(f.West)
	p.awaitData(f.West, "first")
	p.await(f.West, "keeps its volumeName", func(pvc *corev1.PersistentVolumeClaim) bool { return pvc.Spec.VolumeName == old.Spec.VolumeName })
	f.Merge(f.West, p.object(), "metadata: {labels: {"+standin.NotDetached+": null}}")
	p.write(f.West, "second")
	p.awaitObstacle("in use by a pod")
	f.Delete(f.East, kube.Named(&appsv1.StatefulSet{}, p.Namespace, "db"))
	p.awaitObstacle("still attached")
	p.awaitData(f.East, "lost")

	f.Merge(f.East, p.object(), "metadata: {labels: {"+standin.NotDetached+": null}}")
	p.awaitData(f.East, "second")
	p.await(f.East, "is let go", func(pvc *corev1.PersistentVolumeClaim) bool { return !heldByRamen(pvc) })
	if version == standin.OlderRamen {
		p.AwaitPeerReady(ramenv1.FailedOver)
		p.AwaitProtectedOn(f.West)
		p.FailOver(f.East)
	} else {
		p.failbackIsRefusedUntilItGoes()
	}
	p.AwaitRunningOn(f.East)
	p.awaitData(f.East, "second")
	p.write(f.East, "third")
}

func (p watchedPVC) failbackIsRefusedUntilItGoes() {
	p.Helper()
	p.Throughout(restsFor, "newer Ramen waits for the PVC", func() error { return want(!p.PeerReady(), "it is PeerReady") })
	p.FailOver(p.East)
	p.AwaitDRPC("refused its failback", func(drpc *ramenv1.DRPlacementControl) bool {
		available := meta.FindStatusCondition(drpc.Status.Conditions, ramenv1.ConditionAvailable)
		return available != nil && strings.Contains(available.Message, "not a valid Secondary target")
	})
	p.Delete(p.East, p.object())
}

func relocationWaitsForAPVC(f scenario.Fleet, version standin.RamenVersion) {
	p := leftToRamen(f, spec{Version: version, OnlyInGit: true, InGit: loneStatefulSet, QuickPoll: true}, "data-db-0")
	f.Must(f.East.WriteVolumeUnsynced(f.Context(), p.Namespace, p.name, "last"))
	p.Relocate(f.West)
	p.AwaitNoPods(f.East)
	p.awaitObstacle("PVC is not deleted")
	p.AwaitPhase(ramenv1.Relocating, ramenv1.ProgressionEnsuringVolumesAreSecondary)
	f.Throughout(restsFor, "the workload runs nowhere", func() error { return want(!f.Exists(f.West, p.object()), "its PVC is on west") })

	f.Delete(f.East, p.object())
	p.awaitData(f.West, "last")
	p.AwaitPeerReady(ramenv1.Relocated)
}

// Older Ramen cannot unprotect a PVC.
func pvcIsDeletedUnderAPrimary(f scenario.Fleet, version standin.RamenVersion) {
	p := leftToRamen(f, spec{Version: version, Discovered: true, Deployment: "spec: {replicas: 0}"}, "NAME-data")
	replica := watchedPVC{p.Workload, "replica"}
	f.Apply(f.West, p.Fill(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: replica, namespace: NS},
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, volumeName: `+p.await(f.East, "is held", heldByRamen).Spec.VolumeName+"}}"))
	replica.awaitData(f.West, "first")

	f.Delete(f.East, p.object())
	if version == standin.OlderRamen {
		f.Throughout(restsFor, "older Ramen holds the PVC", func() error { return want(f.Exists(f.East, p.object()), "it has gone") })
		replica.awaitData(f.West, "first")
		return
	}
	p.awaitGone(f.East)
	replica.awaitData(f.West, "")
	f.Apply(f.East, p.Manifests())
	p.awaitData(f.East, "")
}

// What is made after the first capture reaches the new home only by another.
func demotionMayCaptureAgain(f scenario.Fleet, version standin.RamenVersion) {
	p := leftToRamen(f, spec{Version: version, Discovered: true}, "NAME-data")
	late := kube.Named(&corev1.ConfigMap{}, p.Namespace, "late")
	f.Must(f.East.Create(f.Context(), late.DeepCopy()))
	p.Relocate(f.West)
	var vrg *ramenv1.VolumeReplicationGroup
	f.Eventually("the secondary VRG has protected its objects", func() error {
		vrg = p.VRG()
		f.Exists(f.East, vrg)
		protected := meta.FindStatusCondition(vrg.Status.Conditions, standin.ClusterDataProtected)
		return want(vrg.Spec.ReplicationState == ramenv1.Secondary && protected != nil && protected.Status == "True" &&
			protected.ObservedGeneration == vrg.Generation, "it says %v", protected)
	})
	last := vrg.Status.KubeObjectProtection.CaptureToRecoverFrom
	captured := last != nil && last.StartGeneration == vrg.Generation
	// Real Ramen gives that capture up if it looks again before Velero has finished, and reports the objects protected.
	mayGiveUp := version == standin.OlderRamen && f.RealRamen()
	f.Must(want(mayGiveUp || captured == (version == standin.OlderRamen), "%s Ramen has captured again: %t", version, captured))
	for _, o := range p.Objects() {
		f.Delete(f.East, o)
	}
	p.AwaitPeerReady(ramenv1.Relocated)
	p.AwaitRunningOn(f.West)
	restored := f.Exists(f.West, late)
	f.Must(want(restored == captured, "the late ConfigMap is restored: %t, and was captured: %t", restored, captured))
}
