package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/failover-cleanup/failover-cleanup/test/scenario"
)

type mebibytes float64

func (m mebibytes) String() string { return fmt.Sprintf("%.0f MiB", float64(m)) }

// memory gives a process's anonymous resident memory, or 0 once it has ended.
func memory(pid int) mebibytes {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	var kibibytes float64
	_, rest, _ := strings.Cut(string(status), "RssAnon:")
	_, _ = fmt.Sscan(rest, &kibibytes)
	return mebibytes(kibibytes / 1024)
}

// peakMemory samples a process until the function that it gives is called.
func peakMemory(pid int) func() mebibytes {
	stop, result := make(chan struct{}), make(chan mebibytes)
	go func() {
		for peak := memory(pid); ; peak = max(peak, memory(pid)) {
			select {
			case <-stop:
				result <- peak
				return
			case <-time.After(20 * time.Millisecond):
			}
		}
	}()
	return func() mebibytes {
		close(stop)
		return <-result
	}
}

// cpuTime gives the time that a process's threads have run.
func cpuTime(pid int) (total time.Duration) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	for _, thread := range threads {
		var nanoseconds int64
		data, _ := os.ReadFile(thread)
		_, _ = fmt.Sscan(string(data), &nanoseconds)
		total += time.Duration(nanoseconds)
	}
	return total
}

// awaitIdle waits until a process has used under 3% of a core for two seconds, and gives when that began.
func (b bench) awaitIdle(pid int) time.Time {
	since, used := time.Now(), cpuTime(pid)
	b.Within(30*time.Minute, "the process is idle", func() error {
		if now := cpuTime(pid); now-used > 60*time.Millisecond {
			since, used = time.Now(), now
		}
		return scenario.Want(time.Since(since) > 2*time.Second, "it is busy")
	})
	return since
}
