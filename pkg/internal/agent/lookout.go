package agent

import (
	"context"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/orphans"
)

// lookout starts and stops the watches: with nothing to look for, the agent watches nothing on its cluster.
type lookout struct {
	local *local
	life  context.Context
	// changed is called after each change on the cluster.
	changed func()
	current atomic.Pointer[watches]
}

// watchFor gives the watches that serve these questions, or nil for none. Only one goroutine may call it.
func (l *lookout) watchFor(questions []v1alpha1.Question) *watches {
	interest, w := orphans.InterestIn(questions...), l.current.Load()
	if w != nil && (len(questions) == 0 || !w.interest.Covers(interest)) {
		w.stop()
		interest, w = interest.With(w.interest.LabelKeys...), nil
	}
	if w == nil && len(questions) > 0 {
		w = startWatches(l.life, l.local, interest, l.changed)
	}
	if w != nil {
		kinds := sets.New[string]()
		for _, q := range questions {
			kinds.Insert(q.Kinds...)
		}
		w.learn(sets.List(kinds))
	}
	l.current.Store(w)
	return w
}
