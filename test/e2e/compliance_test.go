package e2e

import (
	"slices"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
)

func TestThePoliciesFollowOrphansAndABlindOrMissingAgent(t *testing.T) {
	f := fleet(t)
	scenario.ComplianceAct(f, unique("comply"))
	status := func() string { return f.Command("", "status").Stdout }

	t.Run("an agent that loses a permission, and starts again", func(t *testing.T) {
		f := fleetAsItIs(t)
		w := f.Orphan(spec{Name: unique("blind")})
		w.Await(waiting, "VolumeGroupNotSecondary")
		role := kube.Named(&rbacv1.ClusterRole{}, "", "failover-cleanup:agent")
		f.Exists(f.East, role)
		rules := role.Rules
		role.Rules = slices.DeleteFunc(slices.Clone(rules), func(rule rbacv1.PolicyRule) bool { return slices.Contains(rule.Resources, "deployments") })
		f.Must(f.East.Update(t.Context(), role))
		f.East.Kubelet.Containers()[0].Kill()
		f.AwaitMessage(f.East, "OrphansFound", metav1.ConditionUnknown, "deployments.apps", "forbidden")
		f.AwaitCondition(f.East, "Degraded", metav1.ConditionTrue)
		f.AwaitCompliance(scenario.AgentSees, "NonCompliant", "failover-cleanup-agent")
		w.Demote().Held(waiting, "ClusterUnavailable")
		f.AwaitText("status", status, "the agent cannot see")
		f.AwaitMetric(f.Leader(), "failover_cleanup_blind_agents", isOne)

		role.Rules, role.ResourceVersion = rules, ""
		f.Must(f.East.Update(t.Context(), role))
		f.East.Kubelet.Containers()[0].Kill()
		f.AwaitCompliance(scenario.AgentSees, "Compliant", "")
		w.AwaitCleaned(byDecision)
	})

	// The work agent puts it back only after minutes.
	f.Delete(f.East, agentDeployment(agentNamespace))
	f.AwaitCompliance(scenario.AgentSees, "NonCompliant", "not found")

	f.Disable(f.East)
	f.Eventually("the Policies have left east with the add-on", func() error {
		return want(!f.Exists(f.Hub, scenario.Policy("east", "failover-cleanup."+scenario.AgentSees)), "they have not")
	})
	enable(f, "-n", "elsewhere")
	t.Cleanup(func() { f.Disable(f.East) })
	f.AwaitCompliance(scenario.AgentSees, "Compliant", "elsewhere")
}
