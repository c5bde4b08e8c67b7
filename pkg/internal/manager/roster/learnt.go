package roster

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/report"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/roster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
)

// Learnt tells the add-on which kinds each cluster's agent may read besides its own. It implements addon.Learnt.
type Learnt struct{ cache *hub.Cache }

// NewLearnt reads the kinds from the rosters.
func NewLearnt(cache *hub.Cache) Learnt { return Learnt{cache: cache} }

// Resources gives the names that the cluster's learnt kinds may have.
func (l Learnt) Resources(ctx context.Context, cluster string) ([]schema.GroupResource, error) {
	view := l.cache.Cached(ctx)
	var resources []schema.GroupResource
	plurals := pluralsOf(view.AddOn(cluster))
	for _, name := range kindsIn(index.Get[*corev1.ConfigMap](view, cluster, v1alpha1.RosterName)) {
		// Whoever may edit a roster must not gain more than a workload could.
		if learnt := schema.ParseGroupKind(name); kube.IsCustom(learnt) {
			for _, plural := range plurals.Of(learnt) {
				resources = append(resources, schema.GroupResource{Group: learnt.Group, Resource: plural})
			}
		}
	}
	return resources, view.Err()
}

// Notify has changed called whenever a cluster's kinds, or their resources, change.
func (l Learnt) Notify(ctx context.Context, changed func(cluster string)) error {
	return errors.Join(
		onChange(ctx, l.cache, &corev1.ConfigMap{}, changed, func(a, b *corev1.ConfigMap) bool { return slices.Equal(kindsIn(a), kindsIn(b)) }),
		onChange(ctx, l.cache, &ocm.AddOn{}, changed, func(a, b *ocm.AddOn) bool { return pluralsOf(a) == pluralsOf(b) }))
}

// onChange compares a new object with nil.
func onChange[T client.Object](ctx context.Context, cache *hub.Cache, of T, changed func(cluster string), same func(before, after T) bool) error {
	informer, err := cache.Objects.GetInformer(ctx, of)
	if err != nil {
		return err
	}
	compare := func(before, after any) {
		if old, _ := before.(T); !same(old, after.(T)) {
			changed(after.(T).GetNamespace())
		}
	}
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{AddFunc: func(o any) { compare(nil, o) }, UpdateFunc: compare})
	return err
}

func pluralsOf(addOn *ocm.AddOn) report.Plurals {
	if addOn == nil {
		return ""
	}
	return report.PluralsIn(addOn.Status.Conditions)
}

func kindsIn(stored *corev1.ConfigMap) []string {
	if stored == nil {
		return nil
	}
	list, err := roster.Decode(stored)
	if err != nil {
		return nil
	}
	return list.Kinds
}
