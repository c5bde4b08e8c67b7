package scenario

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

// StopManagers stops the installed managers until the scenario ends, so that it can run its own.
func (f Fleet) StopManagers() {
	f.Helper()
	if deployment := sandbox.ManagerDeployment(); f.Exists(f.Hub, deployment) && *deployment.Spec.Replicas > 0 {
		f.scaleManagers(0)
		f.Cleanup(func() { f.scaleManagers(int(*deployment.Spec.Replicas)) })
	}
}

// AwaitManagersRolledOut waits until no pod of the installed managers is still to start.
func (f Fleet) AwaitManagersRolledOut() {
	f.Helper()
	f.Eventually("the managers are rolled out", func() error {
		deployment := sandbox.ManagerDeployment()
		f.Exists(f.Hub, deployment)
		status, wanted := deployment.Status, *deployment.Spec.Replicas
		isCurrent := status.ObservedGeneration == deployment.Generation && status.Replicas == wanted && status.UpdatedReplicas == wanted
		return Want(isCurrent && status.ReadyReplicas == wanted, "their status is %+v", status)
	})
}

func (f Fleet) scaleManagers(replicas int) {
	f.Helper()
	f.Merge(f.Hub, sandbox.ManagerDeployment(), fmt.Sprintf("spec: {replicas: %d}", replicas))
	f.Eventually(fmt.Sprint(replicas, " managers run"), func() error {
		return Want(len(f.Hub.Kubelet.Containers()) == replicas, "%d run", len(f.Hub.Kubelet.Containers()))
	})
}

var launches atomic.Int64

// RunManager runs one manager as its Deployment says, with more flags, until it is killed or the scenario ends.
// via may be nil, or a Proxy's Config.
func (f Fleet) RunManager(via *rest.Config, flags ...string) *standin.Container {
	f.Helper()
	return f.RunManagerOn(f.Hub, via, append(flags, "--leader-elect=false")...)
}

// RunManagerOn is RunManager on any hub, and with leader election.
func (f Fleet) RunManagerOn(hub *sandbox.Cluster, via *rest.Config, flags ...string) *standin.Container {
	f.Helper()
	deployment := sandbox.ManagerDeployment()
	f.Exists(hub, deployment)
	pod := kube.Named(&corev1.Pod{Spec: deployment.Spec.Template.Spec}, deployment.Namespace, fmt.Sprint("manager-", launches.Add(1)))
	pod.Spec.Containers[0].Args = slices.Concat(pod.Spec.Containers[0].Args, []string{"--log-level=debug"}, flags)
	container, err := standin.StartContainer(f.ctx(), standin.Launch{API: hub.API, Pod: pod, Binary: f.Binary(), Dir: hub.Dir, Via: via})
	f.Must(err)
	f.Cleanup(container.Kill)
	return container
}

// LeadersMetric is one of the fleet's metrics, which only the leading manager serves.
const LeadersMetric = "failover_cleanup_oldest_open_seconds"

// Leader gives the installed manager that leads.
func (f Fleet) Leader() (leader *standin.Container) {
	f.Helper()
	f.Eventually("a manager leads", func() error {
		for _, leader = range f.Hub.Kubelet.Containers() {
			if _, leads := f.Metric(leader, LeadersMetric); leads {
				return nil
			}
		}
		return errors.New("none does")
	})
	return leader
}

// Metric gives the value of one series, written as in the exposition format.
func (f Fleet) Metric(manager *standin.Container, series string) (value float64, found bool) {
	page, _ := manager.Fetch(f.ctx(), "metrics", "/metrics")
	if _, rest, found := strings.Cut(page, "\n"+series+" "); found {
		_, err := fmt.Sscan(rest, &value)
		return value, err == nil
	}
	return 0, false
}

// AwaitMetric waits until a manager serves a series with a value that is accepted.
func (f Fleet) AwaitMetric(manager *standin.Container, series string, accept func(float64) bool) {
	f.Helper()
	f.Eventually("the manager has counted "+series, func() error {
		value, found := f.Metric(manager, series)
		return Want(found && accept(value), "it is %v (served: %t)", value, found)
	})
}
