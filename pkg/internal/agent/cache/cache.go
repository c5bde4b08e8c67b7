// Package cache is the agent's picture of its cluster: it discovers kinds, watches them, and always knows which of them
// it cannot read.
package cache

import (
	"context"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/cluster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/orphans"
)

// Cache starts and stops the watches: with nothing to look for, the agent watches nothing on its cluster.
type Cache struct {
	clients *Clients
	life    context.Context
	// changed is called after each change on the cluster.
	changed func()
	current atomic.Pointer[Watches]
}

// New gives a cache that watches nothing yet, and nothing once ctx has ended.
func New(ctx context.Context, clients *Clients, changed func()) *Cache {
	return &Cache{clients: clients, life: ctx, changed: changed}
}

// Current gives the present watches, or nil.
func (c *Cache) Current() *Watches { return c.current.Load() }

// WatchFor gives the watches that serve these questions, or nil for none. Only one goroutine may call it.
func (c *Cache) WatchFor(questions []v1alpha1.Question) *Watches {
	interest, w := orphans.InterestIn(questions...), c.current.Load()
	if w != nil && (len(questions) == 0 || !w.Interest.Covers(interest)) {
		w.stop()
		interest, w = interest.With(w.Interest.LabelKeys...), nil
	}
	if w == nil && len(questions) > 0 {
		w = startWatches(c.life, c.clients, interest, c.changed)
	}
	if w != nil {
		kinds := sets.New[string]()
		for _, q := range questions {
			kinds.Insert(q.Kinds...)
		}
		w.learn(sets.List(kinds))
	}
	c.current.Store(w)
	return w
}

// Whole gives the cluster as the watches show it now, or nil while they do not show all of it.
func (c *Cache) Whole() *cluster.Cluster {
	if w := c.Current(); w != nil {
		if view := w.View(); !view.Syncing && view.Problem() == "" {
			return view.Cluster
		}
	}
	return nil
}

// ResourceOf gives the resource of a kind that is watched.
func (c *Cache) ResourceOf(kind schema.GroupKind) (resource schema.GroupVersionResource, served bool) {
	if w := c.Current(); w != nil {
		return w.ResourceOf(kind)
	}
	return resource, false
}
