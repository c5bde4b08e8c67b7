package hub

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/ramen"
)

// Reading is one reconciler's look at the hub. It tells "absent" from "could not read": after using the View,
// check Err, and discard what was worked out if there is one.
type Reading struct {
	index.View
	err *error
}

// Err gives the failures of all look-ups so far.
func (r Reading) Err() error { return *r.err }

// Cached looks at the cache.
func (c *Cache) Cached(ctx context.Context) Reading {
	store := &cachedStore{Cache: c, ctx: ctx}
	return Reading{index.View{Store: store}, &store.err}
}

// Fresh reads from the API server each object that a verdict rests on. The cache only says where to look.
func (c *Cache) Fresh(ctx context.Context) Reading {
	store := freshStore{newDecisionStore(ctx, c)}
	return Reading{index.View{Store: store}, &store.err}
}

// FreshDecisions reads decisions from the API server, and all else from the cache.
func (c *Cache) FreshDecisions(ctx context.Context) Reading {
	store := newDecisionStore(ctx, c)
	return Reading{index.View{Store: store}, &store.err}
}

type cachedStore struct {
	*Cache
	ctx context.Context
	err error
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

type decisionStore struct {
	cachedStore
	decisions map[string][]metav1.Object
}

func newDecisionStore(ctx context.Context, c *Cache) *decisionStore {
	return &decisionStore{cachedStore{Cache: c, ctx: ctx}, map[string][]metav1.Object{}}
}

func (s *decisionStore) Find(kind metav1.Object, key string) []metav1.Object {
	if _, isDecision := kind.(*ocm.Decision); !isDecision {
		return s.cachedStore.Find(kind, key)
	}
	if _, listed := s.decisions[key]; !listed {
		s.decisions[key] = s.listDecisions(key)
	}
	return s.decisions[key]
}

type freshStore struct{ *decisionStore }

func (s freshStore) Get(kind metav1.Object, namespace, name string) metav1.Object {
	return s.get(s.Live, kind, namespace, name)
}

func (s freshStore) Find(kind metav1.Object, key string) []metav1.Object {
	switch kind.(type) {
	case *ocm.Decision:
		return s.decisionStore.Find(kind, key)
	case *ocm.BackupSchedule:
		return s.listBackups()
	}
	cached := s.cachedStore.Find(kind, key)
	// A cluster's other Applications can be thousands, and what they list is Argo CD's own cached view anyway.
	if key == "" || strings.HasPrefix(key, index.Target("")) || strings.HasPrefix(key, index.Workload("")) {
		return cached
	}
	var found []metav1.Object
	for _, o := range cached {
		if o = s.Get(kind, o.GetNamespace(), o.GetName()); o != nil && slices.Contains(index.Keys(o), key) {
			found = append(found, o)
		}
	}
	return found
}

func (s *decisionStore) listDecisions(key string) []metav1.Object {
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

func (s freshStore) listBackups() []metav1.Object {
	var list ocm.BackupScheduleList
	if s.Has.Backups {
		if err := s.Live.List(s.ctx, &list); err != nil {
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
