// Package removal says what a method of deleting an old copy must provide. A method does the I/O, in steps that
// can all be repeated, and works out where it stands from what exists. Each has a package below.
package removal

import (
	"context"
	"errors"
	"fmt"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/lists"
)

// Method is one way to delete an old copy.
type Method interface {
	Traits() Traits
	// Serves reports whether the method can delete workloads of a kind.
	Serves(v1alpha1.WorkloadKind) bool
	// Preview has the tool that would delete make its list. Listing gives that list, or nil while there is none.
	Preview(context.Context, *Job) error
	Listing(*Job) *lists.List
	// Stage tells how far the method has come.
	Stage(*Job) Stage
	// Prepare takes one step from Unprepared to Prepared. It deletes nothing.
	Prepare(context.Context, *Job) error
	// Commit starts the deletion.
	Commit(context.Context, *Job, *judge.Permit) error
	// Progress helps a deletion along, and says what it waits for.
	Progress(context.Context, *Job) (waitsFor string, err error)
	// InPlace reports whether the method has left anything on the hub. It needs only the job's Key and View.
	InPlace(*Job) bool
	// Undo removes that, stops a deletion if it can, and starts none. It needs no Facts, and gives ErrNotYet until it is done.
	Undo(context.Context, *Job) error
}

// Traits are a method's constants.
type Traits struct {
	Name v1alpha1.Method
	// Fallback, if set, takes over when this method is unfit or a step of its keeps failing.
	Fallback v1alpha1.Method
	// BlocksRamen is set when Ramen can do nothing for a workload while the method has anything in place.
	BlocksRamen bool
	// ByAgent is set when the agent's inventory is the whole preview, and the agent checks once more on the spot.
	ByAgent bool
}

// Stage is how far a method has come.
type Stage int

// The stages.
const (
	Unprepared Stage = iota
	// Prepared needs only Commit.
	Prepared
	// Committed has asked for the deletion, which is not yet seen to have begun.
	Committed
	UnderWay
	// Finished has nothing left to wait for.
	Finished
	// Interrupted is being undone, or has lost what it had put in place.
	Interrupted
	// Refused was stopped by whoever was to delete. Progress says why.
	Refused
)

// ErrNotYet means that all is well so far, and that the step must be tried again shortly.
var ErrNotYet = errors.New("still waiting")

// NotYet is ErrNotYet with what is waited for.
func NotYet(what string) error { return fmt.Errorf("%w for %s", ErrNotYet, what) }

// UnfitError says why this method cannot do the job after all, though another may.
type UnfitError struct{ Why string }

func (e UnfitError) Error() string { return e.Why }

// RefusedError quotes the admission that refuses a delete.
type RefusedError struct{ Said string }

func (e RefusedError) Error() string { return e.Said }

// Hub is how a method reaches the API server.
type Hub struct {
	Client client.Client
	// Live reads past any cache.
	Live client.Reader
}

// Timer is the state machine's clock.
type Timer interface {
	Now() time.Time
	// Await has the clean-up looked at again once limit has passed since a time, and reports whether it has.
	Await(since time.Time, limit time.Duration) (late bool)
}

// Memory is what one pass leaves for the next. Losing it costs only a repeated request.
type Memory struct {
	// Asked is the phase in which the method last asked its tool to look again.
	Asked v1alpha1.Phase
	// Decided is when our decision was made.
	Decided time.Time
}

// Job is one clean-up, as one pass sees it. A method changes none of it but the Memory.
type Job struct {
	// Key is the FailoverCleanup's. Cleanup is nil when that is gone.
	Key     client.ObjectKey
	Cleanup *v1alpha1.FailoverCleanup
	Facts   *judge.Facts
	View    index.View
	Timer
	Deadlines Deadlines
	Memory    *Memory
	// ReportOnly is set in report mode. Final is set when the clean-up is over, and even what is harmless must go.
	ReportOnly, Final bool
}

// Record is the record of the deletion that is under way, which one from the first release lacks.
func (j *Job) Record() v1alpha1.Record {
	if history := j.Cleanup.Status.History; len(history) > 0 {
		return history[len(history)-1]
	}
	return v1alpha1.Record{Reasons: j.Cleanup.Status.Reasons}
}

// PhaseSince is when the present phase began.
func (j *Job) PhaseSince() time.Time {
	if since := j.Cleanup.Status.PhaseSince; since != nil {
		return since.Time
	}
	return j.Cleanup.CreationTimestamp.Time
}
