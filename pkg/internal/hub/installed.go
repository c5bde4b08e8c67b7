package hub

import (
	"fmt"
	"slices"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
)

// Installed says which of the systems around us the hub has.
type Installed struct {
	// Base is OCM's kinds and our own, without which nothing can run.
	Base, ArgoCD, Ramen, Policies, Backups bool
}

// Discover asks the hub what it serves, and names what it lacks.
func Discover(server discovery.DiscoveryInterface) (has Installed, missing []string, err error) {
	served := map[schema.GroupVersion][]metav1.APIResource{}
	serves := func(version schema.GroupVersion, kinds ...string) bool {
		if _, asked := served[version]; !asked {
			list, askErr := server.ServerResourcesForGroupVersion(version.String())
			served[version] = nil
			if askErr == nil {
				served[version] = list.APIResources
			} else if !apierrors.IsNotFound(askErr) {
				err = fmt.Errorf("asking the hub about %s: %w", version, askErr)
			}
		}
		before := len(missing)
		for _, kind := range kinds {
			if !slices.ContainsFunc(served[version], func(r metav1.APIResource) bool { return r.Kind == kind }) {
				missing = append(missing, kind+"."+version.Group)
			}
		}
		return len(missing) == before
	}
	serves(v1alpha1.GroupVersion, "FailoverCleanup")
	serves(clusterv1.SchemeGroupVersion, "ManagedCluster")
	serves(clusterv1beta1.SchemeGroupVersion, "Placement", "PlacementDecision")
	serves(addonv1alpha1.SchemeGroupVersion, "ManagedClusterAddOn", "ClusterManagementAddOn", "AddOnDeploymentConfig")
	serves(workv1.SchemeGroupVersion, "ManifestWork")
	has.Base = len(missing) == 0
	has.ArgoCD = serves(argocd.GroupVersion, "Application", "ApplicationSet", "AppProject")
	has.Ramen = serves(ramenv1.GroupVersion, "DRPlacementControl", "DRPolicy")
	has.Policies = serves(ocm.PolicyKind.GroupVersion(), ocm.PolicyKind.Kind)
	has.Backups = serves(clusterv1beta1.SchemeGroupVersion, "BackupSchedule")
	return has, missing, err
}
