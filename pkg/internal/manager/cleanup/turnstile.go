package cleanup

import (
	"slices"
	"sync"
	"time"

	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// turnstile lets a few clean-ups through at a time, and wakes those that wait.
type turnstile struct {
	clock clock.PassiveClock
	limit int
	// patience, if set, is how long one that entered counts, so that those that are stuck delay no other.
	patience time.Duration
	wake     func(client.ObjectKey)

	mutex   sync.Mutex
	inside  map[client.ObjectKey]time.Time
	waiting []client.ObjectKey
}

func newTurnstile(clock clock.PassiveClock, limit int, patience time.Duration, wake func(client.ObjectKey)) *turnstile {
	return &turnstile{clock: clock, limit: limit, patience: patience, wake: wake, inside: map[client.ObjectKey]time.Time{}}
}

func (t *turnstile) enter(who client.ObjectKey) bool {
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
	t.inside[who] = t.clock.Now()
	return true
}

func (t *turnstile) leave(who client.ObjectKey) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	_, in := t.inside[who]
	delete(t.inside, who)
	if waited := t.stopWaiting(who); in || waited {
		for _, next := range t.waiting[:max(0, min(t.room(), len(t.waiting)))] {
			t.wake(next)
		}
	}
}

// ahead counts those that began to wait before this one.
func (t *turnstile) ahead(who client.ObjectKey) int {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if at := slices.Index(t.waiting, who); at >= 0 {
		return at
	}
	return len(t.waiting)
}

func (t *turnstile) stopWaiting(who client.ObjectKey) bool {
	at := slices.Index(t.waiting, who)
	if at >= 0 {
		t.waiting = slices.Delete(t.waiting, at, at+1)
	}
	return at >= 0
}

func (t *turnstile) room() int {
	room := t.limit
	for _, since := range t.inside {
		if t.patience == 0 || t.clock.Since(since) < t.patience {
			room--
		}
	}
	return room
}
