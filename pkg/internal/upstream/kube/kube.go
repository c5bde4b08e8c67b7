// Package kube holds what we know of Kubernetes itself: how objects are named and ordered, and the few kinds that the rules single out.
package kube

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
)

// Ref names an object on a managed cluster.
type Ref = v1alpha1.Resource

// Kinds that rules single out.
var (
	Namespace   = schema.GroupKind{Kind: "Namespace"}
	PVC         = schema.GroupKind{Kind: "PersistentVolumeClaim"}
	Pod         = schema.GroupKind{Kind: "Pod"}
	Secret      = schema.GroupKind{Kind: "Secret"}
	ConfigMap   = schema.GroupKind{Kind: "ConfigMap"}
	Job         = schema.GroupKind{Group: "batch", Kind: "Job"}
	ReplicaSet  = schema.GroupKind{Group: "apps", Kind: "ReplicaSet"}
	StatefulSet = schema.GroupKind{Group: "apps", Kind: "StatefulSet"}
	CRD         = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
)

var podOwners = []schema.GroupKind{
	{Group: "apps", Kind: "Deployment"},
	StatefulSet,
	ReplicaSet,
	{Kind: "ReplicationController"},
	{Group: "apps", Kind: "DaemonSet"},
	Job,
	{Group: "batch", Kind: "CronJob"},
	{Group: "kubevirt.io", Kind: "VirtualMachine"},
	{Group: "apps.openshift.io", Kind: "DeploymentConfig"},
}

// KindOf gives the group and kind of ref.
func KindOf(ref Ref) schema.GroupKind {
	return schema.GroupKind{Group: ref.Group, Kind: ref.Kind}
}

// OwnsPods reports whether ref is of a kind whose pods keep a PersistentVolumeClaim from going.
func OwnsPods(ref Ref) bool {
	return slices.Contains(podOwners, KindOf(ref))
}

// Compare orders refs by kind, namespace and name.
func Compare(a, b Ref) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Group, b.Group))
}

// Sorted gives refs in order, each once.
func Sorted(refs []Ref) []Ref {
	return slices.Compact(slices.SortedFunc(slices.Values(refs), Compare))
}

// Set gives the refs for looking up.
func Set(refs []Ref) map[Ref]bool {
	set := make(map[Ref]bool, len(refs))
	for _, ref := range refs {
		set[ref] = true
	}
	return set
}

// Filter gives the items that keep accepts, leaving the slice as it is.
func Filter[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// Key gives "namespace/name".
func Key(o metav1.Object) string {
	return o.GetNamespace() + "/" + o.GetName()
}

// ByKey gives the objects in the order of their keys.
func ByKey[T metav1.Object](objects []T) []T {
	return slices.SortedFunc(slices.Values(objects), func(a, b T) int {
		return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	})
}

// IsCleanup reports whether an owner reference points at a FailoverCleanup.
func IsCleanup(owner metav1.OwnerReference) bool {
	return owner.Kind == "FailoverCleanup" && owner.APIVersion == v1alpha1.GroupVersion.String()
}

// OptsOut reports whether the skip annotation is there. Whoever wrote anything but a plain false meant it.
func OptsOut(annotations map[string]string) bool {
	value, set := annotations[v1alpha1.SkipAnnotation]
	return set && value != "false"
}

// AsksForApproval reads the mode annotation, and takes a mode that it does not know for the careful one.
func AsksForApproval(annotations map[string]string) bool {
	mode, set := annotations[v1alpha1.ModeAnnotation]
	return set && mode != "automatic"
}
