package scenario

import (
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

// The bytes of a volume before a failover.
const (
	SyncedWrite = "order 1"
	LostWrite   = "orders 1 and 2"
)

// KeepsData is the merge patch by which a DRPC asks for snapshots.
const KeepsData = "metadata: {annotations: {" + v1alpha1.KeepDataAnnotation + ": 7d}}"

// WriteAfterTheLastSync leaves SyncedWrite in a PVC's replica, and LostWrite on east alone.
func (w *Workload) WriteAfterTheLastSync(pvc string) {
	w.Helper()
	w.write(w.East, w.Fill(pvc), SyncedWrite)
	w.Must(w.East.WriteVolumeUnsynced(w.ctx(), w.Namespace, w.Fill(pvc), LostWrite))
}

// AwaitWriteLost waits until the new home runs without that write, and the resync has destroyed it in the old volume too.
func (w *Workload) AwaitWriteLost(pvc string) {
	w.Helper()
	w.awaitRunningWith(w.West, w.Fill(pvc), SyncedWrite)
	w.Eventually("the resync has overwritten the old volume", func() error {
		synced, err := w.Synced(w.ctx(), w.Namespace, w.Fill(pvc))
		return errors.Join(err, Want(synced, "it has not"))
	})
}

// Snapshots gives all the VolumeSnapshots in the workload's namespace on a cluster.
func (w *Workload) Snapshots(c *sandbox.Cluster) []unstructured.Unstructured {
	w.Helper()
	var list unstructured.UnstructuredList
	list.SetGroupVersionKind(standin.SnapshotKind)
	w.Must(c.List(w.ctx(), &list, client.InNamespace(w.Namespace)))
	return list.Items
}

// Restore runs `restore --apply` on the old cluster, and gives the bytes of the new PVCs, and what the command said.
func (w *Workload) Restore() (data []string, said Output) {
	w.Helper()
	said = w.Command("", "restore", w.Name, "--context", w.From().Name, "--apply")
	w.Must(Want(said.Code == 0 && strings.Contains(said.Stdout, "-restored"), "restore said %+v", said))
	w.Eventually("the restored PVCs are bound", func() error {
		var pvcs corev1.PersistentVolumeClaimList
		err := w.From().List(w.ctx(), &pvcs, client.InNamespace(w.Namespace), client.HasLabels{v1alpha1.RestoredFromLabel})
		data = nil
		for _, pvc := range pvcs.Items {
			bytes, readErr := w.From().ReadVolume(w.ctx(), pvc.Namespace, pvc.Name)
			data, err = append(data, bytes), errors.Join(err, readErr)
		}
		return err
	})
	return data, said
}

// KeepAct brings back the write that a failover lost.
func KeepAct(f Fleet, name string) {
	f.Helper()
	f.Use(sandbox.Snapshots)
	w := f.Workload(Spec{Name: name, Version: f.NewestRamen(), DRPC: KeepsData}).Deploy()
	f.Cleanup(w.Forget)
	w.WriteAfterTheLastSync("NAME-data")
	f.Logf("The DRPC of %s asks to keep its data for 7 days. Its volume on east holds %q; the last sync took only %q.", name, LostWrite, SyncedWrite)
	w.Disaster()
	w.Rejoin()
	w.AwaitCleaned("")
	w.AwaitWriteLost("NAME-data")
	f.Logf("The old copy is cleaned up, and the resync has overwritten its volume. Both clusters now hold %q.", SyncedWrite)
	data, said := w.Restore()
	f.Logf("$ failover-cleanup restore %s --context east --apply\n%s%s", name, said.Stderr, said.Stdout)
	f.Must(Want(fmt.Sprint(data) == fmt.Sprint([]string{LostWrite}), "the restored PVCs hold %q", data))
	f.Logf("The new PVC holds %q.", data[0])
}
