package e2e

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"

	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
)

// options gives the managers deadlines that no load makes them miss. A test of a deadline runs a manager of its own.
func options() sandbox.Options {
	return sandbox.Options{
		Renderers: true, RaceDetector: *raceProduct, ArgoCDResync: scenario.ArgoCDResync, OneManager: true,
		Served: []*sandbox.Part{sandbox.PullModel, sandbox.Subscriptions, sandbox.Snapshots},
		ManagerFlags: []string{
			"--step-timeout=1m", "--preview-timeout=1m", "--comparison-timeout=1m", "--applicationset-timeout=1m", "--abort-timeout=1m",
			"--confirmation-timeout=1m", "--stalled-after=3s",
		},
	}
}

// lane is a sandbox that is started when a test first needs it.
type lane func() (*sandbox.Sandbox, error)

// laneSet has the stage's sandbox, and two in which tests take turns. Such a test mostly waits, so both fit beside the stage.
type laneSet struct {
	ctx     context.Context
	stage   func() (*scenario.Stage, error)
	onStage lane
	free    chan lane
	// last is closed when the last test that has queued gets its turn.
	last chan struct{}
	// byTest has the lane of each test that takes a turn.
	byTest sync.Map

	mutex    sync.Mutex
	unused   *sandbox.Sandbox
	started  []*sandbox.Sandbox
	finishes []func(ok bool) error
}

var lanes laneSet

func (l *laneSet) start(ctx context.Context) (err error) {
	l.ctx = ctx
	l.onStage, l.free, l.last = sync.OnceValues(l.nextSandbox), make(chan lane, 2), make(chan struct{})
	for close(l.last); len(l.free) < cap(l.free); {
		l.free <- sync.OnceValues(l.nextSandbox)
	}
	l.stage = sync.OnceValues(func() (*scenario.Stage, error) {
		s, err := l.onStage()
		// Scenarios mostly wait, and longer for real Ramen.
		seats := 9
		if shared.RealRamen() {
			seats = 24
		}
		return scenario.NewStage(ctx, s, seats), err
	})
	shared, err = l.nextSandbox()
	l.unused = shared
	return err
}

// nextSandbox starts one at a time, since a start takes all the CPU time that it can get.
func (l *laneSet) nextSandbox() (s *sandbox.Sandbox, err error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if s, l.unused = l.unused, nil; s != nil {
		return s, nil
	}
	s, finish, err := sandbox.StartTemporary(l.ctx, options())
	if err != nil {
		return nil, err
	}
	l.started, l.finishes = append(l.started, s), append(l.finishes, finish)
	defer progress("A sandbox is up in %s.", s.Dir)
	// A test that makes any other CRD takes a turn, since that holds Argo CD up for all.
	err = errors.Join(s.East.ApplyCRDs(l.ctx, databases), s.West.ApplyCRDs(l.ctx, databases))
	enabled := scenario.Play(l.ctx, func(t scenario.T) { scenario.Fleet{T: t, Sandbox: s}.Enable(s.East, s.West) })
	return s, errors.Join(err, want(enabled, "the add-on was not enabled"))
}

// finish audits the deletions that no scenario has taken for its own, and stops the sandboxes.
func (l *laneSet) finish(passed bool) (err error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for i, s := range l.started {
		audited := scenario.Play(l.ctx, func(t scenario.T) { scenario.Fleet{T: t, Sandbox: s}.AuditDeletions() })
		err = errors.Join(err, l.finishes[i](passed && audited && (!*raceProduct || noDataRace(s))))
	}
	return err
}

// takeTurn waits until a test has a sandbox to itself. Tests queue in the order of the source, and a subtest shares
// its parent's turn.
func (l *laneSet) takeTurn(t *testing.T) {
	if strings.Contains(t.Name(), "/") {
		return
	}
	previous, served := l.last, make(chan struct{})
	l.last = served
	t.Parallel()
	<-previous
	taken := <-l.free
	close(served)
	l.byTest.Store(t.Name(), taken)
	t.Cleanup(func() { l.free <- taken })
}

func (l *laneSet) sandboxOf(t *testing.T) (*sandbox.Sandbox, error) {
	test, _, _ := strings.Cut(t.Name(), "/")
	if found, ok := l.byTest.Load(test); ok {
		return found.(lane)()
	}
	return l.onStage()
}
