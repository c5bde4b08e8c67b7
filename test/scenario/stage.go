package scenario

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
)

// Moment is a point in the disaster that scenarios share.
type Moment int

// The moments, in their order.
const (
	// AllIsWell is the time before and after a disaster.
	AllIsWell Moment = iota
	// AllAreProtected is the last moment before it, at which every workload has been deployed.
	AllAreProtected
	EastIsLost
	BackupIsTaken
	// HubIsRestored has a new hub with the backup's objects, which west has joined.
	HubIsRestored
	EastIsBack
)

// latecomers is how long the Stage waits for more scenarios before it begins a disaster. A later one gets the next.
const latecomers = time.Second

// Stage lets scenarios act side by side, a few at a time, and share one real loss of east and of the hub. It goes on
// to the next Moment when all of them wait for one.
type Stage struct {
	sandbox *sandbox.Sandbox
	seats   int

	mutex   sync.Mutex
	changed *sync.Cond
	now     Moment
	// taken counts the seats in use. The disaster itself, and a scenario that is Alone, take them all.
	taken   int
	queue   []*wish
	entries int
	failure error
	// rejoined counts the scenarios that were waiting at east's return in the last disaster.
	rejoined atomic.Int64

	backup   sandbox.Backup
	forecast func() Output
}

// wish is a scenario's wait for its turn.
type wish struct {
	moment Moment
	seats  int
	// last lets all others go first.
	last bool
}

// NewStage directs disasters until ctx ends.
func NewStage(ctx context.Context, s *sandbox.Sandbox, seats int) *Stage {
	stage := &Stage{sandbox: s, seats: seats}
	stage.changed = sync.NewCond(&stage.mutex)
	go stage.direct(ctx)
	return stage
}

// Seat is one scenario's place on the Stage.
type Seat struct {
	stage *Stage
	held  int
	// moment is the last that the scenario has waited for.
	moment Moment
}

// Enter waits for a seat, which the scenario keeps until it ends. Its subtests share that. One that is bound for the
// disaster lets the others go first, since its workload would cost CPU time all the while that it waited for them.
func (s *Stage) Enter(t T, forDisaster bool) Fleet {
	t.Helper()
	seat := &Seat{stage: s}
	f := Fleet{T: t, Sandbox: s.sandbox, seat: seat}
	t.Cleanup(seat.leave)
	f.Must(seat.await(wish{moment: AllIsWell, seats: 1, last: forDisaster}))
	return f
}

// Until waits for a moment of the shared disaster.
func (f Fleet) Until(moment Moment) {
	f.Helper()
	if f.seat.moment != moment {
		f.seat.moment = moment
		f.Must(f.seat.await(wish{moment: moment, seats: 1}))
	}
}

// Alone waits until the scenarios that can act side by side have ended, and keeps all others off the Stage.
// It comes after all who only wait for an empty Stage, since the scenario may change the hub as a whole.
func (f Fleet) Alone() {
	f.Helper()
	f.takeAllSeats(true)
}

func (f Fleet) takeAllSeats(last bool) {
	f.Helper()
	f.Cleanup(f.seat.leave)
	f.Must(f.seat.await(wish{moment: AllIsWell, seats: f.seat.stage.seats, last: last}))
}

// outlastDisaster is for tidying up, which needs both clusters, after a scenario that has failed halfway.
func (f Fleet) outlastDisaster() {
	f.Helper()
	if f.seat != nil && f.seat.moment != AllIsWell {
		f.Until(EastIsBack)
	}
}

func (seat *Seat) leave() {
	s := seat.stage
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.taken, seat.held = s.taken-seat.held, 0
	s.changed.Broadcast()
}

func (seat *Seat) await(wanted wish) error {
	s := seat.stage
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.taken, s.queue, s.entries = s.taken-seat.held, append(s.queue, &wanted), s.entries+1
	for s.changed.Broadcast(); s.next() != &wanted; {
		s.changed.Wait()
	}
	s.taken, seat.held = s.taken+wanted.seats, wanted.seats
	s.queue = slices.DeleteFunc(s.queue, func(w *wish) bool { return w == &wanted })
	if s.now == EastIsBack && !s.wishesDisaster() {
		s.now = AllIsWell
	}
	s.changed.Broadcast()
	return s.failure
}

func (s *Stage) wishesDisaster() bool {
	return slices.ContainsFunc(s.queue, func(w *wish) bool { return w.moment != AllIsWell })
}

// next gives the wish whose turn it is, if any.
func (s *Stage) next() *wish {
	for _, last := range []bool{false, true} {
		for _, w := range s.queue {
			if w.moment == s.now && w.seats == 1 && w.last == last && s.taken < s.seats {
				return w
			}
		}
	}
	if s.now == AllIsWell && s.taken == 0 && !s.wishesDisaster() && len(s.queue) > 0 {
		return s.queue[max(0, slices.IndexFunc(s.queue, func(w *wish) bool { return !w.last }))]
	}
	return nil
}

func (s *Stage) allWait() bool {
	return s.taken == 0 && s.next() == nil && (s.wishesDisaster() || s.now != AllIsWell)
}

func (s *Stage) direct(ctx context.Context) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for ctx.Err() == nil {
		if !s.allWait() {
			s.changed.Wait()
			continue
		}
		if entries := s.entries; s.now == AllIsWell {
			if s.unlocked(func() { time.Sleep(latecomers) }); s.entries != entries {
				continue
			}
		}
		var err error
		moment := (s.now + 1) % (EastIsBack + 1)
		if s.taken = s.seats; moment == EastIsBack {
			s.rejoined.Store(int64(len(s.queue)))
		}
		s.unlocked(func() { err = s.bringAbout(ctx, moment) })
		s.taken, s.now, s.failure = 0, moment, errors.Join(s.failure, err)
		s.changed.Broadcast()
	}
}

func (s *Stage) unlocked(step func()) {
	s.mutex.Unlock()
	defer s.mutex.Lock()
	step()
}

func (s *Stage) bringAbout(ctx context.Context, moment Moment) (err error) {
	switch fleet := s.sandbox; moment {
	case AllAreProtected:
		s.forecast = nil
	case EastIsLost:
		fleet.East.Lose()
	case BackupIsTaken:
		s.backup, err = fleet.BackUp(ctx)
	case HubIsRestored:
		err = fleet.ReplaceHub(ctx, s.backup, fleet.West)
	case EastIsBack:
		err = fleet.BringBack(ctx, fleet.East)
	}
	return err
}
