package scenario

import (
	"errors"
	"fmt"
	"slices"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
)

// AwaitDRPC waits until the DRPC matches.
func (w *Workload) AwaitDRPC(what string, matches func(*ramenv1.DRPlacementControl) bool) (drpc *ramenv1.DRPlacementControl) {
	w.Helper()
	w.Eventually("the DRPC of "+w.Name+" is "+what, func() error {
		drpc = w.DRPCObject()
		return w.seenAs(w.Hub, drpc, func() error { return Want(matches(drpc), "%s", describe(drpc)) })
	})
	return drpc
}

// AwaitNoDRPC waits until Ramen has let go of a deleted DRPC.
func (w *Workload) AwaitNoDRPC() {
	w.Helper()
	w.Eventually("the DRPC of "+w.Name+" is gone", func() error {
		drpc := w.DRPCObject()
		return Want(!w.Exists(w.Hub, drpc), "%s", describe(drpc))
	})
}

// AwaitPhase waits until Ramen has seen the DRPC's spec, and has come to this phase and one of these progressions.
func (w *Workload) AwaitPhase(phase ramenv1.DRState, progressions ...ramenv1.ProgressionStatus) *ramenv1.DRPlacementControl {
	w.Helper()
	return w.AwaitDRPC(fmt.Sprint(phase, " at ", progressions), func(drpc *ramenv1.DRPlacementControl) bool {
		return isCurrent(drpc) && drpc.Status.Phase == phase && slices.Contains(progressions, drpc.Status.Progression)
	})
}

// AwaitPeerReady waits until an action has ended in this phase, and Ramen would take the next.
func (w *Workload) AwaitPeerReady(phase ramenv1.DRState) *ramenv1.DRPlacementControl {
	w.Helper()
	return w.AwaitDRPC(string(phase)+", Completed and PeerReady", func(drpc *ramenv1.DRPlacementControl) bool { return hasEnded(drpc, phase) })
}

func hasEnded(drpc *ramenv1.DRPlacementControl, phase ramenv1.DRState) bool {
	return isCurrent(drpc) && drpc.Status.Phase == phase && drpc.Status.Progression == ramenv1.ProgressionCompleted &&
		meta.IsStatusConditionTrue(drpc.Status.Conditions, ramenv1.ConditionPeerReady)
}

// isCurrent goes by a condition, since status.observedGeneration moves only with the phase.
func isCurrent(drpc *ramenv1.DRPlacementControl) bool {
	available := meta.FindStatusCondition(drpc.Status.Conditions, ramenv1.ConditionAvailable)
	return available != nil && available.ObservedGeneration == drpc.Generation
}

func describe(drpc *ramenv1.DRPlacementControl) string {
	text := fmt.Sprintf("the DRPC is %q at %q", drpc.Status.Phase, drpc.Status.Progression)
	for _, c := range drpc.Status.Conditions {
		text += fmt.Sprintf("; %s=%s for generation %d of %d: %s", c.Type, c.Status, c.ObservedGeneration, drpc.Generation, c.Message)
	}
	return text
}

// AwaitDemoted waits until Ramen has acted on the demotion of the old VRG.
func (w *Workload) AwaitDemoted() {
	w.Helper()
	w.Eventually("the old VRG of "+w.Name+" is secondary", func() error {
		vrg := w.VRG()
		return w.seenAs(w.From(), vrg, func() error {
			return Want(vrg.Spec.ReplicationState == ramenv1.Secondary && vrg.Status.ObservedGeneration == vrg.Generation,
				"it is %q, and its status %+v", vrg.Spec.ReplicationState, vrg.Status)
		})
	})
}

// AwaitDemotionSeenOnHub waits for the view through which real Ramen sees the old VRG. While that still shows a
// primary, Ramen takes a failover to that cluster for done.
func (w *Workload) AwaitDemotionSeenOnHub() {
	w.Helper()
	if !w.RealRamen() {
		return
	}
	view := kube.Untyped(schema.FromAPIVersionAndKind("view.open-cluster-management.io/v1beta1", "ManagedClusterView"),
		w.From().Name, w.Name+"-"+w.VRG().Namespace+"-vrg-mcv")
	w.Eventually("the hub sees the old VRG of "+w.Name+" as secondary", func() error {
		w.Exists(w.Hub, view)
		state, _, err := unstructured.NestedString(view.Object, "status", "result", "spec", "replicationState")
		return errors.Join(err, Want(state == string(ramenv1.Secondary), "it sees %q", state))
	})
}

// AwaitDecision waits until Ramen's decision names just these clusters, in this order.
func (w *Workload) AwaitDecision(clusters ...string) {
	w.Helper()
	w.Eventually(fmt.Sprint("the decision of ", w.Name, " names ", clusters), func() error {
		var named []string
		for _, decision := range w.Decisions() {
			for _, entry := range decision.Status.Decisions {
				named = append(named, entry.ClusterName)
			}
		}
		return Want(slices.Equal(named, clusters), "it names %v", named)
	})
}

// PeerReady reports whether Ramen would take another action now.
func (w *Workload) PeerReady() bool {
	w.Helper()
	drpc := w.DRPCObject()
	return w.Exists(w.Hub, drpc) && meta.IsStatusConditionTrue(drpc.Status.Conditions, ramenv1.ConditionPeerReady)
}

// AwaitUser waits until only a discovered application's old copy keeps Ramen in this phase.
func (w *Workload) AwaitUser(phase ramenv1.DRState) {
	w.Helper()
	w.AwaitDemoted()
	w.AwaitPhase(phase, ramenv1.ProgressionWaitOnUserToCleanUp)
}

// AwaitNoPods waits until the workload's pods have left a cluster.
func (w *Workload) AwaitNoPods(c *sandbox.Cluster) {
	w.Helper()
	w.Eventually("the pods of "+w.Name+" have left "+c.Name, func() error {
		var pods corev1.PodList
		w.Must(c.List(w.ctx(), &pods, client.InNamespace(w.Namespace), client.MatchingLabels{"app": w.Name}))
		return Want(len(pods.Items) == 0, "%d are left", len(pods.Items))
	})
}
