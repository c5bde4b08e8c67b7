package standin

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
)

const (
	ocmApps          = "apps.open-cluster-management.io/"
	pullLabel        = ocmApps + "pull-to-ocm-managed-cluster"
	pullCluster      = ocmApps + "ocm-managed-cluster"
	pullNamespace    = ocmApps + "ocm-managed-cluster-app-namespace"
	cascadeFinalizer = "resources-finalizer.argocd.argoproj.io"
)

var applicationKind = schema.FromAPIVersionAndKind("argoproj.io/v1alpha1", "Application")

// StartPullController runs a stand-in for ACM's controller that carries a pull-model Application to its cluster in a
// ManifestWork. It carries no AppProject. The hub's Application rests at Progressing, as it can with the real one.
func StartPullController(ctx context.Context, hub *kube.API) {
	loop(ctx, "pull", func(ctx context.Context, name key) error {
		app := kube.Untyped(applicationKind, "", "")
		if err := hub.Get(ctx, name, app); err != nil {
			return client.IgnoreNotFound(err)
		}
		return carry(ctx, hub, app)
	}, on(hub, kube.Untyped(applicationKind, "", ""), func(ctx context.Context, app client.Object) []key {
		if pulled, _ := strconv.ParseBool(app.GetLabels()[pullLabel]); !pulled || app.GetAnnotations()[pullCluster] == "" {
			return nil
		}
		return itself(ctx, app)
	}))
}

func carry(ctx context.Context, hub *kube.API, app *unstructured.Unstructured) error {
	// A restored hub gives the Application a new UID, and so the work a new name.
	work := kube.Named(&workv1.ManifestWork{}, app.GetAnnotations()[pullCluster], app.GetName()+"-"+string(app.GetUID())[:5])
	if app.GetDeletionTimestamp() != nil {
		// It does not wait for the work to go.
		if err := client.IgnoreNotFound(hub.Delete(ctx, work)); err != nil || !controllerutil.RemoveFinalizer(app, cascadeFinalizer) {
			return err
		}
		return client.IgnoreNotFound(hub.Update(ctx, app))
	}
	local, err := localApplication(app)
	if err != nil {
		return err
	}
	_, err = controllerutil.CreateOrUpdate(ctx, hub, work, func() error {
		work.Annotations = map[string]string{ocmApps + "hub-application-namespace": app.GetNamespace(), ocmApps + "hub-application-name": app.GetName()}
		markWithSet(&work.ObjectMeta, app)
		work.Spec = pullWork(local)
		return nil
	})
	if _, hasHealth, _ := unstructured.NestedString(app.Object, "status", "health", "status"); err != nil || hasHealth {
		return err
	}
	return client.IgnoreNotFound(hub.Merge(ctx, app, "status: {health: {status: Progressing}}"))
}

func markWithSet(marks *metav1.ObjectMeta, app client.Object) {
	for _, owner := range app.GetOwnerReferences() {
		if owner.Kind == "ApplicationSet" {
			metav1.SetMetaDataLabel(marks, ocmApps+"application-set", "true")
			metav1.SetMetaDataAnnotation(marks, ocmApps+"hosting-applicationset", app.GetNamespace()+"/"+owner.Name)
		}
	}
}

// localApplication has the same name, spec and finalizers, and deploys to the cluster that it stands on.
func localApplication(app *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	marks := metav1.ObjectMeta{Labels: maps.Clone(app.GetLabels()), Annotations: maps.Clone(app.GetAnnotations())}
	delete(marks.Labels, pullLabel)
	for _, annotation := range []string{pullCluster, pullNamespace, "argocd.argoproj.io/skip-reconcile"} {
		delete(marks.Annotations, annotation)
	}
	markWithSet(&marks, app)
	local := kube.Untyped(applicationKind, cmp.Or(app.GetAnnotations()[pullNamespace], app.GetNamespace()), app.GetName())
	local.SetLabels(marks.Labels)
	local.SetAnnotations(marks.Annotations)
	local.SetFinalizers(app.GetFinalizers())
	return local, errors.Join(unstructured.SetNestedField(local.Object, app.Object["spec"], "spec"),
		unstructured.SetNestedField(local.Object, "", "spec", "destination", "name"),
		unstructured.SetNestedField(local.Object, "https://kubernetes.default.svc", "spec", "destination", "server"))
}

func pullWork(local *unstructured.Unstructured) workv1.ManifestWorkSpec {
	namespace := kube.Untyped(schema.FromAPIVersionAndKind("v1", "Namespace"), "", local.GetNamespace())
	return workv1.ManifestWorkSpec{
		Workload: workv1.ManifestsTemplate{Manifests: []workv1.Manifest{
			{RawExtension: runtime.RawExtension{Object: namespace}}, {RawExtension: runtime.RawExtension{Object: local}},
		}},
		DeleteOption: &workv1.DeleteOption{
			PropagationPolicy: workv1.DeletePropagationPolicyTypeSelectivelyOrphan,
			SelectivelyOrphan: &workv1.SelectivelyOrphan{OrphaningRules: []workv1.OrphaningRule{{Resource: "namespaces", Name: namespace.GetName()}}},
		},
		ManifestConfigs: []workv1.ManifestConfigOption{{
			ResourceIdentifier: workv1.ResourceIdentifier{Group: applicationKind.Group, Resource: "applications", Namespace: local.GetNamespace(), Name: local.GetName()},
			UpdateStrategy:     &workv1.UpdateStrategy{Type: workv1.UpdateStrategyTypeServerSideApply, ServerSideApply: &workv1.ServerSideApplyConfig{Force: true}},
		}},
	}
}
