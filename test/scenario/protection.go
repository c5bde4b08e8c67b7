package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

// HubNamespace holds the workload's DRPC and Placement.
func (w *Workload) HubNamespace() string {
	if w.Discovered {
		return sandbox.OpsNamespace
	}
	if w.Subscribed != nil {
		return w.Namespace
	}
	return GitOps
}

// DRPCObject names the workload's DRPC.
func (w *Workload) DRPCObject() *ramenv1.DRPlacementControl {
	return kube.Named(&ramenv1.DRPlacementControl{}, w.HubNamespace(), w.Name)
}

// VRG names the workload's VolumeReplicationGroup.
func (w *Workload) VRG() *ramenv1.VolumeReplicationGroup {
	if w.Discovered {
		return kube.Named(&ramenv1.VolumeReplicationGroup{}, sandbox.OpsNamespace, w.Name)
	}
	return kube.Named(&ramenv1.VolumeReplicationGroup{}, w.Namespace, w.Name)
}

// ProtectionYAML is the workload's DRPolicy, Placement and DRPC.
func (w *Workload) ProtectionYAML(action string, mode standin.RamenMode) string {
	if w.Discovered {
		action += "\n  protectedNamespaces: [NS]\n  kubeObjectProtection: {captureInterval: 5m}"
	}
	placement := fmt.Sprintf(`
apiVersion: cluster.open-cluster-management.io/v1beta1
kind: Placement
metadata:
  name: NAME
  namespace: %s
  annotations: {cluster.open-cluster-management.io/experimental-scheduling-disable: "true"}
spec: {numberOfClusters: 1}`, w.HubNamespace())
	if w.byRule() {
		placement = placementRule
	}
	return `
---
apiVersion: ramendr.openshift.io/v1alpha1
kind: DRPolicy
metadata: {name: regional}
spec: {drClusters: [east, west], schedulingInterval: 5m}` + w.patched(placement, w.Placement) + w.patched(fmt.Sprintf(`
apiVersion: ramendr.openshift.io/v1alpha1
kind: DRPlacementControl
metadata:
  name: NAME
  namespace: %[1]s
  annotations: {drplacementcontrol.ramendr.openshift.io/app-namespace: %s, %s: %q, %s: %q}
spec:
  %s
  preferredCluster: east
  drPolicyRef: {name: regional}
  placementRef: {kind: %[8]s, name: NAME, namespace: %[1]s}
  pvcSelector: {matchLabels: {app: NAME}}`, w.HubNamespace(), w.VRG().Namespace,
		standin.RamenAnnotation, mode, standin.RamenVersionAnnotation, w.Version, action, w.placementKind()), w.DRPC)
}

// Deploy puts the workload on east, and waits until Ramen protects it.
func (w *Workload) Deploy() *Workload {
	w.Helper()
	return w.Launch().AwaitDeployed()
}

// Launch begins Deploy, so that several workloads can come up together.
func (w *Workload) Launch() *Workload {
	w.Helper()
	w.makeNamespaces(w.Version == standin.PlainRamen)
	protection := w.ProtectionYAML("", cmp.Or(w.Ramen, standin.RamenRuns))
	switch {
	case w.Discovered:
		w.Apply(w.East, w.Manifests()+"\n---\n"+w.Fill(w.OnEast))
		w.Apply(w.Hub, protection)
	case w.Subscribed != nil:
		w.Apply(w.Hub, sandbox.Namespace(w.Namespace)+protection+w.publish())
	case w.LateSet:
		w.Apply(w.Hub, protection)
		w.AwaitDecision(w.East.Name)
		w.Apply(w.Hub, w.SetYAML())
	default:
		w.QuickPoll = w.QuickPoll || w.Pull
		w.Apply(w.Hub, protection+w.SetYAML())
	}
	return w
}

// AwaitDeployed ends Deploy.
func (w *Workload) AwaitDeployed() *Workload {
	w.Helper()
	w.AwaitPhase(ramenv1.Deployed, ramenv1.ProgressionCompleted)
	w.AwaitRunningOn(w.East)
	w.AwaitProtectedOn(w.East)
	return w
}

// AwaitRunningOn waits for the workload's copy on a cluster.
func (w *Workload) AwaitRunningOn(c *sandbox.Cluster) {
	w.Helper()
	switch {
	case w.Discovered:
		w.Eventually(w.Name+" is on "+c.Name, func() error { return w.Intact(c) })
	case w.Subscribed != nil:
		w.awaitSubscribed(c)
	case w.Pull:
		w.awaitPulled(c, cmp.Or(w.Health, "Healthy"))
	default:
		w.AwaitSynced(w.Name+"-"+c.Name, cmp.Or(w.Health, "Healthy"))
	}
}

// AwaitProtectedOn waits until the workload could fail over from this cluster with all its PVCs.
func (w *Workload) AwaitProtectedOn(c *sandbox.Cluster) {
	w.Helper()
	w.Eventually("Ramen protects "+w.Name+" on "+c.Name, func() error {
		vrg, drpc := w.VRG(), w.DRPCObject()
		err := w.seenAs(c, vrg, func() error {
			return Want(vrg.Status.State == ramenv1.PrimaryState && meta.IsStatusConditionTrue(vrg.Status.Conditions, standin.ClusterDataProtected),
				"the VRG's status is %+v", vrg.Status)
		})
		if err != nil {
			return err
		}
		var pvcs corev1.PersistentVolumeClaimList
		err = c.List(w.ctx(), &pvcs, client.InNamespace(w.Namespace), client.MatchingLabels(vrg.Spec.PVCSelector.MatchLabels))
		for _, pvc := range pvcs.Items {
			err = errors.Join(err, Want(slices.ContainsFunc(vrg.Status.ProtectedPVCs, func(p ramenv1.ProtectedPVC) bool {
				return p.Name == pvc.Name && (p.ProtectedByVolSync || meta.IsStatusConditionTrue(p.Conditions, standin.ClusterDataProtected))
			}), "PVC %s is not saved", pvc.Name))
		}
		return errors.Join(err, Want(!w.Discovered || vrg.Status.KubeObjectProtection.CaptureToRecoverFrom != nil, "nothing is captured"),
			Want(w.Exists(w.Hub, drpc) && meta.IsStatusConditionTrue(drpc.Status.Conditions, ramenv1.ConditionProtected), "%s", describe(drpc)))
	})
}

// FailOver asks Ramen to make a cluster the home, with no regard for the other.
func (w *Workload) FailOver(to *sandbox.Cluster) {
	w.Helper()
	w.Merge(w.Hub, w.DRPCObject(), "spec: {action: Failover, failoverCluster: "+to.Name+"}")
}

// Relocate asks Ramen to stop the workload, and then start it on a cluster.
func (w *Workload) Relocate(to *sandbox.Cluster) {
	w.Helper()
	w.Merge(w.Hub, w.DRPCObject(), "spec: {action: Relocate, preferredCluster: "+to.Name+"}")
}

// Forget takes the workload off the hub, so that later scenarios do not meet it. Any but the plain Ramen holds a
// DRPC until its VRGs are gone, and those until the pods are; so then the copies go too.
func (w *Workload) Forget() {
	w.Helper()
	w.outlastDisaster()
	if w.Seen != nil {
		w.CheckInvariants()
		w.Seen.HomeMoves()
	}
	w.liftHold()
	w.Delete(w.Hub, w.DRPCObject())
	w.Delete(w.Hub, Set(w.Name))
	// Real Ramen fails every discovered application's DRPC while any other has lost its Placement.
	defer w.Delete(w.Hub, kube.Named(&clusterv1beta1.Placement{}, w.HubNamespace(), w.Name))
	if w.byRule() {
		defer w.Delete(w.Hub, kube.Untyped(placementRuleKind, w.Namespace, w.Name))
	}
	w.undeliver()
	if w.Version == standin.PlainRamen {
		return
	}
	clusters := []*sandbox.Cluster{w.East, w.West}
	w.Eventually("nothing deploys "+w.Name+" any more", func() (err error) {
		for _, c := range clusters {
			app := w.Application(w.Name + "-" + c.Name)
			err = errors.Join(err, Want(app == nil || app.DeletionTimestamp != nil || app.Controller() != "ApplicationSet", "its Application for %s does", c.Name))
		}
		return err
	})
	for _, c := range clusters {
		for _, o := range w.Objects() {
			w.Delete(c, o, client.PropagationPolicy(metav1.DeletePropagationBackground))
		}
	}
	for _, c := range clusters {
		w.Evict(c, w.Name+"-")
	}
	w.awaitUnprotected()
}

// awaitUnprotected is AwaitNoDRPC for tidying up, where real Ramen's back-off is not worth waiting out.
// The pauses grow, since a write that comes during a slow pass makes Ramen's own write fail.
func (w *Workload) awaitUnprotected() {
	w.Helper()
	woken, pause := time.Now(), 3*time.Second
	w.Eventually("the DRPC of "+w.Name+" is gone", func() error {
		drpc := w.DRPCObject()
		if time.Since(woken) > pause {
			woken, pause = time.Now(), pause*3/2
			w.Must(client.IgnoreNotFound(w.Hub.Merge(w.ctx(), drpc, fmt.Sprintf("metadata: {annotations: {sandbox.test/tidying: '%d'}}", woken.Unix()))))
		}
		return Want(!w.Exists(w.Hub, drpc), "%s", describe(drpc))
	})
}
