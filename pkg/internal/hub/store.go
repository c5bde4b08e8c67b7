package hub

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

// Reading is one reconciler's look at the hub. It tells "absent" from "could not read": after using the View,
// check Err, and discard what was worked out if there is one.
type Reading struct {
	index.View
	store *cachedStore
}

// Err gives the failures of all look-ups so far.
func (r Reading) Err() error {
	r.store.mutex.Lock()
	defer r.store.mutex.Unlock()
	return r.store.err
}

// Cached looks at the cache.
func (c *Cache) Cached(ctx context.Context) Reading {
	store := &cachedStore{Cache: c, ctx: ctx}
	return Reading{index.View{Store: store}, store}
}

type cachedStore struct {
	*Cache
	ctx   context.Context
	mutex sync.Mutex
	err   error
}

func (s *cachedStore) serves(kind metav1.Object) bool {
	switch kind.(type) {
	case *argocd.Application, *argocd.ApplicationSet, *argocd.AppProject:
		return s.Has.ArgoCD
	case *ramen.DRPC, *ramen.Policy:
		return s.Has.Ramen
	case *ocm.BackupSchedule:
		return s.Has.Backups
	}
	return true
}

func (s *cachedStore) fail(kind metav1.Object, err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.err = errors.Join(s.err, fmt.Errorf("reading a %T: %w", kind, err))
}

func blank(kind metav1.Object) client.Object {
	if _, isPolicy := kind.(*metav1.PartialObjectMetadata); isPolicy {
		return PolicyMetadata()
	}
	return reflect.New(reflect.TypeOf(kind).Elem()).Interface().(client.Object)
}

func (s *cachedStore) Get(kind metav1.Object, namespace, name string) metav1.Object {
	if _, isSettings := kind.(*corev1.ConfigMap); isSettings && name == argocd.SettingsName {
		return s.get(s.Settings, kind, namespace, name)
	}
	return s.get(s.Objects, kind, namespace, name)
}

func (s *cachedStore) get(from client.Reader, kind metav1.Object, namespace, name string) metav1.Object {
	if name == "" || !s.serves(kind) {
		return nil
	}
	o := blank(kind)
	err := from.Get(s.ctx, client.ObjectKey{Namespace: namespace, Name: name}, o)
	if err == nil {
		return o
	}
	if !apierrors.IsNotFound(err) {
		s.fail(kind, err)
	}
	return nil
}

// Find goes to the informer's own index. A list through the client would copy each object, and a verdict
// looks at all the Applications of a cluster.
func (s *cachedStore) Find(kind metav1.Object, key string) []metav1.Object {
	if !s.serves(kind) {
		return nil
	}
	informer, err := s.Objects.GetInformer(s.ctx, blank(kind))
	if err != nil {
		s.fail(kind, err)
		return nil
	}
	indexer := informer.(toolscache.SharedIndexInformer).GetIndexer()
	var items []any
	if key == "" {
		items = indexer.List()
	} else if items, err = indexer.ByIndex(keysIndex, key); err != nil {
		s.fail(kind, err)
	}
	found := make([]metav1.Object, len(items))
	for i, item := range items {
		found[i] = item.(metav1.Object)
	}
	return found
}
