package standin

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
)

// DatabaseKind is that of the objects which OperateDatabase serves.
var DatabaseKind = schema.FromAPIVersionAndKind("example.com/v1", "Database")

// OperateDatabase is one pass of a stand-in for a database's operator. As the usual ones for PostgreSQL do, it gives
// the Database a StatefulSet, whose PVC has these labels and no owner.
func OperateDatabase(ctx context.Context, cluster *kube.API, name key, labels map[string]string) error {
	database := kube.Untyped(DatabaseKind, name.Namespace, name.Name)
	if there, err := exists(ctx, cluster, database); !there || database.GetDeletionTimestamp() != nil {
		return err
	}
	set := &appsv1.StatefulSet{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: name.Namespace, Name: name.Name, OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(database, DatabaseKind)},
		},
		Spec: appsv1.StatefulSetSpec{
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "db", Image: "busybox"}}},
			},
			VolumeClaimTemplates: []PVC{{ObjectMeta: metav1.ObjectMeta{Name: "data"}, Spec: corev1.PersistentVolumeClaimSpec{
				AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
				Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}},
			}}},
		},
	}
	if there, err := exists(ctx, cluster, set.DeepCopy()); there || err != nil {
		return err
	}
	return cluster.Create(ctx, set)
}
