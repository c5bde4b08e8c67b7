package standin

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
)

// SnapshotTrouble is a label on a PVC. With "fails" storage reports an error for its snapshots, and with "hangs" nothing at all.
const SnapshotTrouble = "standin.test/snapshot"

const contentProtection = "snapshot.storage.kubernetes.io/volumesnapshotcontent-bound-protection"

// The kinds of a snapshot.
var (
	SnapshotKind = schema.FromAPIVersionAndKind("snapshot.storage.k8s.io/v1", "VolumeSnapshot")
	contentKind  = schema.FromAPIVersionAndKind("snapshot.storage.k8s.io/v1", "VolumeSnapshotContent")
)

type contentStatus struct {
	SnapshotHandle string        `json:"snapshotHandle,omitempty"`
	CreationTime   int64         `json:"creationTime,omitempty"`
	RestoreSize    int64         `json:"restoreSize,omitempty"`
	ReadyToUse     bool          `json:"readyToUse"`
	Error          *contentError `json:"error,omitempty"`
}

type contentError struct {
	Message string `json:"message"`
}

// StartSnapshotter is a stand-in for the CSI snapshotter sidecar and its driver, which serve the contents that the real
// snapshot controller makes. A snapshot is a clone, as in ceph-csi, so no resync touches it.
func (d Driver) StartSnapshotter(ctx context.Context) {
	loop(ctx, "snapshotter", d.serveContent, on(d.Cluster, kube.Untyped(contentKind, "", ""), itself))
}

func (d Driver) serveContent(ctx context.Context, name key) error {
	var content struct {
		Spec struct {
			DeletionPolicy string
			Source         struct{ VolumeHandle string }
		}
		Status contentStatus
	}
	o, err := readAs(ctx, d.Cluster.Cache, contentKind, name, &content)
	if err != nil {
		return client.IgnoreNotFound(err)
	}
	clone := Volume{Cluster: d.Name, Handle: name.Name}
	if o.GetDeletionTimestamp() != nil {
		if content.Spec.DeletionPolicy == "Delete" {
			d.Storage.remove(clone)
		}
		if !controllerutil.RemoveFinalizer(o, contentProtection) {
			return nil
		}
		return client.IgnoreNotFound(d.Cluster.Update(ctx, o))
	}
	if content.Status.ReadyToUse {
		return nil
	}
	pv, pvc, err := d.sourceOf(ctx, content.Spec.Source.VolumeHandle)
	status := contentStatus{SnapshotHandle: clone.Handle, CreationTime: time.Now().UnixNano(), RestoreSize: pv.Spec.Capacity.Storage().Value(), ReadyToUse: true}
	switch trouble := pvc.Labels[SnapshotTrouble]; {
	case err != nil:
		return err
	case trouble == "hangs", trouble == "fails" && content.Status.Error != nil:
		return again(time.Second)
	case trouble == "fails":
		status = contentStatus{Error: &contentError{Message: "Failed to create snapshot: the pool is full"}}
	default:
		d.Storage.clone(d.volumeBehind(pv), clone)
	}
	return client.IgnoreNotFound(d.Cluster.Status().Patch(ctx, o, statusPatch(status)))
}

// sourceOf goes by the handle, which this driver makes the PV's name.
func (d Driver) sourceOf(ctx context.Context, handle string) (*corev1.PersistentVolume, *PVC, error) {
	pv, pvc := &corev1.PersistentVolume{}, &PVC{}
	err := d.Cluster.Cache.Get(ctx, key{Name: handle}, pv)
	if err == nil && pv.Spec.ClaimRef != nil {
		err = client.IgnoreNotFound(d.Cluster.Cache.Get(ctx, key{Namespace: pv.Spec.ClaimRef.Namespace, Name: pv.Spec.ClaimRef.Name}, pvc))
	}
	return pv, pvc, err
}

// populate copies a snapshot's bytes into the volume of a PVC that names it as its source.
func (d Driver) populate(ctx context.Context, pvc *PVC, pv *corev1.PersistentVolume) error {
	source := pvc.Spec.DataSource
	if source == nil || source.Kind != SnapshotKind.Kind {
		return nil
	}
	var snapshot struct {
		Status struct {
			BoundVolumeSnapshotContentName string
			ReadyToUse                     bool
		}
	}
	if _, err := readAs(ctx, d.Cluster, SnapshotKind, key{Namespace: pvc.Namespace, Name: source.Name}, &snapshot); err != nil {
		return err
	}
	if !snapshot.Status.ReadyToUse {
		return again(time.Second)
	}
	d.Storage.clone(Volume{Cluster: d.Name, Handle: snapshot.Status.BoundVolumeSnapshotContentName}, d.volumeBehind(pv))
	return nil
}
