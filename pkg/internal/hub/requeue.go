package hub

import (
	"time"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// Requeue collects the times at which a pass wants to look again, if no event comes first. The earliest counts.
type Requeue struct{ delay time.Duration }

// WakeIn asks for another pass after this delay, or sooner.
func (r *Requeue) WakeIn(delay time.Duration) {
	if r.delay == 0 || delay < r.delay {
		r.delay = max(delay, time.Millisecond)
	}
}

// Result is what the reconciler returns.
func (r *Requeue) Result() reconcile.Result { return reconcile.Result{RequeueAfter: r.delay} }
