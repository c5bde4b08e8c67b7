package scenario

import (
	"cmp"
	"fmt"
	"time"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

// Orphan is Orphans for one.
func (f Fleet) Orphan(spec Spec) *Workload {
	f.Helper()
	return f.Orphans(spec)[0]
}

// Orphans gives workloads that have failed over to west and left an old copy on east, which only the demotion of its
// VRG keeps from being cleaned up. On real Ramen they go through the shared disaster; the stand-in has them planted.
// The invariants are checked, and the workloads are taken off the hub, when the scenario ends.
func (f Fleet) Orphans(specs ...Spec) []*Workload {
	f.Helper()
	var all []*Workload
	for _, spec := range specs {
		all = append(all, f.Workload(spec))
	}
	if f.RealRamen() && len(all) > 0 {
		f.orphanByDisaster(all)
	} else {
		for _, w := range all {
			f.Cleanup(w.Plant().Forget)
		}
	}
	for _, w := range all {
		if w.Ramen != standin.RamenPaused && !w.Discovered {
			w.AwaitSynced(w.Live(), cmp.Or(w.Health, "Healthy"))
		}
		w.Watch()
	}
	return all
}

// UncrowdedOrphan is UncrowdedOrphans for one.
func (f Fleet) UncrowdedOrphan(spec Spec) *Workload {
	f.Helper()
	return f.UncrowdedOrphans(spec)[0]
}

// UncrowdedOrphans is Orphans for a scenario that expects a decision, which the manager does not make while many
// clean-ups wait. On real Ramen it lets the rest of the shared disaster end first.
func (f Fleet) UncrowdedOrphans(specs ...Spec) []*Workload {
	f.Helper()
	all := f.Orphans(specs...)
	if f.RealRamen() {
		f.takeAllSeats(false)
	}
	return all
}

func (f Fleet) orphanByDisaster(all []*Workload) {
	f.Helper()
	if f.seat == nil {
		f.NeedsRamenStandIn("it needs a hub with no other workloads, and so has no part in the shared disaster")
	}
	each := func(step func(*Workload)) {
		for _, w := range all {
			step(w)
		}
	}
	each(func(w *Workload) { f.Cleanup(w.Launch().Forget) })
	each(func(w *Workload) { w.AwaitDeployed().HoldDemotion() })
	f.Until(AllAreProtected)
	each(func(w *Workload) { w.Apply(w.East, w.Fill(w.OnEast)) })
	// Newer Ramen mends by itself a failover that begins on the new hub.
	f.Until(EastIsLost)
	each(func(w *Workload) { w.FailOver(w.West) })
	each((*Workload).AwaitFailedOver)
	f.Until(HubIsRestored)
	each(func(w *Workload) { w.Apply(w.Hub, w.Fill(w.OnHub)) })
	each((*Workload).AwaitFailedOver)
	f.Until(EastIsBack)
}

// FailOverInDisaster fails a workload that runs on east over while east is lost, and waits until east has joined the
// next hub. The witness sees all that happens from then on.
func (w *Workload) FailOverInDisaster() {
	w.Helper()
	w.Until(EastIsLost)
	w.FailOver(w.West)
	w.AwaitFailedOver()
	w.Until(HubIsRestored)
	w.AwaitFailedOver()
	w.AwaitRunningOn(w.West)
	w.Watch()
	w.Until(EastIsBack)
}

// AwaitFailedOver waits until Ramen has nothing left to do but on the old cluster.
func (w *Workload) AwaitFailedOver() {
	w.Helper()
	progressions := []ramenv1.ProgressionStatus{ramenv1.ProgressionCleaningUp, ramenv1.ProgressionWaitOnUserToCleanUp}
	if w.Discovered {
		// On a restored hub, newer Ramen rests here until the old cluster has answered a view of its namespace.
		progressions = append(progressions, ramenv1.ProgressionEnsuringVolSyncSetup)
	}
	w.AwaitPhase(ramenv1.FailedOver, progressions...)
}

const (
	heldLabel = "sandbox.test/demotion-held"
	// demotionHold refuses to make secondary a VRG that has heldLabel.
	demotionHold = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: demotion-held}
spec:
  matchConstraints:
    objectSelector: {matchLabels: {` + heldLabel + `: "true"}}
    resourceRules: [{apiGroups: [ramendr.openshift.io], apiVersions: ['*'], operations: [UPDATE], resources: [volumereplicationgroups]}]
  validations: [{expression: "object.spec.replicationState == 'primary'"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: demotion-held}
spec: {policyName: demotion-held, validationActions: [Deny]}`
)

// HoldDemotion keeps the VRG on east primary until Demote. Real Ramen is held from outside, by admission.
func (w *Workload) HoldDemotion() {
	w.Helper()
	if !w.RealRamen() {
		w.SetRamen(standin.RamenLags)
		return
	}
	w.Apply(w.East, demotionHold)
	w.Merge(w.East, w.VRG(), "metadata: {labels: {"+heldLabel+": 'true'}}")
	w.Eventually("admission holds the VRG of "+w.Name, func() error {
		demotion := client.RawPatch("application/merge-patch+json", []byte(`{"spec":{"replicationState":"secondary"}}`))
		return Want(w.East.Patch(w.ctx(), w.VRG(), demotion, client.DryRunAll) != nil, "it does not")
	})
	w.held = true
}

// Demote lets Ramen demote the old VRG, which is the last check to pass.
func (w *Workload) Demote() *Workload {
	w.Helper()
	if w.RealRamen() {
		w.liftHold()
	} else {
		w.SetRamen(standin.RamenRuns)
	}
	return w
}

// liftHold also ends the back-off that the hold's refusals have put the work agent in.
func (w *Workload) liftHold() {
	w.Helper()
	if !w.held {
		return
	}
	work := kube.Named(&workv1.ManifestWork{}, w.East.Name, w.vrgWork())
	w.Must(client.IgnoreNotFound(w.East.Merge(w.ctx(), w.VRG(), "metadata: {labels: {"+heldLabel+": null}}")))
	w.Must(client.IgnoreNotFound(w.Hub.Merge(w.ctx(), work, fmt.Sprintf("metadata: {labels: {%s: 'until-%d'}}", heldLabel, time.Now().UnixNano()))))
}

// SetRamen changes how the stand-in treats the workload.
func (w *Workload) SetRamen(mode standin.RamenMode) {
	w.Helper()
	w.NeedsRamenStandIn("it stops Ramen for one workload")
	w.Merge(w.Hub, w.DRPCObject(), fmt.Sprintf("metadata: {annotations: {%s: %q}}", standin.RamenAnnotation, mode))
}
