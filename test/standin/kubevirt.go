package standin

import (
	"context"
	"encoding/json"
	"errors"
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
)

// KubeVirt's kinds. An instance has the name of its VM.
var (
	VMKind         = schema.FromAPIVersionAndKind("kubevirt.io/v1", "VirtualMachine")
	VMInstanceKind = schema.FromAPIVersionAndKind("kubevirt.io/v1", "VirtualMachineInstance")
)

const (
	vmFinalizer       = "kubevirt.io/virtualMachineControllerFinalize"
	instanceFinalizer = "kubevirt.io/foregroundDeleteVirtualMachine"
)

// objectTemplate is a part of a VM from which KubeVirt makes an object.
type objectTemplate struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     json.RawMessage   `json:"spec"`
}

type vmCondition struct {
	Type   string `json:"type"`
	Status string `json:"status"`
}

type vmStatus struct {
	Created         bool          `json:"created,omitempty"`
	Ready           bool          `json:"ready,omitempty"`
	PrintableStatus string        `json:"printableStatus"`
	Conditions      []vmCondition `json:"conditions"`
}

type virtualMachine struct {
	Spec struct {
		Running             bool
		RunStrategy         string
		Template            *objectTemplate
		DataVolumeTemplates []objectTemplate
	}
	Status vmStatus
}

func (vm *virtualMachine) shouldRun() bool {
	return vm.Spec.Running || vm.Spec.RunStrategy == "Always" || vm.Spec.RunStrategy == "RerunOnFailure"
}

type instanceStatus struct {
	Phase string `json:"phase"`
}

type vmInstance struct {
	Spec struct {
		Volumes []struct {
			Name                  string
			PersistentVolumeClaim *corev1.PersistentVolumeClaimVolumeSource
			DataVolume            *struct{ Name string }
		}
		TerminationGracePeriodSeconds *int64
	}
	Status instanceStatus
}

// KubeVirt is a stand-in for virt-controller. A VM runs once its launcher pod does.
type KubeVirt struct{ Cluster *kube.API }

// Start runs the stand-in until ctx ends.
func (k KubeVirt) Start(ctx context.Context) {
	watched := func(kind schema.GroupVersionKind) client.Object { return kube.Untyped(kind, "", "") }
	loop(ctx, "kubevirt-vm", k.syncVM, on(k.Cluster, watched(VMKind), itself), on(k.Cluster, watched(VMInstanceKind), itself),
		on(k.Cluster, watched(DataVolumeKind), k.neighbours(VMKind)))
	instances := k.neighbours(VMInstanceKind)
	loop(ctx, "kubevirt-instance", k.syncInstance, on(k.Cluster, watched(VMInstanceKind), itself),
		on(k.Cluster, watched(DataVolumeKind), instances), on(k.Cluster, &PVC{}, instances), on(k.Cluster, &corev1.Pod{}, instances))
}

// neighbours wakes all of a kind in an object's namespace.
func (k KubeVirt) neighbours(kind schema.GroupVersionKind) func(context.Context, client.Object) []key {
	return func(ctx context.Context, o client.Object) (keys []key) {
		var list unstructured.UnstructuredList
		list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
		_ = k.Cluster.Cache.List(ctx, &list, client.InNamespace(o.GetNamespace()), client.UnsafeDisableDeepCopy)
		for i := range list.Items {
			keys = append(keys, client.ObjectKeyFromObject(&list.Items[i]))
		}
		return keys
	}
}

func (k KubeVirt) syncVM(ctx context.Context, name key) error {
	var vm virtualMachine
	o, err := readAs(ctx, k.Cluster.Cache, VMKind, name, &vm)
	// KubeVirt admits no VM without a template, so a scenario that makes one plays KubeVirt itself.
	if err != nil || vm.Spec.Template == nil {
		return client.IgnoreNotFound(err)
	}
	if o.GetDeletionTimestamp() != nil {
		return k.finalize(ctx, o, vmFinalizer, kube.Untyped(VMInstanceKind, name.Namespace, name.Name))
	}
	if controllerutil.AddFinalizer(o, vmFinalizer) {
		return k.Cluster.Update(ctx, o)
	}
	disksReady, err := k.makeDataVolumes(ctx, o, vm.Spec.DataVolumeTemplates)
	if err != nil {
		return err
	}
	var instance vmInstance
	running, err := readAs(ctx, k.Cluster.Cache, VMInstanceKind, name, &instance)
	status := vmStatus{Created: running != nil, PrintableStatus: "Stopped", Conditions: []vmCondition{{Type: "Ready", Status: "False"}}}
	switch err = client.IgnoreNotFound(err); {
	case err != nil:
	case running == nil && !disksReady:
		status.PrintableStatus = "Provisioning"
	case running == nil && vm.shouldRun():
		status.PrintableStatus, err = "Starting", k.createFrom(ctx, o, VMInstanceKind, name.Name, *vm.Spec.Template, instanceFinalizer)
	case running == nil:
	case running.GetDeletionTimestamp() != nil:
		status.PrintableStatus = "Stopping"
	case !vm.shouldRun():
		status.PrintableStatus, err = "Stopping", client.IgnoreNotFound(k.Cluster.Delete(ctx, running))
	case instance.Status.Phase == "Running":
		status.PrintableStatus, status.Ready, status.Conditions[0].Status = "Running", true, "True"
	default:
		status.PrintableStatus = "Starting"
	}
	if err != nil {
		return err
	}
	return reportStatus(ctx, k.Cluster, o, vm.Status, status)
}

// makeDataVolumes does so for a halted VM too, and reports whether each has its PVC.
func (k KubeVirt) makeDataVolumes(ctx context.Context, vm *unstructured.Unstructured, templates []objectTemplate) (ready bool, err error) {
	ready = true
	for _, template := range templates {
		var dv dataVolume
		o, readErr := readAs(ctx, k.Cluster.Cache, DataVolumeKind, key{Namespace: vm.GetNamespace(), Name: template.Metadata.Name}, &dv)
		if readErr = client.IgnoreNotFound(readErr); readErr == nil && o == nil {
			metav1.SetMetaDataAnnotation(&template.Metadata, allowClaimAdoption, "true")
			readErr = k.createFrom(ctx, vm, DataVolumeKind, template.Metadata.Name, template)
		}
		ready, err = ready && dv.Status.Phase == succeeded, errors.Join(err, readErr)
	}
	return ready, err
}

func (k KubeVirt) createFrom(ctx context.Context, vm *unstructured.Unstructured, kind schema.GroupVersionKind, name string, template objectTemplate, finalizers ...string) error {
	o := kube.Untyped(kind, vm.GetNamespace(), name)
	o.SetLabels(template.Metadata.Labels)
	o.SetAnnotations(template.Metadata.Annotations)
	o.SetFinalizers(finalizers)
	o.Object["spec"] = template.Spec
	return createFor(ctx, k.Cluster, vm, o)
}

// finalize holds a deleted object until what runs for it has stopped.
func (k KubeVirt) finalize(ctx context.Context, o *unstructured.Unstructured, finalizer string, running client.Object) error {
	there, err := exists(ctx, k.Cluster, running)
	switch {
	case err != nil:
	case there && running.GetDeletionTimestamp() == nil:
		err = k.Cluster.Delete(ctx, running)
	case !there && controllerutil.RemoveFinalizer(o, finalizer):
		err = k.Cluster.Update(ctx, o)
	}
	return client.IgnoreNotFound(err)
}

func (k KubeVirt) syncInstance(ctx context.Context, name key) error {
	var instance vmInstance
	o, err := readAs(ctx, k.Cluster.Cache, VMInstanceKind, name, &instance)
	if err != nil {
		return client.IgnoreNotFound(err)
	}
	launcher := kube.Named(&corev1.Pod{}, name.Namespace, "virt-launcher-"+name.Name+"-"+string(o.GetUID()[:5]))
	if o.GetDeletionTimestamp() != nil {
		return k.finalize(ctx, o, instanceFinalizer, launcher)
	}
	there, err := exists(ctx, k.Cluster.Cache, launcher)
	status := instanceStatus{Phase: "Pending"}
	if err == nil && !there {
		err = k.launch(ctx, o, &instance, launcher)
	} else if launcher.Status.Phase == corev1.PodRunning {
		status.Phase = "Running"
	}
	if err != nil {
		return err
	}
	return reportStatus(ctx, k.Cluster, o, instance.Status, status)
}

// launch makes no pod until every disk has its PVC.
func (k KubeVirt) launch(ctx context.Context, o *unstructured.Unstructured, instance *vmInstance, launcher *corev1.Pod) error {
	launcher.Labels = map[string]string{"kubevirt.io": "virt-launcher"}
	maps.Copy(launcher.Labels, o.GetLabels())
	launcher.Spec = corev1.PodSpec{
		Containers: []corev1.Container{{Name: "compute", Image: "virt-launcher"}}, TerminationGracePeriodSeconds: instance.Spec.TerminationGracePeriodSeconds,
	}
	for _, volume := range instance.Spec.Volumes {
		disk := volume.PersistentVolumeClaim
		if volume.DataVolume != nil {
			disk = &corev1.PersistentVolumeClaimVolumeSource{ClaimName: volume.DataVolume.Name}
		}
		if disk == nil {
			continue
		}
		pvc := kube.Named(&PVC{}, launcher.Namespace, disk.ClaimName)
		if there, err := exists(ctx, k.Cluster.Cache, pvc); !there || pvc.DeletionTimestamp != nil {
			return err
		}
		launcher.Spec.Volumes = append(launcher.Spec.Volumes, corev1.Volume{Name: volume.Name, VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: disk}})
	}
	return createFor(ctx, k.Cluster, o, launcher)
}
