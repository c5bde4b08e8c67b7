package standin

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
)

// StartAddOnController runs a stand-in for the hub's add-on controller. It gives each ManagedClusterAddOn its owner
// and its configReferences, and each cluster its feature label.
func StartAddOnController(ctx context.Context, hub *kube.API) {
	loop(ctx, "addons", func(ctx context.Context, name key) error {
		var addOn addonv1alpha1.ManagedClusterAddOn
		var hubWide addonv1alpha1.ClusterManagementAddOn
		err := hub.Cache.Get(ctx, name, &addOn)
		if client.IgnoreNotFound(err) != nil {
			return err
		}
		if err := labelCluster(ctx, hub, name, err == nil); err != nil || addOn.Name == "" {
			return err
		}
		if err := hub.Cache.Get(ctx, key{Name: name.Name}, &hubWide); err != nil {
			return err
		}
		if len(addOn.OwnerReferences) == 0 {
			addOn.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(&hubWide, addonv1alpha1.SchemeGroupVersion.WithKind("ClusterManagementAddOn"))}
			return hub.Update(ctx, &addOn)
		}
		return fillReferences(ctx, hub, &addOn)
	}, on(hub, &addonv1alpha1.ManagedClusterAddOn{}, itself))
}

func labelCluster(ctx context.Context, hub *kube.API, addOn key, enabled bool) error {
	var cluster clusterv1.ManagedCluster
	label := "feature.open-cluster-management.io/addon-" + addOn.Name
	if err := hub.Cache.Get(ctx, key{Name: addOn.Namespace}, &cluster); apierrors.IsNotFound(err) || (cluster.Labels[label] != "") == enabled {
		return nil
	}
	value := "null"
	if enabled {
		value = "available"
	}
	return hub.Merge(ctx, &cluster, fmt.Sprintf(`metadata: {labels: {%s: %s}}`, label, value))
}

// fillReferences only adds what the spec names, and so leaves a forged reference in place for a test to see its effect.
func fillReferences(ctx context.Context, hub *kube.API, addOn *addonv1alpha1.ManagedClusterAddOn) error {
	changed := false
	for _, config := range addOn.Spec.Configs {
		if !slices.ContainsFunc(addOn.Status.ConfigReferences, func(r addonv1alpha1.ConfigReference) bool { return r.ConfigReferent == config.ConfigReferent }) {
			changed, addOn.Status.ConfigReferences = true, []addonv1alpha1.ConfigReference{{
				ConfigGroupResource: config.ConfigGroupResource, ConfigReferent: config.ConfigReferent,
				DesiredConfig: &addonv1alpha1.ConfigSpecHash{ConfigReferent: config.ConfigReferent},
			}}
		}
	}
	if !changed {
		return nil
	}
	return hub.Status().Update(ctx, addOn)
}
