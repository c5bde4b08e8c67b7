package cache

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/utils/ptr"
)

// scriptedResource lists "a" and "b", each on a page of its own.
type scriptedResource struct {
	// mutex orders the test and the store, between which only the clock stands.
	mutex             sync.Mutex
	secondPage, watch error
	events            *watch.FakeWatcher
	// from holds the version at which each watch began.
	from []string
}

func named(name, version string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name, ResourceVersion: version}}
}

func (r *scriptedResource) List(_ context.Context, options metav1.ListOptions) (*corev1.ConfigMapList, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if options.Continue == "" {
		return &corev1.ConfigMapList{ListMeta: metav1.ListMeta{ResourceVersion: "2", Continue: "b"}, Items: []corev1.ConfigMap{*named("a", "1")}}, nil
	}
	return &corev1.ConfigMapList{ListMeta: metav1.ListMeta{ResourceVersion: "2"}, Items: []corev1.ConfigMap{*named("b", "2")}}, r.secondPage
}

func (r *scriptedResource) Watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.events, r.from = watch.NewFake(), append(r.from, options.ResourceVersion)
	context.AfterFunc(ctx, r.events.Stop)
	return r.events, r.watch
}

func TestAStoreIsCurrentOrSaysWhyNot(t *testing.T) {
	denied := errors.New("denied")
	endsLater := func(r *scriptedResource) {
		r.events.Add(named("c", "7"))
		time.Sleep(time.Minute)
		r.events.Stop()
	}
	fails := func(err *apierrors.StatusError) func(*scriptedResource) {
		return func(r *scriptedResource) { r.events.Error(&err.ErrStatus) }
	}
	for name, row := range map[string]struct {
		secondPage, watch error
		then              func(*scriptedResource)
		// want is the items, or the problem. from is the versions that were watched from.
		want, from string
	}{
		"a list of two pages":       {want: "a b", from: "2"},
		"half a list":               {secondPage: denied, want: "denied"},
		"a list that has no watch":  {watch: denied, want: "denied", from: "2"},
		"an object goes":            {then: func(r *scriptedResource) { r.events.Delete(named("a", "3")) }, want: "b", from: "2"},
		"a watch that ends resumes": {then: endsLater, want: "a b c", from: "2 7"},
		"one that ends at once":     {then: func(r *scriptedResource) { r.events.Stop() }, want: ErrSyncing.Error(), from: "2"},
		"one that is too old":       {then: fails(apierrors.NewResourceExpired("too old")), want: ErrSyncing.Error(), from: "2"},
		"one that breaks":           {then: fails(apierrors.NewUnauthorized("denied")), want: "denied", from: "2"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				m, resource := NewStore[string](func() {}), &scriptedResource{secondPage: row.secondPage, watch: row.watch}
				go m.Keep(t.Context(), func(ctx context.Context) error {
					return Follow(ctx, m, resource, "", func(o runtime.Object) (*string, error) { return ptr.To(keyOf(o).name), nil })
				})
				if synctest.Wait(); row.then != nil {
					row.then(resource)
					synctest.Wait()
				}
				resource.mutex.Lock()
				if got, from := contents(m), strings.Join(resource.from, " "); got != row.want || from != row.from {
					t.Errorf("it has %q, and watched from %q", got, from)
				}
				resource.secondPage, resource.watch = nil, nil
				resource.mutex.Unlock()
				time.Sleep(maxBackOff)
				synctest.Wait()
				if _, problem := m.Read(); problem != nil {
					t.Errorf("it does not recover from %v", problem)
				}
			})
		})
	}
}

func contents(s *Store[string]) string {
	items, problem := s.Read()
	if problem != nil {
		return problem.Error()
	}
	var names []string
	for _, item := range items {
		names = append(names, *item)
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}
