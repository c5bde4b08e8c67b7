package scenario

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
)

// Decisions gives the decisions of the workload's Placement.
func (w *Workload) Decisions() []clusterv1beta1.PlacementDecision {
	w.Helper()
	var list clusterv1beta1.PlacementDecisionList
	label := clusterv1beta1.PlacementLabel
	if w.byRule() {
		label += "rule"
	}
	w.Must(w.Hub.List(w.ctx(), &list, client.InNamespace(w.HubNamespace()), client.MatchingLabels{label: w.Name}))
	return list.Items
}

// Cleanups gives the FailoverCleanups of the old copy.
func (w *Workload) Cleanups() []v1alpha1.FailoverCleanup {
	w.Helper()
	var list v1alpha1.FailoverCleanupList
	w.Must(w.Hub.Cache.List(w.ctx(), &list))
	return slices.DeleteFunc(list.Items, func(c v1alpha1.FailoverCleanup) bool {
		return !w.isCleanedBy(&c)
	})
}

func (w *Workload) isCleanedBy(c *v1alpha1.FailoverCleanup) bool {
	return (c.Spec.ApplicationSet == w.Name || c.Spec.ApplicationSet == "" && c.Spec.Application == w.Name) && c.Spec.Cluster == w.From().Name
}

// Await waits for a FailoverCleanup in this phase with exactly these reasons.
func (w *Workload) Await(phase v1alpha1.Phase, reasons ...string) *v1alpha1.FailoverCleanup {
	w.Helper()
	return w.AwaitCleanup(fmt.Sprintf("%s %v", phase, reasons), func(c *v1alpha1.FailoverCleanup) bool {
		return c.Status.Phase == phase && c.Status.Summary == strings.Join(reasons, ",")
	})
}

// AwaitCleanup waits for a FailoverCleanup that matches.
func (w *Workload) AwaitCleanup(what string, matches func(*v1alpha1.FailoverCleanup) bool) (found *v1alpha1.FailoverCleanup) {
	w.Helper()
	w.Eventually("a clean-up of "+w.Old()+" is "+what, func() error {
		err := errors.New("there is no such clean-up")
		for _, c := range w.Cleanups() {
			if found = &c; matches(found) {
				return nil
			}
			err = errors.Join(err, fmt.Errorf("%s is %s %+v (%s)", c.Name, c.Status.Phase, c.Status.Reasons, c.Status.MethodReason))
		}
		return err
	})
	return found
}

// AwaitCleaned waits until the old copy has been removed by this method, and checks that it has, but for the
// objects with the kept names, and that nothing of ours is left.
func (w *Workload) AwaitCleaned(method v1alpha1.Method, kept ...string) *v1alpha1.FailoverCleanup {
	w.Helper()
	cleanup := w.AwaitCleanup("Cleaned", func(c *v1alpha1.FailoverCleanup) bool { return c.Status.Phase == v1alpha1.PhaseCleaned })
	if method != "" && cleanup.Status.Method != method {
		w.Errorf("the method was %s (%s), not %s", cleanup.Status.Method, cleanup.Status.MethodReason, method)
	}
	for _, o := range w.Objects() {
		if there := w.Exists(w.From(), o); there != slices.Contains(kept, o.GetName()) {
			w.Errorf("after the clean-up, %s %s exists on %s: %t", o.GetKind(), o.GetName(), w.From().Name, there)
		}
	}
	w.Must(w.NothingOfOurs())
	return cleanup
}

// Intact gives an error unless all the workload's objects are on the cluster, and none is being deleted.
func (w *Workload) Intact(c *sandbox.Cluster) (err error) {
	w.Helper()
	for _, o := range w.Objects() {
		err = errors.Join(err, Want(w.Exists(c, o) && o.GetDeletionTimestamp() == nil, "%s %s was deleted from %s", o.GetKind(), o.GetName(), c.Name))
	}
	return err
}

// Held waits for a verdict that stops the clean-up, and checks that it has deleted nothing and left nothing.
func (w *Workload) Held(phase v1alpha1.Phase, reasons ...string) *v1alpha1.FailoverCleanup {
	w.Helper()
	cleanup := w.Await(phase, reasons...)
	w.Eventually("nothing of ours is left", w.NothingOfOurs)
	w.Must(errors.Join(w.Intact(w.From()), Want(!w.Seen.Cascaded(), "a deletion was started")))
	return cleanup
}

// NothingOfOurs is invariant 4: it gives an error while a decision, a hold or a preview of ours exists.
func (w *Workload) NothingOfOurs() (err error) {
	w.Helper()
	for _, decision := range w.Decisions() {
		err = errors.Join(err, Want(decision.Labels[v1alpha1.CleanupLabel] == "", "our decision %s exists", decision.Name),
			Want(len(decision.Finalizers) == 0, "%s is held by %v", decision.Name, decision.Finalizers))
	}
	if app := w.Application(w.Old()); app != nil {
		err = errors.Join(err, Want(app.Labels[v1alpha1.CleanupLabel] == "" && !strings.Contains(fmt.Sprint(app.OwnerReferences), "FailoverCleanup"),
			"our Application %s exists", app.Name))
	}
	return err
}

// AwaitProgression waits for the DRPC's progression, and gives whether it is then PeerReady.
func (w *Workload) AwaitProgression(progression ramenv1.ProgressionStatus) (peerReady bool) {
	w.Helper()
	var drpc *ramenv1.DRPlacementControl
	w.Eventually("the DRPC is at "+string(progression), func() error {
		drpc = w.DRPCObject()
		w.Exists(w.Hub, drpc)
		return Want(drpc.Status.Progression == progression && isCurrent(drpc), "%s", describe(drpc))
	})
	return meta.IsStatusConditionTrue(drpc.Status.Conditions, ramenv1.ConditionPeerReady)
}

// Approve approves the clean-up with the command line. That refuses for as long as real Ramen has a DRPC not Available,
// which it does for a moment now and then.
func (w *Workload) Approve(cleanup *v1alpha1.FailoverCleanup) {
	w.Helper()
	w.Eventually(cleanup.Name+" is approved", func() error {
		out := w.Command("", "approve", cleanup.Name, "--yes")
		if out.Code != 0 && !w.RealRamen() {
			w.Fatalf("approve failed: %+v", out)
		}
		return Want(out.Code == 0, "approve said %+v", out)
	})
}
