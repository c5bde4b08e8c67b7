package sandbox

import (
	"context"
	"errors"

	"github.com/failover-cleanup/failover-cleanup/test/process"
	"github.com/failover-cleanup/failover-cleanup/test/programs"
)

// Propagator is the name of the policy propagator among the hub's processes.
const Propagator = "propagator"

// StartPropagator runs the real policy propagator on the hub.
func (s *Sandbox) StartPropagator(ctx context.Context) error {
	return s.Hub.run(ctx, Propagator, programs.Propagator, []string{"KUBECONFIG=" + s.Hub.Kubeconfig, "WATCH_NAMESPACE="},
		"--leader-elect=false", "--enable-webhooks=false", "--disable-placementrule", "--metrics-bind-address=0", "--health-probe-bind-address=0")
}

// StartGovernance runs the real framework add-on and config-policy-controller on a cluster, against the present hub.
func (s *Sandbox) StartGovernance(ctx context.Context, c *Cluster) error {
	env := []string{"KUBECONFIG=" + c.Kubeconfig, "WATCH_NAMESPACE=" + c.Name, "OSDK_FORCE_RUN_MODE=local", "OPERATOR_NAME=config-policy-controller"}
	return errors.Join(
		c.ApplyYAML(ctx, Namespace(c.Name)),
		c.run(ctx, "policy-framework", programs.PolicyFramework, env, "--leader-elect=false", "--disable-gatekeeper-sync",
			"--cluster-namespace="+c.Name, "--hub-cluster-configfile="+s.Hub.Kubeconfig, "--managed-cluster-configfile="+c.Kubeconfig,
			"--metrics-bind-address=0", "--health-probe-bind-address="+process.FreeAddress()),
		c.run(ctx, "config-policy", programs.ConfigPolicy, env, "controller", "--leader-elect=false", "--cluster-name="+c.Name,
			"--evaluation-backoff=1", "--metrics-bind-address=0", "--health-probe-bind-address=0"),
	)
}

// StopGovernance ends the policy programs on the hub and the clusters.
func (s *Sandbox) StopGovernance() {
	for _, c := range []*Cluster{s.Hub, s.East, s.West} {
		c.kill(Propagator, "policy-framework", "config-policy")
	}
}
