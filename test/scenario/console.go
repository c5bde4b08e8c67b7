package scenario

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// Console is a T for programs. It tells each step with its time.
type Console struct {
	ctx      context.Context
	began    time.Time
	failed   atomic.Bool
	cleanups cleanups
}

// cleanups are a scenario's clean-up functions, for a T that is not the testing package's.
type cleanups struct {
	mutex sync.Mutex
	all   []func()
}

func (c *cleanups) add(cleanup func()) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.all = append(c.all, cleanup)
}

// run stops at an interruption, after which the sandbox is stopped whole.
func (c *cleanups) run(ctx context.Context) {
	for _, cleanup := range slices.Backward(c.all) {
		if ctx.Err() == nil {
			untilGoexit(cleanup)
		}
	}
}

// Play runs a scenario outside a test, and then its clean-up functions. It reports whether all went as expected.
func Play(ctx context.Context, scenario func(T)) bool {
	c := &Console{ctx: ctx, began: time.Now()}
	untilGoexit(func() { scenario(c) })
	c.cleanups.run(ctx)
	return !c.failed.Load()
}

// untilGoexit runs a step that may end as Fatalf does.
func untilGoexit(step func()) {
	var done sync.WaitGroup
	done.Go(step)
	done.Wait()
}

// Helper implements T.
func (*Console) Helper() {}

// Name implements T.
func (*Console) Name() string { return "This scenario" }

// Context implements T.
func (c *Console) Context() context.Context { return c.ctx }

// Cleanup implements T.
func (c *Console) Cleanup(cleanup func()) { c.cleanups.add(cleanup) }

// Logf implements T.
func (c *Console) Logf(format string, arguments ...any) {
	message := strings.ReplaceAll(strings.TrimSpace(fmt.Sprintf(format, arguments...)), "\n", "\n           │ ")
	fmt.Printf("%7.1f s  %s\n", time.Since(c.began).Seconds(), message)
}

// Skipf ends a scenario that cannot run on the real programs at hand.
func (*Console) Skipf(string, ...any) {
	runtime.Goexit()
}

// Errorf implements T.
func (c *Console) Errorf(format string, arguments ...any) {
	c.failed.Store(true)
	fmt.Fprintf(os.Stderr, "FAILED: "+format+"\n", arguments...)
}

// Fatalf implements T.
func (c *Console) Fatalf(format string, arguments ...any) {
	c.Errorf(format, arguments...)
	runtime.Goexit()
}
