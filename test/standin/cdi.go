package standin

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
)

// DataVolumeKind is CDI's request for a PVC with a disk image in it.
var DataVolumeKind = schema.FromAPIVersionAndKind("cdi.kubevirt.io/v1beta1", "DataVolume")

const (
	// PopulatedFor is an annotation on a PVC that names the DataVolume whose image it holds already.
	PopulatedFor = "cdi.kubevirt.io/storage.populatedFor"
	// PrePopulated is the annotation that such a DataVolume then gets. It never makes a PVC.
	PrePopulated = "cdi.kubevirt.io/storage.prePopulated"

	allowClaimAdoption = "cdi.kubevirt.io/allowClaimAdoption"
	succeeded          = "Succeeded"
)

type dataVolumeStatus struct {
	Phase     string `json:"phase"`
	ClaimName string `json:"claimName,omitempty"`
}

type dataVolume struct {
	Spec struct {
		PVC, Storage *corev1.PersistentVolumeClaimSpec
	}
	Status dataVolumeStatus
}

// CDI is a stand-in for the Containerized Data Importer, with the adoption of existing PVCs turned on, as disaster
// recovery needs it. An import ends at once, and writes nothing.
type CDI struct{ Cluster *kube.API }

// Start runs the stand-in until ctx ends. A PVC has the name of its DataVolume.
func (c CDI) Start(ctx context.Context) {
	loop(ctx, "cdi", c.sync, on(c.Cluster, kube.Untyped(DataVolumeKind, "", ""), itself), on(c.Cluster, &PVC{}, itself))
}

func (c CDI) sync(ctx context.Context, name key) error {
	var dv dataVolume
	o, err := readAs(ctx, c.Cluster.Cache, DataVolumeKind, name, &dv)
	// CDI admits no DataVolume without a size, so a scenario that makes one plays CDI itself.
	spec := cmp.Or(dv.Spec.PVC, dv.Spec.Storage)
	if err != nil || spec == nil || o.GetDeletionTimestamp() != nil {
		return client.IgnoreNotFound(err)
	}
	pvc, status := kube.Named(&PVC{}, name.Namespace, name.Name), dataVolumeStatus{Phase: "Pending"}
	there, err := exists(ctx, c.Cluster.Cache, pvc)
	switch {
	case err != nil:
		return err
	case !there && o.GetAnnotations()[PrePopulated] == "":
		err = c.createPVC(ctx, o, *spec)
	case !there:
	case pvc.DeletionTimestamp != nil:
		return nil
	default:
		if status.ClaimName, err = pvc.Name, c.adopt(ctx, o, pvc); pvc.Status.Phase == corev1.ClaimBound {
			status.Phase = succeeded
		}
	}
	if err != nil {
		return err
	}
	return reportStatus(ctx, c.Cluster, o, dv.Status, status)
}

// createPVC hands down the DataVolume's labels and annotations, a deployer's marks among them.
func (c CDI) createPVC(ctx context.Context, dv *unstructured.Unstructured, spec corev1.PersistentVolumeClaimSpec) error {
	pvc := kube.Named(&PVC{Spec: spec}, dv.GetNamespace(), dv.GetName())
	pvc.Labels, pvc.Annotations = map[string]string{"app": "containerized-data-importer"}, dv.GetAnnotations()
	maps.Copy(pvc.Labels, dv.GetLabels())
	if len(pvc.Spec.AccessModes) == 0 {
		pvc.Spec.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteMany}
	}
	return createFor(ctx, c.Cluster, dv, pvc)
}

// adopt takes over a PVC that was there first, as one that Ramen has restored is.
func (c CDI) adopt(ctx context.Context, dv *unstructured.Unstructured, pvc *PVC) error {
	populated := pvc.Annotations[PopulatedFor] == dv.GetName()
	switch owner := metav1.GetControllerOf(pvc); {
	case owner == nil && (populated || dv.GetAnnotations()[allowClaimAdoption] != "false"):
		pvc.OwnerReferences = append(pvc.OwnerReferences, *metav1.NewControllerRef(dv, DataVolumeKind))
		return c.Cluster.Update(ctx, pvc)
	case owner == nil:
		return fmt.Errorf("PVC %s exists, and may not be adopted", pvc.Name)
	case populated && pvc.Status.Phase == corev1.ClaimBound && dv.GetAnnotations()[PrePopulated] == "":
		return c.Cluster.Merge(ctx, dv, fmt.Sprintf("metadata: {annotations: {%s: %s}}", PrePopulated, pvc.Name))
	}
	return nil
}

// createFor creates an object for its controller, unless a stale cache has hidden that the controller is going.
func createFor(ctx context.Context, cluster *kube.API, owner *unstructured.Unstructured, o client.Object) error {
	current := kube.Untyped(owner.GroupVersionKind(), owner.GetNamespace(), owner.GetName())
	if there, err := exists(ctx, cluster, current); !there || current.GetUID() != owner.GetUID() || current.GetDeletionTimestamp() != nil {
		return err
	}
	o.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(owner, owner.GroupVersionKind())})
	return client.IgnoreAlreadyExists(cluster.Create(ctx, o))
}

// reportStatus writes the status of a kind whose CRD here has no subresource for it.
func reportStatus[Status any](ctx context.Context, cluster *kube.API, o client.Object, before, now Status) error {
	if reflect.DeepEqual(before, now) {
		return nil
	}
	return client.IgnoreNotFound(cluster.Patch(ctx, o, statusPatch(now)))
}
