package index

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/lru"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/workload"
)

// Trim drops from a hub object what takes room and is never read. Such an object may be patched, but not written back whole.
// It also gives a record from a hub backup its status, so that no reader takes one for open.
func Trim(o metav1.Object) {
	o.SetManagedFields(nil)
	delete(o.GetAnnotations(), corev1.LastAppliedConfigAnnotation)
	switch o := o.(type) {
	case *argocd.Application:
		trimApplication(&o.Status)
	case *ocm.Cluster:
		o.Status.ClusterClaims, o.Status.Allocatable, o.Status.Capacity = nil, nil, nil
	case *ramen.DRPC:
		o.Status.ResourceConditions.Conditions = nil
	case *v1alpha1.FailoverCleanup:
		workload.RestoreStatus(o)
	case *v1alpha1.WorkloadMove:
		workload.RestoreMoveStatus(o)
	case *metav1.PartialObjectMetadata:
		o.Annotations, o.Labels = only(o.Annotations, argocd.TrackingAnnotation), sharedLabels(o)
	}
}

func trimApplication(status *argocd.ApplicationStatus) {
	// The decoder leaves up to twice the room that the list needs.
	status.Resources = slices.Clone(status.Resources)
	for i := range status.Resources {
		r := &status.Resources[i]
		r.Group, r.Kind, r.Namespace, r.Status = phrase.Shared(r.Group), phrase.Shared(r.Kind), phrase.Shared(r.Namespace), phrase.Shared(r.Status)
	}
	if state := status.OperationState; state != nil {
		state.SyncResult.Resources = state.Hooks()
	}
}

func only(values map[string]string, key string) map[string]string {
	if value, ok := values[key]; ok {
		return map[string]string{key: value}
	}
	return nil
}

// recentLabels lets the copies of one Policy, of which each cluster has one, share a map.
var recentLabels = lru.New(1000)

// sharedLabels keeps the labels of a policy copy only while it has no owner, and so may be at risk.
func sharedLabels(policy *metav1.PartialObjectMetadata) map[string]string {
	if len(policy.OwnerReferences) > 0 {
		return nil
	}
	kept := map[string]string{}
	for key, value := range policy.Labels {
		if key == ocm.RootPolicyLabel || !ocm.IsPolicyLabel(key) {
			kept[key] = value
		}
	}
	key := fmt.Sprintf("%q", kept)
	if known, ok := recentLabels.Get(key); ok {
		return known.(map[string]string)
	}
	recentLabels.Add(key, kept)
	return kept
}
