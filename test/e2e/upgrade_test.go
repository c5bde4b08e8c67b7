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

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/test/programs"
	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

const (
	secondImage  = "failover-cleanup:second"
	presentImage = "failover-cleanup:latest"
)

// release gives the binary of a commit. Until the scenario ends, the managers have no flag that it does not know.
func release(f scenario.Fleet, commit string) string {
	f.Helper()
	f.NeedsRamenStandIn("it needs a hub with no other workloads, and so has no part in the shared disaster")
	f.Must(f.UseManagerFlags(f.Context(), false))
	f.Cleanup(func() { f.Must(f.UseManagerFlags(context.WithoutCancel(f.Context()), true)) })
	_, binary, err := programs.Release(f.Context(), commit)
	f.Must(err)
	return binary
}

func installWith(f scenario.Fleet, binary string, args ...string) string {
	f.Helper()
	f.UseBinary(binary)
	out := f.Command("", append([]string{"install", "--apply"}, args...)...)
	f.Must(want(out.Code == 0, "install %v: %+v", args, out))
	return out.Stdout
}

func awaitAgentsOf(f scenario.Fleet, image string) {
	f.Helper()
	f.Eventually("both agents run "+image, func() error {
		agents := slices.Concat(f.East.Kubelet.Containers(), f.West.Kubelet.Containers())
		return want(len(agents) == 2 && !slices.ContainsFunc(agents, func(c *standin.Container) bool {
			return c.Pod.Spec.Containers[0].Image != image || !c.Ready(f.Context())
		}), "they do not")
	})
}

// The second release is installed over the present one, which is the manual's rollback. East is away during the
// upgrade, with an order under way, and rejoins with the old agent.
func TestCleanupsOfTheSecondReleaseGoOnAfterAnUpgrade(t *testing.T) {
	f := fleet(t)
	second, present := release(f, programs.SecondRelease), f.Binary()
	installWith(f, second, "--image", secondImage, "--mode", "automatic")
	f.StopManagers()
	t.Cleanup(func() { installWith(f, present, "--image", presentImage, "--mode", "automatic") })
	proxy := f.NewProxy()
	manager := f.RunManager(proxy.Config)
	awaitAgentsOf(f, secondImage)

	const slowStorage = "metadata: {finalizers: [example.com/slow-storage]}"
	inManualMode := "metadata: {annotations: {" + v1alpha1.ModeAnnotation + ": manual}}"
	all := f.Orphans(spec{Name: unique("up")}, spec{Name: unique("up"), Set: optOut}, spec{Name: unique("up"), DRPC: inManualMode}, spec{Name: unique("up")},
		spec{Name: unique("up"), PVC: slowStorage}, spec{Name: unique("up"), PVC: slowStorage, Discovered: true, DRPC: approvedAhead},
		spec{Name: unique("up")}, spec{Name: unique("up")})
	held, optedOut, unapproved, cleaned, deleting, ordered, previewing, adopting := all[0], all[1], all[2], all[3], all[4], all[5], all[6], all[7]
	optedOut.Demote()
	unapproved.Demote().Await(needsApproval, "ManualMode")
	cleaned.Demote().AwaitCleaned(byDecision)
	for _, w := range []*scenario.Workload{deleting, ordered} {
		w.Demote()
		f.Eventually("the deletion is under way", func() error {
			pvc := pvcOf(w, w.Name+"-data")
			return want(f.Exists(f.East, pvc) && pvc.DeletionTimestamp != nil, "it is not")
		})
	}
	freezeOnTheWay(f, proxy, previewing, adopting)
	manager.Kill()
	var before []*v1alpha1.FailoverCleanup
	for i, phase := range []v1alpha1.Phase{
		waiting, blocked, needsApproval, v1alpha1.PhaseCleaned, v1alpha1.PhaseDeleting, v1alpha1.PhaseDeleting, v1alpha1.PhasePreviewing, v1alpha1.PhaseAdopting,
	} {
		before = append(before, all[i].AwaitCleanup(string(phase), func(c *v1alpha1.FailoverCleanup) bool { return c.Status.Phase == phase }))
	}

	oldAgent := f.East.Kubelet.Containers()[0]
	f.Must(f.Leave(t.Context(), f.East))
	rejoin := sync.OnceFunc(func() { f.Must(f.Join(t.Context(), f.East)) })
	defer rejoin()
	contains(t, installWith(f, present, "--image", presentImage), "containers[manager].image: "+secondImage+" -> "+presentImage)
	f.Merge(f.Hub, sandbox.ManagerDeployment(), "spec: {replicas: 1}")
	unapproved.AwaitReason(waiting, "ClusterUnavailable")
	f.Must(errors.Join(want(!oldAgent.Exited(), "the old agent has not lasted"), held.Intact(f.East), previewing.Intact(f.East)))

	rejoin()
	awaitAgentsOf(f, presentImage)
	held.Held(waiting, "VolumeGroupNotSecondary")
	held.Demote()
	optedOut.Held(blocked, "OptedOut")
	f.Merge(f.Hub, scenario.Set(optedOut.Name), noOptOut)
	unapproved.Approve(unapproved.Held(needsApproval, "ManualMode"))
	for _, w := range []*scenario.Workload{deleting, ordered} {
		f.Merge(f.East, pvcOf(w, w.Name+"-data"), "metadata: {finalizers: null}")
	}
	for i, w := range all {
		after := w.AwaitCleaned("")
		f.Must(want(after.UID == before[i].UID && len(w.Cleanups()) == 1 && len(after.Status.History) >= max(len(before[i].Status.History), 1),
			"%s did not go on, or has lost a record: %+v", after.Name, after.Status))
	}
}

// freezeOnTheWay demotes two workloads, and refuses the manager's writes about each once it has reached that phase.
func freezeOnTheWay(f scenario.Fleet, proxy *scenario.Proxy, previewing, adopting *scenario.Workload) {
	f.Helper()
	var previewed, decided atomic.Bool
	proxy.Intercept(func(write *scenario.Write) {
		switch {
		case write.About(previewing.Name) && previewed.Load(), write.About(adopting.Name) && decided.Load():
			write.Refuse(http.StatusServiceUnavailable)
		case !write.Pass():
		case write.About(previewing.Name) && strings.Contains(write.Body, `"phase":"Previewing"`):
			previewed.Store(true)
		case write.About(adopting.Name) && fillsOurDecision(write):
			decided.Store(true)
		}
	})
	previewing.Demote()
	adopting.Demote()
	previewing.Await(v1alpha1.PhasePreviewing)
	f.Eventually("the decision is in place", func() error { return want(decided.Load(), "it is not") })
}
