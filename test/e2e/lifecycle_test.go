package e2e

import (
	"context"
	"errors"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
)

// idlesUntilEvicted follows a disabled add-on after a hub switch. The lost hub's AppliedManifestWork owns the agent
// too, so the new hub cannot take it away.
func idlesUntilEvicted(t *testing.T, w *scenario.Workload, hubClient client.Client) {
	f, agent := w.Fleet, w.East.Kubelet.Containers()[0]
	f.Eventually("the hub has let go of the agent", func() error {
		err := hubClient.Status().Patch(t.Context(), f.AddOn(f.East), mergePatch("{}"))
		return errors.Join(want(apierrors.IsForbidden(err), "its write gets %v", err),
			want(!f.Exists(f.Hub, kube.Named(&workv1.ManifestWork{}, "east", scenario.AgentWork)), "its work exists"))
	})
	deployment := agentDeployment(agentNamespace)
	lost := f.LostWorks(f.East, scenario.AgentWork)
	f.Must(want(f.Exists(f.East, deployment) && len(lost) > 0 && len(deployment.OwnerReferences) == len(lost), "the agent's owners are %v", deployment.OwnerReferences))

	lines := len(logLines(t, agent.Log))
	f.Throughout(3*time.Second, "the agent stays quietly, and so does the orphan", func() error {
		return errors.Join(want(!agent.Exited() && len(logLines(t, agent.Log)) < lines+20, "its log ends:\n%s", agent.Tail()), w.Intact(f.East))
	})

	f.AwaitNoAgent(f.East)
	awaitNoTrace(f, agentNamespace)
	f.Must(w.Intact(f.East))
	contains(t, f.Command("", "status").Stdout, "ManagedCluster east: the add-on is not enabled")
}

// reinstall waits until an uninstall has removed all, and installs again.
func reinstall(f scenario.Fleet) {
	f.Helper()
	f.AwaitNoAgent(f.East)
	f.AwaitNoAgent(f.West)
	awaitNoTrace(f, agentNamespace)
	installed := byName(f, f.Command("", "install").Stdout)
	f.Eventually("all that install made is gone", func() (err error) {
		for name, o := range installed {
			err = errors.Join(err, want(!f.Exists(f.Hub, o), "%s is there", name))
		}
		return err
	})
	out := f.Command("", "install", "--image", "failover-cleanup:latest", "--apply")
	f.Must(want(out.Code == 0, "install failed: %+v", out))
	f.Must(f.TuneManagers(context.WithoutCancel(f.Context())))
}
