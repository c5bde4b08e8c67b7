package scenario

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"sync/atomic"
)

// KnownFault is a fault of the product that is not mended yet. A scenario that is marked with it must fail, and in no
// other way, so the mark has to go when the fault does.
type KnownFault struct {
	Name string
	// Says is a part of every failure that the fault causes. A wait that has it in its description is cut short.
	Says string
}

// Play runs a scenario, and then its clean-up functions, in a T that expects the fault. With no fault it is a plain call.
func (k *KnownFault) Play(f Fleet, scenario func(Fleet)) {
	f.Helper()
	if k == nil {
		scenario(f)
		return
	}
	ctx, cancel := context.WithCancel(f.Context())
	expecting := &expectation{T: f.T, fault: k, ctx: ctx}
	f.T, f.fault = expecting, k
	untilGoexit(func() { scenario(f) })
	cancel()
	expecting.cleanups.run(context.Background())
	if expecting.skipped != "" {
		expecting.T.Skipf("%s", expecting.skipped)
	}
	if !expecting.seen.Load() {
		expecting.T.Errorf("the known fault %s did not show. If it is mended, take its mark off this scenario", k.Name)
	}
}

// expectation is the T of a scenario with a KnownFault.
type expectation struct {
	T
	fault    *KnownFault
	ctx      context.Context
	seen     atomic.Bool
	skipped  string
	cleanups cleanups
}

func (e *expectation) Context() context.Context { return e.ctx }

func (e *expectation) Cleanup(cleanup func()) { e.cleanups.add(cleanup) }

func (e *expectation) Errorf(format string, arguments ...any) {
	e.Helper()
	message := fmt.Sprintf(format, arguments...)
	if !strings.Contains(message, e.fault.Says) {
		e.T.Errorf("%s", message)
		return
	}
	e.seen.Store(true)
	e.Logf("Known fault %s: %s", e.fault.Name, message)
}

func (e *expectation) Fatalf(format string, arguments ...any) {
	e.Helper()
	e.Errorf(format, arguments...)
	runtime.Goexit()
}

func (e *expectation) Skipf(format string, arguments ...any) {
	e.skipped = fmt.Sprintf(format, arguments...)
	runtime.Goexit()
}
