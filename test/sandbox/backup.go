package sandbox

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
)

// backedUp are the kinds in the sandbox that ACM's hub backup takes, in the order of a restore. It leaves out
// ClusterManagementAddOns and ManifestWorks.
var backedUp = [][2]string{
	{"cluster.open-cluster-management.io/v1", "ManagedCluster"},
	{"addon.open-cluster-management.io/v1alpha1", "ManagedClusterAddOn"},
	{"ramendr.openshift.io/v1alpha1", "DRPolicy"},
	{"cluster.open-cluster-management.io/v1beta1", "Placement"},
	{"cluster.open-cluster-management.io/v1beta1", "PlacementDecision"},
	{"apps.open-cluster-management.io/v1", "Channel"},
	{"apps.open-cluster-management.io/v1", "PlacementRule"},
	{"apps.open-cluster-management.io/v1", "Subscription"},
	{"argoproj.io/v1alpha1", "AppProject"},
	{"argoproj.io/v1alpha1", "ApplicationSet"},
	{"argoproj.io/v1alpha1", "Application"},
	{"cleanup.open-cluster-management.io/v1alpha1", "FailoverCleanup"},
	{"cleanup.open-cluster-management.io/v1alpha1", "WorkloadMove"},
	{"cleanup.open-cluster-management.io/v1alpha1", "KeepRequest"},
	{"ramendr.openshift.io/v1alpha1", "DRPlacementControl"},
}

// Backup is the objects of a hub backup, as a restore would create them: with no status and no owners.
type Backup []*unstructured.Unstructured

// BackUp takes what has not opted out.
func (s *Sandbox) BackUp(ctx context.Context) (Backup, error) {
	var backup Backup
	for _, kind := range backedUp {
		var list unstructured.UnstructuredList
		list.SetGroupVersionKind(schema.FromAPIVersionAndKind(kind[0], kind[1]+"List"))
		if err := s.Hub.List(ctx, &list); err != nil && !meta.IsNoMatchError(err) {
			return nil, err
		}
		for _, o := range list.Items {
			labels := o.GetLabels()
			if labels["velero.io/exclude-from-backup"] == "true" || o.GetDeletionTimestamp() != nil {
				continue
			}
			if labels == nil {
				labels = map[string]string{}
			}
			labels["velero.io/restore-name"] = "restore-1"
			o.SetLabels(labels)
			delete(o.Object, "status")
			for _, field := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "ownerReferences"} {
				unstructured.RemoveNestedField(o.Object, "metadata", field)
			}
			backup = append(backup, &o)
		}
	}
	return backup, nil
}

// Restore creates the backup's objects on the present hub, and like Velero makes their namespaces and leaves those that exist.
func (s *Sandbox) Restore(ctx context.Context, backup Backup) error {
	for _, o := range backup {
		if namespace := o.GetNamespace(); namespace != "" {
			if err := client.IgnoreAlreadyExists(s.Hub.Create(ctx, kube.Named(&corev1.Namespace{}, "", namespace))); err != nil {
				return err
			}
		}
		if err := client.IgnoreAlreadyExists(s.Hub.Create(ctx, o.DeepCopy())); err != nil {
			return fmt.Errorf("restoring %s %s: %w", o.GetKind(), o.GetName(), err)
		}
	}
	return nil
}
