package e2e

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/test/kube"
	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

const hubTracksByLabel = "the hub of the shared disaster tracks by annotation"

// In each of these, one witness alone would let something be deleted that must survive.

func pvcOf(w *scenario.Workload, name string) *corev1.PersistentVolumeClaim {
	return kube.Named(&corev1.PersistentVolumeClaim{}, w.Namespace, w.Fill(name))
}

func survives(w *scenario.Workload, c *sandbox.Cluster, o client.Object) error {
	return want(w.Exists(c, o) && o.GetDeletionTimestamp() == nil, "%s was deleted from %s", o.GetName(), c.Name)
}

const pvcSpec = "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}"

func TestAStatefulSetsPVCThatArgoCDHidesIsListedAndNeedsApproval(t *testing.T) {
	f := fleet(t)
	f.NeedsRamenStandIn(hubTracksByLabel)
	f.TrackByLabel()
	w := inGit(f, spec{Name: unique("chart"), ByLabel: true}, map[string]string{
		"Chart.yaml": chart,
		"templates/db.yaml": `
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  selector: {matchLabels: {app.kubernetes.io/instance: '{{ .Release.Name }}'}}
  template:
    metadata: {labels: {app.kubernetes.io/instance: '{{ .Release.Name }}'}}
    spec: {containers: [{name: db, image: busybox}]}
  volumeClaimTemplates: [{metadata: {name: data}, ` + pvcSpec + `}]`,
	})
	// An Application with no finalizer leaves its objects, as a lost hub does.
	f.Apply(f.East, sandbox.Namespace(w.Namespace))
	f.Apply(f.Hub, w.Fill(syncingApplication("NAME-east", "east", "NAME")))
	f.AwaitSynced(w.Old(), "Healthy")
	f.Delete(f.Hub, scenario.App(w.Old()))
	w = f.Orphan(w.Spec)
	hidden := pvcOf(w, "data-db-0")
	cleanup := w.Demote().Held(needsApproval, "UnreplicatedVolume")
	f.Must(survives(w, f.East, hidden))
	contains(t, fmt.Sprint(cleanup.Status.Preview.Resources), hidden.Name)
	contains(t, fmt.Sprint(cleanup.Status.Preview.Unlisted), hidden.Name)

	w.Approve(cleanup)
	objects := w.AwaitCleaned("").Status.History[0].Objects
	f.Must(errors.Join(want(!f.Exists(f.East, pvcOf(w, hidden.Name)), "the PVC is still there"),
		want(slices.ContainsFunc(objects, func(o v1alpha1.RecordedObject) bool { return o.UID == hidden.UID }), "the record lacks it: %v", objects)))
}

func TestAPVCThatAnotherPrimaryVRGSelectsHoldsTheCleanUp(t *testing.T) {
	w := beside(t).Orphan(spec{
		Name:  unique("uploads"),
		InGit: "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: uploads, namespace: NS, labels: {app: other}}, " + pvcSpec + "}",
		OnEast: `{apiVersion: ramendr.openshift.io/v1alpha1, kind: VolumeReplicationGroup, metadata: {name: NAME-other, namespace: NS},
  spec: {replicationState: primary, pvcSelector: {matchLabels: {app: other}}, s3Profiles: [s3]}}`,
	})
	w.Demote().AwaitDemoted()
	w.AwaitCleanup("held by the other VRG alone", func(c *v1alpha1.FailoverCleanup) bool {
		return strings.Contains(messages(c), "VolumeReplicationGroup "+w.Namespace+"/"+w.Name+"-other is primary")
	})
	w.Held(waiting, "VolumeGroupNotSecondary")
}

// clusterSecret gives Argo CD one more Secret for a cluster, under a name and at an address that no ManagedCluster lists.
func clusterSecret(f scenario.Fleet, c *sandbox.Cluster, name string) (address string) {
	f.Helper()
	own := kube.Named(&corev1.Secret{}, gitops, c.Name+"-cluster")
	f.Exists(f.Hub, own)
	address = strings.Replace(string(own.Data["server"]), "127.0.0.1", "localhost", 1)
	other := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: gitops, Name: unique("cluster"), Labels: own.Labels}, StringData: map[string]string{
		"name": name, "server": address, "config": strings.Replace(string(own.Data["config"]), `{"caData"`, `{"serverName": "127.0.0.1", "caData"`, 1),
	}}
	f.Must(f.Hub.Create(f.Context(), other))
	f.Cleanup(func() { f.Delete(f.Hub, other) })
	return address
}

func TestANeighbourThatKnowsTheClusterByAnotherAddressKeepsItsObject(t *testing.T) {
	f := beside(t)
	w := f.Orphan(spec{Name: unique("alias"), InGit: "{apiVersion: v1, kind: ConfigMap, metadata: {name: common, namespace: NS}}"})
	w.Repository.Commit(map[string]string{"neighbour/all.yaml": w.Fill(w.InGit)})
	f.Apply(f.Hub, strings.Replace(w.Fill(otherApplication("NAME-neighbour", "east", "neighbour")), "{name: east,", "{server: '"+clusterSecret(f, f.East, w.Name)+"',", 1))
	t.Cleanup(func() { f.Delete(f.Hub, scenario.App(w.Name+"-neighbour")) })
	f.Eventually("the neighbour lists it", func() error {
		status := f.Application(w.Name + "-neighbour").Status
		return want(len(status.Resources) > 0 && len(status.Conditions) > 0 && status.Sync.Status != "Unknown", "it is %+v", status)
	})
	contains(t, messages(w.Demote().Held(blocked, "SharedResource")), "ConfigMap "+w.Namespace+"/common", w.Name+"-neighbour")
}

func TestTwoSecretsWithOneClusterNameAreWorkedAround(t *testing.T) {
	f, w := aloneWith(t, spec{Name: unique("twice")})
	clusterSecret(f, f.East, "east")
	f.Apply(f.Hub, w.Fill(otherApplication("NAME-probe", "east", "none")))
	t.Cleanup(func() { f.Delete(f.Hub, scenario.App(w.Name+"-probe")) })
	f.AwaitText("Argo CD has seen both", func() string {
		f.Merge(f.Hub, scenario.App(w.Name+"-probe"), "metadata: {annotations: {argocd.argoproj.io/refresh: normal}}")
		return fmt.Sprint(f.Application(w.Name + "-probe").Status.Conditions)
	}, "clusters with the same name")
	contains(t, w.Demote().AwaitCleaned(byApplication).Status.MethodReason, "Two of Argo CD's Secrets")
}

func TestASecretThatPointsAtTheHomeDeletesNothingThere(t *testing.T) {
	f, w := aloneWith(t, spec{Name: unique("astray")})
	f.Merge(f.Hub, scenario.Set(w.Name), "spec: {template: {spec: {syncPolicy: null}}}")
	f.Eventually("the live copy no longer heals itself", func() error {
		return want(f.Application(w.Live()).Spec.SyncPolicy.Automated == nil, "it does")
	})
	// A restored PVC carries the old cluster's tracking id until Argo CD syncs.
	restored := pvcOf(w, "NAME-data")
	f.Merge(f.West, restored, w.Fill("metadata: {annotations: {argocd.argoproj.io/tracking-id: 'NAME-east:/PersistentVolumeClaim:NS/NAME-data'}}"))
	east := kube.Named(&corev1.Secret{}, gitops, "east-cluster")
	f.Exists(f.Hub, east)
	rename := func(name string) { f.Merge(f.Hub, east, "stringData: {name: "+name+"}") }
	rename("elsewhere")
	t.Cleanup(func() { rename("east") })
	clusterSecret(f, f.West, "east")

	cleanup := w.Demote().AwaitCleanup("at PreviewMismatch", hasReason("PreviewMismatch"))
	contains(t, messages(cleanup), "Deployment "+w.Namespace+"/"+w.Name, "wrong cluster")
	f.Must(errors.Join(w.Intact(f.West), w.Intact(f.East), want(!w.Seen.Cascaded(), "a deletion was started")))
	f.Merge(f.Hub, scenario.Set(w.Name), optOut)
	f.Eventually("nothing of ours is left", w.NothingOfOurs)
}

func TestACascadeThatWaitsOnALaterWaveStopsWhenItIsNoLongerSafe(t *testing.T) {
	t.Parallel()
	brake := func(w *scenario.Workload, c *sandbox.Cluster, finalizers string) {
		w.Merge(c, kube.Named(&corev1.ConfigMap{}, w.Namespace, "brake"), "metadata: {finalizers: "+finalizers+"}")
	}
	for reason, turn := range map[string]func(*scenario.Workload){
		"VolumeGroupNotSecondary": func(w *scenario.Workload) {
			w.SetRamen(standin.RamenOff)
			w.Eventually("the VRG is primary again", func() error {
				w.Merge(w.East, w.VRG(), "spec: {replicationState: primary}")
				return want(slices.ContainsFunc(w.Cleanups(), func(c v1alpha1.FailoverCleanup) bool { return !c.Status.Phase.Active() }), "the deletion goes on")
			})
		},
		"NoLiveCopy": func(w *scenario.Workload) {
			w.Seen.HomeMoves()
			brake(w, w.West, "[example.com/brake]")
			w.Cleanup(func() { brake(w, w.West, "null") })
			w.Delete(w.Hub, scenario.App(w.Live()))
		},
	} {
		t.Run(reason, func(t *testing.T) {
			f := beside(t)
			if reason == "VolumeGroupNotSecondary" {
				f.NeedsRamenStandIn("it stops Ramen for one workload")
			}
			w := f.Orphan(spec{Name: unique("stop"), InGit: brakeInGit})
			brake(w, w.East, "[example.com/brake]")
			pvc := protectedPVC(w)
			w.Demote().AwaitCleanup("under way", func(c *v1alpha1.FailoverCleanup) bool { return c.Status.DeletionStartedAt != nil })
			turn(w)
			w.AwaitCleanup("stopped", hasReason(reason))
			w.Must(w.NothingOfOurs())
			brake(w, w.East, "null")
			w.Throughout(2*time.Second, "the old copy keeps its volume", func() error { return survives(w, w.East, pvc) })
			w.Merge(w.Hub, scenario.Set(w.Name), optOut)
		})
	}
}

// The pod outlasts the 3 s after which a cascade that is held by a PVC is pruned.
func TestAPodThatIsSlowToStopCausesNoPrune(t *testing.T) {
	w := beside(t).UncrowdedOrphan(spec{Name: unique("slow"),
		Deployment: "spec: {template: {metadata: {labels: {" + standin.SlowToStop + ": x}}, spec: {terminationGracePeriodSeconds: 10}}}"})
	protectedPVC(w)
	var pruned atomic.Bool
	scenario.Observe(w.Fleet, w.Hub, scenario.App(""), func(app *unstructured.Unstructured, _ bool) {
		if app.GetName() == w.Old() && app.Object["operation"] != nil {
			pruned.Store(true)
		}
	})
	status := w.Demote().AwaitCleaned(byDecision).Status
	w.Must(errors.Join(want(!pruned.Load(), "there was a prune"),
		want(status.FinishedAt.Sub(status.History[0].Time.Time) > 8*time.Second, "the pod did not take its 10 s")))
}
