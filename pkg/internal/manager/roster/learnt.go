package roster

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/roster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

// Learnt tells the add-on which kinds each cluster's agent may read besides its own. It implements addon.Learnt.
type Learnt struct{ cache *hub.Cache }

// NewLearnt reads the kinds from the rosters.
func NewLearnt(cache *hub.Cache) Learnt { return Learnt{cache: cache} }

// Resources gives the names that the cluster's learnt kinds may have.
func (l Learnt) Resources(ctx context.Context, cluster string) ([]schema.GroupResource, error) {
	view := l.cache.Cached(ctx)
	var resources []schema.GroupResource
	for _, name := range kindsIn(index.Get[*corev1.ConfigMap](view, cluster, v1alpha1.RosterName)) {
		// Whoever may edit a roster must not gain more than a workload could.
		if learnt := schema.ParseGroupKind(name); kube.IsCustom(learnt) {
			for _, plural := range kube.Plurals(learnt.Kind) {
				resources = append(resources, schema.GroupResource{Group: learnt.Group, Resource: plural})
			}
		}
	}
	return resources, view.Err()
}

// Notify has changed called whenever a cluster's kinds change.
func (l Learnt) Notify(ctx context.Context, changed func(cluster string)) error {
	informer, err := l.cache.Objects.GetInformer(ctx, &corev1.ConfigMap{})
	if err != nil {
		return err
	}
	compare := func(before, after any) {
		old, _ := before.(*corev1.ConfigMap)
		if now := after.(*corev1.ConfigMap); !slices.Equal(kindsIn(old), kindsIn(now)) {
			changed(now.Namespace)
		}
	}
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{AddFunc: func(o any) { compare(nil, o) }, UpdateFunc: compare})
	return err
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
