package agent

import (
	"testing"
	"time"
)

func TestAChangeThatJustMissesAPassIsStillReportedWithinASecond(t *testing.T) {
	for pass := time.Duration(0); pass < 400*time.Millisecond; pass += time.Millisecond {
		if delay := 2*pass + pauseAfter(pass); delay >= time.Second {
			t.Fatalf("after a pass of %s a change waits %s", pass, delay)
		}
	}
}

func TestASlowHubGetsARestButIsNotForgotten(t *testing.T) {
	for pass, want := range map[time.Duration]time.Duration{0: minPause, 2 * time.Second: time.Second, time.Minute: maxBackOff} {
		if got := pauseAfter(pass); got != want {
			t.Errorf("after a pass of %s the pause is %s, want %s", pass, got, want)
		}
	}
}
