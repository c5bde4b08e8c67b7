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
	plantsOrphans(t)
	f := fleet(t)
	f.StopManagers()
	proxy := f.NewProxy()
	for _, race := range []struct {
		name     string
		ci, soak int
		play     func(round)
		inGit    string
		// alone is set for a race that runs its own managers.
		alone bool
	}{
		{name: "an abort meets the adoption", ci: 5, soak: 60, play: abortMeetsAdoption},
		{name: "Ramen's decision is deleted while ours exists", ci: 2, soak: 20, play: ramensDecisionGoes},
		{name: "a failback begins in Previewing", ci: 2, soak: 10, play: failbackAt(inPreviewing)},
		{name: "a failback begins in Adopting", ci: 2, soak: 10, play: failbackAt(inAdopting)},
		{name: "a failback begins as Deleting does", ci: 2, soak: 10, play: failbackAt(beforeDeleting)},
		{name: "a failback begins during the cascade", ci: 2, soak: 10, play: failbackDuringCascade, inGit: brakeInGit},
		{name: "the runbook is run by hand", ci: 3, soak: 20, play: runbookByHand},
		{name: "the old cluster drops out mid-deletion", ci: 2, soak: 5, play: oldClusterDropsOut},
		{name: "the agent dies with a stale report", ci: 2, soak: 10, play: agentDies},
		{name: "the inventory is deleted", ci: 3, soak: 15, play: inventoryGoes},
		{name: "the leader changes", ci: 2, soak: 10, play: leaderChanges, alone: true},
	} {
		t.Run(race.name, func(t *testing.T) {
			if proxy.PassAll(); !race.alone {
				fleetAsItIs(t).RunManager(proxy.Config)
			}
			rounds := race.ci
			if *soak {
				rounds = race.soak
			}
			for n := range rounds {
				t.Run(fmt.Sprint(n), func(t *testing.T) {
					race.play(round{fleet(t).Orphan(spec{Name: unique("race"), InGit: race.inGit}), n, proxy, rand.New(rand.NewPCG(1, uint64(n)))})
				})
			}
		})
	}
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

func failbackAt(point func(*scenario.Write) bool) func(round) {
	return func(r round) {
		r.Seen.HomeMoves()
		overtaken := r.Await(waiting, "VolumeGroupNotSecondary")
		r.when(point, func() {
			r.FailOver(r.East)
			r.jitter(50 * time.Millisecond)
		})
		r.awaitMovedOn(overtaken)
		r.Must(errors.Join(r.NothingOfOurs(), want(!r.Seen.Cascaded(), "a cascade began")))
		r.Eventually("Ramen has decided for east", func() error {
			decisions := r.Decisions()
			return want(len(decisions) == 1 && decisions[0].Status.Decisions[0].ClusterName == "east", "the decisions are %+v", decisions)
		})
		r.Refresh(r.Name)
		r.AwaitSynced(r.Old(), "Healthy")
		r.Must(r.Intact(r.East))
	}
}

// A cascade that resumed after a failback would delete the new home's volume.
func failbackDuringCascade(r round) {
	brake := kube.Named(&corev1.ConfigMap{}, r.Namespace, "brake")
	r.Merge(r.East, brake, "metadata: {finalizers: [example.com/brake]}")
	claim := protectedClaim(r.Workload)
	overtaken := r.Demote().AwaitCleanup("Deleting", func(c *v1alpha1.FailoverCleanup) bool { return c.Status.DeletionStartedAt != nil })
	r.jitter(300 * time.Millisecond)

	r.Seen.HomeMoves()
	r.FailOver(r.East)
	r.awaitMovedOn(overtaken)
	r.Must(r.NothingOfOurs())
	r.Merge(r.East, brake, "metadata: {finalizers: null}")
	r.Throughout(time.Second, "the new home keeps its volume", func() error {
		now := kube.Named(&corev1.PersistentVolumeClaim{}, claim.Namespace, claim.Name)
		return want(r.Exists(r.East, now) && now.UID == claim.UID && now.DeletionTimestamp == nil, "it was deleted")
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
		r.Refresh(r.Name)
		app := r.Application(r.Old())
		return errors.Join(want(app != nil && app.Controller() == "ApplicationSet" && app.DeletionTimestamp == nil, "it does not"), r.NothingOfOurs())
	})
	r.AwaitSynced(r.Old(), "Healthy")
	r.Delete(r.Hub, byHand)
	r.Refresh(r.Name)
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
	r.Merge(r.East, protectedClaim(r.Workload), "metadata: {labels: {app: no-longer-replicated}}")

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
	points := []func(*scenario.Write) bool{inPreviewing, inAdopting, beforeDeleting}
	name := r.Await(waiting, "VolumeGroupNotSecondary").Name + "." + gitops
	r.when(points[r.number%len(points)], func() {
		r.Delete(r.Hub, kube.Named(&v1alpha1.WorkloadInventory{}, "east", name))
		r.jitter(50 * time.Millisecond)
	})
	r.AwaitCleaned("")
}

func leaderChanges(r round) {
	r.proxy.PassAll()
	leader := r.RunManagerOn(r.Hub, r.proxy.Config)
	r.Await(waiting, "VolumeGroupNotSecondary")
	standby := r.RunManagerOn(r.Hub, nil)
	r.Cleanup(standby.Stop)
	points := []func(*scenario.Write) bool{inPreviewing, inAdopting, beforeDeleting}
	point, end := points[r.random.IntN(len(points))], leader.Stop
	// A leader that is killed keeps its Lease for 15 s; one that is asked to stop hands it over.
	if r.random.IntN(3) == 0 {
		end = leader.Kill
	}
	r.when(point, end)
	r.AwaitCleaned("")
}
