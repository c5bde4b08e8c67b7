package e2e

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/test/kube"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

// round is one try of a race.
type round struct {
	*scenario.Workload
	number int
	proxy  *scenario.Proxy
	random *rand.Rand
}

// jitter moves an act about within the race's window.
func (r round) jitter(window time.Duration) {
	time.Sleep(time.Duration(r.random.Int64N(int64(window))))
}

// when lets the clean-up run up to a write, and acts before the manager goes on.
func (r round) when(point func(*scenario.Write) bool, act func()) {
	r.Helper()
	acted := at(r.proxy, r.Workload, point, act)
	r.Demote()
	await(r.Fleet, "the clean-up has come to the point", acted)
}

// awaitMovedOn goes by the name: until Ramen acts on a failback, that has a clean-up of its own, which may end first.
func (r round) awaitMovedOn(cleanup *v1alpha1.FailoverCleanup) {
	r.Helper()
	r.AwaitCleanup("withdrawn", func(c *v1alpha1.FailoverCleanup) bool {
		return c.Name == cleanup.Name && c.Status.Phase == withdrawn && c.Status.Summary == "MovedOn"
	})
}

func TestRaces(t *testing.T) {
	const grantsAtOnce = "real Ramen refuses a failback to a cluster that still has its copy"
	inTurn(t)
	for _, race := range []struct {
		name string
		soak int
		play func(round)
		spec spec
		// standIn says why the race needs Ramen's stand-in.
		standIn string
		// elects is set for a race that runs its own managers.
		elects bool
	}{
		{name: "an abort meets the adoption", soak: 60, play: abortMeetsAdoption},
		{name: "Ramen's decision is deleted while ours exists", soak: 20, play: ramensDecisionGoes, standIn: "it stops Ramen for one workload"},
		{name: "a failback begins before the deletion", soak: 30, play: failbackBeforeDeletion, spec: spec{QuickPoll: true}, standIn: grantsAtOnce},
		{name: "a failback begins during the cascade", soak: 10, play: failbackDuringCascade, spec: spec{InGit: brakeInGit}, standIn: grantsAtOnce},
		{name: "the runbook is run by hand", soak: 20, play: runbookByHand, spec: spec{QuickPoll: true}},
		{name: "the old cluster drops out mid-deletion", soak: 5, play: oldClusterDropsOut},
		{name: "the agent dies with a stale report", soak: 10, play: agentDies},
		{name: "the inventory is deleted", soak: 15, play: inventoryGoes},
		{name: "the leader changes", soak: 10, play: leaderChanges, elects: true},
	} {
		for n := range rounds(1, race.soak) {
			t.Run(fmt.Sprint(race.name, "/", n), func(t *testing.T) {
				if race.standIn != "" {
					anyFleet(t).NeedsRamenStandIn(race.standIn)
				}
				s := race.spec
				s.Name = unique("race")
				f, w := aloneWith(t, s)
				f.StopManagers()
				r := round{Workload: w, number: n, proxy: f.NewProxy(), random: rand.New(rand.NewPCG(1, uint64(n)))}
				if !race.elects {
					f.RunManager(r.proxy.Config)
				}
				race.play(r)
			})
		}
	}
}

// point gives each round another active phase, beginning with the one in which most can go wrong.
func (r round) point() func(*scenario.Write) bool {
	points := []func(*scenario.Write) bool{beforeDeleting, inAdopting, inPreviewing}
	return points[r.number%len(points)]
}

// The ApplicationSet controller patches from its cache, so its adoption can land after our taking back.
func abortMeetsAdoption(r round) {
	r.when(inAdopting, func() {
		r.Merge(r.Hub, scenario.Set(r.Name), optOut)
		r.jitter(25 * time.Millisecond)
	})
	r.Held(blocked, "OptedOut")
	r.Eventually("the ApplicationSet has recovered", func() error { return want(r.SetError(r.Name) == "", "it says %q", r.SetError(r.Name)) })
	r.Must(errors.Join(r.Intact(r.East), want(r.Application(r.Old()) == nil, "the old Application is still there")))
}

// Without the hold, Argo CD would delete the live copy.
func ramensDecisionGoes(r round) {
	r.when(inAdopting, func() {
		r.SetRamen(standin.RamenOff)
		r.Delete(r.Hub, kube.Named(&clusterv1beta1.PlacementDecision{}, gitops, r.Name+"-decision-1"))
		r.Refresh(r.Name)
		r.jitter(200 * time.Millisecond)
	})
	r.Held(waiting, "NoLiveDecision")
	r.Must(errors.Join(r.Intact(r.West), want(len(r.Decisions()) == 0, "a decision is left")))
}

func failbackBeforeDeletion(r round) {
	r.Seen.HomeMoves()
	overtaken := r.Await(waiting, "VolumeGroupNotSecondary")
	r.when(r.point(), func() {
		r.FailOver(r.East)
		r.jitter(50 * time.Millisecond)
	})
	r.awaitMovedOn(overtaken)
	r.Must(errors.Join(r.NothingOfOurs(), want(!r.Seen.Cascaded(), "a cascade began")))
	r.AwaitDecision("east")
	r.AwaitSynced(r.Old(), "Healthy")
	r.Must(r.Intact(r.East))
}

// A cascade that resumed after a failback would delete the new home's volume.
func failbackDuringCascade(r round) {
	brake := kube.Named(&corev1.ConfigMap{}, r.Namespace, "brake")
	r.Merge(r.East, brake, "metadata: {finalizers: [example.com/brake]}")
	pvc := protectedPVC(r.Workload)
	overtaken := r.Demote().AwaitCleanup("Deleting", func(c *v1alpha1.FailoverCleanup) bool { return c.Status.DeletionStartedAt != nil })
	r.jitter(300 * time.Millisecond)

	r.Seen.HomeMoves()
	r.FailOver(r.East)
	r.awaitMovedOn(overtaken)
	r.Must(r.NothingOfOurs())
	r.Merge(r.East, brake, "metadata: {finalizers: null}")
	r.Throughout(time.Second, "the new home keeps its volume", func() error {
		now := kube.Named(&corev1.PersistentVolumeClaim{}, pvc.Namespace, pvc.Name)
		return want(r.Exists(r.East, now) && now.UID == pvc.UID && now.DeletionTimestamp == nil, "it was deleted")
	})
}

// brakeInGit is an object of a later wave. A cascade deletes it first, and does nothing more until it is gone.
const brakeInGit = `{apiVersion: v1, kind: ConfigMap, metadata: {name: brake, namespace: NS, annotations: {argocd.argoproj.io/sync-wave: "9"}}}`

func runbookByHand(r round) {
	r.Seen.HomeMoves()
	r.Demote()
	r.jitter(time.Second)
	number := 2 + r.random.IntN(2)
	byHand := r.Decide(r.Name, number, "FailoverCleanup")
	if r.Exists(r.Hub, byHand); byHand.UID == "" || byHand.Labels[v1alpha1.CleanupLabel] != "" {
		// kubectl create would have told the administrator that ours has the name.
		r.AwaitCleaned("")
		return
	}
	r.Decide(r.Name, number, "FailoverCleanup", "east")
	r.Eventually("the ApplicationSet owns the old copy, and we have stood back", func() error {
		app := r.Application(r.Old())
		return errors.Join(want(app != nil && app.Controller() == "ApplicationSet" && app.DeletionTimestamp == nil, "it does not"), r.NothingOfOurs())
	})
	r.AwaitSynced(r.Old(), "Healthy")
	r.Audit.OrderedByHand(r.Old())
	r.Delete(r.Hub, byHand)
	r.Eventually("the old copy is gone, and every clean-up has ended", func() error {
		open := slices.ContainsFunc(r.Cleanups(), func(c v1alpha1.FailoverCleanup) bool { return !c.Status.Phase.Finished() })
		return errors.Join(want(!r.Exists(r.East, r.Objects()[0]) && !open, "they are %+v", r.Cleanups()), r.NothingOfOurs())
	})
	r.Must(errors.Join(r.Intact(r.West), want(r.Application(r.Live()) != nil, "the live Application is gone")))
}

func oldClusterDropsOut(r round) {
	server := r.East.Process("kube-apiserver")
	r.Cleanup(func() { server.Signal(syscall.SIGCONT) })
	r.when(func(w *scenario.Write) bool { return w.Is(http.MethodDelete, "/placementdecisions/") }, func() { server.Signal(syscall.SIGSTOP) })
	r.Eventually("the cascade has begun", func() error { return want(r.Seen.Cascaded(), "it has not") })
	r.Must(r.Leave(r.Context(), r.East))
	r.Throughout(time.Second, "the clean-up waits, with no decision in place", func() error {
		return want(r.Cleanups()[0].Status.Phase == v1alpha1.PhaseDeleting && len(r.Decisions()) == 1, "it is %+v", r.Cleanups()[0].Status)
	})
	server.Signal(syscall.SIGCONT)
	r.Must(r.Join(r.Context(), r.East))
	r.AwaitCleaned(byDecision)
}

// The add-on stays Available for five minutes after its agent dies, and its report says that all is well.
func agentDies(r round) {
	r.Merge(r.Hub, scenario.Set(r.Name), optOut)
	r.Await(blocked, "OptedOut", "VolumeGroupNotSecondary")
	r.Demote().Await(blocked, "OptedOut")
	agent := r.East.Kubelet.Containers()[0]
	agent.Signal(syscall.SIGSTOP)
	r.Cleanup(agent.Kill)
	r.Merge(r.East, protectedPVC(r.Workload), "metadata: {labels: {app: no-longer-replicated}}")

	r.Merge(r.Hub, scenario.Set(r.Name), noOptOut)
	r.Eventually("Argo CD has answered the preview", func() error {
		app := r.Application(r.Old())
		return want(app != nil && len(app.Status.Resources) > 0 || r.Seen.Cascaded(), "it has not")
	})
	r.Throughout(time.Second, "nothing is deleted on the stale report", func() error { return r.Intact(r.East) })
	agent.Kill()
	r.Held(needsApproval, "UnreplicatedVolume")
}

func inventoryGoes(r round) {
	name := r.Await(waiting, "VolumeGroupNotSecondary").Name + "." + gitops
	r.when(r.point(), func() {
		r.Delete(r.Hub, kube.Named(&v1alpha1.WorkloadInventory{}, "east", name))
		r.jitter(50 * time.Millisecond)
	})
	r.AwaitCleaned("")
}

func leaderChanges(r round) {
	leader := r.RunManagerOn(r.Hub, r.proxy.Config)
	r.AwaitMetric(leader, scenario.LeadersMetric, atLeast(0))
	standby := r.RunManagerOn(r.Hub, nil)
	r.Cleanup(standby.Stop)
	end := leader.Stop
	// A leader that is killed keeps its Lease for 15 s; one that is asked to stop hands it over.
	if r.number%2 == 1 {
		end = leader.Kill
	}
	r.when(r.point(), end)
	r.AwaitCleaned("")
}
