package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

func (b bench) moveTimeline(all []*scenario.Workload, way string) *timeline {
	t := &timeline{bench: b}
	t.watchPods(b.East, "")
	t.watchPods(b.West, "")
	scenario.Observe(b.Fleet, b.Hub, &ramenv1.DRPlacementControl{}, func(drpc *ramenv1.DRPlacementControl, _ bool) {
		t.note(fmt.Sprint("ready ", drpc.Status.Phase, " ", drpc.Name),
			drpc.Status.Progression == ramenv1.ProgressionCompleted && meta.IsStatusConditionTrue(drpc.Status.Conditions, ramenv1.ConditionPeerReady))
	})
	t.helpOn(b.East, all, way)
	return t
}

// watchPods counts a workload as down from the moment that its pod is told to stop.
func (t *timeline) watchPods(c *sandbox.Cluster, prefix string) {
	scenario.Observe(t.Fleet, c, &corev1.Pod{}, func(pod *corev1.Pod, deleted bool) {
		t.note(prefix+"gone from "+c.Name+" "+pod.Labels["app"], deleted)
		t.note(prefix+"running on "+c.Name+" "+pod.Labels["app"], pod.Status.Phase == corev1.PodRunning && pod.DeletionTimestamp == nil)
		t.note(prefix+"stopping on "+c.Name+" "+pod.Labels["app"], pod.DeletionTimestamp != nil)
	})
}

// helpOn does, for the ways with no add-on, what a script would on the old cluster. It deletes a discovered application
// the moment that is safe, and for the floor wakes each demoted VRG every second.
func (t *timeline) helpOn(c *sandbox.Cluster, all []*scenario.Workload, way string) {
	if way == ours {
		return
	}
	scenario.Observe(t.Fleet, c, &ramenv1.VolumeReplicationGroup{}, func(vrg *ramenv1.VolumeReplicationGroup, _ bool) {
		at := slices.IndexFunc(all, func(w *scenario.Workload) bool { return w.Name == vrg.Name })
		isDemoted := vrg.Spec.ReplicationState == ramenv1.Secondary && vrg.Status.ObservedGeneration == vrg.Generation && vrg.Spec.Action != ""
		captured := meta.FindStatusCondition(vrg.Status.Conditions, standin.ClusterDataProtected)
		isSafe := vrg.Spec.Action == ramenv1.VRGActionFailover || captured != nil && captured.Status == "True" && captured.ObservedGeneration == vrg.Generation
		if at < 0 || !isDemoted {
			return
		}
		if all[at].Discovered && isSafe {
			t.moment("deleted on " + c.Name + " " + vrg.Name).once.Do(func() {
				for _, o := range all[at].Objects() {
					go t.Delete(c, o)
				}
			})
		}
		if way == floor {
			t.moment("woken on " + c.Name + " " + vrg.Name).once.Do(func() { go keepWaking(t.Context(), c.API, all[at].VRG()) })
		}
	})
}

func keepWaking(ctx context.Context, cluster *kube.API, vrg *ramenv1.VolumeReplicationGroup) {
	for tick := time.Tick(time.Second); vrg.Status.State != ramenv1.SecondaryState; <-tick {
		if cluster.Merge(ctx, vrg, fmt.Sprintf("metadata: {annotations: {bench.test/wake: '%d'}}", time.Now().UnixNano())) != nil {
			return
		}
	}
}

// manySteps fail many push-model workloads over at once, first with the add-on and then without.
func manySteps() []func(bench) {
	var last, late [2]time.Duration
	step := func(i int, way string) func(bench) {
		return func(b bench) {
			if !b.RealRamen() {
				fmt.Println("Section many is left out: it needs RAMEN_ASSETS.")
				return
			}
			if last[i], late[i] = b.failOverMany(way); way == stock {
				sooner := last[1].Seconds() / last[0].Seconds()
				figure(fmt.Sprintf("%d fail over at once, until the last runs: %.1f times sooner", b.many, sooner), last[0], last[1], "at least 3 times", sooner >= 3)
				figure("  the longest that a view's poll waited in the queue", late[0], late[1], "at most 5 s more", late[0] <= late[1]+5*time.Second)
			}
		}
	}
	return []func(bench){step(0, ours), step(1, stock)}
}

func (b bench) failOverMany(way string) (last, late time.Duration) {
	b.prepare(way)
	// Views at one second would be more work for two cores than the workloads.
	b.SetViewInterval(standin.ACMViewInterval / 6)
	all := make([]*scenario.Workload, b.many)
	b.each(len(all), 8, func(i int) error {
		all[i] = b.movable(fmt.Sprintf("many%03d", i), scenario.Spec{}, way).Launch()
		return nil
	})
	for _, w := range all {
		w.AwaitDeployed()
	}
	t := b.moveTimeline(all, way)
	b.spreadPolls(all, way, func(i int) float64 { return (float64(i) + 0.5) / float64(len(all)) }, func(int) time.Duration { return 0 })
	b.Must(b.Leave(b.Context(), b.East))
	b.East.Lose()
	b.TakeViewLateness()
	asked := time.Now()
	b.each(len(all), 8, func(i int) error { all[i].FailOver(b.West); return nil })
	for _, w := range all {
		last = max(last, t.when("running on west "+w.Name).Sub(asked))
	}
	return last, b.TakeViewLateness()
}
