package agent

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// signal wakes one waiter, and remembers one wake-up if none waits.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) send() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// serve runs a pass after each wake-up, and at least once an interval, until ctx ends. A pass gives the pause to follow it.
func (s signal) serve(ctx context.Context, interval time.Duration, pass func() (pause time.Duration)) {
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
