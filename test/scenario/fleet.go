// Package scenario drives the sandbox as an administrator and a disaster would, and watches what the add-on does.
package scenario

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/test/programs"
	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
)

// T is the part of testing.T that a scenario needs, so that the demo and the benchmarks can run one too.
type T interface {
	Helper()
	Name() string
	Context() context.Context
	Cleanup(func())
	Logf(format string, arguments ...any)
	Errorf(format string, arguments ...any)
	Fatalf(format string, arguments ...any)
	Skipf(format string, arguments ...any)
}

// Fleet is the sandbox in the hands of one test.
type Fleet struct {
	T
	*sandbox.Sandbox
	// seat is set for a scenario on the Stage.
	seat *Seat
}

// In hands the fleet to a subtest.
func (f Fleet) In(t T) Fleet {
	f.T = t
	return f
}

// GitOps is Argo CD's namespace.
const GitOps = sandbox.ArgoCDNamespace

// ArgoCDResync is the interval to which tests shorten Argo CD's look at each Application.
const ArgoCDResync = 30 * time.Second

// Patience bounds every wait. It is no measure of speed. On the stand-ins it is well under the ApplicationSet's own
// retry of 180 s. Real Ramen backs off for minutes, and has no setting for that.
// When east is back, a scenario's clean-up may also be the last of all that shared the disaster.
func (f Fleet) Patience() time.Duration {
	patience := 150 * time.Second
	if f.RealRamen() {
		patience = 8 * time.Minute
	}
	if f.seat != nil && f.seat.moment == EastIsBack {
		patience = max(patience, time.Duration(f.seat.stage.rejoined.Load())*4*time.Second)
	}
	return patience
}

// Must ends the scenario on an error.
func (f Fleet) Must(err error) {
	f.Helper()
	if err != nil {
		f.Fatalf("%v", err)
	}
}

// Eventually waits until check gives no error.
func (f Fleet) Eventually(what string, check func() error) {
	f.Helper()
	f.Within(f.Patience(), what, check)
}

// Within is Eventually with a limit of its own.
func (f Fleet) Within(limit time.Duration, what string, check func() error) {
	f.Helper()
	// A test's context has ended by the time its clean-up functions run.
	began, tidying := time.Now(), f.Context().Err() != nil
	for err := check(); err != nil; err = check() {
		if time.Since(began) > limit || f.Context().Err() != nil && !tidying {
			f.Fatalf("waited %s until %s: %v", time.Since(began).Round(time.Second), what, err)
		}
		time.Sleep(min(50*time.Millisecond+time.Since(began)/8, time.Second))
	}
}

// AwaitText waits until a text has all these parts.
func (f Fleet) AwaitText(what string, read func() string, parts ...string) {
	f.Helper()
	f.Eventually(fmt.Sprintf("%s has %q", what, parts), func() error {
		text := read()
		return Want(!slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(text, part) }), "it is:\n%s", text)
	})
}

// Throughout checks that something stays so, where no event could show that nothing happens.
func (f Fleet) Throughout(span time.Duration, what string, check func() error) {
	f.Helper()
	for began := time.Now(); time.Since(began) < span; time.Sleep(200 * time.Millisecond) {
		if err := check(); err != nil {
			f.Fatalf("expected that %s: %v", what, err)
		}
	}
}

// Want gives an error with the message unless ok.
func Want(ok bool, format string, arguments ...any) error {
	if ok {
		return nil
	}
	return fmt.Errorf(format, arguments...)
}

// Exists fetches o, by its own name, if it is there.
func (f Fleet) Exists(c *sandbox.Cluster, o client.Object) bool {
	f.Helper()
	err := c.Get(f.ctx(), client.ObjectKeyFromObject(o), o)
	if !apierrors.IsNotFound(err) && !meta.IsNoMatchError(err) {
		f.Must(err)
	}
	return err == nil
}

// seenAs is for waiting: it asks the API server only once the cache has o as check wants it, which spares most requests.
func (f Fleet) seenAs(c *sandbox.Cluster, o client.Object, check func() error) error {
	f.Helper()
	key := client.ObjectKeyFromObject(o)
	if err := c.Cache.Get(f.ctx(), key, o); err != nil {
		return err
	}
	if err := check(); err != nil {
		return err
	}
	// A cache can be behind the scenario's own write.
	if err := c.Get(f.ctx(), key, o); err != nil {
		return err
	}
	return check()
}

// ctx outlives the test's own, so that it serves its clean-up functions too.
func (f Fleet) ctx() context.Context { return context.WithoutCancel(f.Context()) }

// Apply applies YAML.
func (f Fleet) Apply(c *sandbox.Cluster, documents string) {
	f.Helper()
	f.Must(c.ApplyYAML(f.ctx(), documents))
}

// Merge applies a merge patch, in YAML.
func (f Fleet) Merge(c *sandbox.Cluster, o client.Object, patch string) {
	f.Helper()
	f.Must(c.Merge(f.ctx(), o, patch))
}

// Delete deletes an object if it is there.
func (f Fleet) Delete(c *sandbox.Cluster, o client.Object, options ...client.DeleteOption) {
	f.Helper()
	f.Must(client.IgnoreNotFound(c.Delete(f.ctx(), o, options...)))
}

// Run runs kubectl or clusteradm.
func (f Fleet) Run(c *sandbox.Cluster, program programs.Program, args ...string) string {
	f.Helper()
	out, err := c.Run(f.ctx(), program, args...)
	f.Must(err)
	return out
}

// Output is what a command printed.
type Output struct {
	Stdout, Stderr string
	Code           int
}

// Command runs the product's command line, with the contexts hub, east and west.
func (f Fleet) Command(stdin string, args ...string) Output {
	f.Helper()
	cmd := exec.CommandContext(f.ctx(), f.Binary(), args...)
	var stdout, stderr bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.Dir = strings.NewReader(stdin), &stdout, &stderr, f.Dir
	cmd.Env = []string{"KUBECONFIG=" + strings.Join([]string{f.Hub.Kubeconfig, f.East.Kubeconfig, f.West.Kubeconfig}, string(filepath.ListSeparator))}
	if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) {
		f.Must(err)
	}
	return Output{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// Convert reads an untyped object into a type that knows a part of it.
func Convert[T any](f Fleet, o client.Object) *T {
	f.Helper()
	typed := new(T)
	data, err := json.Marshal(o)
	f.Must(errors.Join(err, json.Unmarshal(data, typed)))
	return typed
}
