// Package cleanup carries each FailoverCleanup through its phases. Every step is worked out from what exists on
// the hub, so a manager that is stopped after any write goes on, or undoes, when it starts again.
package cleanup

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/report"
)

// Options are the manager's flags that bear on clean-ups.
type Options struct {
	// Manual asks for approval of every clean-up, and ReportOnly stops each after its preview.
	Manual, ReportOnly bool
	AlwaysApplication  bool
	// Expiry is how long a finished FailoverCleanup is kept.
	Expiry time.Duration
}

const (
	// previewTimeout is how long Argo CD and the agent have to answer a preview.
	previewTimeout = 30 * time.Second
	// setTimeout is how long the ApplicationSet has to adopt, and later to delete.
	setTimeout = 15 * time.Second
	// retrySoon follows a conflict, after which the cache is about to change anyway.
	retrySoon = 100 * time.Millisecond
)

type reconciler struct {
	Options
	client client.Client
	cache  *hub.Cache
	events record.EventRecorder
	// started is when this manager began to lead. No timeout counts the time before.
	started                        time.Time
	previews, adoptions, decisions *turnstile
	memos                          sync.Map
}

// memo is what one pass over a FailoverCleanup leaves for the next. Losing it costs only a read, a refresh or a wait.
type memo struct {
	// version is the resourceVersion that the pass left.
	version string
	// refreshed is the phase in which the ApplicationSet was last refreshed.
	refreshed v1alpha1.Phase
	// goneSince is when the Application was first seen gone, and the old copy not.
	goneSince time.Time
}

// pass is one reconciliation of one FailoverCleanup.
type pass struct {
	*reconciler
	memo
	cleanup *v1alpha1.FailoverCleanup
	// saved is the status that the API server has.
	saved v1alpha1.FailoverCleanupStatus
	// facts is nil when the hub no longer has the workload.
	facts *judge.Facts
	holds holdings
	// wake is when to look again if no event comes first.
	wake time.Duration
	// queued is set while the clean-up waits for its turn.
	queued bool
}

func (r *reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	p, err := r.observe(ctx, req)
	if err != nil {
		return reconcile.Result{}, fmt.Errorf("observing %s: %w", req, err)
	}
	if p.cleanup == nil {
		err = p.undoLeftovers(ctx)
	} else if err = p.advance(ctx); err == nil {
		err = p.save(ctx)
	}
	p.remember(req, err)
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || errors.Is(err, errNotYet) {
		log.FromContext(ctx).V(1).Info("Trying again", "why", err.Error())
		return reconcile.Result{RequeueAfter: retrySoon}, nil
	}
	if err != nil {
		return reconcile.Result{}, err
	}
	p.leaveTurnstiles(req)
	return reconcile.Result{RequeueAfter: p.wake}, nil
}

func (r *reconciler) observe(ctx context.Context, req reconcile.Request) (*pass, error) {
	view := r.cache.Cached(ctx)
	p := &pass{reconciler: r, holds: holdingsIn(view, req.NamespacedName)}
	p.cleanup = index.Get[*v1alpha1.FailoverCleanup](view, req.Namespace, req.Name)
	if last, ok := r.memos.Load(req); ok {
		p.memo = last.(memo)
	}
	// To act on a phase that is already over could bring back a decision that was withdrawn.
	if p.cleanup == nil || p.version != p.cleanup.ResourceVersion {
		fresh := r.cache.Fresh(ctx, nil)
		if p.cleanup = index.Get[*v1alpha1.FailoverCleanup](fresh, req.Namespace, req.Name); p.cleanup == nil {
			return p, errors.Join(view.Err(), fresh.Err())
		}
	}
	p.cleanup = p.cleanup.DeepCopy()
	p.saved = *p.cleanup.Status.DeepCopy()
	if !p.cleanup.Status.Phase.Finished() {
		p.facts = p.factsFrom(view)
	}
	return p, view.Err()
}

func (p *pass) factsFrom(view hub.Reading) *judge.Facts {
	facts := judge.ForCleanup(view, p.cleanup)
	if facts != nil {
		facts.Manual, facts.AlwaysApplication = p.Manual, p.AlwaysApplication
	}
	return facts
}

func (p *pass) advance(ctx context.Context) error {
	phase := p.cleanup.Status.Phase
	switch {
	case p.cleanup.DeletionTimestamp != nil || phase.Finished():
		return p.retire(ctx)
	case p.facts == nil:
		return p.withdraw(ctx, "MovedOn", "The hub no longer has this workload departed from "+p.cleanup.Spec.Cluster+
			": its DRPlacementControl or ApplicationSet has changed or is gone. If an old copy is still there, a new FailoverCleanup covers it.")
	case p.facts.AddOn == nil || p.facts.AddOn.DeletionTimestamp != nil:
		return p.withdraw(ctx, "AddOnDisabled", "The add-on was disabled on "+p.cleanup.Spec.Cluster+". Enable it to start again.")
	case phase == v1alpha1.PhaseDeleting:
		return p.deleting(ctx)
	case p.facts.Report.State == report.Gone && p.cleanup.Status.Deletions > 0:
		return p.cleaned(ctx)
	case p.facts.Report.State == report.Gone:
		return p.withdraw(ctx, "AlreadyGone", "The old copy is gone from "+p.cleanup.Spec.Cluster+", and this clean-up did not delete it. Nothing is left to do.")
	case phase == v1alpha1.PhaseAdopting:
		return p.adopting(ctx)
	case phase == v1alpha1.PhasePreviewing:
		return p.previewing(ctx)
	}
	return p.resting(ctx)
}

func (p *pass) remember(req reconcile.Request, err error) {
	switch {
	case p.cleanup == nil:
		p.memos.Delete(req)
	case err != nil:
		// A write may have landed though its reply did not.
		p.memos.Store(req, memo{refreshed: p.refreshed, goneSince: p.goneSince})
	case p.cleanup.Status.Phase.Active():
		p.memos.Store(req, memo{p.cleanup.ResourceVersion, p.refreshed, p.goneSince})
	default:
		p.memos.Store(req, memo{version: p.cleanup.ResourceVersion})
	}
}

// leaveTurnstiles gives up the turns that the clean-up no longer needs.
func (p *pass) leaveTurnstiles(req reconcile.Request) {
	var phase v1alpha1.Phase
	if p.cleanup != nil {
		phase = p.cleanup.Status.Phase
	}
	if phase != v1alpha1.PhasePreviewing && !p.queued {
		p.previews.leave(req)
	}
	if phase != v1alpha1.PhasePreviewing && phase != v1alpha1.PhaseAdopting {
		p.adoptions.leave(req)
	}
	if phase != v1alpha1.PhaseAdopting && len(p.holds.decisions) == 0 && !p.queued {
		p.decisions.leave(req)
	}
}

func (p *pass) request() reconcile.Request {
	return hub.Request(p.cleanup.Namespace, p.cleanup.Name)
}

// overdue reports whether limit has passed since a time, and otherwise has the clean-up looked at again when it will have.
func (p *pass) overdue(since time.Time, limit time.Duration) bool {
	left := limit - min(time.Since(since), time.Since(p.started))
	if left > 0 {
		p.wakeIn(left)
	}
	return left <= 0
}

func (p *pass) wakeIn(delay time.Duration) {
	if p.wake == 0 || delay < p.wake {
		p.wake = max(delay, time.Millisecond)
	}
}

func (p *pass) phaseSince() time.Time {
	if since := p.cleanup.Status.PhaseSince; since != nil {
		return since.Time
	}
	return p.cleanup.CreationTimestamp.Time
}
