package standin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
)

// NotRestored is a label on an object. The stand-ins capture it, and then fail to restore it.
const NotRestored = "standin.test/not-restored"

var (
	veleroBackup   = schema.FromAPIVersionAndKind("velero.io/v1", "Backup")
	veleroRestore  = schema.FromAPIVersionAndKind("velero.io/v1", "Restore")
	veleroLocation = schema.FromAPIVersionAndKind("velero.io/v1", "BackupStorageLocation")
)

type veleroStatus struct {
	Phase               string       `json:"phase"`
	StartTimestamp      *metav1.Time `json:"startTimestamp,omitempty"`
	CompletionTimestamp *metav1.Time `json:"completionTimestamp,omitempty"`
}

// veleroObject is what the stand-in reads of a Backup, a Restore or a location.
type veleroObject struct {
	Spec struct {
		IncludedNamespaces          []string
		LabelSelector               *metav1.LabelSelector
		StorageLocation, BackupName string
		ObjectStorage               struct{ Prefix string }
	}
	Status veleroStatus
}

// Velero is a stand-in for the Velero that real Ramen has capture and restore a discovered application.
type Velero struct {
	Cluster *kube.API
	Store   *S3
}

// Start runs the stand-in until ctx ends.
func (v Velero) Start(ctx context.Context) {
	v.serve(ctx, veleroBackup, v.backUp)
	v.serve(ctx, veleroRestore, v.restore)
	loop(ctx, "velero-location", func(ctx context.Context, name key) error {
		return client.IgnoreNotFound(v.Cluster.Patch(ctx, kube.Untyped(veleroLocation, name.Namespace, name.Name), statusPatch(veleroStatus{Phase: "Available"})))
	}, on(v.Cluster, kube.Untyped(veleroLocation, "", ""), itself))
}

// serve does each request of a kind once, and records the phase that it came to.
func (v Velero) serve(ctx context.Context, kind schema.GroupVersionKind, do func(context.Context, key) (string, error)) {
	loop(ctx, "velero-"+kind.Kind, func(ctx context.Context, name key) error {
		var request veleroObject
		o, err := readAs(ctx, v.Cluster, kind, name, &request)
		if err != nil || request.Status.Phase != "" {
			return client.IgnoreNotFound(err)
		}
		began := metav1.Now()
		phase, err := do(ctx, name)
		if err != nil {
			return err
		}
		ended := metav1.Now()
		return v.Cluster.Patch(ctx, o, statusPatch(veleroStatus{Phase: phase, StartTimestamp: &began, CompletionTimestamp: &ended}))
	}, on(v.Cluster, kube.Untyped(kind, "", ""), itself))
}

// locate gives a Backup, and where in the store it stands.
func (v Velero) locate(ctx context.Context, name key) (backup veleroObject, path string, err error) {
	var location veleroObject
	if _, err = readAs(ctx, v.Cluster, veleroBackup, name, &backup); err == nil {
		_, err = readAs(ctx, v.Cluster, veleroLocation, key{Namespace: name.Namespace, Name: backup.Spec.StorageLocation}, &location)
	}
	return backup, location.Spec.ObjectStorage.Prefix + "backups/" + name.Name + "/objects.json", err
}

// backUp never overwrites. Ramen counts on that: before a restore it makes a Backup of the same name on the target.
func (v Velero) backUp(ctx context.Context, name key) (string, error) {
	backup, path, err := v.locate(ctx, name)
	if _, exists := v.Store.get(path); err != nil || exists {
		return "Failed", err
	}
	objects, err := capture(ctx, v.Cluster, backup.Spec.IncludedNamespaces, backup.Spec.LabelSelector)
	if err != nil {
		return "", err
	}
	return "Completed", v.Store.save(path, objects)
}

func (v Velero) restore(ctx context.Context, name key) (string, error) {
	var request veleroObject
	if _, err := readAs(ctx, v.Cluster, veleroRestore, name, &request); err != nil {
		return "", err
	}
	_, path, err := v.locate(ctx, key{Namespace: name.Namespace, Name: request.Spec.BackupName})
	if err != nil {
		return "", err
	}
	whole, err := v.Store.restore(ctx, path, v.Cluster)
	if !whole {
		return "PartiallyFailed", err
	}
	return "Completed", err
}

// notCaptured are the kinds that Ramen carries by itself, or that are never restored.
var notCaptured = []string{"PersistentVolumeClaim", "VolumeReplication", "VolumeReplicationGroup", "Event", "Endpoints", "EndpointSlice"}

// capture leaves out what has a controller, which makes it anew. Velero restores that too, for the controller to adopt.
func capture(ctx context.Context, cluster *kube.API, namespaces []string, covered *metav1.LabelSelector) (objects []unstructured.Unstructured, err error) {
	if covered == nil {
		covered = &metav1.LabelSelector{}
	}
	selector, err := metav1.LabelSelectorAsSelector(covered)
	if err != nil {
		return nil, err
	}
	server, err := discovery.NewDiscoveryClientForConfig(cluster.Config)
	if err != nil {
		return nil, err
	}
	served, err := server.ServerPreferredNamespacedResources()
	for _, group := range discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "create"}}, served) {
		for _, resource := range group.APIResources {
			if slices.Contains(notCaptured, resource.Kind) {
				continue
			}
			for _, namespace := range namespaces {
				var list unstructured.UnstructuredList
				list.SetGroupVersionKind(schema.FromAPIVersionAndKind(group.GroupVersion, resource.Kind+"List"))
				err = errors.Join(err, cluster.List(ctx, &list, client.InNamespace(namespace), client.MatchingLabelsSelector{Selector: selector}))
				objects = append(objects, slices.DeleteFunc(list.Items, func(o unstructured.Unstructured) bool {
					return metav1.GetControllerOf(&o) != nil || o.GetDeletionTimestamp() != nil
				})...)
			}
		}
	}
	return objects, err
}

// save keeps objects with nothing that belongs to their cluster.
func (s *S3) save(path string, objects []unstructured.Unstructured) error {
	for _, o := range objects {
		for _, field := range [][]string{{"status"}, {"spec", "clusterIP"}, {"spec", "clusterIPs"}, {"spec", "nodeName"}} {
			unstructured.RemoveNestedField(o.Object, field...)
		}
		for _, field := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "ownerReferences", "finalizers"} {
			unstructured.RemoveNestedField(o.Object, "metadata", field)
		}
	}
	data, err := json.Marshal(objects)
	if err == nil {
		s.put(path, data)
	}
	return err
}

// restore creates what was saved, and leaves what exists. It reports whether nothing is missing.
func (s *S3) restore(ctx context.Context, path string, cluster *kube.API) (whole bool, err error) {
	var objects []unstructured.Unstructured
	data, whole := s.get(path)
	if !whole {
		return false, nil
	}
	if err := json.Unmarshal(data, &objects); err != nil {
		return false, err
	}
	for _, o := range objects {
		if o.GetLabels()[NotRestored] != "" {
			whole = false
		} else if err := client.IgnoreAlreadyExists(cluster.Create(ctx, &o)); err != nil {
			return false, fmt.Errorf("restoring %s %s: %w", o.GetKind(), o.GetName(), err)
		}
	}
	return whole, nil
}
