package install

import (
	"context"
	"fmt"
	"maps"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
)

const managerName = v1alpha1.AddOnName + "-manager"

// Present is the settings of the install that a hub has, however it was made and whatever was changed by hand.
type Present struct {
	namespace        string
	argoCDNamespaces []string
	verifiesApprover bool
	// manager is the Deployment, and addOn the ClusterManagementAddOn. Either may be nil.
	manager, addOn *unstructured.Unstructured
}

// HasManager reports whether there is an image to keep.
func (p Present) HasManager() bool { return p.manager != nil }

// Find reads what a hub has, whichever namespaces were chosen for it.
func Find(ctx context.Context, hub client.Reader) (present Present, err error) {
	var bindings rbacv1.RoleBindingList
	if err := hub.List(ctx, &bindings, client.MatchingLabels{"app.kubernetes.io/part-of": v1alpha1.AddOnName}); err != nil {
		return present, fmt.Errorf("looking for the install: %w", err)
	}
	for _, binding := range bindings.Items {
		switch binding.Name {
		case v1alpha1.AddOnName + ":argocd":
			present.argoCDNamespaces = append(present.argoCDNamespaces, binding.Namespace)
		case v1alpha1.AddOnName + ":leader-election":
			present.namespace = binding.Namespace
		}
	}
	// By name, since an overlay may have changed the labels, and a manager that we missed would lose its mode.
	var managers unstructured.UnstructuredList
	managers.SetGroupVersionKind(appsv1.SchemeGroupVersion.WithKind("DeploymentList"))
	if err := hub.List(ctx, &managers, client.MatchingFields{"metadata.name": managerName}); err != nil {
		return present, fmt.Errorf("looking for the manager: %w", err)
	}
	if len(managers.Items) > 1 {
		return present, fmt.Errorf("there is a Deployment %s in both %s and %s; delete the one that you do not want",
			managerName, managers.Items[0].GetNamespace(), managers.Items[1].GetNamespace())
	}
	if len(managers.Items) == 1 {
		present.manager, present.namespace = &managers.Items[0], managers.Items[0].GetNamespace()
	}
	// On a hub that has no such kind, or to a user who may not read it, there is no policy to keep.
	present.verifiesApprover = hub.Get(ctx, client.ObjectKey{Name: v1alpha1.AddOnName + "-approver"}, &admissionv1.ValidatingAdmissionPolicy{}) == nil
	addOn := &unstructured.Unstructured{}
	addOn.SetGroupVersionKind(addonv1alpha1.SchemeGroupVersion.WithKind("ClusterManagementAddOn"))
	addOn.SetName(v1alpha1.AddOnName)
	if present.addOn, err = stored(ctx, hub, addOn); meta.IsNoMatchError(err) {
		return present, nil
	}
	return present, err
}

// stored gives the object as the hub has it, or nil.
func stored(ctx context.Context, hub client.Reader, o *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	found := &unstructured.Unstructured{}
	found.SetGroupVersionKind(o.GroupVersionKind())
	if err := hub.Get(ctx, client.ObjectKeyFromObject(o), found); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return found, nil
}

// keepIn lays the installed settings over a shipped object, so that a release adds to them and resets none.
// Roles and CRDs hold no settings, and are always the release's.
func (p Present) keepIn(shipped *unstructured.Unstructured) error {
	switch {
	case shipped.GetKind() == "Deployment" && p.manager != nil:
		spec := map[string]any{"spec": p.manager.DeepCopy().Object["spec"]}
		merged, err := strategicpatch.StrategicMergeMapPatch(shipped.Object, spec, &appsv1.Deployment{})
		if err == nil {
			shipped.Object = merged
		}
		return err
	case shipped.GetKind() == "ClusterManagementAddOn" && p.addOn != nil:
		spec, _, _ := unstructured.NestedMap(shipped.Object, "spec")
		kept, _, _ := unstructured.NestedMap(p.addOn.Object, "spec")
		delete(kept, "addOnMeta")
		maps.Copy(spec, kept)
		shipped.Object["spec"] = spec
	}
	return nil
}
