package e2e

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/test/kube"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

// The story holds its own control: the orphans stay for as long as the add-on is off.
func TestTheDisasterIsMendedOnceTheAddOnIsEnabled(t *testing.T) {
	f := fleet(t)
	f.Disable(f.East)
	f.Disable(f.West)
	w := scenario.Story(f, "shop")
	t.Cleanup(w.Forget)

	f.Eventually("the OrphanedWorkload is gone", func() error {
		return want(!f.Exists(f.East, kube.Named(&v1alpha1.OrphanedWorkload{}, "", w.Old())), "it is still there")
	})
	cleanup := w.Cleanups()[0]
	f.Eventually("the Events are there", func() error { return hasEvents(f, gitops, cleanup.Name, "Deleting", "Cleaned") })
	if lines := auditLines(t, f.Leader().Log, w.Old()); len(lines) != 1 {
		t.Errorf("want one audit line, got %q", lines)
	} else {
		contains(t, lines[0], "PersistentVolumeClaim shop/shop-data", "PlacementDecision")
	}
}

func TestAgentsFollowTheirClustersToASecondHub(t *testing.T) {
	f := inDisaster(t)
	// This template does not opt out of backups, so the restore brings the old Application with no owner.
	w := f.Workload(spec{Name: unique("switch"), Version: f.NewestRamen(), Set: "spec: {template: {metadata: {labels: null}}}"})
	t.Cleanup(w.Forget)
	w.Deploy().Until(scenario.EastIsLost)
	agent := f.West.Kubelet.Containers()[0]
	// Older Ramen would have the old Application deleted before the backup.
	if w.Version == standin.NewerRamen {
		w.FailOver(f.West)
		w.AwaitFailedOver()
	}
	w.Until(scenario.HubIsRestored)
	if w.Version == standin.OlderRamen {
		w.AwaitProgression(ramenv1.ProgressionActionPaused)
		w.FailOver(f.West)
	}
	w.AwaitFailedOver()
	w.AwaitRunningOn(f.West)
	w.Watch()
	f.Must(want(f.Application(w.Old()) != nil, "the restore did not bring the old Application"))
	f.AwaitAgent(f.West)
	if agent.Exited() {
		t.Error("the agent on west was restarted; it should follow its kubeconfig by itself")
	}
	w.Until(scenario.EastIsBack)
	// Either method may come of it: Argo CD remembers for a while that east was down, and a preview that fails is removed.
	w.AwaitCleaned("")
	f.Must(want(f.Application(w.Old()) == nil, "the restored Application is still there"))
	w.AwaitMended()
}

func TestLabelTracking(t *testing.T) {
	f := fleet(t)
	f.NeedsRamenStandIn(hubTracksByLabel)
	f.TrackByLabel()
	elsewhere := unique("reports")
	plain := f.Orphan(spec{Name: unique("label"), ByLabel: true})
	helm := f.Orphan(spec{Name: unique("label"), ByLabel: true, OnEast: fmt.Sprintf(`
{apiVersion: v1, kind: Namespace, metadata: {name: %[1]s}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: release, namespace: %[1]s, labels: {app.kubernetes.io/instance: NAME-east}}}`, elsewhere)})

	plain.Demote().AwaitCleaned(byDecision)
	contains(t, messages(helm.Demote().Held(needsApproval, "NotInLiveCopy")), "ConfigMap "+elsewhere+"/release")
}

func TestAVRGThatIsStillPrimaryHoldsTheCleanUp(t *testing.T) {
	f := beside(t)
	w := f.UncrowdedOrphan(spec{Name: unique("primary")})
	contains(t, messages(w.Held(waiting, "VolumeGroupNotSecondary")), w.Name+"/"+w.Name+" is primary")
	if w.Seen.Previewed() {
		t.Error("there was a preview while a check was waiting")
	}
	for _, o := range f.TakeBackup() {
		if o.GetKind() == "FailoverCleanup" && strings.HasPrefix(o.GetName(), w.Name) {
			t.Errorf("a backup would take FailoverCleanup %s", o.GetName())
		}
	}
	f.AwaitCondition(f.East, "OrphansFound", metav1.ConditionTrue)
	record := kube.Named(&v1alpha1.OrphanedWorkload{}, "", w.Old())
	f.Eventually("the agent keeps an OrphanedWorkload", func() error { return want(f.Exists(f.East, record), "it does not") })
	contains(t, fmt.Sprint(record.Status.Resources), "Deployment "+w.Name+"/"+w.Name, "PersistentVolumeClaim "+w.Name+"/"+w.Name+"-data")

	// Patience is well under Argo CD's poll, so only our refreshes can have driven this.
	w.Demote().AwaitCleaned(byDecision)
	f.Eventually("the OrphanedWorkload is gone", func() error { return want(!f.Exists(f.East, record), "it is not") })
}

func TestAHubJustRestoredDeletesNothing(t *testing.T) {
	f := beside(t)
	f.NeedsRamenStandIn("it keeps Ramen paused")
	w := f.Orphan(spec{Name: unique("restored"), Ramen: standin.RamenPaused})
	w.Held(waiting, "FailoverInProgress", "NoLiveDecision", "NoLiveCopy", "VolumeGroupNotSecondary")
	if f.Exists(f.West, kube.Named(&v1alpha1.OrphanedWorkload{}, "", w.Live())) {
		t.Error("the home's copy was taken for an orphan")
	}
	w.Demote().AwaitCleaned(byDecision)
}

func TestOnlyOneOfTwoWorkloadsInANamespaceIsCleaned(t *testing.T) {
	f, namespace := beside(t), unique("retail")
	neighbour := f.Workload(spec{Name: unique("till"), Namespace: namespace}).Deploy()
	t.Cleanup(neighbour.Forget)
	before := kube.Named(&appsv1.Deployment{}, namespace, neighbour.Name)
	f.Exists(f.East, before)

	f.UncrowdedOrphan(spec{Name: unique("shop"), Namespace: namespace}).Demote().AwaitCleaned(byDecision)
	after := kube.Named(&appsv1.Deployment{}, namespace, neighbour.Name)
	f.Must(errors.Join(neighbour.Intact(f.East), want(f.Exists(f.East, after) && after.UID == before.UID, "the neighbour was replaced")))
}
