//go:build soak

package e2e

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/test/programs"
	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

const firstImage = "failover-cleanup:first"

// The first release is installed over the present one, which is the manual's rollback, since its manager would
// approve no new certificate.
func TestCleanupsOfTheFirstReleaseGoOnAfterAnUpgrade(t *testing.T) {
	f := fleet(t)
	first := release(f, programs.FirstRelease)
	present := f.Binary()
	installWith(f, first, "--image", firstImage, "--mode", "manual")
	f.StopManagers()
	t.Cleanup(func() { installWith(f, present, "--image", presentImage, "--mode", "automatic") })

	held, optedOut, unapproved := f.Orphan(spec{Name: unique("up")}), f.Orphan(spec{Name: unique("up"), Set: optOut}), f.Orphan(spec{Name: unique("up")})
	ready, adopting := f.Orphan(spec{Name: unique("up")}), f.Orphan(spec{Name: unique("up")})
	deleting := f.Orphan(spec{Name: unique("up"), PVC: "metadata: {finalizers: [example.com/slow-storage]}"})
	all := []*scenario.Workload{held, optedOut, unapproved, ready, adopting, deleting}
	openWithTheFirstRelease(f, optedOut, unapproved, ready, adopting, deleting)
	before := map[*scenario.Workload]*v1alpha1.FailoverCleanup{}
	for i, phase := range []v1alpha1.Phase{waiting, blocked, needsApproval, v1alpha1.PhaseReady, v1alpha1.PhaseAdopting, v1alpha1.PhaseDeleting} {
		before[all[i]] = all[i].AwaitCleanup(string(phase), func(c *v1alpha1.FailoverCleanup) bool { return c.Status.Phase == phase && c.Spec.Kind == "" })
	}

	changes := installWith(f, present, "--image", presentImage)
	contains(t, changes, "containers[manager].image: "+firstImage+" -> "+presentImage)
	f.Must(want(!strings.Contains(changes, "--mode"), "the upgrade changed the mode:\n%s", changes))
	f.Merge(f.Hub, sandbox.ManagerDeployment(), "spec: {replicas: 2}")
	awaitAgentsOf(f, presentImage)

	held.Held(waiting, "VolumeGroupNotSecondary", "ManualMode")
	optedOut.Held(blocked, "OptedOut", "ManualMode")
	for _, w := range []*scenario.Workload{unapproved, ready, adopting} {
		w.Held(needsApproval, "ManualMode")
	}
	f.Merge(f.East, pvcOf(deleting, deleting.Name+"-data"), "metadata: {finalizers: null}")
	deleting.AwaitCleaned("")
	contains(t, f.Command("", "history", "--cluster", "east").Stdout, deleting.Old(), "Deployment "+deleting.Name+"/"+deleting.Name)

	held.Demote()
	f.Merge(f.Hub, scenario.Set(optedOut.Name), noOptOut)
	installWith(f, present, "--mode", "automatic")
	for _, w := range all {
		after := w.AwaitCleaned("")
		f.Must(errors.Join(want(after.UID == before[w].UID && len(w.Cleanups()) == 1, "%s did not go on, but was opened anew", after.Name),
			want(after.Spec.Kind == v1alpha1.KindApplicationSet, "%s has the kind %q", after.Name, after.Spec.Kind)))
	}
}

// The cluster was away during the upgrade. Its agent meets a roster with a kind that it does not know.
func TestAClusterThatRejoinsWithTheFirstReleasesAgentRecovers(t *testing.T) {
	f := fleet(t)
	first := release(f, programs.FirstRelease)
	present := f.Binary()
	upgrade := sync.OnceFunc(func() { installWith(f, present, "--image", presentImage) })
	t.Cleanup(upgrade)
	installWith(f, first, "--image", firstImage)
	awaitAgentsOf(f, firstImage)
	old := f.East.Kubelet.Containers()[0]

	f.Must(f.Leave(t.Context(), f.East))
	rejoin := sync.OnceFunc(func() { f.Must(f.Join(t.Context(), f.East)) })
	defer rejoin()
	upgrade()
	pushed := f.Orphan(spec{Name: unique("away"), Ramen: standin.RamenRuns})
	discovered := f.Orphan(spec{Name: unique("away"), Ramen: standin.RamenRuns, Discovered: true, DRPC: approvedAhead})
	pushed.AwaitReason(waiting, "ClusterUnavailable")
	f.Must(want(!old.Exited(), "the old agent has not lasted"))

	rejoin()
	awaitAgentsOf(f, presentImage)
	pushed.AwaitCleaned("")
	discovered.AwaitCleaned(v1alpha1.MethodAgent)
}

// openWithTheFirstRelease leaves each workload's clean-up in the phase that it is named for, and no manager running.
func openWithTheFirstRelease(f scenario.Fleet, optedOut, unapproved, ready, adopting, deleting *scenario.Workload) {
	f.Helper()
	manager := f.RunManager(nil)
	awaitAgentsOf(f, firstImage)
	optedOut.Demote().AwaitDemoted()
	unapproved.Demote().Await(needsApproval, "ManualMode")
	manager.Kill()

	// Each later manager has another mode, and must not move the clean-ups that rest already.
	proxy := f.NewProxy()
	var decided atomic.Bool
	freeze := func(frozen ...*scenario.Workload) {
		proxy.Intercept(func(write *scenario.Write) {
			switch about := func(w *scenario.Workload) bool { return write.About(w.Name) }; {
			case slices.ContainsFunc(frozen, about), about(adopting) && decided.Load():
				write.Refuse(http.StatusServiceUnavailable)
			case write.Pass() && about(adopting) && fillsOurDecision(write):
				decided.Store(true)
			}
		})
	}
	freeze(unapproved)
	manager = f.RunManager(proxy.Config, "--mode=report")
	ready.Demote().Await(v1alpha1.PhaseReady)
	manager.Kill()

	freeze(unapproved, ready)
	manager = f.RunManager(proxy.Config, "--mode=automatic")
	deleting.Demote()
	f.Eventually("the deletion is under way", func() error {
		pvc := pvcOf(deleting, deleting.Name+"-data")
		return want(f.Exists(f.East, pvc) && pvc.DeletionTimestamp != nil, "it is not")
	})
	adopting.Demote()
	f.Eventually("the decision is in place", func() error { return want(decided.Load(), "it is not") })
	manager.Kill()
}

// runOnEast has east's agent start again as the build of a commit, until upgrade is called or the scenario ends. Any other
// pod that started meanwhile would run that build too, so the managers are left as they are.
func runOnEast(f scenario.Fleet, commit string) (upgrade func()) {
	f.Helper()
	_, elder, err := programs.Release(f.Context(), commit)
	f.Must(err)
	f.AwaitManagersRolledOut()
	run := func(binary string) {
		f.UseBinary(binary)
		earlier := f.East.Kubelet.Containers()[0]
		earlier.Kill()
		f.Eventually("the agent has started again", func() error {
			now := f.East.Kubelet.Containers()
			return want(len(now) == 1 && now[0] != earlier && now[0].Ready(context.WithoutCancel(f.Context())), "it has not")
		})
	}
	present := f.Binary()
	upgrade = sync.OnceFunc(func() { run(present) })
	f.Cleanup(upgrade)
	run(elder)
	return upgrade
}

// That agent would confirm a guard that nobody approved, and does not check the VRG before each delete.
func TestAnAgentOfTheSecondReleaseGetsNoOrder(t *testing.T) {
	f := fleet(t)
	s := approvedDiscovered
	s.Name = unique("elder")
	w := f.Stranded(s)
	upgrade := runOnEast(f, programs.SecondRelease)
	f.Eventually("the older agent has answered", func() error {
		return want(eastsInventory(w).Status.OrderVersion == 0, "the answer is still the newer one's")
	})
	w.Release().AwaitReason(waiting, "ClusterUnavailable", "earlier release")
	f.Throughout(2*time.Second, "it gets no order", func() error {
		return errors.Join(want(eastsInventory(w).Spec.Order == nil, "it has one"), w.Intact(f.East), w.AgentHasNoRight())
	})
	upgrade()
	w.AwaitCleanedByAgent()
}

func TestAnAgentOfTheFirstReleaseMakesACleanUpWaitUntilItIsUpgraded(t *testing.T) {
	f := fleet(t)
	upgrade := runOnEast(f, programs.FirstRelease)
	w := f.Orphan(spec{Name: unique("elder")})
	w.Demote().AwaitDemoted()
	contains(t, messages(w.Held(waiting, "ClusterUnavailable")), "The agent on east has not answered", "earlier release")
	f.Throughout(time.Second, "nothing is deleted on its report alone", func() error { return w.Intact(f.East) })
	upgrade()
	w.AwaitCleaned(byDecision)
}
