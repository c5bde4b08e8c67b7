package hub

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	expiring "k8s.io/apimachinery/pkg/util/cache"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
)

// Cache is the manager's picture of the hub. Its objects are shared: copy one before you change it.
type Cache struct {
	Has index.Feature
	// Objects holds all kinds, and of ConfigMaps just the rosters, and of ManifestWorks just our grants.
	Objects cache.Cache
	// Settings holds each Argo CD's settings. It is apart because a watch can select ConfigMaps by one name only,
	// and the manager's role allows no others.
	Settings cache.Cache
	// Live reads the API server.
	Live client.Reader

	absentWorks *expiring.Expiring
}

// keysIndex is the one index of each kind, over the keys of package index.
const keysIndex = "keys"

func named(name string) cache.ByObject {
	return cache.ByObject{Field: fields.OneTermEqualSelector("metadata.name", name)}
}

// CacheOptions limits the cache to what the rules read.
func CacheOptions(has index.Feature) (cache.Options, error) {
	options := cache.Options{
		DefaultUnsafeDisableDeepCopy: ptr.To(true),
		DefaultTransform:             trim,
		NewInformer:                  newInformer,
		ByObject: map[client.Object]cache.ByObject{
			&corev1.ConfigMap{}: named(v1alpha1.RosterName),
			&ocm.Work{}:         named(v1alpha1.GrantName),
		},
	}
	for _, kind := range cachedKinds(has) {
		selector, err := labels.Parse(kind.Label)
		switch {
		case err != nil:
			return options, err
		case kind.Label != "":
			options.ByObject[kind.New()] = cache.ByObject{Label: selector}
		case kind.Name != "":
			options.ByObject[kind.New()] = named(kind.Name)
		}
	}
	return options, nil
}

// cachedKinds gives the kinds that the hub has, but for the settings, which have a cache of their own. Policy copies
// matter only where there is an Argo CD to prune them.
func cachedKinds(has index.Feature) []index.Kind {
	return kube.Filter(index.Kinds, func(kind index.Kind) bool {
		return has.Has(kind.Feature) && kind.Name != argocd.SettingsName && (kind.Part != index.Policies || has.Has(index.ArgoCD))
	})
}

// NewCache indexes the cache of a manager that was made with CacheOptions.
func NewCache(ctx context.Context, mgr manager.Manager, has index.Feature) (*Cache, error) {
	settings, err := cluster.New(mgr.GetConfig(), func(o *cluster.Options) {
		o.Scheme = mgr.GetScheme()
		o.Cache = cache.Options{
			DefaultUnsafeDisableDeepCopy: ptr.To(true), DefaultTransform: trim,
			ByObject: map[client.Object]cache.ByObject{&corev1.ConfigMap{}: named(argocd.SettingsName)},
		}
	})
	if err != nil {
		return nil, err
	}
	if _, err := settings.GetCache().GetInformer(ctx, &corev1.ConfigMap{}); err != nil {
		return nil, err
	}
	keys := toolscache.Indexers{keysIndex: func(o any) ([]string, error) { return index.Keys(o.(metav1.Object)), nil }}
	for _, kind := range cachedKinds(has) {
		informer, err := mgr.GetCache().GetInformer(ctx, kind.New())
		if err == nil {
			err = informer.AddIndexers(keys)
		}
		if err != nil {
			return nil, fmt.Errorf("indexing %s: %w", kind.Resource, err)
		}
	}
	return &Cache{Has: has, Objects: mgr.GetCache(), Settings: settings.GetCache(), Live: mgr.GetAPIReader(), absentWorks: expiring.NewExpiring()}, mgr.Add(settings)
}
