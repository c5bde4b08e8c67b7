package install

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
)

// Progress is told of each object, and what became of it.
type Progress func(object, outcome string)

func describe(o *unstructured.Unstructured) string {
	return strings.ToLower(o.GetKind()) + " " + strings.TrimPrefix(o.GetNamespace()+"/"+o.GetName(), "/")
}

// Apply creates or updates the objects. It first checks what would make it stop halfway.
func Apply(ctx context.Context, hub client.Client, objects []*unstructured.Unstructured, progress Progress) error {
	for _, o := range objects {
		if err := check(ctx, hub, o); err != nil {
			return fmt.Errorf("nothing was installed: %w", err)
		}
	}
	for _, o := range objects {
		before := &unstructured.Unstructured{}
		before.SetGroupVersionKind(o.GroupVersionKind())
		err := client.IgnoreNotFound(hub.Get(ctx, client.ObjectKeyFromObject(o), before))
		if err == nil {
			err = hub.Apply(ctx, client.ApplyConfigurationFromUnstructured(o), client.FieldOwner(v1alpha1.AddOnName), client.ForceOwnership)
		}
		switch {
		case err != nil:
			return fmt.Errorf("applying %s: %w", describe(o), err)
		case before.GetResourceVersion() == "":
			progress(describe(o), "created")
		case before.GetResourceVersion() == o.GetResourceVersion():
			progress(describe(o), "unchanged")
		default:
			progress(describe(o), "configured")
		}
	}
	return nil
}

func check(ctx context.Context, hub client.Client, o *unstructured.Unstructured) error {
	if _, err := hub.IsObjectNamespaced(o); meta.IsNoMatchError(err) {
		return fmt.Errorf("this cluster has no kind %s, so it is no OCM or ACM hub; check --context", o.GetKind())
	} else if err != nil || o.GetNamespace() == "" || o.GetNamespace() == DefaultNamespace {
		return err
	}
	err := hub.Get(ctx, client.ObjectKey{Name: o.GetNamespace()}, &corev1.Namespace{})
	if apierrors.IsNotFound(err) {
		return fmt.Errorf("namespace %s does not exist; create it, or say where Argo CD runs with --argocd-namespace", o.GetNamespace())
	}
	return err
}
