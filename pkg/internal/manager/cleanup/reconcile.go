// Package cleanup is the state machine that carries each FailoverCleanup through its phases, whatever its kind and
// method. Every step is worked out from what exists on the hub, so a manager that is stopped after any write goes on,
// or undoes, when it starts again.
package cleanup

import (
	"context"
	"errors"
	"sync"
	"time"

	"k8s.io/client-go/tools/record"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/orphans"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/lists"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/report"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/removal"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/removal/methods"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/workload"
)

// Options are the manager's flags that bear on clean-ups.
type Options struct {
	// Manual asks for approval of every clean-up, and ReportOnly stops each after its preview.
	Manual, ReportOnly bool
	AlwaysApplication  bool
	LearnKinds         bool
	// Expiry is how long a finished FailoverCleanup is kept, and RecordExpiry how long one that deleted something.
	Expiry, RecordExpiry time.Duration
	// KeepData is how long snapshots of an old copy are kept, unless its DRPC says otherwise. 0 keeps none.
	KeepData  time.Duration
	Deadlines removal.Deadlines
}

type reconciler struct {
	Options
	client  client.Client
	store   hub.Store
	methods methods.Set
	clock   clock.PassiveClock
	events  record.EventRecorder
	// started is when this manager began to lead. No timeout counts the time before.
	started time.Time
	turns   turns
	memos   sync.Map
}

// memo is what one pass over a FailoverCleanup leaves for the next. Losing it costs only a read, a refresh or a wait.
type memo struct {
	// version is the resourceVersion that the pass left.
	version string
	method  removal.Memory
	// finishedSince is when the method was first seen to have finished, and the old copy not to be gone.
	finishedSince time.Time
	// completedSince is when Ramen was first seen to have completed a relocation whose objects the home lacks.
	completedSince time.Time
	// failingSince is when the passes began to end in an error.
	failingSince time.Time
	// committed is when the method last committed.
	committed time.Time
	// audited is the probe of the attempt whose audit line was logged.
	audited int64
	// askedOld and askedHome are the questions that were last written.
	askedOld, askedHome asked
}

// pass is one reconciliation of one FailoverCleanup.
type pass struct {
	*reconciler
	memo
	// Job has no Facts when the hub has no such workload, or gaps keep it from telling.
	removal.Job
	gaps    []workload.Gap
	reading hub.Reading
	// saved is the status that the API server has. saveFailed is set once it has refused ours.
	saved      v1alpha1.FailoverCleanupStatus
	saveFailed bool
	hub.Requeue
	// queued is set while the clean-up waits for its turn, and inMethod while a method's step runs that another could replace.
	queued, inMethod bool
}

func (r *reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	p := r.newPass(req)
	err := within(ctx, p.Deadlines.Step, p.observe)
	if err == nil {
		err = within(ctx, p.Deadlines.Step, p.advance)
	}
	err = p.handle(ctx, err)
	p.remember(req, err)
	p.turns.settle(p, err)
	return p.Result(), nil
}

// within keeps a request that hangs from holding a worker.
func within(ctx context.Context, limit time.Duration, step func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	return step(ctx)
}

func (r *reconciler) newPass(req reconcile.Request) *pass {
	p := &pass{reconciler: r}
	if last, ok := r.memos.Load(req); ok {
		p.memo = last.(memo)
	}
	p.Job = removal.Job{Key: req.NamespacedName, Timer: timer{p}, Deadlines: r.Deadlines, Memory: &p.memo.method, ReportOnly: r.ReportOnly}
	return p
}

func (p *pass) observe(ctx context.Context) error {
	p.reading = p.store.Cached(context.WithoutCancel(ctx))
	p.View = p.reading.View
	cleanup := index.Get[*v1alpha1.FailoverCleanup](p.View, p.Key.Namespace, p.Key.Name)
	var err error
	// To act on a phase that is already over could bring back a decision that was withdrawn.
	if cleanup == nil || p.version != cleanup.ResourceVersion {
		fresh := p.store.Fresh(ctx, nil)
		if latest := index.Get[*v1alpha1.FailoverCleanup](fresh, p.Key.Namespace, p.Key.Name); fresh.Err() == nil {
			cleanup = latest
		}
		err = fresh.Err()
	}
	if p.Cleanup = cleanup.DeepCopy(); cleanup != nil {
		p.saved = *cleanup.Status.DeepCopy()
		if workload.RestoreStatus(p.Cleanup); !p.Cleanup.Status.Phase.Finished() {
			p.noteKeepData()
			p.Facts, p.gaps = p.factsFrom(p.reading)
		}
	}
	return errors.Join(err, p.reading.Err())
}

func (p *pass) factsFrom(reading hub.Reading) (*judge.Facts, []workload.Gap) {
	facts, gaps := orphans.ForCleanup(reading, p.Cleanup, p.LearnKinds)
	if facts != nil {
		facts.Manual, facts.AlwaysApplication = p.Manual, p.AlwaysApplication
	}
	return facts, gaps
}

func (p *pass) advance(ctx context.Context) error {
	if p.Cleanup == nil || p.Cleanup.DeletionTimestamp != nil || p.Cleanup.Status.Phase.Finished() {
		return p.retire(ctx)
	}
	cluster := p.Cleanup.Spec.Cluster
	switch addOn := p.View.AddOn(cluster); {
	case p.Facts == nil && len(p.gaps) == 0:
		return p.withdraw(ctx, "MovedOn", "The hub no longer has this workload departed from "+cluster+
			": its DRPlacementControl or what deploys it has changed or is gone. If an old copy is still there, a new FailoverCleanup covers it.")
	case addOn == nil || addOn.DeletionTimestamp != nil:
		return p.withdraw(ctx, "AddOnDisabled", "The add-on was disabled on "+cluster+". Enable it to start again.")
	case p.Facts == nil:
		return p.cannotTell(ctx)
	}
	if err := p.nameKind(ctx); err != nil {
		return err
	}
	// A question that cannot be asked must not keep a deletion from being stopped.
	return errors.Join(p.followPhase(ctx), p.ask(ctx), p.reading.Err())
}

func (p *pass) followPhase(ctx context.Context) error {
	status, cluster := p.Cleanup.Status, p.Cleanup.Spec.Cluster
	switch gone := p.Facts.Report.State == report.Gone; {
	case status.Phase == v1alpha1.PhaseDeleting:
		return p.deleting(ctx)
	case p.finishedUnseen():
		p.enter(v1alpha1.PhaseDeleting)
		return p.deleting(ctx)
	case gone && status.Deletions > 0:
		return p.cleaned(ctx)
	case gone && len(p.Facts.OldCopy.With(v1alpha1.MarkAwaited)) > 0:
		return p.withdraw(ctx, "MovedOn", "Ramen no longer waits for the PVCs that are left on "+cluster+", so they are yours to delete: "+
			phrase.List(lists.Refs(p.Facts.OldCopy.With(v1alpha1.MarkAwaited)))+".")
	case gone:
		return p.withdraw(ctx, "AlreadyGone", "The old copy is gone from "+cluster+", and this clean-up did not see its deletion through. Nothing is left to do.")
	case p.Facts.Settled:
		return p.withdraw(ctx, "MovedOn", "Ramen no longer waits for this copy on "+cluster+" to go. What is left there is yours.")
	case status.Phase == v1alpha1.PhaseAdopting:
		return p.adopting(ctx)
	case status.Phase == v1alpha1.PhasePreviewing:
		return p.previewing(ctx)
	}
	return p.resting(ctx)
}

// nameKind completes a FailoverCleanup of the first release.
func (p *pass) nameKind(ctx context.Context) error {
	if p.Cleanup.Spec.Kind != "" {
		return nil
	}
	patch := client.MergeFromWithOptions(p.Cleanup.DeepCopy(), client.MergeFromWithOptimisticLock{})
	p.Cleanup.Spec.Kind = p.Facts.Kind.Traits().Name
	return p.client.Patch(ctx, p.Cleanup, patch)
}

func (p *pass) remember(req reconcile.Request, err error) {
	switch {
	case p.Cleanup == nil && err == nil:
		p.memos.Delete(req)
		return
	case p.Cleanup == nil || p.saveFailed:
		// A write may have landed though its reply did not.
		p.version = ""
	default:
		p.version = p.Cleanup.ResourceVersion
	}
	if p.Cleanup == nil || !p.Cleanup.Status.Phase.Active() {
		p.memo = memo{version: p.version, completedSince: p.completedSince, failingSince: p.failingSince, askedOld: p.askedOld, askedHome: p.askedHome}
	}
	p.memos.Store(req, p.memo)
}

// timer implements removal.Timer.
type timer struct{ p *pass }

func (t timer) Now() time.Time { return t.p.clock.Now() }

func (t timer) Await(since time.Time, limit time.Duration) (late bool) {
	left := limit - min(t.p.clock.Since(since), t.p.clock.Since(t.p.started))
	if left > 0 {
		t.p.WakeIn(left)
	}
	return left <= 0
}
