package e2e

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/test/kube"
	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

func dataPVC(w *scenario.Workload) *corev1.PersistentVolumeClaim {
	return kube.Named(&corev1.PersistentVolumeClaim{}, w.Namespace, w.Name+"-data")
}

func deploymentOf(w *scenario.Workload) *appsv1.Deployment {
	return kube.Named(&appsv1.Deployment{}, w.Namespace, w.Name)
}

// This is what Ramen asks of a person, and so what the add-on must do for them.
func TestRamenWaitsForADiscoveredApplicationToBeRemovedByHand(t *testing.T) {
	eachRamen(t, func(t *testing.T, f scenario.Fleet, version standin.RamenVersion) {
		w := f.Workload(spec{Name: unique("byhand"), Version: version, Discovered: true}).Deploy()
		t.Cleanup(w.Forget)
		w.FailOver(f.West)
		w.AwaitUser(ramenv1.FailedOver)
		w.AwaitRunningOn(f.West)

		f.Merge(f.East, dataPVC(w), "metadata: {labels: {"+standin.NotDemoted+": slow}}")
		f.Delete(f.East, deploymentOf(w))
		f.Delete(f.East, dataPVC(w))
		w.AwaitNoPods(f.East)
		f.Throughout(2*time.Second, "the PVC is held until storage has demoted it", func() error {
			return errors.Join(want(f.Exists(f.East, dataPVC(w)), "it has gone"), want(!w.PeerReady(), "the DRPC is PeerReady"))
		})
		f.Merge(f.East, dataPVC(w), "metadata: {labels: {"+standin.NotDemoted+": null}}")
		w.AwaitPeerReady(ramenv1.FailedOver)
		w.AwaitProtectedOn(f.West)

		w = w.Reversed()
		w.Relocate(f.East)
		w.AwaitUser(ramenv1.Relocating)
		f.Delete(f.West, deploymentOf(w))
		w.AwaitNoPods(f.West)
		f.Throughout(2*time.Second, "a relocation waits for the PVC too", func() error {
			return want(!f.Exists(f.East, deploymentOf(w)), "the workload has started on east")
		})
		f.Delete(f.West, dataPVC(w))
		w.AwaitPeerReady(ramenv1.Relocated)
		w.AwaitRunningOn(f.East)
		w.AwaitProtectedOn(f.East)
	})
}

const approvedAhead = `metadata: {annotations: {cleanup.open-cluster-management.io/approve: "DiscoveredApplication,OnlyRunningCopy"}}`

// approvedDiscovered needs a Ramen that restores it.
var approvedDiscovered = spec{Discovered: true, DRPC: approvedAhead, Version: standin.NewerRamen}

const (
	podOnPVC = `containers: [{name: app, image: busybox}], volumes: [{name: data, persistentVolumeClaim: {claimName: NAME-data}}]`
	// manyShapes has every built-in way to use a PVC, in two namespaces, and one object that only the selector covers.
	manyShapes = `
{apiVersion: v1, kind: Pod, metadata: {name: bare, namespace: NS, labels: {app: NAME, role: bare}}, spec: {` + podOnPVC + `}}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: nightly, namespace: NS, labels: {app: NAME}}
spec: {schedule: '0 3 * * *', jobTemplate: {spec: {template: {spec: {restartPolicy: Never, ` + podOnPVC + `}}}}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db, namespace: NS-db, labels: {app: NAME}}
spec:
  selector: {matchLabels: {app: NAME}}
  template: {metadata: {labels: {app: NAME}}, spec: {containers: [{name: db, image: busybox}]}}
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: NS, labels: {app: NAME}}}`
	bystanders = `
{apiVersion: v1, kind: Secret, metadata: {name: password, namespace: NS, labels: {app: NAME}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: other, namespace: NS}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: other, namespace: NS}
spec: {selector: {matchLabels: {app: other}}, template: {metadata: {labels: {app: other}}, spec: {containers: [{name: app, image: busybox}]}}}`
)

func TestADiscoveredApplicationFailsOverRelocatesAndFailsBack(t *testing.T) {
	eachRamen(t, func(t *testing.T, f scenario.Fleet, version standin.RamenVersion) {
		w := f.Workload(spec{
			Name: unique("found"), Version: version, Discovered: true, InGit: manyShapes, OnEast: bystanders, Deployment: "metadata: {labels: {app: NAME}}",
			DRPC: "spec: {protectedNamespaces: [NS, NS-db], kubeObjectProtection: {captureInterval: 20s, kubeObjectSelector: {matchLabels: {app: NAME}}}}",
		})
		f.Apply(f.East, sandbox.Namespace(w.Namespace+"-db"))
		f.Apply(f.West, sandbox.Namespace(w.Namespace+"-db"))
		t.Cleanup(w.Deploy().Forget)
		dbPVC := w.Namespace + "-db/data-db-0"
		awaitReplicated(w, f.East, dbPVC)
		others := w.Keeps(f.East, bystanders)

		w.FailOver(f.West)
		w.AwaitUser(ramenv1.FailedOver)
		w.AwaitRunningOn(f.West)
		w.Watch()
		asked := w.Held(needsApproval, "DiscoveredApplication")
		contains(t, f.Command("", "explain", asked.Name).Stdout,
			"CronJob "+w.Namespace+"/nightly", "Pod "+w.Namespace+"/bare", "PersistentVolumeClaim "+dbPVC, "Secrets")
		w.Approve(asked)
		w.AwaitCleaned(v1alpha1.MethodAgent)
		w.AwaitPeerReady(ramenv1.FailedOver)
		w.AwaitProtectedOn(f.West)
		w.CheckInvariants()
		f.Must(others())
		restored := kube.Named(&appsv1.StatefulSet{}, w.Namespace+"-db", "db")
		w.Exists(f.West, restored)
		w.AwaitCaptureSince(f.West, restored.CreationTimestamp.Time)

		back := w.Reversed()
		back.Watch()
		w.Relocate(f.East)
		back.AwaitUser(ramenv1.Relocating)
		back.Approve(back.Held(needsApproval, "DiscoveredApplication", "OnlyRunningCopy"))
		// With no live copy to compare, what only the selector covers stays.
		back.AwaitCleaned(v1alpha1.MethodAgent, "settings")
		w.AwaitPeerReady(ramenv1.Relocated)
		w.AwaitRunningOn(f.East)
		awaitReplicated(w, f.East, dbPVC, w.Namespace+"/"+w.Name+"-data")

		f.Merge(f.Hub, w.DRPCObject(), approvedAhead)
		w.FailOver(f.West)
		w.AwaitPeerReady(ramenv1.FailedOver)
		w.AwaitRunningOn(f.West)
		record := w.AwaitCleanup("Cleaned again", func(c *v1alpha1.FailoverCleanup) bool {
			return c.Name != asked.Name && c.Status.Phase == v1alpha1.PhaseCleaned
		}).Status.History
		contains(t, fmt.Sprint(record[0].StandingApproval), "DiscoveredApplication")
		f.Must(errors.Join(others(), want(!f.Exists(f.East, deploymentOf(w)), "the old Deployment is still there")))
	})
}

// awaitReplicated waits until a cluster's primary VRG has saved these PVCs, given as namespace/name.
func awaitReplicated(w *scenario.Workload, c *sandbox.Cluster, pvcs ...string) {
	w.Helper()
	w.AwaitProtectedOn(c)
	w.Eventually(fmt.Sprint("the VRG on ", c.Name, " protects ", pvcs), func() (err error) {
		vrg := w.VRG()
		w.Exists(c, vrg)
		for _, pvc := range pvcs {
			err = errors.Join(err, want(slices.ContainsFunc(vrg.Status.ProtectedPVCs, func(p ramenv1.ProtectedPVC) bool {
				return p.Namespace+"/"+p.Name == pvc && meta.IsStatusConditionTrue(p.Conditions, standin.ClusterDataProtected)
			}), "it lacks %s", pvc))
		}
		return err
	})
}

func TestTheDemosActOfADiscoveredApplication(t *testing.T) {
	scenario.DiscoveredAct(beside(t), unique("ledger"))
}
