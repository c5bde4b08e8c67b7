package hub

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

// Cache is the manager's picture of the hub. Its objects are shared: copy one before you change it.
type Cache struct {
	Has Installed
	// Objects holds all kinds, and of ConfigMaps just the rosters.
	Objects cache.Cache
	// Settings holds each Argo CD's settings. It is apart because a watch can select ConfigMaps by one name only,
	// and the manager's role allows no others.
	Settings cache.Cache
	// Live reads the API server.
	Live client.Reader
}

// keysIndex is the one index of each kind, over the keys of package index.
const keysIndex = "keys"

// PolicyMetadata gives an empty Policy, as the metadata that is all we cache of one.
func PolicyMetadata() *metav1.PartialObjectMetadata {
	policy := &metav1.PartialObjectMetadata{}
	policy.SetGroupVersionKind(ocm.PolicyKind)
	return policy
}

func named(name string) cache.ByObject {
	return cache.ByObject{Field: fields.OneTermEqualSelector("metadata.name", name)}
}

// CacheOptions limits the cache to what the rules read.
func CacheOptions(has Installed) (cache.Options, error) {
	options := cache.Options{
		DefaultUnsafeDisableDeepCopy: ptr.To(true),
		DefaultTransform:             trim,
		ByObject: map[client.Object]cache.ByObject{
			&corev1.ConfigMap{}: named(v1alpha1.RosterName),
			&ocm.AddOn{}:        named(v1alpha1.AddOnName),
		},
	}
	if has.Policies {
		isCopy, err := labels.NewRequirement(ocm.RootPolicyLabel, selection.Exists, nil)
		if err != nil {
			return options, err
		}
		options.ByObject[PolicyMetadata()] = cache.ByObject{Label: labels.NewSelector().Add(*isCopy)}
	}
	return options, nil
}

// NewCache indexes the cache of a manager that was made with CacheOptions.
func NewCache(ctx context.Context, mgr manager.Manager, has Installed) (*Cache, error) {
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
	indexed := []client.Object{&v1alpha1.FailoverCleanup{}, &ocm.Decision{}}
	if has.ArgoCD {
		indexed = append(indexed, &argocd.Application{}, &argocd.ApplicationSet{})
	}
	if has.Ramen {
		indexed = append(indexed, &ramen.DRPC{}, &ramen.Policy{})
	}
	if has.Policies && has.ArgoCD {
		indexed = append(indexed, PolicyMetadata())
	}
	keys := toolscache.Indexers{keysIndex: func(o any) ([]string, error) { return index.Keys(o.(metav1.Object)), nil }}
	for _, kind := range indexed {
		informer, err := mgr.GetCache().GetInformer(ctx, kind)
		if err == nil {
			err = informer.AddIndexers(keys)
		}
		if err != nil {
			return nil, fmt.Errorf("indexing %T: %w", kind, err)
		}
	}
	return &Cache{Has: has, Objects: mgr.GetCache(), Settings: settings.GetCache(), Live: mgr.GetAPIReader()}, mgr.Add(settings)
}

func trim(in any) (any, error) {
	if o, ok := in.(metav1.Object); ok {
		index.Trim(o)
	}
	return in, nil
}
