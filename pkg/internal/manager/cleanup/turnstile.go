package cleanup

import (
	"slices"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

const (
	// maxPreviews lets one report of the agent confirm several, and is small so that none goes stale in the queue.
	maxPreviews     = 8
	previewPatience = 10 * time.Second
	// maxAdoptions counts from the comparison on, which is where Argo CD works hard. More at once are no faster on
	// a busy hub, and delay all else that Argo CD has to do.
	maxAdoptions     = 2
	adoptionPatience = 2 * time.Second
	// maxDecisions holds whatever the delay, because Ramen can do nothing for a workload while ours exists.
	maxDecisions = 4
)

// turnstile lets a few clean-ups through at a time, and wakes those that wait.
type turnstile struct {
	limit int
	// patience, if set, is how long one that entered counts, so that those that are stuck delay no other.
	patience time.Duration
	wake     func(reconcile.Request)

	mutex   sync.Mutex
	inside  map[reconcile.Request]time.Time
	waiting []reconcile.Request
}

func newTurnstile(limit int, patience time.Duration, wake func(reconcile.Request)) *turnstile {
	return &turnstile{limit: limit, patience: patience, wake: wake, inside: map[reconcile.Request]time.Time{}}
}

func (t *turnstile) enter(who reconcile.Request) bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if _, in := t.inside[who]; in {
		return true
	}
	if t.room() <= 0 {
		if !slices.Contains(t.waiting, who) {
			t.waiting = append(t.waiting, who)
		}
		return false
	}
	t.stopWaiting(who)
	t.inside[who] = time.Now()
	return true
}

// leave gives how long who was inside.
func (t *turnstile) leave(who reconcile.Request) time.Duration {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	since, in := t.inside[who]
	delete(t.inside, who)
	if waited := t.stopWaiting(who); in || waited {
		for _, next := range t.waiting[:max(0, min(t.room(), len(t.waiting)))] {
			t.wake(next)
		}
	}
	if !in {
		return 0
	}
	return time.Since(since)
}

func (t *turnstile) stopWaiting(who reconcile.Request) bool {
	at := slices.Index(t.waiting, who)
	if at >= 0 {
		t.waiting = slices.Delete(t.waiting, at, at+1)
	}
	return at >= 0
}

func (t *turnstile) room() int {
	room := t.limit
	for _, since := range t.inside {
		if t.patience == 0 || time.Since(since) < t.patience {
			room--
		}
	}
	return room
}
