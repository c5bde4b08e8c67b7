package standin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
)

const (
	// Provisioner names the storage stand-in's driver.
	Provisioner = "rbd.standin.test"
	// NotDemoted is a label on a claim. While it is there, storage does not get to demoting the claim's volume.
	NotDemoted = "standin.test/not-demoted"
)

// StartProvisioner runs a stand-in for a CSI driver of every class. The real controller binds its volumes.
func StartProvisioner(ctx context.Context, cluster *kube.API) {
	loop(ctx, "provisioner", func(ctx context.Context, name key) error {
		var claim corev1.PersistentVolumeClaim
		if err := cluster.Cache.Get(ctx, name, &claim); err != nil || claim.Status.Phase != corev1.ClaimPending || claim.DeletionTimestamp != nil {
			return client.IgnoreNotFound(err)
		}
		return client.IgnoreAlreadyExists(cluster.Create(ctx, volumeFor(&claim)))
	}, on(cluster, &corev1.PersistentVolumeClaim{}, itself))

	loop(ctx, "reclaimer", func(ctx context.Context, name key) error {
		var volume corev1.PersistentVolume
		err := cluster.Cache.Get(ctx, name, &volume)
		if err == nil && volume.Status.Phase == corev1.VolumeReleased && volume.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimDelete {
			err = cluster.Delete(ctx, &volume, client.Preconditions{ResourceVersion: &volume.ResourceVersion})
		}
		return client.IgnoreNotFound(err)
	}, on(cluster, &corev1.PersistentVolume{}, itself))
}

func volumeFor(claim *corev1.PersistentVolumeClaim) *corev1.PersistentVolume {
	name := cmp.Or(claim.Spec.VolumeName, "pvc-"+string(claim.UID))
	return &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{"pv.kubernetes.io/provisioned-by": Provisioner}},
		Spec: corev1.PersistentVolumeSpec{
			Capacity: claim.Spec.Resources.Requests, AccessModes: claim.Spec.AccessModes, VolumeMode: claim.Spec.VolumeMode,
			StorageClassName: ptr.Deref(claim.Spec.StorageClassName, ""), PersistentVolumeReclaimPolicy: corev1.PersistentVolumeReclaimDelete,
			ClaimRef:               &corev1.ObjectReference{APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID},
			PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: Provisioner, VolumeHandle: name}},
		},
	}
}

var replicationKind = schema.FromAPIVersionAndKind("replication.storage.openshift.io/v1alpha1", "VolumeReplication")

type replicationStatus struct {
	State              string             `json:"state"`
	ObservedGeneration int64              `json:"observedGeneration"`
	LastSyncTime       metav1.Time        `json:"lastSyncTime"`
	Conditions         []metav1.Condition `json:"conditions"`
}

// StartMirroring runs a stand-in for the storage that real Ramen drives. It promotes and demotes a volume at once,
// and moves no data. A VolumeReplication has the name of its claim.
func StartMirroring(ctx context.Context, cluster *kube.API) {
	loop(ctx, "mirroring", func(ctx context.Context, name key) error {
		var claim corev1.PersistentVolumeClaim
		var replication struct {
			Spec   struct{ ReplicationState string }
			Status replicationStatus
		}
		o, err := readAs(ctx, cluster.Cache, replicationKind, name, &replication)
		if err != nil || replication.Status.ObservedGeneration == o.GetGeneration() {
			return client.IgnoreNotFound(err)
		}
		status := replicationStatus{State: "Primary", ObservedGeneration: o.GetGeneration(), LastSyncTime: metav1.Now()}
		if replication.Spec.ReplicationState != "primary" {
			if err := client.IgnoreNotFound(cluster.Cache.Get(ctx, name, &claim)); err != nil || claim.Labels[NotDemoted] != "" {
				return err
			}
			status.State = "Secondary"
		}
		for kind, is := range map[string]bool{"Validated": true, "Completed": true, "Degraded": false, "Resyncing": false} {
			status.Conditions = append(status.Conditions, conditionOf(kind, is, status.State, o.GetGeneration()))
		}
		return client.IgnoreNotFound(cluster.Status().Patch(ctx, o, statusPatch(status)))
	}, on(cluster, kube.Untyped(replicationKind, "", ""), itself), on(cluster, &corev1.PersistentVolumeClaim{}, itself))
}

func conditionOf(kind string, is bool, reason string, generation int64) metav1.Condition {
	condition := metav1.Condition{Type: kind, Status: metav1.ConditionFalse, Reason: reason, ObservedGeneration: generation, LastTransitionTime: metav1.Now()}
	if is {
		condition.Status = metav1.ConditionTrue
	}
	return condition
}

// readAs reads an object of a kind that has no Go type here, and fills a type that knows a part of it.
func readAs(ctx context.Context, from client.Reader, kind schema.GroupVersionKind, name key, part any) (*unstructured.Unstructured, error) {
	o := kube.Untyped(kind, name.Namespace, name.Name)
	if err := from.Get(ctx, name, o); err != nil {
		return nil, err
	}
	return o, fill(o, part)
}

func fill(o runtime.Object, part any) error {
	data, err := json.Marshal(o)
	return errors.Join(err, json.Unmarshal(data, part))
}

// statusPatch puts a status in place of an object's present one.
func statusPatch(status any) client.Patch {
	type operation struct {
		Op    string `json:"op"`
		Path  string `json:"path"`
		Value any    `json:"value"`
	}
	// The stand-ins' own types always encode.
	data, _ := json.Marshal([]operation{{Op: "add", Path: "/status", Value: status}})
	return client.RawPatch(types.JSONPatchType, data)
}
