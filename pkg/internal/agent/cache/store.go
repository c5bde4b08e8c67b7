package cache

import (
	"context"
	"errors"
	"math/rand/v2"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/pager"
	"k8s.io/utils/clock"
	"k8s.io/utils/ptr"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
)

const (
	pageSize = 250
	// RequestTimeout ends a request that hangs.
	RequestTimeout = time.Minute
	maxBackOff     = 10 * time.Second
)

// ErrSyncing is the problem of a store whose first list is under way.
var ErrSyncing = errors.New("not listed yet")

// lister is one resource's client.
type lister[L runtime.Object] interface {
	List(context.Context, metav1.ListOptions) (L, error)
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
}

// Store is a trimmed copy of one resource. It stands in place of an informer for two reasons: it trims each page
// of a list as it comes, where an informer first holds the whole; and it knows when it is out of date.
type Store[T any] struct {
	changed func()

	mutex sync.Mutex
	items map[objectKey]*T
	// problem is nil while items is current.
	problem error
}

type objectKey struct{ namespace, name string }

// trimmer gives what is kept of an object, or nil.
type trimmer[T any] func(runtime.Object) (*T, error)

// NewStore gives an empty store, which calls changed after each change.
func NewStore[T any](changed func()) *Store[T] {
	return &Store[T]{changed: changed, problem: ErrSyncing}
}

// Read gives the items, or why they cannot be trusted. Items are never changed in place.
func (s *Store[T]) Read() ([]*T, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	items := make([]*T, 0, len(s.items))
	for _, item := range s.items {
		items = append(items, item)
	}
	return items, s.problem
}

func (s *Store[T]) replace(items map[objectKey]*T, problem error) {
	s.mutex.Lock()
	s.items, s.problem = items, problem
	s.mutex.Unlock()
	s.changed()
}

func (s *Store[T]) put(key objectKey, item *T) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.items == nil || reflect.DeepEqual(s.items[key], item) {
		return
	}
	if item == nil {
		delete(s.items, key)
	} else {
		s.items[key] = item
	}
	s.changed()
}

// Keep runs attempt until ctx ends, and shows each failure as the store's problem.
func (s *Store[T]) Keep(ctx context.Context, attempt func(context.Context) error) {
	backOff := wait.Backoff{Duration: 100 * time.Millisecond, Factor: 2, Cap: maxBackOff, Steps: 10}
	_ = backOff.DelayWithReset(clock.RealClock{}, time.Minute).Until(ctx, true, true, func(ctx context.Context) (bool, error) {
		err := attempt(ctx)
		if apierrors.IsResourceExpired(err) || apierrors.IsGone(err) {
			err = ErrSyncing
		}
		if ctx.Err() == nil {
			s.replace(nil, err)
		}
		return false, nil
	})
}

// list gives the trimmed objects, and the version from which to watch.
func list[T any, L runtime.Object](ctx context.Context, from lister[L], fieldSelector string, trim trimmer[T]) (items map[objectKey]*T, version string, err error) {
	var latest atomic.Value
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		ctx, cancel := context.WithTimeout(ctx, RequestTimeout)
		defer cancel()
		page, err := from.List(ctx, options)
		if err == nil {
			latest.Store(any(page).(metav1.ListInterface).GetResourceVersion())
		}
		return page, err
	})
	pages.PageSize, pages.PageBufferSize = pageSize, 0
	items = map[objectKey]*T{}
	err = pages.EachListItem(ctx, metav1.ListOptions{FieldSelector: fieldSelector}, func(o runtime.Object) error {
		item, err := trim(o)
		if item != nil {
			items[keyOf(o)] = item
		}
		return err
	})
	version, _ = latest.Load().(string)
	return items, version, err
}

// Follow lists and then watches, until that fails.
func Follow[T any, L runtime.Object](ctx context.Context, s *Store[T], from lister[L], fieldSelector string, trim trimmer[T]) error {
	items, version, err := list(ctx, from, fieldSelector, trim)
	if err != nil {
		return err
	}
	options := metav1.ListOptions{FieldSelector: fieldSelector, ResourceVersion: version, Watch: true, AllowWatchBookmarks: true}
	for first := true; ; first = false {
		options.TimeoutSeconds = ptr.To(300 + rand.Int64N(300)) //nolint:gosec // Only spreads the load.
		events, err := from.Watch(ctx, options)
		if err != nil {
			return err
		}
		if first {
			s.replace(items, nil)
		}
		began := time.Now()
		if options.ResourceVersion, err = s.apply(events, options.ResourceVersion, trim); err != nil {
			return err
		}
		// client-go turns some broken connections into a watch that ends at once.
		if time.Since(began) < time.Second {
			return errors.Join(ctx.Err(), ErrSyncing)
		}
	}
}

func (s *Store[T]) apply(events watch.Interface, version string, trim trimmer[T]) (string, error) {
	defer events.Stop()
	for event := range events.ResultChan() {
		if event.Type == watch.Error {
			return version, apierrors.FromObject(event.Object)
		}
		version = event.Object.(metav1.Object).GetResourceVersion()
		switch event.Type {
		case watch.Deleted:
			s.put(keyOf(event.Object), nil)
		case watch.Added, watch.Modified:
			item, err := trim(event.Object)
			if err != nil {
				return version, err
			}
			s.put(keyOf(event.Object), item)
		}
	}
	return version, nil
}

func keyOf(o runtime.Object) objectKey {
	named := o.(metav1.Object)
	return objectKey{phrase.Shared(named.GetNamespace()), named.GetName()}
}
