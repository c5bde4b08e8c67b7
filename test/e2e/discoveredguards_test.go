package e2e

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/test/kube"
	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

// Each of these ends with the only good copy on east, and all but the last have an approval standing.
func TestADiscoveredApplicationThatHasNotMovedIsKept(t *testing.T) {
	t.Parallel()
	for _, version := range shared.RamenVersions() {
		kept := func(name string, s spec, play func(*scenario.Workload)) {
			t.Run(fmt.Sprint(name, " on ", version), func(t *testing.T) {
				s.Name, s.Version, s.Discovered = unique("stays"), version, true
				w := beside(t).Workload(s).Deploy()
				t.Cleanup(w.Forget)
				same := w.Keeps(w.East, w.Manifests())
				w.Watch()
				play(w)
				w.Throughout(2*time.Second, "nothing is deleted", same)
			})
		}
		kept("the home has restored nothing", spec{DRPC: approvedAhead, Deployment: "metadata: {labels: {" + standin.NotRestored + ": x}}"}, func(w *scenario.Workload) {
			if w.FailOver(w.West); version == standin.NewerRamen {
				w.Held(waiting, "NoLiveCopy")
			} else {
				w.Eventually("the PVC is restored", func() error { return want(w.Exists(w.West, dataPVC(w)), "it is not") })
			}
		})
		if version == standin.NewerRamen {
			kept("a test failover", spec{DRPC: approvedAhead}, func(w *scenario.Workload) {
				w.Merge(w.Hub, w.DRPCObject(), "spec: {action: Failover, failoverCluster: west, dryRun: true}")
				w.AwaitPhase(ramenv1.FailedOver, ramenv1.ProgressionTestingFailover)
				w.AwaitRunningOn(w.West)
			})
		}
		kept("a relocation is called off", spec{}, func(w *scenario.Workload) {
			w.Relocate(w.West)
			w.AwaitUser(ramenv1.Relocating)
			shown := w.Held(needsApproval, "DiscoveredApplication", "OnlyRunningCopy")
			w.Merge(w.Hub, w.DRPCObject(), "spec: {action: null, preferredCluster: east}")
			w.Merge(w.Hub, shown, fmt.Sprintf("spec: {approval: {digest: %q}}", shown.Status.Digest))
			w.Await(withdrawn, "MovedOn")
		})
	}
}

// discoveredOrphan is approved ahead of time.
func discoveredOrphan(t *testing.T) *scenario.Workload {
	t.Helper()
	return beside(t).Orphan(spec{Name: unique("left"), Discovered: true, DRPC: approvedAhead})
}

// Some versions ask for the clean-up before they demote.
func TestADiscoveredApplicationUnderAPrimaryVRGIsKept(t *testing.T) {
	if !shared.RealRamen() {
		w := discoveredOrphan(t)
		w.AwaitProgression(ramenv1.ProgressionCleaningUp)
		w.SetRamen(standin.RamenOff)
		w.Must(w.Hub.Status().Patch(t.Context(), w.DRPCObject(), mergePatch(`{"status":{"progression":"WaitOnUserToCleanUp"}}`)))
		w.Held(waiting, "VolumeGroupNotSecondary")
		w.Demote().AwaitCleaned(v1alpha1.MethodAgent)
		return
	}
	w := beside(t).Workload(spec{Name: unique("primary"), Discovered: true, DRPC: approvedAhead}).Deploy()
	t.Cleanup(w.Forget)
	w.HoldDemotion()
	w.FailOver(w.West)
	drpc := w.AwaitPhase(ramenv1.FailedOver, ramenv1.ProgressionCleaningUp, ramenv1.ProgressionWaitOnUserToCleanUp)
	w.AwaitRunningOn(w.West)
	if w.Watch(); drpc.Status.Progression == ramenv1.ProgressionWaitOnUserToCleanUp {
		w.Held(waiting, "VolumeGroupNotSecondary")
	}
	w.Throughout(3*time.Second, "nothing is deleted", func() error { return errors.Join(w.Intact(w.East), w.AgentHasNoRight()) })
	w.Demote().AwaitCleaned(v1alpha1.MethodAgent)
}

func TestAVolSyncDestinationStays(t *testing.T) {
	anyFleet(t).NeedsRamenStandIn("it writes the spec of the VRG, and no VolSync runs")
	w := discoveredOrphan(t)
	w.Merge(w.East, w.VRG(), w.Fill("spec: {volSync: {rdSpec: [{protectedPVC: {namespace: NS, name: NAME-data}}]}}"))
	w.Demote().AwaitCleaned(v1alpha1.MethodAgent, w.Name+"-data")
}

func TestADiscoveredApplicationThatIsCreatedAgainIsNotFought(t *testing.T) {
	s := approvedDiscovered
	s.Name = unique("again")
	w := beside(t).Stranded(s)
	w.Merge(w.East, dataPVC(w), "metadata: {labels: {"+standin.NotDemoted+": slow}}")
	t.Cleanup(func() { w.Merge(w.East, dataPVC(w), "metadata: {labels: {"+standin.NotDemoted+": null}}") })
	w.Release().Eventually("the Deployment is deleted", func() error { return want(!w.Exists(w.East, deploymentOf(w)), "it is not") })
	w.Must(w.East.ApplyAll(t.Context(), w.Objects()[1]))
	again := deploymentOf(w)
	w.Exists(w.East, again)
	w.AwaitReason(blocked, "OrphansReturned", w.Fill("Deployment NS/NAME"))
	now := deploymentOf(w)
	w.Must(want(w.Exists(w.East, now) && now.UID == again.UID && now.DeletionTimestamp == nil, "it was deleted again"))
}

func TestAnOperatorsResourceAtTheTopOfTheChainIsWhatGoes(t *testing.T) {
	_, w := aloneWith(t, spec{Name: unique("left"), Discovered: true, DRPC: approvedAhead})
	kind := schema.GroupVersionKind{Group: w.Name + ".example.com", Version: "v1", Kind: "Database"}
	own := func(c *sandbox.Cluster, uid string) {
		w.Merge(c, deploymentOf(w), fmt.Sprintf("metadata: {ownerReferences: [{apiVersion: %s, kind: Database, name: db, uid: %s, controller: true}]}", kind.GroupVersion(), uid))
	}
	// While no such kind is served, the chain cannot be followed.
	own(w.East, "00000000-0000-0000-0000-000000000001")
	w.Demote().AwaitReason(waiting, "OwnerUnknown", "Database")
	w.Must(w.Intact(w.East))

	w.Merge(w.Hub, w.DRPCObject(), optOut)
	w.AwaitReason(blocked, "OptedOut")
	w.Merge(w.East, deploymentOf(w), "metadata: {ownerReferences: null}")
	for _, c := range []*sandbox.Cluster{w.East, w.West} {
		database := kube.Untyped(kind, w.Namespace, "db")
		w.Must(errors.Join(c.ApplyCRDs(t.Context(), sandbox.BareCRD(kind.Group, "v1", "Database", "databases")), c.Create(t.Context(), database)))
		own(c, string(database.GetUID()))
	}
	w.Seen.HomeMoves()
	// East's resource would be newer than the failover, and ask for approval first.
	w.Must(w.Hub.Status().Patch(t.Context(), w.DRPCObject(), mergePatch(`{"status":{"actionStartTime":"2100-01-01T00:00:00Z"}}`)))
	w.Merge(w.Hub, w.DRPCObject(), noOptOut)
	record := w.AwaitCleaned(v1alpha1.MethodAgent).Status.History[0]
	w.Must(errors.Join(
		want(slices.ContainsFunc(record.Objects, func(o v1alpha1.RecordedObject) bool { return o.Kind == "Database" }), "the record has %v", record.Objects),
		want(!w.Exists(w.East, kube.Untyped(kind, w.Namespace, "db")), "the resource is still on east"),
		want(w.Exists(w.West, kube.Untyped(kind, w.Namespace, "db")), "the resource has left west")))
}
