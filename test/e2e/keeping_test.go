package e2e

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/test/kube"
	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

// keeping gives a workload that runs on east, and whose DRPC asks for snapshots and needs no approval.
func keeping(f scenario.Fleet, s spec) *scenario.Workload {
	f.Helper()
	f.Use(sandbox.Snapshots)
	s.Name, s.QuickPoll = unique("keep"), true
	s.DRPC = "{metadata: {annotations: {" + v1alpha1.KeepDataAnnotation + ": 7d, " + v1alpha1.ApproveAnnotation + ": 'DiscoveredApplication,OnlyRunningCopy,RamenHasFinished'}}"
	if s.Discovered {
		s.DRPC += ", spec: {kubeObjectProtection: {captureInterval: 30s}}"
	}
	if s.DRPC += "}"; s.Version == standin.PlainRamen {
		s.Version = f.NewestRamen()
	}
	w := f.Workload(s)
	f.Cleanup(w.Forget)
	return w.Deploy()
}

// eachKindAndVersion plays all in the soak and on real Ramen, and otherwise the one kind on the newer stand-in.
func eachKindAndVersion(t *testing.T, everyday string, play func(*testing.T, spec)) {
	t.Parallel()
	for _, kind := range ofEachKind {
		for _, version := range shared.RamenVersions() {
			if soak || shared.RealRamen() || kind.name == everyday && version == standin.NewerRamen {
				t.Run(fmt.Sprint(kind.name, " on ", version), func(t *testing.T) { play(t, kind.of(spec{Version: version})) })
			}
		}
	}
}

func restoresTheLostWrite(w *scenario.Workload) {
	w.Helper()
	data, _ := w.Restore()
	w.Must(want(len(data) > 0 && !slices.ContainsFunc(data, func(bytes string) bool { return bytes != scenario.LostWrite }), "the restored PVCs hold %q", data))
}

func TestTheWriteThatAHubLossFailoverLostComesBack(t *testing.T) {
	eachKindAndVersion(t, "in the pull model", func(t *testing.T, s spec) {
		f := withDeliveries(inDisaster(t))
		w := keeping(f, s)
		w.WriteAfterTheLastSync("NAME-data")
		w.FailOverInDisaster()
		w.AwaitCleaned("")
		w.AwaitMended()
		w.AwaitWriteLost("NAME-data")
		restoresTheLostWrite(w)
		contains(t, f.Command("", "history", "-n", w.HubNamespace()).Stdout, w.Fill("PVC NS/NAME-data: kept in VolumeSnapshot failover-cleanup-"))

		if w.AwaitProtectedOn(f.West); w.Discovered && f.RealRamen() {
			w.AwaitCaptureSince(f.West, time.Now())
		}
		kept := len(w.Snapshots(f.East))
		w.Seen.HomeMoves()
		w.Relocate(f.East)
		w.AwaitPeerReady(ramenv1.Relocated)
		w.AwaitRunningOn(f.East)
		f.Must(want(len(w.Snapshots(f.East)) == kept && len(w.Snapshots(f.West)) == 0, "after the failback, east has %d of %d snapshots, and west %d",
			len(w.Snapshots(f.East)), kept, len(w.Snapshots(f.West))))
		restoresTheLostWrite(w)
	})
}

// Argo CD or OCM may delete the PVC first. The record must then say so.
func TestAfterAnOrdinaryFailoverTheRecordIsTruthful(t *testing.T) {
	eachKindAndVersion(t, "in the push model", func(t *testing.T, s spec) {
		f := withDeliveries(beside(t))
		// A real pod takes a moment to stop, and a real ApplicationSet polls every three minutes.
		s.Deployment = "spec: {template: {metadata: {labels: {" + standin.SlowToStop + ": 'true'}}, spec: {terminationGracePeriodSeconds: 3}}}"
		if !s.Pull {
			s.Set = neverPolls
		}
		w := keeping(f, s)
		w.WriteAfterTheLastSync("NAME-data")
		w.FailOver(f.West)
		volumes := w.AwaitMoveFinished(ramenv1.ActionFailover).Status.Volumes
		w.AwaitWriteLost("NAME-data")
		f.Must(want(len(volumes) == 1 && volumes[0].PVC == w.Name+"-data", "the record has %+v", volumes))
		t.Logf("the PVC was %s %s", volumes[0].Result, volumes[0].Why)
		if volumes[0].Result == v1alpha1.ResultKept {
			restoresTheLostWrite(w)
			return
		}
		isSure := w.Discovered || !w.Pull && w.Subscribed == nil && w.Version == standin.NewerRamen
		f.Must(want(!isSure && volumes[0].Why != "", "the PVC was missed: %s", volumes[0].Why))
	})
}

const scratchPVC = `
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: scratch, namespace: NS}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}}`

// Only what was due is deleted, by a right that names it. The bystander has all our marks but the name.
func TestAnUnreplicatedPVCThatWasApprovedByMistakeComesBackUntilItsSnapshotExpires(t *testing.T) {
	f := beside(t)
	w := keeping(f, spec{InGit: scratchPVC, Set: "spec: {syncPolicy: {preserveResourcesOnDeletion: true}}"})
	f.Eventually("the PVC takes a write", func() error { return f.East.WriteVolume(t.Context(), w.Namespace, "scratch", "the only copy") })
	f.Apply(f.East, w.Fill(`{apiVersion: snapshot.storage.k8s.io/v1, kind: VolumeSnapshot, spec: {source: {persistentVolumeClaimName: scratch}},
  metadata: {name: theirs, namespace: NS, labels: {`+v1alpha1.KeptLabel+`: abc}, annotations: {`+v1alpha1.ExpiresAnnotation+`: '2020-01-01T00:00:00Z'}}}`))
	w.Abandon()
	w.AwaitReason(needsApproval, "UnreplicatedVolume", "kept for 7 days")
	w.ApproveUntilCleaned()
	data, _ := w.Restore()
	f.Must(want(slices.Contains(data, "the only copy"), "the restored PVCs hold %q", data))
	f.AwaitText("status", func() string { return f.Command("", "status").Stdout }, "Kept from old copies", "east: ")
	f.AwaitMetric(f.Leader(), `failover_cleanup_kept_snapshot_bytes{cluster="east"}`, atLeast(3<<30))

	ours := slices.DeleteFunc(w.Snapshots(f.East), func(s unstructured.Unstructured) bool { return s.GetName() == "theirs" })
	f.Must(f.AgentCannotWrite(f.East, &ours[0], kube.Untyped(standin.SnapshotKind, w.Namespace, "theirs")))
	for _, snapshot := range ours {
		f.Merge(f.East, &snapshot, fmt.Sprintf("metadata: {annotations: {%s: '%s'}}", v1alpha1.ExpiresAnnotation, time.Now().UTC().Format(time.RFC3339)))
	}
	f.Eventually("just ours have gone", func() error {
		left := w.Snapshots(f.East)
		return want(len(left) == 1 && left[0].GetName() == "theirs", "%d are left", len(left))
	})
}

func TestSnapshotsExpireUnderTheNextHub(t *testing.T) {
	f := inDisaster(t)
	w := keeping(f, spec{Discovered: true})
	w.FailOver(f.West)
	w.AwaitCleaned(v1alpha1.MethodAgent)
	cleanup, move := w.Cleanups()[0], w.AwaitMoveFinished(ramenv1.ActionFailover)
	records := func() string {
		return f.Command("", "moves", w.Name, "-o", "csv").Stdout + strings.Join(slices.DeleteFunc(strings.Split(f.Command("", "history", "-o", "csv").Stdout, "\n"),
			func(row string) bool { return !strings.Contains(row, cleanup.Name) }), "\n")
	}
	before := records()
	contains(t, before, move.Name, w.Fill("NAME-data"), "failover-cleanup-")

	w.Until(scenario.EastIsLost)
	w.Until(scenario.HubIsRestored)
	f.AwaitText("the restored records", records, before)
	f.Eventually("they have their status again", func() error {
		return want(f.Exists(f.Hub, &cleanup) && cleanup.Status.Phase == v1alpha1.PhaseCleaned && f.Exists(f.Hub, move) && move.Status.Phase == v1alpha1.MoveFinished,
			"they are %q and %q", cleanup.Status.Phase, move.Status.Phase)
	})
	w.Until(scenario.EastIsBack)
	snapshots := w.Snapshots(f.East)
	f.Must(want(len(snapshots) > 0, "the snapshots went with the hub"))
	for _, snapshot := range snapshots {
		f.Merge(f.East, &snapshot, fmt.Sprintf("metadata: {annotations: {%s: '%s'}}", v1alpha1.ExpiresAnnotation, time.Now().UTC().Format(time.RFC3339)))
	}
	f.Eventually("they have expired", func() error { return want(len(w.Snapshots(f.East)) == 0, "they have not") })
	f.Must(want(len(w.Moves()) == 1 && len(w.Cleanups()) == 1, "the restore brought %d moves and %d clean-ups", len(w.Moves()), len(w.Cleanups())))
}

func TestADiscoveredApplicationComesBackFromItsSavedManifests(t *testing.T) {
	f := beside(t)
	w := f.Workload(spec{Name: unique("saved"), Version: f.NewestRamen(), Discovered: true, DRPC: approvedAhead}).Deploy()
	t.Cleanup(w.Forget)
	w.FailOver(f.West)
	w.AwaitCleaned(v1alpha1.MethodAgent)
	deployment := kube.Named(&appsv1.Deployment{}, w.Namespace, w.Name)
	f.Delete(f.West, deployment)
	w.AwaitNoPods(f.West)

	printed := f.Command("", "restore", w.Name, "--context", "east", "--manifests").Stdout
	contains(t, printed, "kind: Deployment", "kind: PersistentVolumeClaim")
	f.Must(want(!strings.Contains(printed, "uid:") && !strings.Contains(printed, "volumeName:"), "the manifests are tied to east:\n%s", printed))
	applied := f.Command("", "restore", w.Name, "--context", "east", "--manifests", "--apply", "--to-context", "west")
	contains(t, applied.Stdout, w.Fill("Deployment NS/NAME created"), w.Fill("PersistentVolumeClaim NS/NAME-data exists"))
	f.Eventually("it runs again", func() error {
		return want(f.Exists(f.West, deployment) && deployment.Status.ReadyReplicas == 1, "it does not")
	})
	contains(t, f.Command("", "restore", w.Name, "--context", "east", "--manifests", "--as", "tenant").Stderr, "forbidden")
}

func TestDataThatIsNotKeptAsksWithItsCause(t *testing.T) {
	t.Parallel()
	for name, row := range map[string]struct {
		spec            spec
		says, checkSays string
	}{
		"a snapshot that fails": {spec: spec{PVC: "metadata: {labels: {" + standin.SnapshotTrouble + ": fails}}"}, says: "the pool is full"},
		"a full quota": {says: "quota", checkSays: "has no room for it", spec: spec{
			OnEast: "{apiVersion: v1, kind: ResourceQuota, metadata: {name: few, namespace: NS}, spec: {hard: {count/volumesnapshots.snapshot.storage.k8s.io: '0'}}}",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			f := beside(t)
			w := keeping(f, discoveredAs(row.spec))
			if quota := kube.Named(&corev1.ResourceQuota{}, w.Namespace, "few"); f.Exists(f.East, quota) {
				// The sandbox runs no quota controller, and admission goes by the status.
				quota.Status = corev1.ResourceQuotaStatus{Hard: quota.Spec.Hard, Used: quota.Spec.Hard}
				f.Must(f.East.Status().Update(t.Context(), quota))
				contains(t, f.Command("", "check", "--cluster", "east=context:east", "--cluster", "west=context:west").Stdout, w.Fill("ResourceQuota NS/few ")+row.checkSays)
			}
			w.FailOver(f.West)
			w.AwaitReason(needsApproval, "DataNotKept", w.Fill("no snapshot of PVC NS/NAME-data"), row.says)
			f.Must(w.Intact(f.East))
			contains(t, f.Command("", "explain", w.Name).Stdout, "DataNotKept: ", row.says)
			w.ApproveUntilCleaned()
			w.AwaitMended()
			var pvcs corev1.PersistentVolumeClaimList
			err := f.East.List(t.Context(), &pvcs, client.InNamespace(w.Namespace))
			f.Must(errors.Join(err, want(len(w.Snapshots(f.East))+len(pvcs.Items) == 0, "an unready snapshot is left, or holds the PVC")))
		})
	}
}
