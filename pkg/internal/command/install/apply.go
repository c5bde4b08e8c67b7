package install

import (
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
)

// Progress is told of each object, what became of it, and which of its fields changed.
type Progress func(object, outcome string, changes ...string)

func describe(o *unstructured.Unstructured) string {
	return strings.ToLower(o.GetKind()) + " " + strings.TrimPrefix(o.GetNamespace()+"/"+o.GetName(), "/")
}

// Apply creates or updates the objects. It rehearses first, so as not to stop halfway.
func Apply(ctx context.Context, hub client.Client, objects []*unstructured.Unstructured, progress Progress) error {
	if err := DryRun(ctx, hub, objects, func(string, string, ...string) {}); err != nil {
		return err
	}
	for _, o := range objects {
		if err := apply(ctx, hub, o, progress); err != nil {
			return err
		}
	}
	return nil
}

// DryRun tells what Apply would do, as the API server works it out.
func DryRun(ctx context.Context, hub client.Client, objects []*unstructured.Unstructured, progress Progress) error {
	for _, o := range objects {
		err := checkPrerequisites(ctx, hub, o)
		if err == nil {
			err = rehearse(ctx, hub, o, progress)
		}
		if err != nil {
			return fmt.Errorf("nothing was installed: %w", err)
		}
	}
	return nil
}

func rehearse(ctx context.Context, hub client.Client, o *unstructured.Unstructured, progress Progress) error {
	before, err := stored(ctx, hub, o)
	if err != nil {
		return fmt.Errorf("reading %s: %w", describe(o), err)
	}
	// A new object cannot be tried, since its namespace or its role may be new too.
	if before == nil {
		progress(describe(o), "created")
		return nil
	}
	return apply(ctx, hub, o, progress, client.DryRunAll)
}

func apply(ctx context.Context, hub client.Client, o *unstructured.Unstructured, progress Progress, options ...client.ApplyOption) error {
	before, err := stored(ctx, hub, o)
	after := o.DeepCopy()
	if err == nil {
		options = append(options, client.FieldOwner(v1alpha1.AddOnName), client.ForceOwnership)
		err = hub.Apply(ctx, client.ApplyConfigurationFromUnstructured(after), options...)
	}
	if err != nil {
		return fmt.Errorf("applying %s: %w", describe(o), err)
	}
	if before == nil {
		progress(describe(o), "created")
	} else if lines := changes(before, after); len(lines) > 0 {
		progress(describe(o), "configured", lines...)
	} else {
		progress(describe(o), "unchanged")
	}
	return nil
}

func checkPrerequisites(ctx context.Context, hub client.Client, o *unstructured.Unstructured) error {
	if _, err := hub.IsObjectNamespaced(o); meta.IsNoMatchError(err) && strings.HasPrefix(o.GetKind(), "ValidatingAdmissionPolicy") {
		return errors.New("--verify-approver needs Kubernetes 1.30 (OpenShift 4.17) or later")
	} else if meta.IsNoMatchError(err) {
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
