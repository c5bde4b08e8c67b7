package e2e

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/test/kube"
	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

// Older Ramen captures once more on demotion, and restores just that capture.
func TestADiscoveredApplicationThatIsSlowToStopSurvivesItsRelocation(t *testing.T) {
	f, grace := beside(t), 4
	if f.RealRamen() {
		grace = 60
	}
	slow := fmt.Sprintf("spec: {template: {metadata: {labels: {%s: 'true'}}, spec: {terminationGracePeriodSeconds: %d}}}", standin.SlowToStop, grace)
	w := f.Workload(spec{Name: unique("slow"), Version: standin.OlderRamen, Discovered: true, DRPC: approvedAhead, Deployment: slow}).Deploy()
	t.Cleanup(w.Forget)
	w.Relocate(f.West)
	w.AwaitPeerReady(ramenv1.Relocated)
	w.AwaitRunningOn(f.West)
	w.AwaitCleaned(v1alpha1.MethodAgent)
}

const debugPod = "{apiVersion: v1, kind: Pod, metadata: {name: debug, namespace: NS}, " +
	"spec: {containers: [{name: app, image: busybox}], volumes: [{name: data, persistentVolumeClaim: {claimName: PVC}}]}}"

func TestAPodThatWasMadeByHandIsNamedAndLeftAlone(t *testing.T) {
	t.Parallel()
	for pvc, s := range map[string]spec{"NAME-data": {}, "data-db-0": {OnlyInGit: true, InGit: loneStatefulSet}} {
		t.Run(pvc, func(t *testing.T) {
			f := beside(t)
			s.Name, s.Version, s.QuickPoll = unique("held"), standin.NewerRamen, true
			w := f.Workload(s).Deploy()
			t.Cleanup(w.Forget)
			pod := w.Fill(strings.Replace(debugPod, "PVC", pvc, 1))
			f.Apply(f.East, pod)
			stays := w.Keeps(f.East, pod)
			w.Relocate(f.West)
			f.AwaitText("explain names the pod", func() string { return f.Command("", "explain", w.HubNamespace()+"/"+w.Name).Stdout }, w.Fill("Pod NS/debug"))
			f.Must(stays())
			f.Delete(f.East, kube.Named(&corev1.Pod{}, w.Namespace, "debug"))
			w.AwaitPeerReady(ramenv1.Relocated)
			w.AwaitRunningOn(f.West)
		})
	}
}

func TestARelocationThatIsCalledOffBeforeOurFirstDeleteLosesNothing(t *testing.T) {
	f := beside(t)
	w := f.Workload(spec{Name: unique("off"), Version: standin.NewerRamen, Discovered: true}).Deploy()
	t.Cleanup(w.Forget)
	intact := w.Keeps(f.East, w.Manifests())
	w.Relocate(f.West)
	w.AwaitReason(needsApproval, "OnlyRunningCopy")
	w.Relocate(f.East)
	w.Await(withdrawn, "MovedOn")
	f.Must(errors.Join(intact(), w.AgentHasNoRight()))
}

func TestARelocationWhoseDRPCIsDeletedAfterOurFirstDeleteNamesTheDanger(t *testing.T) {
	f := beside(t)
	w := f.Workload(spec{Name: unique("off"), Version: standin.NewerRamen, Discovered: true, DRPC: approvedAhead}).Deploy()
	t.Cleanup(w.Forget)
	f.Merge(f.East, dataPVC(w), "metadata: {labels: {"+standin.NotDemoted+": slow}}")
	t.Cleanup(func() {
		f.Must(client.IgnoreNotFound(f.East.Merge(context.Background(), dataPVC(w), "metadata: {labels: {"+standin.NotDemoted+": null}}")))
	})
	w.Relocate(f.West)
	f.Eventually("the PVC is terminating", func() error {
		pvc := dataPVC(w)
		return want(f.Exists(f.East, pvc) && pvc.DeletionTimestamp != nil, "it is not")
	})
	f.Delete(f.Hub, w.DRPCObject())
	danger := w.AwaitReason(withdrawn, "RelocationCalledOff", w.Fill("PersistentVolumeClaim NS/NAME-data is terminating"), "its data is lost")
	status := func() string { return f.Command("", "status", "-o", "json", "-n", w.HubNamespace()).Stdout }
	contains(t, status(), w.Fill("NS/NAME-data is terminating"))
	f.Eventually("the agent has no right left", w.AgentHasNoRight)
	w.Follow(danger)
	f.Must(want(!strings.Contains(status(), w.Fill("NS/NAME-data is terminating")), "status still warns after the acknowledgement"))
}

const writer = `
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: NS}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: writer, namespace: NS}
spec: {selector: {matchLabels: {app: writer}}, template: {metadata: {labels: {app: writer}}, spec: {containers: [{name: app, image: busybox}]}}}`

func TestAWriterWithNoPVCIsNamedAndGoesOnceTheDRPCAsksToRemoveAll(t *testing.T) {
	f := beside(t)
	w := f.Workload(spec{Name: unique("writer"), Version: standin.NewerRamen, Discovered: true, InGit: writer})
	f.Apply(f.East, sandbox.Namespace(w.Namespace)+w.Fill("---"+writer))
	// Creation times count in seconds, and only what is older than the capture goes.
	made := time.Now()
	f.Eventually("a second has passed", func() error { return want(time.Since(made) > time.Second, "it has not") })
	t.Cleanup(w.Deploy().Forget)
	w.Relocate(f.West)
	w.AwaitReason(needsApproval, "StillRunning", w.Fill("Deployment NS/writer"), "remove=all")
	f.Merge(f.Hub, w.DRPCObject(), "metadata: {annotations: {"+v1alpha1.RemoveAnnotation+": all}}")
	w.Approve(w.Await(needsApproval, "DiscoveredApplication", "OnlyRunningCopy"))
	w.AwaitCleaned(v1alpha1.MethodAgent)
	w.AwaitPeerReady(ramenv1.Relocated)
	w.AwaitRunningOn(f.West)
}

const refusal = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: NAME}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: NS}}
    resourceRules: [{apiGroups: [''], apiVersions: [v1], operations: [DELETE], resources: [persistentvolumeclaims]}]
  validations: [{expression: 'false', message: this PVC is under legal hold}]
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: NAME}, spec: {policyName: NAME, validationActions: [Deny]}}`

func TestNothingGoesWhileAdmissionRefusesOneDelete(t *testing.T) {
	f := beside(t)
	w := f.Workload(spec{Name: unique("refused"), Version: standin.NewerRamen, Discovered: true, DRPC: approvedAhead}).Deploy()
	t.Cleanup(w.Forget)
	f.Apply(f.East, w.Fill(refusal))
	tryDelete := func() error {
		return client.IgnoreNotFound(f.East.Delete(context.Background(), dataPVC(w), client.DryRunAll))
	}
	t.Cleanup(func() {
		f.Delete(f.East, kube.Named(&admissionv1.ValidatingAdmissionPolicyBinding{}, "", w.Name))
		f.Eventually("admission lets the PVC go", tryDelete)
	})
	f.Eventually("admission refuses", func() error { return want(tryDelete() != nil, "it does not") })
	w.FailOver(f.West)
	w.AwaitReason(blocked, "DeletionRefused", "this PVC is under legal hold")
	f.Must(w.Intact(f.East))
}

// With no pod to wait for, older Ramen completes at once.
func TestAHaltedVMIsAnOrphanAfterRamenHasFinished(t *testing.T) {
	f := beside(t)
	s := discoveredAs(scenario.VM{Disks: []scenario.Disk{scenario.PVCDisk}, Halted: true}.Spec(unique("halted")))
	s.Version = standin.OlderRamen
	w := f.Workload(s).Deploy()
	t.Cleanup(w.Forget)
	if w.FailOver(f.West); w.Version == standin.OlderRamen {
		w.AwaitReason(needsApproval, "RamenHasFinished")
	}
	w.ApproveUntilCleaned()
	w.AwaitCleaned(v1alpha1.MethodAgent)
	w.AwaitPeerReady(ramenv1.FailedOver)
}
