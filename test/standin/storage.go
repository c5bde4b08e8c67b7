package standin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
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
	// NotDemoted is a label on a PVC. While it is there, storage does not get to demoting the PVC's volume.
	NotDemoted = "standin.test/not-demoted"
	// SameVolumes is a label on a Namespace. Its PVCs then get the same PV on each cluster, as if Ramen had restored them.
	SameVolumes = "standin.test/same-volumes"
)

// Driver is a stand-in for one cluster's CSI driver, of every storage class, with its sidecars.
type Driver struct {
	Cluster *kube.API
	// Name is the cluster's.
	Name    string
	Storage *Storage
}

// Start provisions, attaches and deletes volumes until ctx ends. The real controller binds them.
func (d Driver) Start(ctx context.Context) {
	loop(ctx, "provisioner", d.provision, on(d.Cluster, &PVC{}, itself))
	loop(ctx, "reclaimer", d.reclaim, on(d.Cluster, &corev1.PersistentVolume{}, itself))
	startAttacher(ctx, d.Cluster)
}

// provision also makes a PV that a PVC names, so that a scenario can plant both copies of a replicated PVC.
func (d Driver) provision(ctx context.Context, name key) error {
	var pvc PVC
	if err := d.Cluster.Cache.Get(ctx, name, &pvc); err != nil || pvc.Status.Phase != corev1.ClaimPending || pvc.DeletionTimestamp != nil {
		return client.IgnoreNotFound(err)
	}
	var namespace corev1.Namespace
	if err := d.Cluster.Get(ctx, key{Name: pvc.Namespace}, &namespace); err != nil {
		return client.IgnoreNotFound(err)
	}
	if namespace.Labels[SameVolumes] != "" && pvc.Spec.VolumeName == "" {
		pvc.Spec.VolumeName = "pvc-" + pvc.Namespace + "-" + pvc.Name
	}
	wanted := volumeFor(&pvc)
	err := d.Cluster.Cache.Get(ctx, client.ObjectKeyFromObject(wanted), &corev1.PersistentVolume{})
	switch {
	case apierrors.IsNotFound(err):
		if err = d.populate(ctx, &pvc, wanted); err == nil {
			err = client.IgnoreAlreadyExists(d.Cluster.Create(ctx, wanted))
		}
	case err == nil && isOverdue(&pvc):
		// The binder may have met the PVC before its PV, and would look again only after 15 s.
		err = client.IgnoreNotFound(d.Cluster.Merge(ctx, &pvc, fmt.Sprintf(`metadata: {annotations: {%s: "%d"}}`, bindAgain, time.Now().Unix())))
	}
	if err != nil || pvc.Spec.VolumeName == "" {
		return err
	}
	return again(time.Second)
}

const bindAgain = "standin.test/bind-again"

// isOverdue reports whether a PVC that names its PV should be bound by now, and may still come to be.
func isOverdue(pvc *PVC) bool {
	age := time.Since(pvc.CreationTimestamp.Time)
	return pvc.Spec.VolumeName != "" && age > time.Second && age < time.Minute
}

func (d Driver) reclaim(ctx context.Context, name key) error {
	var pv corev1.PersistentVolume
	err := d.Cluster.Cache.Get(ctx, name, &pv)
	if err != nil || pv.Status.Phase != corev1.VolumeReleased || pv.Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimDelete || pv.DeletionTimestamp != nil {
		return client.IgnoreNotFound(err)
	}
	d.Storage.remove(d.volumeBehind(&pv))
	return client.IgnoreNotFound(d.Cluster.Delete(ctx, &pv, client.Preconditions{ResourceVersion: &pv.ResourceVersion}))
}

// VolumeOf gives the volume behind a PVC. One that has no PV yet is NotFound.
func (d Driver) VolumeOf(ctx context.Context, from client.Reader, pvc *corev1.PersistentVolumeClaim) (Volume, error) {
	if pvc.Spec.VolumeName == "" {
		return Volume{}, apierrors.NewNotFound(corev1.Resource("persistentvolumes"), "of PVC "+pvc.Name)
	}
	var pv corev1.PersistentVolume
	if err := from.Get(ctx, key{Name: pvc.Spec.VolumeName}, &pv); err != nil {
		return Volume{}, err
	}
	return d.volumeBehind(&pv), nil
}

func (d Driver) volumeBehind(pv *corev1.PersistentVolume) Volume {
	if pv.Spec.CSI == nil {
		return Volume{Cluster: d.Name, Handle: pv.Name}
	}
	return Volume{Cluster: d.Name, Handle: pv.Spec.CSI.VolumeHandle}
}

func volumeFor(pvc *corev1.PersistentVolumeClaim) *corev1.PersistentVolume {
	name := cmp.Or(pvc.Spec.VolumeName, "pvc-"+string(pvc.UID))
	return &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{"pv.kubernetes.io/provisioned-by": Provisioner}},
		Spec: corev1.PersistentVolumeSpec{
			Capacity: pvc.Spec.Resources.Requests, AccessModes: pvc.Spec.AccessModes, VolumeMode: pvc.Spec.VolumeMode,
			StorageClassName: ptr.Deref(pvc.Spec.StorageClassName, ""), PersistentVolumeReclaimPolicy: corev1.PersistentVolumeReclaimDelete,
			ClaimRef:               &corev1.ObjectReference{APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: pvc.Namespace, Name: pvc.Name, UID: pvc.UID},
			PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: Provisioner, VolumeHandle: name}},
		},
	}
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
