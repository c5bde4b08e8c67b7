package standin

import (
	"context"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
)

const (
	// NotDetached is a label on a PVC. While it is there, its volume stays attached after the last pod.
	NotDetached = "standin.test/not-detached"
	// DetachDelay is how long a volume stays attached after its last pod.
	DetachDelay = 500 * time.Millisecond
)

// attacher is a stand-in for the attach-detach controller and the CSI attacher. Its keys name PVs.
type attacher struct {
	cluster *kube.API
	// unusedSince has a time.Time for each PV that is about to be detached.
	unusedSince sync.Map
}

func startAttacher(ctx context.Context, cluster *kube.API) {
	a := &attacher{cluster: cluster}
	loop(ctx, "attacher", a.sync, on(cluster, &corev1.PersistentVolume{}, itself), on(cluster, &corev1.Pod{}, a.volumesOfPod),
		on(cluster, &PVC{}, func(_ context.Context, pvc client.Object) []key { return volumeKey(pvc.(*PVC)) }),
		on(cluster, &storagev1.VolumeAttachment{}, func(_ context.Context, o client.Object) []key { return []key{attachedPV(o)} }))
}

// Attachment names the VolumeAttachment of a PV. There is one node, and so at most one.
func Attachment(pv string) *storagev1.VolumeAttachment {
	return kube.Named(&storagev1.VolumeAttachment{}, "", "csi-"+pv)
}

func attachedPV(attachment client.Object) key {
	return key{Name: ptr.Deref(attachment.(*storagev1.VolumeAttachment).Spec.Source.PersistentVolumeName, "")}
}

func volumeKey(pvc *PVC) []key {
	if pvc.Spec.VolumeName == "" {
		return nil
	}
	return []key{{Name: pvc.Spec.VolumeName}}
}

func (a *attacher) volumesOfPod(ctx context.Context, pod client.Object) (keys []key) {
	for _, name := range pvcsOf(pod.(*corev1.Pod)) {
		var pvc PVC
		if a.cluster.Cache.Get(ctx, key{Namespace: pod.GetNamespace(), Name: name}, &pvc) == nil {
			keys = append(keys, volumeKey(&pvc)...)
		}
	}
	return keys
}

func pvcsOf(pod *corev1.Pod) (names []string) {
	for _, volume := range pod.Spec.Volumes {
		if volume.PersistentVolumeClaim != nil {
			names = append(names, volume.PersistentVolumeClaim.ClaimName)
		}
	}
	return names
}

func (a *attacher) sync(ctx context.Context, pv key) error {
	mounted, held, err := a.use(ctx, pv)
	if err != nil {
		return err
	}
	attachment := Attachment(pv.Name)
	attached, err := exists(ctx, a.cluster.Cache, attachment)
	switch {
	case err != nil:
		return err
	case mounted && !attached:
		attachment.Spec = storagev1.VolumeAttachmentSpec{Attacher: Provisioner, NodeName: nodeName, Source: storagev1.VolumeAttachmentSource{PersistentVolumeName: &pv.Name}}
		return client.IgnoreAlreadyExists(a.cluster.Create(ctx, attachment))
	case mounted && !attachment.Status.Attached:
		return client.IgnoreNotFound(a.cluster.Status().Patch(ctx, attachment, statusPatch(storagev1.VolumeAttachmentStatus{Attached: true})))
	case mounted || held || !attached:
		a.unusedSince.Delete(pv)
		return nil
	}
	since, _ := a.unusedSince.LoadOrStore(pv, time.Now())
	if left := DetachDelay - time.Since(since.(time.Time)); left > 0 {
		return again(left)
	}
	return client.IgnoreNotFound(a.cluster.Delete(ctx, attachment))
}

// use reports whether a pod on the node needs the PV, and whether its PVC is NotDetached.
func (a *attacher) use(ctx context.Context, name key) (mounted, held bool, err error) {
	var pv corev1.PersistentVolume
	if err := a.cluster.Cache.Get(ctx, name, &pv); err != nil || pv.Spec.ClaimRef == nil {
		return false, false, client.IgnoreNotFound(err)
	}
	var pvc PVC
	if err := a.cluster.Cache.Get(ctx, key{Namespace: pv.Spec.ClaimRef.Namespace, Name: pv.Spec.ClaimRef.Name}, &pvc); err != nil || pvc.Spec.VolumeName != pv.Name {
		return false, false, client.IgnoreNotFound(err)
	}
	var pods corev1.PodList
	err = a.cluster.Cache.List(ctx, &pods, client.InNamespace(pvc.Namespace), client.UnsafeDisableDeepCopy)
	return slices.ContainsFunc(pods.Items, func(pod corev1.Pod) bool {
		finished := pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
		return pod.Spec.NodeName != "" && !finished && slices.Contains(pvcsOf(&pod), pvc.Name)
	}), pvc.Labels[NotDetached] != "", err
}

// exists fetches o, by its own name, if it is there.
func exists(ctx context.Context, from client.Reader, o client.Object) (bool, error) {
	err := from.Get(ctx, client.ObjectKeyFromObject(o), o)
	return err == nil, client.IgnoreNotFound(err)
}
