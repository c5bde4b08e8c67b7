package cleanup

import (
	"slices"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

const (
	// maxDecisions is small because Ramen can do nothing for a workload while ours exists, and more at once only makes each live longer.
	maxDecisions = 4
	// maxPreviews keeps previews from going stale while they wait for a decision's turn.
	maxPreviews = 4
	// previewPatience is how long a preview counts towards that limit, so that stuck ones delay no other.
	previewPatience = 5 * time.Second
)

// turnstile lets a few clean-ups through at a time, and wakes those that wait.
type turnstile struct {
	limit int
	// patience, if set, is how long one that entered counts.
	patience time.Duration
	wake     func(reconcile.Request)

	mutex   sync.Mutex
	inside  map[reconcile.Request]time.Time
	waiting []reconcile.Request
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
