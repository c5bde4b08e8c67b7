package e2e

import (
	"errors"
	"fmt"
	"testing"
	"time"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "open-cluster-management.io/api/cluster/v1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/test/kube"
	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
)

// In these the facts change while a clean-up is open, or after it.

// Argo CD's cascade would take a bystander with a copied annotation, as the runbook does.
func TestAnApprovalLapsesWhenThePreviewChanges(t *testing.T) {
	f, elsewhere := beside(t), unique("billing")
	w := f.UncrowdedOrphan(spec{Name: unique("lapse"), OnEast: sandbox.Namespace(elsewhere) + tracked("ConfigMap", elsewhere, "rates")})
	shown := w.Demote().Held(needsApproval, "NotInLiveCopy")

	// The agent does not see a Secret, so only the next preview can.
	f.Apply(f.East, w.Fill(tracked("Secret", elsewhere, "key")))
	w.Approve(shown)
	again := w.AwaitCleanup("asking again", func(c *v1alpha1.FailoverCleanup) bool {
		return c.Status.Phase == needsApproval && c.Status.Digest != shown.Status.Digest
	})
	contains(t, messages(again), "ConfigMap "+elsewhere+"/rates", "Secret "+elsewhere+"/key")
	contains(t, f.Command("", "explain", again.Name).Stdout, "has lapsed")
	w.Held(needsApproval, "NotInLiveCopy", "ApprovalIgnored")

	bystander := kube.Named(&corev1.ConfigMap{}, elsewhere, "rates")
	f.Delete(f.East, kube.Named(&corev1.Secret{}, elsewhere, "key"))
	f.Merge(f.East, bystander, "metadata: {annotations: {argocd.argoproj.io/tracking-id: null}}")
	w.AwaitCleaned(byDecision)
	f.Must(want(f.Exists(f.East, bystander), "the bystander was deleted"))
}

func TestWhatArgoCDKeepsIsLeftAndDoesNotCountAsAnOrphan(t *testing.T) {
	f := beside(t)
	w := f.UncrowdedOrphan(spec{
		Name:   unique("kept"),
		InGit:  "{apiVersion: v1, kind: ConfigMap, metadata: {name: precious, namespace: NS, annotations: {helm.sh/resource-policy: keep}}}",
		OnEast: "{apiVersion: v1, kind: ConfigMap, metadata: {name: label-only, namespace: NS, labels: {app.kubernetes.io/instance: NAME-east}}}",
	})
	cleanup := w.Demote().AwaitCleaned(byDecision, "precious")
	contains(t, fmt.Sprint(cleanup.Status.Preview.Retained), "precious")

	// Now that it is all that carries the name, the label-only object must not become evidence.
	f.Throughout(time.Second, "no clean-up follows", func() error {
		return errors.Join(want(len(w.Cleanups()) == 1, "there is another"),
			want(f.Exists(f.East, kube.Named(&corev1.ConfigMap{}, w.Namespace, "label-only")), "the label-only object was deleted"))
	})
}

func TestACopyThatKeepsComingBackIsBlocked(t *testing.T) {
	f := beside(t)
	f.NeedsRamenStandIn("it writes the DRPC's status, and makes a PVC again under a secondary VRG")
	w := f.Orphan(spec{Name: unique("returns")})
	w.AwaitProgression(ramenv1.ProgressionCleaningUp)
	// What comes back would be newer than the failover, and ask for approval first.
	f.Must(f.Hub.Status().Patch(t.Context(), w.DRPCObject(), mergePatch(`{"status":{"actionStartTime":"2999-01-01T00:00:00Z"}}`)))
	w.Demote()
	for round := 1; round <= 3; round++ {
		f.Eventually(fmt.Sprint("it was cleaned ", round, " times"), func() error {
			cleaned := 0
			for _, c := range w.Cleanups() {
				if c.Status.Phase == v1alpha1.PhaseCleaned {
					cleaned++
				}
			}
			return want(cleaned == round, "it was %d times", cleaned)
		})
		w.PlantOn(f.East)
	}
	contains(t, messages(w.Await(blocked, "OrphansReturned")), "3 times")
	f.Must(w.Intact(f.East))
}

func TestReasonsOfTheWholeHubHoldEveryCleanUp(t *testing.T) {
	f, w := aloneWith(t, spec{Name: unique("hub")})
	east := kube.Named(&clusterv1.ManagedCluster{}, "", "east")
	f.Merge(f.Hub, east, optOut)
	w.Await(blocked, "OptedOut", "VolumeGroupNotSecondary")
	w.Demote().Held(blocked, "OptedOut")

	f.Apply(f.Hub, `{apiVersion: cluster.open-cluster-management.io/v1beta1, kind: BackupSchedule, metadata: {name: acm, namespace: default}, status: {phase: BackupCollision}}`)
	w.Await(blocked, "OptedOut", "HubNotActive")
	f.Merge(f.Hub, east, noOptOut)
	w.Held(blocked, "HubNotActive")

	f.Must(f.Leave(t.Context(), f.West))
	w.Await(blocked, "HubNotActive", "ClusterUnavailable")
	f.Delete(f.Hub, kube.Untyped(schema.FromAPIVersionAndKind("cluster.open-cluster-management.io/v1beta1", "BackupSchedule"), "default", "acm"))
	contains(t, messages(w.Held(waiting, "ClusterUnavailable")), "ManagedCluster west")

	f.Must(f.Join(t.Context(), f.West))
	w.AwaitCleaned(byDecision)
}

func TestAPullModelOrphanIsExplainedAndNotDeleted(t *testing.T) {
	f := withDeliveries(beside(t))
	w := f.Orphan(spec{Name: unique("pull")})
	w.Await(waiting, "VolumeGroupNotSecondary")
	f.AwaitMessage(f.East, "OrphansFound", "True", "Not installed here", "routes.route.openshift.io")

	f.Cleanup(func() { f.Delete(f.East, scenario.App(w.Old())) })
	f.Apply(f.East, w.Fill(otherApplication("NAME-east", "in-cluster", "NAME")))
	early := messages(w.Held(blocked, "PullModel", "VolumeGroupNotSecondary"))
	contains(t, early, "Do not remove it yet")
	contains(t, messages(w.Demote().Held(blocked, "PullModel")), "kubectl delete --context east -n openshift-gitops applications.argoproj.io "+w.Old())
}
