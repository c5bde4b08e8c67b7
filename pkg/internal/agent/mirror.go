package agent

import (
	"context"
	"errors"
	"math/rand/v2"
	"reflect"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/utils/ptr"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
)

const (
	pageSize    = 250
	listTimeout = time.Minute
	maxBackOff  = 10 * time.Second
)

var (
	errSyncing      = errors.New("not listed yet")
	errNotInstalled = errors.New("not installed")
)

// lister is one resource's client.
type lister[L runtime.Object] interface {
	List(context.Context, metav1.ListOptions) (L, error)
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
}

// mirror is a trimmed copy of one resource. It stands in place of an informer for two reasons: it trims each page
// of a list as it comes, where an informer first holds the whole; and it knows when it is out of date.
type mirror[T any] struct {
	changed func()

	mutex sync.Mutex
	items map[objectKey]*T
	// problem is nil while items is current.
	problem error
}

type objectKey struct{ namespace, name string }

// trimmer gives what is kept of an object, or nil.
type trimmer[T any] func(runtime.Object) (*T, error)

func newMirror[T any](changed func()) *mirror[T] {
	return &mirror[T]{changed: changed, problem: errSyncing}
}

// read gives the items, or why they cannot be trusted. Items are never changed in place.
func (m *mirror[T]) read() ([]*T, error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	items := make([]*T, 0, len(m.items))
	for _, item := range m.items {
		items = append(items, item)
	}
	return items, m.problem
}

func (m *mirror[T]) replace(items map[objectKey]*T, problem error) {
	m.mutex.Lock()
	m.items, m.problem = items, problem
	m.mutex.Unlock()
	m.changed()
}

func (m *mirror[T]) put(key objectKey, item *T) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.items == nil || reflect.DeepEqual(m.items[key], item) {
		return
	}
	if item == nil {
		delete(m.items, key)
	} else {
		m.items[key] = item
	}
	m.changed()
}

// keep runs attempt until ctx ends, and shows each failure as the mirror's problem.
func (m *mirror[T]) keep(ctx context.Context, attempt func() error) {
	for delay := time.Duration(0); sleep(ctx, delay); {
		began := time.Now()
		err := attempt()
		if time.Since(began) > maxBackOff {
			delay = 0
		}
		delay = min(2*delay+100*time.Millisecond, maxBackOff)
		if apierrors.IsResourceExpired(err) || apierrors.IsGone(err) {
			err = errSyncing
		}
		if err != nil && ctx.Err() == nil {
			m.replace(nil, err)
		}
	}
}

// follow lists and then watches, until that fails.
func follow[T any, L runtime.Object](ctx context.Context, m *mirror[T], from lister[L], fieldSelector string, trim trimmer[T]) error {
	items, options := map[objectKey]*T{}, metav1.ListOptions{FieldSelector: fieldSelector, Limit: pageSize}
	for more := true; more; more = options.Continue != "" {
		page, err := listPage(ctx, from, options, func(o runtime.Object) error {
			item, err := trim(o)
			if item != nil {
				items[keyOf(o)] = item
			}
			return err
		})
		if err != nil {
			return err
		}
		if options.Continue = page.GetContinue(); options.Continue == "" {
			options.ResourceVersion = page.GetResourceVersion()
		}
	}
	options.Limit, options.Watch, options.AllowWatchBookmarks = 0, true, true
	for first := true; ; first = false {
		options.TimeoutSeconds = ptr.To(300 + rand.Int64N(300)) //nolint:gosec // Only spreads the load.
		events, err := from.Watch(ctx, options)
		if err != nil {
			return err
		}
		if first {
			m.replace(items, nil)
		}
		began := time.Now()
		if options.ResourceVersion, err = m.apply(events, options.ResourceVersion, trim); err != nil {
			return err
		}
		// client-go turns some broken connections into a watch that ends at once.
		if time.Since(began) < time.Second {
			return errors.Join(ctx.Err(), errSyncing)
		}
	}
}

func listPage[L runtime.Object](ctx context.Context, from lister[L], options metav1.ListOptions, each func(runtime.Object) error) (metav1.ListInterface, error) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	page, err := from.List(ctx, options)
	if err == nil {
		err = meta.EachListItem(page, each)
	}
	if err != nil {
		return nil, err
	}
	return meta.ListAccessor(page)
}

func (m *mirror[T]) apply(events watch.Interface, version string, trim trimmer[T]) (string, error) {
	defer events.Stop()
	for event := range events.ResultChan() {
		if event.Type == watch.Error {
			return version, apierrors.FromObject(event.Object)
		}
		version = event.Object.(metav1.Object).GetResourceVersion()
		switch event.Type {
		case watch.Deleted:
			m.put(keyOf(event.Object), nil)
		case watch.Added, watch.Modified:
			item, err := trim(event.Object)
			if err != nil {
				return version, err
			}
			m.put(keyOf(event.Object), item)
		}
	}
	return version, nil
}

func keyOf(o runtime.Object) objectKey {
	named := o.(metav1.Object)
	return objectKey{phrase.Shared(named.GetNamespace()), named.GetName()}
}
