package standin

import (
	"context"
	"errors"
	"slices"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
)

// ClaimProtection is the finalizer by which Ramen holds a claim until its pods are gone.
const ClaimProtection = "volumereplicationgroups.ramendr.openshift.io/pvc-vr-protection"

// StartRamenCluster runs a stand-in for Ramen's operator on a managed cluster. A demoted group becomes Secondary
// only when no pod uses its claims.
func StartRamenCluster(ctx context.Context, cluster *kube.API) {
	beside := func(ctx context.Context, o client.Object) (keys []key) {
		var groups ramenv1.VolumeReplicationGroupList
		_ = cluster.Cache.List(ctx, &groups, client.InNamespace(o.GetNamespace()))
		for _, group := range groups.Items {
			keys = append(keys, client.ObjectKeyFromObject(&group))
		}
		return keys
	}
	loop(ctx, "ramen-cluster", func(ctx context.Context, name key) error { return syncGroup(ctx, cluster, name) },
		on(cluster, &ramenv1.VolumeReplicationGroup{}, itself), on(cluster, &corev1.PersistentVolumeClaim{}, beside), on(cluster, &corev1.Pod{}, beside))
}

func syncGroup(ctx context.Context, cluster *kube.API, name key) error {
	var group ramenv1.VolumeReplicationGroup
	var claims corev1.PersistentVolumeClaimList
	var pods corev1.PodList
	if err := cluster.Cache.Get(ctx, name, &group); err != nil {
		return client.IgnoreNotFound(err)
	}
	err := errors.Join(cluster.Cache.List(ctx, &pods, client.InNamespace(name.Namespace)),
		cluster.Cache.List(ctx, &claims, client.InNamespace(name.Namespace), client.MatchingLabels(group.Spec.PVCSelector.MatchLabels)))
	primary, state := group.Spec.ReplicationState == ramenv1.Primary, ramenv1.SecondaryState
	for _, claim := range claims.Items {
		used := slices.ContainsFunc(pods.Items, func(pod corev1.Pod) bool { return mounts(&pod, claim.Name) })
		if used {
			state = ramenv1.UnknownState
		}
		if claim.DeletionTimestamp == nil && primary && controllerutil.AddFinalizer(&claim, ClaimProtection) ||
			claim.DeletionTimestamp != nil && !used && controllerutil.RemoveFinalizer(&claim, ClaimProtection) {
			err = errors.Join(err, client.IgnoreNotFound(cluster.Update(ctx, &claim)))
		}
	}
	if primary {
		state = ramenv1.PrimaryState
	}
	if err != nil || group.Status.State == state && group.Status.ObservedGeneration == group.Generation {
		return err
	}
	group.Status.State, group.Status.ObservedGeneration = state, group.Generation
	return cluster.Status().Update(ctx, &group)
}

func mounts(pod *corev1.Pod, claim string) bool {
	return slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool {
		return v.PersistentVolumeClaim != nil && v.PersistentVolumeClaim.ClaimName == claim
	})
}
