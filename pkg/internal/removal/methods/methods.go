// Package methods puts the methods of deleting together, so that the state machine need name none.
package methods

import (
	"cmp"
	"context"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/removal"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/removal/agent"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/removal/application"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/removal/decision"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
)

// Set is every method, in the order in which they are undone.
type Set []removal.Method

// New calls unblocked when a method that blocks Ramen has let it go on, in order to delete.
func New(to removal.Hub, unblocked func(*removal.Job)) Set {
	byApplication, byAgent := application.Method{Hub: to}, agent.Method{Hub: to}
	// Our decision goes before the Application that keeps it from deleting.
	return Set{
		agent.AfterTheTool{Method: decision.Method{Method: byApplication, Withdrawn: unblocked}, Agent: byAgent},
		agent.AfterTheTool{Method: byApplication, Agent: byAgent},
		byAgent,
	}
}

// Named gives nil for a name that this release does not know.
func (s Set) Named(name v1alpha1.Method) removal.Method {
	for _, method := range s {
		if method.Traits().Name == name {
			return method
		}
	}
	return nil
}

// TraitsOf gives empty traits for a name that this release does not know.
func (s Set) TraitsOf(name v1alpha1.Method) removal.Traits {
	if method := s.Named(name); method != nil {
		return method.Traits()
	}
	return removal.Traits{}
}

// BlockingRamen gives the methods that do.
func (s Set) BlockingRamen() Set {
	return kube.Filter(s, func(method removal.Method) bool { return method.Traits().BlocksRamen })
}

// InPlace reports whether any of the methods has left anything on the hub.
func (s Set) InPlace(job *removal.Job) bool {
	return slices.ContainsFunc(s, func(method removal.Method) bool { return method.InPlace(job) })
}

// Undo removes all that a clean-up has in place. It gives removal.ErrNotYet until nothing is left.
func (s Set) Undo(ctx context.Context, job *removal.Job) (err error) {
	for _, method := range s {
		// An order is stopped whatever holds up the rest.
		if err == nil || method.Traits().ByAgent {
			err = cmp.Or(err, method.Undo(ctx, job))
		}
	}
	return err
}

// BlockingSince gives the clean-ups that block Ramen now, and since when each has.
func BlockingSince(view index.View) map[client.ObjectKey]time.Time {
	since := map[client.ObjectKey]time.Time{}
	for _, ours := range index.Find[*ocm.Decision](view, index.Ours) {
		since[client.ObjectKey{Namespace: ours.Namespace, Name: ours.Labels[v1alpha1.CleanupLabel]}] = ours.CreationTimestamp.Time
	}
	return since
}

// Retire removes what the methods keep for a whole cluster, once every clean-up is undone. It gives
// removal.ErrNotYet until nothing is left.
func Retire(ctx context.Context, hub client.Client) error { return agent.RevokeAll(ctx, hub) }
