package agent

import (
	"slices"
	"testing"
	"time"
)

// pauses gives the pause after each of some passes of one length, each of which begins a gap after the last pause.
func pauses(pass time.Duration, gaps ...time.Duration) (list []time.Duration) {
	var pace pacer
	now := time.Now()
	for _, gap := range gaps {
		began := now.Add(gap)
		pause := pace.after(began, began.Add(pass))
		now, list = began.Add(pass+pause), append(list, pause)
	}
	return list
}

func TestThePauseGrowsInABurstAndStartsAfreshAfterIt(t *testing.T) {
	const ms = time.Millisecond
	if got, want := pauses(100*ms, 0, 0, 0, 0, 0, time.Second), []time.Duration{100 * ms, 200 * ms, 400 * ms, 650 * ms, 650 * ms, 100 * ms}; !slices.Equal(got, want) {
		t.Errorf("the pauses are %v, want %v", got, want)
	}
}

func TestAChangeThatJustMissesAPassIsStillReportedWithinASecond(t *testing.T) {
	for pass := time.Duration(0); pass < 400*time.Millisecond; pass += time.Millisecond {
		if delay := 2*pass + slices.Max(pauses(pass, make([]time.Duration, 10)...)); delay >= time.Second {
			t.Fatalf("after a pass of %s a change waits %s", pass, delay)
		}
	}
}

func TestASlowHubGetsARestButIsNotForgotten(t *testing.T) {
	for pass, want := range map[time.Duration]time.Duration{0: minPause, 2 * time.Second: time.Second, time.Minute: maxPause} {
		if got := pauses(pass, 0)[0]; got != want {
			t.Errorf("after a pass of %s the pause is %s, want %s", pass, got, want)
		}
	}
}
