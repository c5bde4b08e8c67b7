package hub

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/utils/ptr"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
)

// uncachedKinds are the views, and what the framework that deploys the agent reads.
var uncachedKinds = []index.Kind{
	{GroupVersionKind: ocm.ViewKind, Feature: index.Views},
	{GroupVersionKind: addonv1alpha1.SchemeGroupVersion.WithKind("ClusterManagementAddOn"), Feature: index.Base},
	{GroupVersionKind: addonv1alpha1.SchemeGroupVersion.WithKind("AddOnDeploymentConfig"), Feature: index.Base},
}

// Discover asks the hub which features it serves whole, and names the kinds that it lacks.
func Discover(server discovery.DiscoveryInterface) (has index.Feature, missing []string, err error) {
	served := map[schema.GroupVersion][]metav1.APIResource{}
	var lacks index.Feature
	for _, kind := range slices.Concat(index.Kinds, uncachedKinds) {
		version := kind.GroupVersion()
		if _, asked := served[version]; !asked {
			list, err := server.ServerResourcesForGroupVersion(version.String())
			if client.IgnoreNotFound(err) != nil {
				return 0, nil, fmt.Errorf("asking the hub about %s: %w", version, err)
			}
			served[version] = ptr.Deref(list, metav1.APIResourceList{}).APIResources
		}
		if has |= kind.Feature; !slices.ContainsFunc(served[version], func(r metav1.APIResource) bool { return r.Kind == kind.Kind }) {
			lacks, missing = lacks|kind.Feature, append(missing, kind.GroupKind().String())
		}
	}
	return has &^ lacks, missing, nil
}
