package hub

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
)

// Fetch reads one object, and gives nil if it is absent, or its kind is.
func Fetch[T any, P interface {
	*T
	client.Object
}](ctx context.Context, reader client.Reader, namespace, name string) (P, error) {
	if name == "" {
		return nil, nil
	}
	o := P(new(T))
	if err := reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, o); isAbsent(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading %s/%s: %w", namespace, name, err)
	}
	return o, nil
}

// isAbsent takes a kind that went away for one that never came.
func isAbsent(err error) bool { return apierrors.IsNotFound(err) || meta.IsNoMatchError(err) }

// SetFinalizer adds or removes a finalizer. The lock keeps it from overwriting anyone else's.
func SetFinalizer(ctx context.Context, writer client.Writer, o client.Object, name string, present bool) error {
	if controllerutil.ContainsFinalizer(o, name) == present {
		return nil
	}
	patch := client.MergeFromWithOptions(o.DeepCopyObject().(client.Object), client.MergeFromWithOptimisticLock{})
	if present {
		controllerutil.AddFinalizer(o, name)
		return writer.Patch(ctx, o, patch)
	}
	controllerutil.RemoveFinalizer(o, name)
	return client.IgnoreNotFound(writer.Patch(ctx, o, patch))
}

// NamespaceOwner gives a reference to a Namespace, which outlasts all that is in it.
func NamespaceOwner(ctx context.Context, reader client.Reader, name string) (metav1.OwnerReference, error) {
	namespace := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}}
	err := reader.Get(ctx, client.ObjectKey{Name: name}, namespace)
	return metav1.OwnerReference{APIVersion: "v1", Kind: "Namespace", Name: name, UID: namespace.UID}, err
}

// OwnedByAddOn gives the metadata of an object in a cluster's namespace that goes with the add-on, and into no backup.
func OwnedByAddOn(addOn *ocm.AddOn, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: addOn.Namespace, Name: name, Labels: map[string]string{ocm.NoBackupLabel: "true"},
		OwnerReferences: []metav1.OwnerReference{{
			APIVersion: addonv1alpha1.GroupVersion.String(), Kind: "ManagedClusterAddOn", Name: addOn.Name, UID: addOn.UID,
		}},
	}
}
