package e2e

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/test/kube"
	"github.com/failover-cleanup/failover-cleanup/test/programs"
	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

const toPrimary = "spec: {replicationState: primary}"

// turnPrimary first stops Ramen for the workload, which would demote the VRG again before the agent had seen it.
func turnPrimary(w *scenario.Workload) {
	w.Helper()
	w.SetRamen(standin.RamenOff)
	w.Eventually("Ramen has seen that", func() error {
		drpc := w.DRPCObject()
		err := w.Hub.Cache.Get(w.Context(), client.ObjectKeyFromObject(drpc), drpc)
		return errors.Join(err, want(drpc.Annotations[standin.RamenAnnotation] == string(standin.RamenOff), "it has not"))
	})
	w.Merge(w.East, w.VRG(), toPrimary)
}

func brakeOf(w *scenario.Workload) *corev1.ConfigMap {
	return kube.Named(&corev1.ConfigMap{}, w.Namespace, "brake")
}

// braked gives a pull-model workload that waits for approval, and whose cascade will rest at a finalizer in a later
// sync wave, with the PVC still to go.
func braked(f scenario.Fleet) *scenario.Workload {
	f.Helper()
	w := f.Stranded(spec{Name: unique("brake"), Pull: true, InGit: brakeInGit})
	f.Merge(f.East, brakeOf(w), "metadata: {finalizers: [example.com/brake]}")
	f.Cleanup(func() {
		_ = f.East.Merge(context.WithoutCancel(f.Context()), brakeOf(w), "metadata: {finalizers: null}")
	})
	return w
}

func awaitBrake(w *scenario.Workload) {
	w.Helper()
	w.Eventually("the cascade has come to the brake", func() error {
		brake := brakeOf(w)
		return want(w.Exists(w.East, brake) && brake.DeletionTimestamp != nil, "the clean-ups are %+v", w.Cleanups())
	})
}

// keepsItsPVC waits for the halt, and then releases the brake.
func keepsItsPVC(w *scenario.Workload) {
	w.Helper()
	w.Eventually("the cascade is halted", func() error {
		return want(!w.Exists(w.East, w.Delivered(w.East)[0]), "the local Application is still there")
	})
	w.Merge(w.East, brakeOf(w), "metadata: {finalizers: null}")
	w.Throughout(2*time.Second, "the PVC stays", func() error {
		pvc := kube.Named(&corev1.PersistentVolumeClaim{}, w.Namespace, w.Name+"-data")
		return want(w.Exists(w.East, pvc) && pvc.DeletionTimestamp == nil, "it was deleted")
	})
}

func TestAStopLandsOnALocalCascade(t *testing.T) {
	anyFleet(t).NeedsRamenStandIn("real Ramen cannot promote a VRG whose PVCs it has let go")
	f := fleet(t)
	f.Use(sandbox.PullModel)
	blind, away := braked(f), braked(f)

	// The agent starts anew in mid-cascade, and cannot list a kind that the workload does not have.
	awaitBrake(blind.Release())
	role := kube.Named(&rbacv1.ClusterRole{}, "", "failover-cleanup:agent")
	f.Exists(f.East, role)
	all := role.Rules
	allow := func(rules []rbacv1.PolicyRule) {
		role.Rules, role.ResourceVersion = rules, ""
		f.Must(f.East.Update(context.WithoutCancel(t.Context()), role))
		f.East.Kubelet.Containers()[0].Kill()
	}
	allowAll := sync.OnceFunc(func() { allow(all) })
	t.Cleanup(allowAll)
	allow(slices.DeleteFunc(slices.Clone(all), func(rule rbacv1.PolicyRule) bool { return slices.Contains(rule.Resources, "ingresses") }))
	f.AwaitMessage(f.East, "OrphansFound", metav1.ConditionUnknown, "ingresses")
	turnPrimary(blind)
	keepsItsPVC(blind)
	allowAll()
	f.AwaitAgent(f.East)

	// The agent is away until its order has lapsed, and the add-on is disabled meanwhile.
	awaitBrake(away.Release())
	agent := f.East.Kubelet.Containers()[0]
	agent.Signal(syscall.SIGSTOP)
	t.Cleanup(func() { agent.Signal(syscall.SIGCONT) })
	f.Run(f.Hub, programs.Clusteradm, "addon", "disable", "--names", v1alpha1.AddOnName, "--clusters", "east")
	f.Eventually("the order is taken back", func() error { return want(eastsInventory(away).Spec.Order.Stop, "it is not") })
	f.Merge(f.Hub, eastsInventory(away), "spec: {order: {deadline: '2000-01-01T00:00:00Z'}}")
	f.Throughout(2*time.Second, "the agent, its order and its right to halt stay", func() error {
		return want(!agent.Exited() && eastsInventory(away).Spec.Order != nil && f.AgentMay(f.East, "patch", scenario.App(away.Old())), "one has gone")
	})
	turnPrimary(away)
	agent.Signal(syscall.SIGCONT)
	keepsItsPVC(away)
	f.AwaitNoAgent(f.East)
	f.Eventually("the agent has no right left", away.AgentHasNoRight)
}

// onDelete has admission call act before it lets each delete of a PVC in the workload's namespace through.
func onDelete(w *scenario.Workload, act func()) {
	w.Helper()
	var inForce atomic.Bool
	server := httptest.NewTLSServer(http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
		var review admissionv1.AdmissionReview
		if err := json.NewDecoder(in.Body).Decode(&review); err != nil {
			http.Error(out, "no review", http.StatusBadRequest)
			return
		}
		if inForce.Store(true); !ptr.Deref(review.Request.DryRun, false) {
			act()
		}
		review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
		_ = json.NewEncoder(out).Encode(review)
	}))
	w.Cleanup(server.Close)
	w.Apply(w.East, fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: %[1]s}
webhooks:
- name: watch.example.com
  admissionReviewVersions: [v1]
  sideEffects: NoneOnDryRun
  timeoutSeconds: 30
  clientConfig: {url: '%[2]s', caBundle: %[3]s}
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
  rules: [{apiGroups: [''], apiVersions: [v1], operations: [DELETE], resources: [persistentvolumeclaims]}]`,
		w.Namespace, server.URL, base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))))
	w.Cleanup(func() {
		w.Delete(w.East, kube.Named(&admissionregistrationv1.ValidatingWebhookConfiguration{}, "", w.Namespace))
	})
	w.Eventually("the webhook is in force", func() error {
		err := w.East.Delete(w.Context(), kube.Named(&corev1.PersistentVolumeClaim{}, w.Namespace, w.Name+"-data"), client.DryRunAll)
		return want(inForce.Load(), "it is not (%v)", err)
	})
}

func TestNoPVCFollowsTheOneThatWasGoingWhenItsVRGTurnedPrimary(t *testing.T) {
	anyFleet(t).NeedsRamenStandIn("real Ramen cannot promote a VRG whose PVCs it has let go")
	var pvcs strings.Builder
	for i := range 12 {
		fmt.Fprintf(&pvcs, "\n---\n{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: more-%d, namespace: NS, labels: {app: NAME}}, "+
			"spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}", i)
	}
	w := beside(t).Stranded(spec{Name: unique("many"), Discovered: true, DRPC: approvedAhead, Version: standin.NewerRamen, InGit: pvcs.String()})
	// Ramen would demote the VRG again.
	w.SetRamen(standin.RamenOff)
	var deletes atomic.Int64
	onDelete(w, func() {
		if deletes.Add(1) == 3 {
			if err := w.East.Merge(w.Context(), w.VRG(), toPrimary); err != nil {
				t.Error(err)
			}
		}
	})
	// The promotion may restore what was deleted, which is one more reason to stop.
	w.Release().AwaitCleanup("stopped", hasReason("VolumeGroupNotSecondary"))
	w.Eventually("the agent has no right left", w.AgentHasNoRight)
	w.Must(want(deletes.Load() == 3, "%d PVCs were deleted", deletes.Load()))
}

func TestANamespaceThatRefusesItsRoleDelaysNoOtherAndEndsCleanedOnceItRelents(t *testing.T) {
	f, s := beside(t), approvedDiscovered
	s.Name = unique("refusing")
	refusing := f.Stranded(s)
	s.Name = unique("willing")
	willing := f.Stranded(s)
	f.Apply(f.East, refusing.Fill(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: NAME}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: NS}}
    resourceRules: [{apiGroups: [rbac.authorization.k8s.io], apiVersions: [v1], operations: [CREATE], resources: [roles]}]
  validations: [{expression: "false"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: NAME}
spec: {policyName: NAME, validationActions: [Deny]}`))
	lift := func() {
		f.Delete(f.East, kube.Named(&admissionregistrationv1.ValidatingAdmissionPolicyBinding{}, "", refusing.Name))
	}
	t.Cleanup(lift)
	f.Eventually("the policy is in force", func() error {
		return want(f.East.Create(t.Context(), kube.Named(&rbacv1.Role{}, refusing.Namespace, "probe"), client.DryRunAll) != nil, "it is not")
	})
	var backedUp atomic.Bool
	scenario.Observe(f, f.East, &rbacv1.Role{}, func(role *rbacv1.Role, _ bool) {
		if role.Namespace == willing.Namespace && role.Labels["velero.io/exclude-from-backup"] != "true" {
			backedUp.Store(true)
		}
	})

	refusing.Release().AwaitCleanup("waiting for its right", func(c *v1alpha1.FailoverCleanup) bool { return strings.Contains(messages(c), scenario.GrantWork) })
	willing.Release().AwaitCleanedByAgent()
	f.Eventually("the grant has dropped the other namespace", func() error {
		grant := kube.Untyped(workv1.SchemeGroupVersion.WithKind("ManifestWork"), "east", scenario.GrantWork)
		return want(!f.Exists(f.Hub, grant) || !strings.Contains(fmt.Sprint(grant.Object["spec"]), willing.Namespace), "it has not")
	})
	f.Must(errors.Join(refusing.Intact(f.East), want(!backedUp.Load(), "the Role would have gone into a backup")))
	lift()
	refusing.AwaitCleanedByAgent()
}
