package e2e

import (
	"errors"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/test/kube"
	"github.com/failover-cleanup/failover-cleanup/test/programs"
	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

// midDeletion gives a pull-model workload whose local Application the agent has deleted, while east's Argo CD is down.
func midDeletion(f scenario.Fleet) (w *scenario.Workload, thaw func()) {
	f.Helper()
	w = f.Stranded(spec{Name: unique("mid"), Pull: true})
	f.Must(w.AgentHasNoRight())
	thaw = f.FreezeArgoCD(f.East)
	terminating(w.Release())
	return w, thaw
}

// stopped waits until the agent has taken the finalizer off, and checks that Argo CD, once back, deletes nothing.
func stopped(w *scenario.Workload, thaw func()) {
	w.Helper()
	w.Eventually("the agent has stopped the deletion", func() error {
		local := w.Delivered(w.East)[0]
		return want(!w.Exists(w.East, local) || local.GetDeletionTimestamp() == nil, "the local Application has %v", local.GetFinalizers())
	})
	thaw()
	w.Throughout(2*time.Second, "the objects stay", func() error { return w.Intact(w.East) })
}

// These run in turn, since each freezes east's Argo CD.
func TestADeletionByTheAgentThatIsUnderWay(t *testing.T) {
	fleet(t).Use(sandbox.PullModel)
	t.Run("waits for an Argo CD that is down, with the right to one object", func(t *testing.T) {
		f := fleet(t)
		w, thaw := midDeletion(f)
		secret := kube.Untyped(schema.FromAPIVersionAndKind("v1", "Secret"), gitops, w.Old())
		elsewhere := kube.Untyped(scenario.ApplicationKind, w.Namespace, w.Old())
		f.Must(errors.Join(want(f.AgentMay(f.East, "delete", scenario.App(w.Old())), "the agent may not delete the local Application"),
			f.AgentCannotWrite(f.East, append(w.Objects(), scenario.App("another"), scenario.App(""), secret, elsewhere)...),
			f.AgentCannotWrite(f.West, scenario.App(w.Old()), scenario.App(w.Live()))))
		w.AwaitCleanup("Deleting", func(c *v1alpha1.FailoverCleanup) bool { return c.Status.Phase == v1alpha1.PhaseDeleting })
		f.Throughout(2*time.Second, "it is not called Cleaned", func() error {
			return errors.Join(w.Intact(f.East), want(w.Cleanups()[0].Status.Phase == v1alpha1.PhaseDeleting, "it is %+v", w.Cleanups()[0].Status))
		})
		thaw()
		w.AwaitCleanedByAgent()
	})

	t.Run("ends although an eviction comes in the middle", func(t *testing.T) {
		f := fleet(t)
		w, thaw := midDeletion(f)
		for _, lost := range f.LostWorks(f.East, w.WorkPrefix(f.East)) {
			f.Delete(f.East, &lost)
		}
		thaw()
		w.AwaitCleanedByAgent()
	})

	t.Run("is stopped by a failback", func(t *testing.T) {
		f := fleet(t)
		f.NeedsRamenStandIn("real Ramen refuses a failback to a cluster that still has its copy")
		w, thaw := midDeletion(f)
		w.Seen.HomeMoves()
		w.FailOver(f.East)
		stopped(w, thaw)
		w.MoveTo(f.East)
		f.Eventually("the agent has no right left", w.AgentHasNoRight)
	})

	t.Run("is stopped by an opt-out", func(t *testing.T) {
		f := fleet(t)
		w, thaw := midDeletion(f)
		f.Merge(f.Hub, w.DRPCObject(), optOut)
		stopped(w, thaw)
		f.Eventually("the agent has no right left", w.AgentHasNoRight)
	})

	t.Run("goes on when the hub is lost, unless the VRG turns primary", func(t *testing.T) {
		f := fleet(t)
		goesOn := f.Stranded(spec{Name: unique("mid"), Pull: true})
		var stops *scenario.Workload
		// Real Ramen cannot promote a VRG whose PVCs it has let go.
		if !f.RealRamen() {
			stops = f.Stranded(spec{Name: unique("mid"), Pull: true})
		}
		thaw := f.FreezeArgoCD(f.East)
		if terminating(goesOn.Release()); stops != nil {
			terminating(stops.Release())
		}
		backup := f.TakeBackup()
		restore := sync.OnceFunc(func() { f.LoseHub(backup, f.East, f.West) })
		// The next test needs a hub, however this one ends.
		defer restore()
		if f.Hub.Lose(); stops != nil {
			f.Merge(f.East, stops.VRG(), "spec: {replicationState: primary}")
			stopped(stops, thaw)
			stops.Seen.HomeMoves()
		}
		thaw()
		// Older Ramen lets go of the PVC only at a hub's word.
		if goesOn.AwaitNoPods(f.East); goesOn.Version != standin.OlderRamen {
			f.Eventually("the old copy is gone", func() error { return want(!f.Exists(f.East, goesOn.Delivered(f.East)[0]), "it is not") })
		}
		goesOn.Seen.HomeMoves()
		restore()
		goesOn.AwaitRunningOn(f.West)
		// The lost hub's Roles stay until then.
		f.Evict(f.East, scenario.GrantWork)
		f.Eventually("the agent has no right left", goesOn.AgentHasNoRight)
	})

	// The hub before this one owns the agent too, so the agent stays and could use a right that was left.
	t.Run("loses its right when the add-on is disabled", func(t *testing.T) {
		f := fleet(t)
		held := f.LeftBehind(unique("idle"))
		w, _ := midDeletion(f)
		hubClient := asAgent(f, f.East)
		f.Run(f.Hub, programs.Clusteradm, "addon", "disable", "--names", v1alpha1.AddOnName, "--clusters", "east")
		f.Eventually("the agent has no right left", w.AgentHasNoRight)
		idlesUntilEvicted(t, held, hubClient)
		f.Enable(f.East)
		held.ApproveLeftBehind()
	})

	t.Run("loses its right when the add-on is uninstalled", func(t *testing.T) {
		f := fleet(t)
		w, _ := midDeletion(f)
		out := f.Command("", "uninstall")
		t.Cleanup(func() { reinstall(f) })
		f.Must(want(out.Code == 0, "uninstall failed: %+v", out))
		f.Eventually("the agent has no right left", w.AgentHasNoRight)
	})
}
