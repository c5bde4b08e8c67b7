package kept

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

// localPrefixes begin the labels and annotations that one cluster's controllers write, and that would mislead another's.
var localPrefixes = []string{
	"pv.kubernetes.io/", "volume.kubernetes.io/", "volume.beta.kubernetes.io/storage-provisioner", "deployment.kubernetes.io/revision",
	"ramendr.openshift.io/", "volumereplicationgroups.ramendr.openshift.io/", "replication.storage.openshift.io/", "velero.io/backup-name",
	"velero.io/restore-name", "batch.kubernetes.io/controller-uid", "controller-uid", corev1.LastAppliedConfigAnnotation,
}

// localFields are the parts of a spec that one cluster filled in.
var localFields = map[schema.GroupKind][]string{
	kube.PVC: {"volumeName"}, kube.Pod: {"nodeName"}, {Kind: "Service"}: {"clusterIPs", "healthCheckNodePort"},
}

// MakePortable leaves of an object what is needed to create it anew, on either cluster.
func MakePortable(o *unstructured.Unstructured) {
	namespace, name, labels, annotations := o.GetNamespace(), o.GetName(), portable(o.GetLabels()), portable(o.GetAnnotations())
	delete(o.Object, "status")
	delete(o.Object, "metadata")
	o.SetNamespace(namespace)
	o.SetName(name)
	o.SetLabels(labels)
	o.SetAnnotations(annotations)
	kind := o.GroupVersionKind().GroupKind()
	for _, field := range localFields[kind] {
		unstructured.RemoveNestedField(o.Object, "spec", field)
	}
	if address, _, _ := unstructured.NestedString(o.Object, "spec", "clusterIP"); kind.Group == "" && address != corev1.ClusterIPNone {
		unstructured.RemoveNestedField(o.Object, "spec", "clusterIP")
	}
	// A Job's generated selector names the UID that it had.
	if manual, _, _ := unstructured.NestedBool(o.Object, "spec", "manualSelector"); kind == kube.Job && !manual {
		unstructured.RemoveNestedField(o.Object, "spec", "selector")
		for _, label := range []string{"controller-uid", "batch.kubernetes.io/controller-uid"} {
			unstructured.RemoveNestedField(o.Object, "spec", "template", "metadata", "labels", label)
		}
	}
}

func portable(marks map[string]string) map[string]string {
	maps.DeleteFunc(marks, func(key, _ string) bool {
		return slices.ContainsFunc(localPrefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
	})
	if len(marks) == 0 {
		return nil
	}
	return marks
}
