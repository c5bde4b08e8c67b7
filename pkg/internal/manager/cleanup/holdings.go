package cleanup

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/ocm"
)

// holdings is what one clean-up has in place. It is found by the clean-up's name alone, so also when that is gone.
type holdings struct {
	key client.ObjectKey
	app *argocd.Application
	// decisions are ours, and held are Ramen's.
	decisions, held []*ocm.Decision
}

func holdingsIn(store index.Store, cleanup client.ObjectKey) holdings {
	h, key := holdings{key: cleanup}, index.Cleanup(cleanup.Namespace, cleanup.Name)
	if apps := index.Find[*argocd.Application](store, key); len(apps) > 0 {
		h.app = apps[0]
	}
	for _, decision := range index.Find[*ocm.Decision](store, key) {
		if decision.Labels[v1alpha1.CleanupLabel] == cleanup.Name {
			h.decisions = append(h.decisions, decision)
		} else {
			h.held = append(h.held, decision)
		}
	}
	return h
}

func (h holdings) empty() bool { return h.app == nil && len(h.decisions)+len(h.held) == 0 }

func (h holdings) undoing() bool { return h.app != nil && isBeingUndone(h.app) }

// undoer gives the undoer for these holdings. cleanup may be nil.
func (h holdings) undoer(writer client.Writer, reader client.Reader, cleanup *v1alpha1.FailoverCleanup) undoer {
	u := undoer{held: h.held, applications: applications{
		writer: writer, reader: reader, cleanup: h.key.Name, key: client.ObjectKey{Namespace: h.key.Namespace},
	}}
	if cleanup != nil {
		u.owner, u.key.Name, u.set, u.cluster = ownerOf(cleanup), cleanup.Spec.Application, cleanup.Spec.ApplicationSet, cleanup.Spec.Cluster
	}
	if h.app != nil {
		u.key.Name = h.app.Name
	}
	return u
}

func (p *pass) undo(ctx context.Context) error {
	if !p.cache.Has.ArgoCD {
		return nil
	}
	u := p.holds.undoer(p.client, p.cache.Live, p.cleanup)
	u.quiet = p.ReportOnly
	return u.run(ctx)
}

// undoLeftovers removes what exists in a phase that should have nothing, and goes on only once the cache agrees.
func (p *pass) undoLeftovers(ctx context.Context) error {
	if p.holds.empty() {
		return nil
	}
	if err := p.undo(ctx); err != nil {
		return err
	}
	return fmt.Errorf("%w: the cache still shows what was undone", errNotYet)
}

// UndoAll ends every clean-up in a snapshot of the hub, as a manager would if they were all deleted, and takes
// our finalizer off each. No manager may be running.
func UndoAll(ctx context.Context, hubClient client.Client, snapshot index.Store) error {
	all := map[client.ObjectKey]*v1alpha1.FailoverCleanup{}
	for _, decision := range index.All[*ocm.Decision](snapshot) {
		for _, name := range index.CleanupsOf(decision) {
			all[client.ObjectKey{Namespace: decision.Namespace, Name: name}] = nil
		}
	}
	for _, app := range index.All[*argocd.Application](snapshot) {
		if name := judge.CleanupOf(app); name != "" {
			all[client.ObjectKey{Namespace: app.Namespace, Name: name}] = nil
		}
	}
	for _, cleanup := range index.All[*v1alpha1.FailoverCleanup](snapshot) {
		all[client.ObjectKeyFromObject(cleanup)] = cleanup
	}
	for key, cleanup := range all {
		if err := undoOne(ctx, hubClient, holdingsIn(snapshot, key), cleanup); err != nil {
			return fmt.Errorf("ending clean-up %s: %w", key, err)
		}
	}
	return nil
}

func undoOne(ctx context.Context, hubClient client.Client, holds holdings, cleanup *v1alpha1.FailoverCleanup) error {
	var last error
	err := wait.PollUntilContextTimeout(ctx, retrySoon, time.Minute, true, func(ctx context.Context) (bool, error) {
		if last = nil; !holds.empty() {
			last = holds.undoer(hubClient, hubClient, cleanup).run(ctx)
		}
		if last == nil {
			if cleanup, last = fetch[v1alpha1.FailoverCleanup](ctx, hubClient, holds.key.Namespace, holds.key.Name); cleanup != nil {
				last = setFinalizer(ctx, hubClient, cleanup, finalizer, false)
			}
		}
		return last == nil, nil
	})
	return errors.Join(err, last)
}
