package hub

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
)

// Fresh reads from the API server each object that a verdict rests on, once. The cache only says where to look.
//
// It first runs rehearse on the cache, and starts every read that that makes, all at once. The reads are then
// close together in time, and so is whatever acts on them. rehearse may be nil.
func (c *Cache) Fresh(ctx context.Context, rehearse func(Reading)) Reading {
	store := &freshStore{cachedStore: &cachedStore{Cache: c, ctx: ctx}}
	if rehearse != nil {
		rehearse(store.reading(rehearsal{store}))
	}
	return store.reading(store)
}

// FreshDecisions reads again each decision that the cache knows, and all else from the cache.
func (c *Cache) FreshDecisions(ctx context.Context) Reading {
	store := decisionStore{&cachedStore{Cache: c, ctx: ctx}}
	return store.reading(store)
}

type decisionStore struct{ *cachedStore }

func (s decisionStore) Find(kind metav1.Object, key string) []metav1.Object {
	cached := s.cachedStore.Find(kind, key)
	if _, isDecision := kind.(*ocm.Decision); !isDecision {
		return cached
	}
	return reread(cached, key, func(o metav1.Object) metav1.Object { return s.get(s.Live, kind, o.GetNamespace(), o.GetName()) })
}

// reread gives the objects as they are now, if they still have the key.
func reread(cached []metav1.Object, key string, get func(metav1.Object) metav1.Object) []metav1.Object {
	var found []metav1.Object
	for _, o := range cached {
		if o = get(o); o != nil && slices.Contains(index.Keys(o), key) {
			found = append(found, o)
		}
	}
	return found
}

type freshStore struct {
	*cachedStore
	reads sync.Map
}

type read struct {
	kind            reflect.Type
	namespace, name string
	list            bool
}

// once makes a read, or waits for the same one that is under way.
func once[T any](s *freshStore, what read, do func() T) T {
	result, _ := s.reads.LoadOrStore(what, sync.OnceValue(do))
	return result.(func() T)()
}

func (s *freshStore) Get(kind metav1.Object, namespace, name string) metav1.Object {
	return once(s, read{kind: reflect.TypeOf(kind), namespace: namespace, name: name}, func() metav1.Object {
		return s.get(s.Live, kind, namespace, name)
	})
}

func (s *freshStore) Find(kind metav1.Object, key string) []metav1.Object {
	switch list := (read{kind: reflect.TypeOf(kind), name: key, list: true}); kind.(type) {
	case *ocm.Decision:
		if strings.HasPrefix(key, index.Placement("")) || strings.HasPrefix(key, index.Namespace("")) {
			return once(s, list, func() []metav1.Object { return s.listDecisions(key) })
		}
	case *ocm.BackupSchedule:
		return once(s, list, s.listBackups)
	}
	cached := s.cachedStore.Find(kind, key)
	// A cluster's other Applications can be thousands, and what they list is Argo CD's own cached view anyway.
	if index.IsWide(key) {
		return cached
	}
	return reread(cached, key, func(o metav1.Object) metav1.Object { return s.Get(kind, o.GetNamespace(), o.GetName()) })
}

// rehearsal answers from the cache, and starts the fresh read of the same.
type rehearsal struct{ fresh *freshStore }

func (r rehearsal) Get(kind metav1.Object, namespace, name string) metav1.Object {
	go r.fresh.Get(kind, namespace, name)
	return r.fresh.cachedStore.Get(kind, namespace, name)
}

func (r rehearsal) Find(kind metav1.Object, key string) []metav1.Object {
	go r.fresh.Find(kind, key)
	return r.fresh.cachedStore.Find(kind, key)
}

func (s *freshStore) listDecisions(key string) []metav1.Object {
	var scope client.ListOption = client.InNamespace(strings.TrimPrefix(key, index.Namespace("")))
	if placement, ok := strings.CutPrefix(key, index.Placement("")); ok {
		scope = client.MatchingLabels{ocm.PlacementLabel: placement}
	}
	var list clusterv1beta1.PlacementDecisionList
	if err := s.Live.List(s.ctx, &list, scope); err != nil {
		s.fail(&ocm.Decision{}, err)
	}
	return pointers(list.Items)
}

func (s *freshStore) listBackups() []metav1.Object {
	var list ocm.BackupScheduleList
	if s.Has.Has(index.Backups) {
		if err := s.Live.List(s.ctx, &list); err != nil && !isAbsent(err) {
			s.fail(&ocm.BackupSchedule{}, err)
		}
	}
	return pointers(list.Items)
}

func pointers[T any, P interface {
	*T
	metav1.Object
}](items []T) []metav1.Object {
	objects := make([]metav1.Object, len(items))
	for i := range items {
		objects[i] = P(&items[i])
	}
	return objects
}
