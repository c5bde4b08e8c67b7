package addon

import (
	"errors"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/lru"
	"open-cluster-management.io/addon-framework/pkg/index"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	addonclient "open-cluster-management.io/api/client/addon/clientset/versioned"
	addoninformers "open-cluster-management.io/api/client/addon/informers/externalversions"
	clusterclient "open-cluster-management.io/api/client/cluster/clientset/versioned"
	clusterinformers "open-cluster-management.io/api/client/cluster/informers/externalversions"
	workclient "open-cluster-management.io/api/client/work/clientset/versioned"
	workinformers "open-cluster-management.io/api/client/work/informers/externalversions"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
)

const resync = 10 * time.Minute

// watches are the framework's informers. Its own would hold every add-on of every cluster, whole.
type watches struct {
	kube               kubernetes.Interface
	work               workclient.Interface
	requests, bindings informers.SharedInformerFactory
	addOns             addoninformers.SharedInformerFactory
	clusters           clusterinformers.SharedInformerFactory
	works              workinformers.SharedInformerFactory
	configs            dynamicinformer.DynamicSharedInformerFactory
}

func newWatches(hub *rest.Config) (*watches, error) {
	kube, kubeErr := kubernetes.NewForConfig(hub)
	work, workErr := workclient.NewForConfig(hub)
	addOns, addOnErr := addonclient.NewForConfig(hub)
	clusters, clusterErr := clusterclient.NewForConfig(hub)
	untyped, dynamicErr := dynamic.NewForConfig(hub)
	if err := errors.Join(kubeErr, workErr, addOnErr, clusterErr, dynamicErr); err != nil {
		return nil, err
	}
	w := &watches{
		kube: kube, work: work, configs: dynamicinformer.NewDynamicSharedInformerFactory(untyped, resync),
		requests: informers.NewSharedInformerFactoryWithOptions(kube, resync, informers.WithTransform(trim)),
		bindings: informers.NewSharedInformerFactoryWithOptions(kube, resync, informers.WithTweakListOptions(named(hubRole)), informers.WithTransform(trim)),
		works:    workinformers.NewSharedInformerFactoryWithOptions(work, resync, workinformers.WithTweakListOptions(labelled), workinformers.WithTransform(trim)),
		clusters: clusterinformers.NewSharedInformerFactoryWithOptions(clusters, resync, clusterinformers.WithTransform(trim)),
		addOns: addoninformers.NewSharedInformerFactoryWithOptions(addOns, resync,
			addoninformers.WithTweakListOptions(named(v1alpha1.AddOnName)), addoninformers.WithTransform(trim)),
	}
	w.requests.InformerFor(&certificatesv1.CertificateSigningRequest{}, newRequestInformer)
	return w, errors.Join(
		w.works.Work().V1().ManifestWorks().Informer().AddIndexers(cache.Indexers{
			index.ManifestWorkByAddon:           index.IndexManifestWorkByAddon,
			index.ManifestWorkByHostedAddon:     index.IndexManifestWorkByHostedAddon,
			index.ManifestWorkHookByHostedAddon: index.IndexManifestWorkHookByHostedAddon,
		}),
		w.addOns.Addon().V1alpha1().ManagedClusterAddOns().Informer().AddIndexers(cache.Indexers{
			index.ManagedClusterAddonByNamespace: index.IndexManagedClusterAddonByNamespace,
			index.AddonByConfig:                  index.IndexAddonByConfig,
		}),
		w.addOns.Addon().V1alpha1().ClusterManagementAddOns().Informer().AddIndexers(cache.Indexers{
			index.ClusterManagementAddonByConfig: index.IndexClusterManagementAddonByConfig,
		}),
	)
}

func labelled(o *metav1.ListOptions) {
	o.LabelSelector = addonv1alpha1.AddonLabelKey + "=" + v1alpha1.AddOnName
	if o.Limit > 0 {
		// With a version, the API server may send the whole list at once.
		o.ResourceVersion = ""
	}
}

func named(name string) func(*metav1.ListOptions) {
	return func(o *metav1.ListOptions) { o.FieldSelector = "metadata.name=" + name }
}

// recentManifests lets the works of all clusters share the manifests that are the same in each, which is most.
var recentManifests = lru.New(64)

func shared(manifest []byte) []byte {
	if known, ok := recentManifests.Get(string(manifest)); ok {
		return known.([]byte)
	}
	recentManifests.Add(string(manifest), manifest)
	return manifest
}

func trim(o any) (any, error) {
	if object, err := meta.Accessor(o); err == nil {
		object.SetManagedFields(nil)
	}
	switch o := o.(type) {
	case *clusterv1.ManagedCluster:
		o.Spec, o.Status, o.Labels = clusterv1.ManagedClusterSpec{}, clusterv1.ManagedClusterStatus{}, nil
	case *workv1.ManifestWork:
		for i, manifest := range o.Spec.Workload.Manifests {
			o.Spec.Workload.Manifests[i].Raw = shared(manifest.Raw)
		}
	}
	return o, nil
}
