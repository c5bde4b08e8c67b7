package cleanup

import (
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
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
