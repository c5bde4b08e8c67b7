// Package wake lets one goroutine ask another for a pass.
package wake

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// Signal wakes one waiter, and remembers one wake-up if none waits.
type Signal chan struct{}

// New gives a Signal that has not been sent.
func New() Signal { return make(Signal, 1) }

// Send asks for a pass. It never blocks.
func (s Signal) Send() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// Serve runs a pass after each wake-up, and at least once an interval, until ctx ends. A pass gives the pause to follow it.
func (s Signal) Serve(ctx context.Context, interval time.Duration, pass func() (pause time.Duration)) {
	var pause time.Duration
	next := wait.DelayFunc(func() time.Duration { return pause })
	_ = next.Until(ctx, true, true, func(ctx context.Context) (bool, error) {
		select {
		case <-ctx.Done():
			return true, nil
		case <-s:
		case <-time.After(interval):
		}
		pause = pass()
		return false, nil
	})
}
