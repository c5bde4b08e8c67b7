package addon

import (
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/cache"
	"open-cluster-management.io/addon-framework/pkg/utils"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	addonlisters "open-cluster-management.io/api/client/addon/listers/addon/v1alpha1"
)

var deploymentConfigs = addonv1alpha1.ConfigGroupResource{
	Group: utils.AddOnDeploymentConfigGVR.Group, Resource: utils.AddOnDeploymentConfigGVR.Resource,
}

// configs finds a cluster's AddOnDeploymentConfig.
type configs struct {
	addOns addonlisters.ClusterManagementAddOnLister
	cache  cache.GenericLister
}

// of gives nil when the add-on has no configuration.
func (c configs) of(addOn *addonv1alpha1.ManagedClusterAddOn) (*addonv1alpha1.AddOnDeploymentConfig, error) {
	hubWide, err := c.addOns.Get(addOn.Name)
	if apierrors.IsNotFound(err) {
		hubWide = &addonv1alpha1.ClusterManagementAddOn{}
	} else if err != nil {
		return nil, err
	}
	name := referenceOf(addOn, hubWide)
	if name == nil {
		return nil, nil
	}
	found, err := c.cache.ByNamespace(name.Namespace).Get(name.Name)
	if err != nil {
		return nil, fmt.Errorf("AddOnDeploymentConfig %s/%s: %w", name.Namespace, name.Name, err)
	}
	config := &addonv1alpha1.AddOnDeploymentConfig{}
	return config, runtime.DefaultUnstructuredConverter.FromUnstructured(found.(runtime.Unstructured).UnstructuredContent(), config)
}

// referenceOf does not simply follow status.configReferences, as the framework would: an agent may write its
// status, and could have any namespace's configuration, proxy passwords included, sent to its cluster.
func referenceOf(addOn *addonv1alpha1.ManagedClusterAddOn, hubWide *addonv1alpha1.ClusterManagementAddOn) *addonv1alpha1.ConfigReferent {
	for _, config := range slices.Backward(addOn.Spec.Configs) {
		if config.ConfigGroupResource == deploymentConfigs {
			return &config.ConfigReferent
		}
	}
	// Only the status says which Placement of an install strategy a cluster falls under.
	for _, reference := range addOn.Status.ConfigReferences {
		for _, placement := range hubWide.Spec.InstallStrategy.Placements {
			if desired := reference.DesiredConfig; desired != nil && reference.ConfigGroupResource == deploymentConfigs &&
				slices.Contains(placement.Configs, addonv1alpha1.AddOnConfig{ConfigGroupResource: deploymentConfigs, ConfigReferent: desired.ConfigReferent}) {
				return &desired.ConfigReferent
			}
		}
	}
	for _, supported := range hubWide.Spec.SupportedConfigs { //nolint:staticcheck // Its successor is in v1beta1 alone.
		if supported.ConfigGroupResource == deploymentConfigs {
			return supported.DefaultConfig
		}
	}
	return nil
}
