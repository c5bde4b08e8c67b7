package hasten

import (
	"sync"
	"time"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
)

// cadence spaces one kind of nudge. It slows down as the move rests, and stops once the other program's own poll is as quick.
type cadence struct {
	shortest, ownPoll time.Duration
	// share is the part of the rest so far that may pass between two nudges.
	share time.Duration
}

var (
	viewCadence = cadence{shortest: 500 * time.Millisecond, ownPoll: ocm.ViewInterval, share: 5}
	// Each wake that comes too early doubles the VRG's back-off, so these stay close together until the volume has detached.
	wakeCadence = cadence{shortest: time.Second, ownPoll: time.Minute, share: 4}
)

// next gives the time until the next nudge, and is not ok once there are to be no more.
func (c cadence) next(progress, last, now time.Time) (wait time.Duration, ok bool) {
	interval := max(c.shortest, last.Sub(progress)/c.share)
	return last.Add(interval).Sub(now), interval < c.ownPoll
}

// budgets limits the nudges of each cluster's views, so that the one worker that serves them keeps up with its own polls.
type budgets struct {
	mutex sync.Mutex
	// free is, for each cluster, the time from which its next nudge is not spoken for.
	free map[string]time.Time
}

const (
	// A nudge that finds a change costs the worker two writes, since it wakes for its own.
	writesPerNudge = 2
	minNudgeRate   = 0.2
	nudgeBurst     = 4
)

// reserve gives the time at which a view may be nudged, on a cluster with so many views. Those who wait are served in turn.
func (b *budgets) reserve(cluster string, views int, now time.Time) time.Time {
	spare := ocm.ViewWritesPerSecond - float64(views)/ocm.ViewInterval.Seconds()
	gap := time.Duration(float64(time.Second) / max(spare/writesPerNudge, minNudgeRate))
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.free == nil {
		b.free = map[string]time.Time{}
	}
	at := b.free[cluster]
	if earliest := now.Add(-(nudgeBurst - 1) * gap); at.Before(earliest) {
		at = earliest
	}
	b.free[cluster] = at.Add(gap)
	return at
}
