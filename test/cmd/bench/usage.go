package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/test/process"
	"github.com/failover-cleanup/failover-cleanup/test/programs"
	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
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

// cpuSince counts the CPU time of groups of processes, from now until the function that it gives is called.
func cpuSince(groups map[string][]int) func() map[string]time.Duration {
	used := map[string]time.Duration{}
	add := func(sign time.Duration) map[string]time.Duration {
		for name, pids := range groups {
			for _, pid := range pids {
				used[name] += sign * process.CPUTime(pid)
			}
		}
		return used
	}
	add(-1)
	return func() map[string]time.Duration { return add(1) }
}

// awaitIdle waits until a process has used under 3% of a core for two seconds.
func (b bench) awaitIdle(pid int) {
	since, used := time.Now(), process.CPUTime(pid)
	b.Within(30*time.Minute, "the process is idle", func() error {
		if now := process.CPUTime(pid); now-used > 60*time.Millisecond {
			since, used = time.Now(), now
		}
		return scenario.Want(time.Since(since) > 2*time.Second, "it is busy")
	})
}

// largestStatus follows the size of a ManagedClusterAddOn as the API server sends it, managed fields included.
func largestStatus(f scenario.Fleet, cluster string) func() int64 {
	var largest atomic.Int64
	events, err := f.Hub.Watch(f.Context(), &addonv1alpha1.ManagedClusterAddOnList{}, client.InNamespace(cluster))
	f.Must(err)
	f.Cleanup(events.Stop)
	go func() {
		for event := range events.ResultChan() {
			data, _ := json.Marshal(event.Object)
			largest.Store(max(largest.Load(), int64(len(data))))
		}
	}()
	return largest.Load
}

var requestCount = regexp.MustCompile(`(?m)^apiserver_request_total\{.*resource="(\w+)",scope="\w*",subresource="(\w*)",verb="(\w+)".*\} (\S+)$`)

// requestsSince counts an API server's requests, by all its clients, from now until the function that it gives is called.
func (b bench) requestsSince(c *sandbox.Cluster) func() map[string]float64 {
	counts := map[string]float64{}
	add := func(sign float64) map[string]float64 {
		for _, series := range requestCount.FindAllStringSubmatch(b.Run(c, programs.Kubectl, "get", "--raw", "/metrics"), -1) {
			count, err := strconv.ParseFloat(series[4], 64)
			b.Must(err)
			counts[path.Join(series[1], series[2])+" "+series[3]] += sign * count
			if verb := series[3]; verb == "GET" || verb == "LIST" || verb == "WATCH" {
				counts["all reads"] += sign * count
			} else {
				counts["all writes"] += sign * count
			}
		}
		return counts
	}
	add(-1)
	return func() map[string]float64 { return add(1) }
}
