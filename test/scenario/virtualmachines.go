package scenario

import (
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

// Disk is a way for a VM to come by a PVC.
type Disk string

// The ways.
const (
	// TemplateDisk is one of the VM's dataVolumeTemplates. The VM owns the DataVolume, and that the PVC.
	TemplateDisk Disk = "a template disk"
	// DataVolumeDisk is a DataVolume that is deployed beside the VM, and has no owner.
	DataVolumeDisk Disk = "a DataVolume of its own"
	// PVCDisk is a plain PVC.
	PVCDisk Disk = "a plain PVC"
)

// VM describes a virtual machine that has its workload's name. Its PVCs are NAME-data, NAME-data2 and so on.
type VM struct {
	Disks  []Disk
	Halted bool
	// StorageClass is that of its disks, if not the default.
	StorageClass string
}

// Ramen's vm-recipe selects by the second label.
const vmLabels = "labels: {app: NAME, ramendr.openshift.io/k8s-resource-selector: NAME}"

// Spec gives a workload that is this VM and nothing else.
func (vm VM) Spec(name string) Spec {
	spec := Spec{Name: name, OnlyInGit: true, InGit: vm.Manifests()}
	if vm.Halted {
		spec.Health = "Suspended"
	}
	return spec
}

// Manifests gives the VM, after those of its disks that are objects of their own.
func (vm VM) Manifests() string {
	storage, runStrategy := "accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}", "Always"
	if vm.StorageClass != "" {
		storage += ", storageClassName: " + vm.StorageClass
	}
	if vm.Halted {
		runStrategy = "Halted"
	}
	var documents, templates, volumes []string
	for i, disk := range vm.Disks {
		name := "NAME-data"
		if i > 0 {
			name += fmt.Sprint(i + 1)
		}
		metadata, source := "metadata: {name: "+name+", namespace: NS, "+vmLabels+"}", "dataVolume: {name: "+name+"}"
		dataVolume := metadata + ", spec: {source: {blank: {}}, storage: {" + storage + "}}"
		switch disk {
		case TemplateDisk:
			templates = append(templates, "{"+dataVolume+"}")
		case DataVolumeDisk:
			documents = append(documents, "{apiVersion: cdi.kubevirt.io/v1beta1, kind: DataVolume, "+dataVolume+"}")
		case PVCDisk:
			documents = append(documents, "{apiVersion: v1, kind: PersistentVolumeClaim, "+metadata+", spec: {"+storage+"}}")
			source = "persistentVolumeClaim: {claimName: " + name + "}"
		}
		volumes = append(volumes, fmt.Sprintf("{name: disk%d, %s}", i+1, source))
	}
	return "\n---\n" + strings.Join(append(documents, fmt.Sprintf(`apiVersion: kubevirt.io/v1
kind: VirtualMachine
metadata: {name: NAME, namespace: NS, %s}
spec:
  runStrategy: %s
  dataVolumeTemplates: [%s]
  template:
    metadata: {labels: {app: NAME}}
    spec: {domain: {devices: {}}, volumes: [%s]}
`, vmLabels, runStrategy, strings.Join(templates, ", "), strings.Join(volumes, ", "))), "\n---\n")
}

// AwaitVMRunningOn waits until the workload's VM is ready on a cluster, and gives its launcher pod.
func (w *Workload) AwaitVMRunningOn(c *sandbox.Cluster) *corev1.Pod {
	w.Helper()
	var pods corev1.PodList
	w.Eventually("VM "+w.Name+" runs on "+c.Name, func() error {
		vm := kube.Untyped(standin.VMKind, w.Namespace, w.Name)
		w.Exists(c, vm)
		status := Convert[struct {
			Status struct{ PrintableStatus string }
		}](w.Fleet, vm).Status.PrintableStatus
		err := c.List(w.ctx(), &pods, client.InNamespace(w.Namespace), client.MatchingLabels{"app": w.Name, "kubevirt.io": "virt-launcher"})
		return errors.Join(err, Want(status == "Running" && len(pods.Items) == 1, "it is %q, with %d pods", status, len(pods.Items)))
	})
	return &pods.Items[0]
}
