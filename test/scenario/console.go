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
	mutex    sync.Mutex
	cleanups []func()
}

// Play runs a scenario outside a test, and then its clean-up functions. It reports whether all went as expected.
func Play(ctx context.Context, scenario func(T)) bool {
	c := &Console{ctx: ctx, began: time.Now()}
	c.run(func() { scenario(c) })
	// After an interruption the sandbox is stopped whole.
	for _, cleanup := range slices.Backward(c.cleanups) {
		if ctx.Err() == nil {
			c.run(cleanup)
		}
	}
	return !c.failed.Load()
}

func (c *Console) run(step func()) {
	var done sync.WaitGroup
	done.Go(step)
	done.Wait()
}

// Helper implements T.
func (*Console) Helper() {}

// Context implements T.
func (c *Console) Context() context.Context { return c.ctx }

// Cleanup implements T.
func (c *Console) Cleanup(cleanup func()) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.cleanups = append(c.cleanups, cleanup)
}

// Logf implements T.
func (c *Console) Logf(format string, arguments ...any) {
	message := strings.ReplaceAll(strings.TrimSpace(fmt.Sprintf(format, arguments...)), "\n", "\n           │ ")
	fmt.Printf("%7.1f s  %s\n", time.Since(c.began).Seconds(), message)
}

// Skipf ends a scenario that cannot run on the real programs at hand, and says why.
func (c *Console) Skipf(format string, arguments ...any) {
	c.Logf(format, arguments...)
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
