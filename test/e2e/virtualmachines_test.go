package e2e

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

const (
	machineLabels = "labels: {app: NAME, ramendr.openshift.io/k8s-resource-selector: NAME}"
	machine       = `{apiVersion: kubevirt.io/v1, kind: VirtualMachine, metadata: {name: NAME, namespace: NS, ` + machineLabels + `},
  spec: {template: {spec: {volumes: [{name: root, persistentVolumeClaim: {claimName: NAME-data}}]}}}}`
	disk     = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: NAME-data, namespace: NS, " + machineLabels + "}, " + claimSpec + "}"
	launcher = "{apiVersion: v1, kind: Pod, metadata: {name: virt-launcher-NAME, namespace: NS, labels: {app: NAME, kubevirt.io: virt-launcher}, OWNER}, spec: {" + podOnClaim + "}}"
	recipe   = `{apiVersion: ramendr.openshift.io/v1alpha1, kind: Recipe, metadata: {name: NAME, namespace: NS},
  spec: {appType: vm, volumes: {name: disks, type: volume, includedNamespaces: [NS], labelSelector: {matchLabels: {app: NAME}}}}}`
)

// These are values of a DRPC's kubeObjectProtection.
const (
	ownRecipe = "{recipeRef: {namespace: NS, name: NAME}}"
	vmRecipe  = "{recipeRef: {namespace: " + sandbox.OpsNamespace + ", name: vm-recipe}, " +
		"recipeParameters: {PROTECTED_VMS: [NAME], K8S_RESOURCE_SELECTOR: [NAME], PVC_RESOURCE_SELECTOR: [NAME]}}"
)

// runMachine deploys a discovered virtual machine on east, and plays KubeVirt's part. The namespace may be empty.
func runMachine(f scenario.Fleet, version standin.RamenVersion, namespace, protection string) *scenario.Workload {
	f.Helper()
	f.Must(errors.Join(f.East.ApplyCRDs(f.Context(), virtualMachines), f.West.ApplyCRDs(f.Context(), virtualMachines)))
	w := f.Workload(spec{
		Name: unique("vm"), Namespace: namespace, Version: version, Discovered: true, OnlyInGit: true, InGit: disk + "\n---\n" + machine, OnEast: configMap("settings", ""),
		DRPC: "{" + approvedAhead + ", spec: {kubeObjectProtection: " + protection + "}}",
	})
	for _, c := range []*sandbox.Cluster{f.East, f.West} {
		if f.RealRamen() {
			f.Apply(c, sandbox.Namespace(w.Namespace)+"---\n"+w.Fill(recipe))
		}
	}
	f.Cleanup(w.Deploy().Forget)
	makeFor(w, "kubevirt.io/v1", "VirtualMachine", w.Name, launcher)
	return w
}

func TestUnderARecipeOnlyAVirtualMachineAndItsDiskGo(t *testing.T) {
	eachRamen(t, func(t *testing.T, f scenario.Fleet, version standin.RamenVersion) {
		w := runMachine(f, version, "", ownRecipe)
		others := w.Keeps(f.East, w.OnEast)
		record := w.Strand().Release().AwaitCleanedByAgent().Status.History[0]
		contains(t, fmt.Sprint(record.Objects), w.Fill("VirtualMachine NS/NAME"), w.Fill("PersistentVolumeClaim NS/NAME-data"))
		w.AwaitNoPods(f.East)
		w.AwaitPeerReady(ramenv1.FailedOver)
		f.Must(others())
	})
}

// Ramen lets two DRPCs share a namespace only under vm-recipe, which the older lacks.
func TestAnotherDRPCsObjectsStay(t *testing.T) {
	eachRamen(t, func(_ *testing.T, f scenario.Fleet, version standin.RamenVersion) {
		namespace, protection := unique("machines"), vmRecipe
		if version == standin.OlderRamen {
			namespace, protection = "", ownRecipe
		}
		w, neighbour := runMachine(f, version, namespace, protection), runMachine(f, version, namespace, protection)
		same := neighbour.Keeps(f.East, neighbour.Manifests())
		w.Strand().Release().AwaitCleanedByAgent()
		w.AwaitPeerReady(ramenv1.FailedOver)
		f.Must(same())
	})
}

// Only newer Ramen does that, and its stand-in does not.
func TestTheAddOnStandsBackWhileRamenCleansVirtualMachines(t *testing.T) {
	if !shared.RealRamen() || shared.RamenVersions()[0] == standin.OlderRamen {
		w := discoveredOrphan(t)
		say := func(status, reason string) {
			w.Must(w.East.Status().Patch(t.Context(), w.Group(), mergePatch(fmt.Sprintf(
				`{"status":{"conditions":[{"type":"AutoCleanup","status":%q,"reason":%q,"message":"","lastTransitionTime":"2026-01-01T00:00:00Z"}]}}`, status, reason))))
		}
		say("True", "Progressing")
		w.Demote().Held(waiting, "RamenIsCleaning")
		say("False", "NotFeasible")
		w.AwaitCleaned(v1alpha1.MethodAgent)
		return
	}
	w := runMachine(beside(t), standin.NewerRamen, "", vmRecipe)
	vm := w.Objects()[1]
	w.Merge(w.East, vm, "metadata: {finalizers: [example.com/slow-to-stop]}")
	letGo := sync.OnceFunc(func() { w.Merge(w.East, vm, "metadata: {finalizers: null}") })
	t.Cleanup(letGo)
	w.Merge(w.East, dataClaim(w), fmt.Sprintf("metadata: {ownerReferences: [{apiVersion: kubevirt.io/v1, kind: VirtualMachine, name: %s, uid: %s}]}", w.Name, vm.GetUID()))
	w.FailOver(w.West)
	w.Eventually("Ramen is deleting the machine", func() error {
		group := w.Group()
		w.Exists(w.East, group)
		cleaning := meta.FindStatusCondition(group.Status.Conditions, "AutoCleanup")
		return want(w.Exists(w.East, vm) && vm.GetDeletionTimestamp() != nil && cleaning != nil && cleaning.Reason == "Progressing", "it says %v", cleaning)
	})
	standsBack := func() error {
		deleted := slices.ContainsFunc(w.Cleanups(), func(c v1alpha1.FailoverCleanup) bool { return len(c.Status.History) > 0 })
		return errors.Join(want(!deleted, "the clean-ups are %+v", w.Cleanups()), w.AgentHasNoRight())
	}
	w.Throughout(3*time.Second, "the add-on stands back", standsBack)
	letGo()
	w.AwaitPeerReady(ramenv1.FailedOver)
	w.Must(standsBack())
}
