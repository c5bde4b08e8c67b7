package e2e

import (
	"errors"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/test/kube"
	"github.com/failover-cleanup/failover-cleanup/test/process"
	"github.com/failover-cleanup/failover-cleanup/test/programs"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
)

// The lost hub's AppliedManifestWork owns the agent too, so the new hub cannot take it away.
func TestAnAgentThatIsDisabledAfterAHubSwitchIdlesUntilItIsEvicted(t *testing.T) {
	f := fleet(t)
	f.SwitchHub()
	f.AwaitAgent(f.East)
	w := f.LeftBehind(unique("idle"))
	agent, hubClient := f.East.Kubelet.Containers()[0], asAgent(f, f.East)

	f.Run(f.Hub, programs.Clusteradm, "addon", "disable", "--names", v1alpha1.AddOnName, "--clusters", "east")
	f.Eventually("the hub has let go of the agent", func() error {
		err := hubClient.Status().Patch(t.Context(), f.AddOn(f.East), mergePatch("{}"))
		return errors.Join(want(apierrors.IsForbidden(err), "its write gets %v", err),
			want(!f.Exists(f.Hub, kube.Named(&workv1.ManifestWork{}, "east", scenario.AgentWork)), "its work exists"))
	})
	deployment := agentDeployment(agentNamespace)
	lost := f.LostWorks(f.East, scenario.AgentWork)
	f.Must(want(f.Exists(f.East, deployment) && len(lost) > 0 && len(deployment.OwnerReferences) == len(lost), "the agent's owners are %v", deployment.OwnerReferences))

	const span = 10 * time.Second
	cpu, lines := process.CPUTime(agent.PID()), len(logLines(t, agent.Log))
	f.Throughout(span, "the agent stays, and so does the orphan", func() error {
		return errors.Join(want(!agent.Exited(), "it has ended:\n%s", agent.Tail()), w.Intact(f.East))
	})
	cpu, lines = process.CPUTime(agent.PID())-cpu, len(logLines(t, agent.Log))-lines
	f.Must(want(cpu < span/50 && lines < 20, "in %s the agent used %s of CPU time and logged %d lines:\n%s", span, cpu, lines, agent.Tail()))

	f.AwaitNoAgent(f.East)
	awaitNoTrace(f, agentNamespace)
	f.Must(w.Intact(f.East))
	contains(t, f.Command("", "status").Stdout, "ManagedCluster east: the add-on is not enabled")
	f.Enable(f.East)
	w.ApproveLeftBehind()
}

func TestUninstallRemovesTheAgentsAndInstallBringsThemBack(t *testing.T) {
	f := fleet(t)
	out := f.Command("", "uninstall")
	f.Must(want(out.Code == 0, "uninstall failed: %+v", out))
	f.AwaitNoAgent(f.East)
	awaitNoTrace(f, agentNamespace)
	reinstall(f)
	f.Enable(f.East, f.West)
}

// reinstall waits until an uninstall has removed all, and installs again.
func reinstall(f scenario.Fleet) {
	f.Helper()
	f.AwaitNoAgent(f.East)
	f.AwaitNoAgent(f.West)
	installed := byName(f, f.Command("", "install").Stdout)
	f.Eventually("all that install made is gone", func() (err error) {
		for name, o := range installed {
			err = errors.Join(err, want(!f.Exists(f.Hub, o), "%s is there", name))
		}
		return err
	})
	out := f.Command("", "install", "--image", "failover-cleanup:latest", "--apply")
	f.Must(want(out.Code == 0, "install failed: %+v", out))
}
