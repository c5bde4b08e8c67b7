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
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/test/kube"
	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

const recipe = `{apiVersion: ramendr.openshift.io/v1alpha1, kind: Recipe, metadata: {name: NAME, namespace: NS},
  spec: {appType: vm, volumes: {name: disks, type: volume, includedNamespaces: [NS], labelSelector: {matchLabels: {app: NAME}}}}}`

// These are values of a DRPC's kubeObjectProtection.
const (
	ownRecipe = "{recipeRef: {namespace: NS, name: NAME}}"
	vmRecipe  = "{recipeRef: {namespace: " + sandbox.OpsNamespace + ", name: vm-recipe}, " +
		"recipeParameters: {PROTECTED_VMS: [NAME], K8S_RESOURCE_SELECTOR: [NAME], PVC_RESOURCE_SELECTOR: [NAME]}}"
)

// runMachine deploys a discovered virtual machine on east. The namespace may be empty.
func runMachine(f scenario.Fleet, version standin.RamenVersion, namespace, protection string) *scenario.Workload {
	f.Helper()
	s := scenario.VM{Disks: []scenario.Disk{scenario.PVCDisk}}.Spec(unique("vm"))
	s.Namespace, s.Version, s.Discovered, s.OnEast = namespace, version, true, configMap("settings", "")
	s.DRPC = "{" + approvedAhead + ", spec: {kubeObjectProtection: " + protection + "}}"
	w := f.Workload(s)
	for _, c := range []*sandbox.Cluster{f.East, f.West} {
		if f.RealRamen() {
			f.Apply(c, sandbox.Namespace(w.Namespace)+"---\n"+w.Fill(recipe))
		}
	}
	f.Cleanup(w.Deploy().Forget)
	w.AwaitVMRunningOn(f.East)
	return w
}

func TestTheStandInsDoAsKubeVirtAndCDIDo(t *testing.T) {
	f := beside(t)
	w := f.Workload(scenario.VM{Disks: []scenario.Disk{scenario.TemplateDisk, scenario.DataVolumeDisk, scenario.PVCDisk}}.Spec(unique("kubevirt")))
	f.Apply(f.East, sandbox.Namespace(w.Namespace)+w.Manifests())
	vm, instance := kube.Untyped(standin.VMKind, w.Namespace, w.Name), kube.Untyped(standin.VMInstanceKind, w.Namespace, w.Name)
	root, own := watchedPVC{w, w.Name + "-data"}, watchedPVC{w, w.Name + "-data2"}
	launcher := w.AwaitVMRunningOn(f.East)
	contains(t, fmt.Sprint(launcher.Spec.Volumes), root.name+",", own.name+",", w.Name+"-data3,")
	f.Must(want(f.Exists(f.East, instance) && metav1.IsControlledBy(launcher, instance), "the pod's owners are %v", launcher.OwnerReferences))

	f.Merge(f.East, vm, "spec: {runStrategy: Halted}")
	f.Eventually("a halted VM has no instance and no pod", func() error { return want(!f.Exists(f.East, instance) && !f.Exists(f.East, launcher), "it has") })

	own.write(f.East, "first")
	f.Delete(f.East, own.object())
	own.awaitData(f.East, "")

	f.Merge(f.East, root.object(), fmt.Sprintf("metadata: {annotations: {%s: %s}}", standin.PopulatedFor, root.name))
	template := kube.Untyped(standin.DataVolumeKind, w.Namespace, root.name)
	f.Eventually("the template's DataVolume is pre-populated", func() error {
		return want(f.Exists(f.East, template) && template.GetAnnotations()[standin.PrePopulated] != "", "it is not")
	})
	f.Delete(f.East, root.object())
	f.Eventually("it misses its PVC", func() error {
		f.Exists(f.East, template)
		phase, _, err := unstructured.NestedString(template.Object, "status", "phase")
		return errors.Join(err, want(phase == "Pending", "it is %s", phase))
	})
	f.Merge(f.East, vm, "spec: {runStrategy: Always}")
	f.Throughout(time.Second, "the VM waits for a PVC that is not made again", func() error {
		return want(!f.Exists(f.East, root.object()) && !f.Exists(f.East, instance), "it does not")
	})

	f.Delete(f.East, vm)
	f.Eventually("the VM has taken its template's DataVolume along", func() error { return want(!f.Exists(f.East, template), "it has not") })
	own.await(f.East, "stays with its own DataVolume", ownedByKind("DataVolume"))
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
		forge := func(conditions ...metav1.Condition) {
			w.Eventually("the VRG has the forged conditions", func() error {
				vrg := w.VRG()
				if !w.Exists(w.East, vrg) {
					return nil
				}
				patch := client.MergeFromWithOptions(vrg.DeepCopy(), client.MergeFromWithOptimisticLock{})
				meta.RemoveStatusCondition(&vrg.Status.Conditions, "AutoCleanup")
				for _, condition := range conditions {
					meta.SetStatusCondition(&vrg.Status.Conditions, condition)
				}
				return w.East.Status().Patch(t.Context(), vrg, patch)
			})
		}
		forge(metav1.Condition{Type: "AutoCleanup", Status: metav1.ConditionTrue, Reason: "Progressing"})
		w.Demote()
		w.Throughout(3*time.Second, "the add-on stands back", func() error { return errors.Join(w.Intact(w.East), w.AgentHasNoRight()) })
		forge(metav1.Condition{Type: "AutoCleanup", Status: metav1.ConditionFalse, Reason: "NotFeasible"})
		w.AwaitCleanup("under way", func(c *v1alpha1.FailoverCleanup) bool { return len(c.Status.History) > 0 })
		// By this condition the add-on knows newer Ramen, and it would leave the VRG that older Ramen waits for.
		forge()
		w.AwaitCleaned(v1alpha1.MethodAgent)
		return
	}
	w := runMachine(beside(t), standin.NewerRamen, "", vmRecipe)
	vm := w.Objects()[1]
	w.Merge(w.East, vm, "metadata: {finalizers: [example.com/slow-to-stop]}")
	letGo := sync.OnceFunc(func() { w.Merge(w.East, vm, "metadata: {finalizers: null}") })
	t.Cleanup(letGo)
	w.Merge(w.East, dataPVC(w), fmt.Sprintf("metadata: {ownerReferences: [{apiVersion: kubevirt.io/v1, kind: VirtualMachine, name: %s, uid: %s}]}", w.Name, vm.GetUID()))
	w.FailOver(w.West)
	w.Eventually("Ramen is deleting the machine", func() error {
		vrg := w.VRG()
		w.Exists(w.East, vrg)
		cleaning := meta.FindStatusCondition(vrg.Status.Conditions, "AutoCleanup")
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
