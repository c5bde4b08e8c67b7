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
	"sync/atomic"
	"testing"
	"time"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"
	admissionv1 "k8s.io/api/admission/v1"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/test/kube"
	"github.com/failover-cleanup/failover-cleanup/test/programs"
	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
)

const managerUser = "system:serviceaccount:failover-cleanup:failover-cleanup-manager"

// write is one kind of request, as admission sees it.
type write struct{ operation, group, resource string }

var (
	createDecision     = write{"CREATE", "cluster.open-cluster-management.io", "placementdecisions"}
	fillDecision       = write{"UPDATE", "cluster.open-cluster-management.io", "placementdecisions/status"}
	deleteDecision     = write{"DELETE", "cluster.open-cluster-management.io", "placementdecisions"}
	createApplication  = write{"CREATE", "argoproj.io", "applications"}
	deleteApplication  = write{"DELETE", "argoproj.io", "applications"}
	deleteSubscription = write{"DELETE", "apps.open-cluster-management.io", "subscriptions"}
)

// refuse has admission on a cluster deny one kind of write for objects whose names begin so, until lift is called.
// On the hub it is denied only to the manager.
func refuse(f scenario.Fleet, c *sandbox.Cluster, prefix string, denied write) (lift func()) {
	f.Helper()
	allowed := "false"
	if c == f.Hub {
		allowed = "request.userInfo.username != '" + managerUser + "'"
	}
	f.Apply(c, fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints:
    resourceRules:
    - {apiGroups: [%[3]s], apiVersions: ['*'], operations: [%[2]s], resources: [%[4]s]}
    - {apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [podtemplates]}
  validations:
  - expression: "!request.name.startsWith('%[1]s') || request.resource.resource != 'podtemplates' && %[5]s"
    message: not on this cluster
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Deny]}`, prefix, denied.operation, denied.group, denied.resource, allowed))
	probe := &corev1.PodTemplate{Template: corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "busybox"}}}}}
	f.AwaitText("admission's answer", func() string {
		return fmt.Sprint(c.Create(f.Context(), kube.Named(probe.DeepCopy(), "default", prefix), client.DryRunAll))
	}, "not on this cluster")
	lift = func() {
		f.Delete(c, kube.Named(&admissionregistrationv1.ValidatingAdmissionPolicyBinding{}, "", prefix))
	}
	f.Cleanup(lift)
	return lift
}

func hasReason(reason string) func(*v1alpha1.FailoverCleanup) bool {
	return func(c *v1alpha1.FailoverCleanup) bool {
		return !c.Status.Phase.Active() && slices.Contains(strings.Split(c.Status.Summary, ","), reason)
	}
}

// These share a manager with a short deadline.
func TestStepsThatKeepFailing(t *testing.T) {
	rows := []struct {
		name string
		spec spec
		play func(*testing.T, *scenario.Workload)
	}{
		{name: "filling in our decision falls back", play: fallsBack("filling in our decision", fillDecision)},
		{name: "deleting our decision falls back", play: fallsBack("deleting our decision", deleteDecision)},
		{name: "creating our decision falls back", play: fallsBack("creating our decision", createDecision)},
		{name: "creating the Application rests", spec: spec{Set: onlyByApplication}, play: restsWithStepFailed("creating Application", createApplication)},
		{name: "deleting the Application rests", spec: spec{Set: onlyByApplication}, play: restsWithStepFailed("deleting Application", deleteApplication)},
		{name: "a preview that a dry run shows to be harmful is not made", spec: spec{DRPC: manualMode}, play: armedPreview(true, 0)},
		{name: "a preview that turns out harmful is not kept", spec: spec{DRPC: manualMode}, play: armedPreview(false, 10)},
	}
	var specs []spec
	for _, row := range rows {
		row.spec.Name = unique("refused")
		specs = append(specs, row.spec)
	}
	f, orphans := alone(t, specs...)
	f.StopManagers()
	f.RunManager(nil, "--step-timeout=4s", "--abort-timeout=4s")
	for i, row := range rows {
		t.Run(row.name, func(t *testing.T) {
			t.Parallel()
			row.play(t, orphans[i].In(t))
		})
	}
}

func fallsBack(step string, denied write) func(*testing.T, *scenario.Workload) {
	return func(t *testing.T, w *scenario.Workload) {
		lift := refuse(w.Fleet, w.Hub, w.Name, denied)
		cleanup := w.Demote().AwaitCleaned(byApplication)
		contains(t, cleanup.Status.MethodReason, step, "not on this cluster")
		w.AwaitPeerReady(ramenv1.FailedOver)

		// A decision that could only be detached goes once that is allowed.
		lift()
		w.Eventually("no decision of ours is left", func() error {
			var ours clusterv1beta1.PlacementDecisionList
			w.Must(w.Hub.List(t.Context(), &ours, client.MatchingLabels{v1alpha1.CleanupLabel: cleanup.Name}))
			return want(len(ours.Items) == 0, "%d are", len(ours.Items))
		})
	}
}

func restsWithStepFailed(step string, denied write) func(*testing.T, *scenario.Workload) {
	return func(t *testing.T, w *scenario.Workload) {
		lift := refuse(w.Fleet, w.Hub, w.Name, denied)
		cleanup := w.Demote().Await(waiting, "StepFailed")
		contains(t, messages(cleanup), step, "not on this cluster")
		app := w.Application(w.Old())
		w.Must(errors.Join(w.Intact(w.East), want(app == nil || len(app.Finalizers) == 0, "the preview is left with a finalizer"),
			want(meta.IsStatusConditionTrue(cleanup.Status.Conditions, "Stalled"), "the conditions are %v", cleanup.Status.Conditions)))
		lift()
		w.AwaitCleaned(byApplication)
	}
}

// The refusals last, and the managers' deadline is long, so the other clean-up must get past the four.
func TestFourRefusedDecisionsStopNoOtherCleanUp(t *testing.T) {
	f, prefix := beside(t), unique("four")
	specs := []spec{{Name: unique("other")}}
	for i := range 4 {
		specs = append(specs, spec{Name: fmt.Sprint(prefix, "x", i)})
	}
	orphans := f.UncrowdedOrphans(specs...)
	other, refused := orphans[0], orphans[1:]
	lift := refuse(f, f.Hub, prefix, createDecision)
	for _, w := range refused {
		w.Demote()
	}
	for _, w := range refused {
		w.AwaitCleanup("past its preview", func(c *v1alpha1.FailoverCleanup) bool {
			return c.Status.Phase == v1alpha1.PhaseAdopting || c.Status.Fallback != ""
		})
	}
	other.Demote().AwaitCleaned(byDecision)
	lift()
	for _, w := range refused {
		w.AwaitCleaned("")
	}
}

func TestAnUnlabelledDecisionWithTheNextNameIsLeftAlone(t *testing.T) {
	w := beside(t).UncrowdedOrphan(spec{Name: unique("taken"), OnHub: `{apiVersion: cluster.open-cluster-management.io/v1beta1, kind: PlacementDecision,
  metadata: {name: NAME-decision-2, namespace: openshift-gitops}}`})
	cleanup := w.Demote().AwaitCleaned(byDecision)
	w.Must(errors.Join(want(w.Seen.OurDecisions()[0].Name == w.Name+"-decision-3", "ours was %s", w.Seen.OurDecisions()[0].Name),
		want(w.Exists(w.Hub, kube.Named(&clusterv1beta1.PlacementDecision{}, gitops, w.Name+"-decision-2")), "the other was deleted")))

	w.Run(w.Hub, programs.Kubectl, "wait", "--for=condition=Complete", "--timeout=5s", "-n", gitops, "fc", cleanup.Name)
	history := cleanup.Status.History
	w.Must(want(len(history) == 1, "the record is %+v", history))
	// After a hub switch, real older Ramen leaves its VRG to the add-on too.
	objects := slices.DeleteFunc(history[0].Objects, func(o v1alpha1.RecordedObject) bool { return w.RealRamen() && o.Kind == "VolumeReplicationGroup" })
	w.Must(want(len(objects) == 2 && objects[0].UID != "" && objects[1].Volume != "", "the record has %+v", objects))
	w.Eventually("its inventories are gone", func() error {
		var inventories v1alpha1.WorkloadInventoryList
		w.Must(w.Hub.List(t.Context(), &inventories, client.MatchingLabels{v1alpha1.CleanupLabel: cleanup.Name}))
		return want(len(inventories.Items) == 0, "%d are left", len(inventories.Items))
	})
}

// armEvery runs a webhook that puts Argo CD's cascade finalizer on the Application of a name, and counts those writes.
func armEvery(f scenario.Fleet, name string, alsoInDryRuns bool) *atomic.Int64 {
	f.Helper()
	var writes atomic.Int64
	var called atomic.Bool
	server := httptest.NewTLSServer(http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
		var review admissionv1.AdmissionReview
		var app metav1.PartialObjectMetadata
		if err := json.NewDecoder(in.Body).Decode(&review); err != nil || json.Unmarshal(review.Request.Object.Raw, &app) != nil {
			http.Error(out, "no review", http.StatusBadRequest)
			return
		}
		called.Store(true)
		dryRun := ptr.Deref(review.Request.DryRun, false)
		if !dryRun && review.Request.UserInfo.Username == managerUser {
			writes.Add(1)
		}
		review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
		if app.DeletionTimestamp == nil && (alsoInDryRuns || !dryRun) {
			review.Response.PatchType = ptr.To(admissionv1.PatchTypeJSONPatch)
			review.Response.Patch = []byte(`[{"op":"add","path":"/metadata/finalizers","value":["resources-finalizer.argocd.argoproj.io"]}]`)
		}
		_ = json.NewEncoder(out).Encode(review)
	}))
	f.Cleanup(server.Close)
	f.Apply(f.Hub, fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: %[1]s}
webhooks:
- name: arm.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {url: '%[2]s', caBundle: %[3]s}
  matchConditions: [{name: one, expression: "request.name == '%[1]s'"}]
  rules: [{apiGroups: [argoproj.io], apiVersions: ['*'], operations: [CREATE, UPDATE], resources: [applications]}]`,
		name, server.URL, base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))))
	f.Cleanup(func() { f.Delete(f.Hub, kube.Named(&admissionregistrationv1.MutatingWebhookConfiguration{}, "", name)) })
	f.Eventually("the webhook is in force", func() error {
		err := f.Hub.Create(f.Context(), scenario.App(name), client.DryRunAll)
		return want(called.Load(), "it is not (%v)", err)
	})
	return &writes
}

func armedPreview(inDryRuns bool, maxWrites int64) func(*testing.T, *scenario.Workload) {
	return func(t *testing.T, w *scenario.Workload) {
		writes := armEvery(w.Fleet, w.Old(), inDryRuns)
		cleanup := w.Demote().AwaitCleanup("at StepFailed", hasReason("StepFailed"))
		contains(t, messages(cleanup), "webhook")
		w.Eventually("nothing of ours is left", w.NothingOfOurs)
		w.Must(want(writes.Load() <= maxWrites, "the manager wrote the Application %d times", writes.Load()))

		w.Merge(w.Hub, scenario.Set(w.Name), optOut)
		w.Merge(w.Hub, cleanup, "metadata: {finalizers: null}")
		w.Delete(w.Hub, cleanup)
		w.Throughout(time.Second, "nothing unapproved is deleted", func() error { return w.Intact(w.East) })
	}
}

func TestAKindThatGoesAwayIsLikeOneThatNeverCame(t *testing.T) {
	f, w := aloneWith(t, spec{Name: unique("backup")})
	f.StopManagers()
	proxy, definition := f.NewProxy(), sandbox.BareCRD("cluster.open-cluster-management.io", "v1beta1", "BackupSchedule", "backupschedules")
	t.Cleanup(func() { f.Must(f.Hub.ApplyCRDs(context.WithoutCancel(t.Context()), definition)) })
	f.RunManager(proxy.Config)
	removed := at(proxy, w, inAdopting, func() {
		f.Run(f.Hub, programs.Kubectl, "delete", "crd", "backupschedules.cluster.open-cluster-management.io")
	})
	w.Demote()
	await(f, "the CRD is gone", removed)
	w.AwaitCleaned(byDecision)
}

func TestWhatTheHubCannotTellHoldsACleanUpAndDoesNotEndIt(t *testing.T) {
	const policy = "{apiVersion: ramendr.openshift.io/v1alpha1, kind: DRPolicy, metadata: {name: NAME}, spec: {drClusters: [east, west], schedulingInterval: 5m}}"
	f := beside(t)
	f.NeedsRamenStandIn("real Ramen holds a DRPolicy that is in use")
	w := f.Orphan(spec{Name: unique("untold"), DRPC: "spec: {drPolicyRef: {name: NAME}}", OnHub: policy})
	first := w.Await(waiting, "VolumeGroupNotSecondary")
	w.Delete(w.Hub, kube.Named(&ramenv1.DRPolicy{}, "", w.Name))
	contains(t, messages(w.Held(waiting, "WorkloadUnknown")), "DRPolicy "+w.Name+" was not found")
	w.Apply(w.Hub, w.Fill(policy))
	w.Must(want(w.Demote().AwaitCleaned(byDecision).UID == first.UID, "another clean-up took its place"))
}
