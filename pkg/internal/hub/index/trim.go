package index

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

// Trim drops from a hub object what takes room and is never read. Such an object may be patched, but not written back whole.
func Trim(o metav1.Object) {
	o.SetManagedFields(nil)
	delete(o.GetAnnotations(), corev1.LastAppliedConfigAnnotation)
	switch o := o.(type) {
	case *argocd.Application:
		// The decoder leaves up to twice the room that the list needs.
		o.Status.Resources = slices.Clone(o.Status.Resources)
		for i := range o.Status.Resources {
			r := &o.Status.Resources[i]
			r.Group, r.Kind, r.Namespace, r.Status = phrase.Shared(r.Group), phrase.Shared(r.Kind), phrase.Shared(r.Namespace), phrase.Shared(r.Status)
		}
	case *ocm.Cluster:
		o.Status.ClusterClaims, o.Status.Allocatable, o.Status.Capacity = nil, nil, nil
	case *ramen.DRPC:
		o.Status.ResourceConditions.Conditions = nil
	case *metav1.PartialObjectMetadata:
		o.Annotations, o.Labels = only(o.Annotations, argocd.TrackingAnnotation), sharedLabels(o)
	}
}

func only(values map[string]string, key string) map[string]string {
	if value, ok := values[key]; ok {
		return map[string]string{key: value}
	}
	return nil
}

// sharedLabels keeps the labels of a policy copy only while it has no owner, and so may be at risk.
func sharedLabels(policy *metav1.PartialObjectMetadata) map[string]string {
	if len(policy.OwnerReferences) > 0 {
		return nil
	}
	kept := map[string]string{}
	for key, value := range policy.Labels {
		if key == ocm.RootPolicyLabel || !ocm.IsPolicyLabel(key) {
			kept[phrase.Shared(key)] = phrase.Shared(value)
		}
	}
	return kept
}
