package hub

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
)

// Reading is one reconciler's look at the hub. It tells "absent" from "could not read": after using the View,
// check Err, and discard what was worked out if there is one.
type Reading struct {
	index.View
	// Err gives the failures of all look-ups so far.
	Err func() error
}

// Store is how a reconciler that deletes reads the hub. Cache implements it.
type Store interface {
	Cached(context.Context) Reading
	// Fresh reads the API server. It first runs rehearse on the cache, to learn what to read.
	Fresh(ctx context.Context, rehearse func(Reading)) Reading
}

// Cached looks at the cache.
func (c *Cache) Cached(ctx context.Context) Reading {
	store := &cachedStore{Cache: c, ctx: ctx}
	return store.reading(store)
}

// readTimeout keeps a read that hangs from holding its reconciler.
const readTimeout = 15 * time.Second

type cachedStore struct {
	*Cache
	ctx   context.Context
	mutex sync.Mutex
	err   error
}

func (s *cachedStore) reading(through index.Store) Reading {
	return Reading{View: index.View{Store: through}, Err: s.failure}
}

func (s *cachedStore) failure() error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.err
}

func (s *cachedStore) serves(kind metav1.Object) bool { return s.Has.Has(index.KindOf(kind).Feature) }

func (s *cachedStore) fail(kind metav1.Object, err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.err = errors.Join(s.err, fmt.Errorf("reading %s: %w", index.KindOf(kind).Resource, err))
}

func (s *cachedStore) Get(kind metav1.Object, namespace, name string) metav1.Object {
	if _, isSettings := kind.(*corev1.ConfigMap); isSettings && name == argocd.SettingsName {
		return s.get(s.Settings, kind, namespace, name)
	}
	if _, isWork := kind.(*ocm.Work); isWork && name != v1alpha1.GrantName {
		return s.getWork(client.ObjectKey{Namespace: namespace, Name: name})
	}
	return s.get(s.Objects, kind, namespace, name)
}

// absenceLife is how long a ManifestWork that was absent is taken to be so still. A fresh reading does not go by that.
const absenceLife = 3 * time.Second

// getWork asks the API server: a hub has too many ManifestWorks to cache, and a verdict asks for one or two.
func (s *cachedStore) getWork(key client.ObjectKey) metav1.Object {
	if _, absent := s.absentWorks.Get(key); absent {
		return nil
	}
	work := s.get(s.Live, &ocm.Work{}, key.Namespace, key.Name)
	if work == nil && s.failure() == nil {
		s.absentWorks.Set(key, true, absenceLife)
	}
	return work
}

func (s *cachedStore) get(from client.Reader, kind metav1.Object, namespace, name string) metav1.Object {
	if name == "" || !s.serves(kind) {
		return nil
	}
	o := index.KindOf(kind).New()
	ctx, cancel := context.WithTimeout(s.ctx, readTimeout)
	defer cancel()
	err := from.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, o)
	if err == nil {
		return o
	}
	if !isAbsent(err) {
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
	informer, err := s.Objects.GetInformer(s.ctx, index.KindOf(kind).New())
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
