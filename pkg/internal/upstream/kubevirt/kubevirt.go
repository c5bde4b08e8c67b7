// Package kubevirt holds what we know of KubeVirt, and of CDI, which makes its disks.
package kubevirt

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// VMKind is the kind of a virtual machine.
var VMKind = schema.GroupKind{Group: "kubevirt.io", Kind: "VirtualMachine"}

// DeleteProtectionLabel makes admission refuse to delete a VM.
const DeleteProtectionLabel = "kubevirt.io/vm-delete-protection"

// IsDeleteProtected takes the two spellings that the admission policy does.
func IsDeleteProtected(kind schema.GroupKind, labels map[string]string) bool {
	return kind == VMKind && (labels[DeleteProtectionLabel] == "True" || labels[DeleteProtectionLabel] == "true")
}

// OwnsFinalizer reports a finalizer of KubeVirt or CDI. Other operators have domains below kubevirt.io, too.
func OwnsFinalizer(finalizer string) bool {
	domain, _, _ := strings.Cut(finalizer, "/")
	return slices.Contains([]string{"kubevirt.io", "cdi.kubevirt.io", "snapshot.kubevirt.io", "foregroundDeleteVirtualMachine"}, domain)
}
