package scenario

import (
	"errors"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/test/kube"
	"github.com/failover-cleanup/failover-cleanup/test/programs"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

// LoseTheRace creates an ApplicationSet that has no decision yet, and waits until its first pass has failed.
// Its Applications sync nothing, and do not cascade.
func (f Fleet) LoseTheRace(spec Spec) *Workload {
	f.Helper()
	w := f.Workload(spec)
	f.Apply(f.Hub, w.patched(w.SetYAML(), "spec: {syncPolicy: {preserveResourcesOnDeletion: true}, template: {spec: {syncPolicy: null}}}"))
	f.Cleanup(w.Forget)
	f.Eventually("the first pass has failed", func() error {
		return Want(strings.Contains(f.SetError(w.Name), "no clusterDecisionResources found"), "its error is %q", f.SetError(w.Name))
	})
	return w
}

// PromptAct shows an ApplicationSet get its Application without Argo CD's wait of three minutes.
func PromptAct(f Fleet, name string) {
	f.Helper()
	w := f.LoseTheRace(Spec{Name: name})
	f.Logf("ApplicationSet %s comes before its decision: %q. Argo CD would try again in 180 s.", name, f.SetError(name))
	f.Decide(name, 1, "", "west")
	decided := time.Now()
	f.AwaitApplication(w.Live())
	f.Logf("The decision names west, and the Application is there %s later.", time.Since(decided).Round(time.Millisecond))
}

// Policy names a governance Policy.
func Policy(namespace, name string) *unstructured.Unstructured {
	return kube.Untyped(standin.PolicyKind, namespace, name)
}

// AwaitCompliance waits for the state of one of the shipped Policies on the hub, with a message on east that has this part.
func (f Fleet) AwaitCompliance(policy, state, part string) (message string) {
	f.Helper()
	type status struct {
		Status struct {
			Compliant string
			Details   []struct{ History []struct{ Message string } }
		}
	}
	f.Eventually(policy+" is "+state, func() error {
		root, copied := Policy("failover-cleanup", policy), Policy("east", "failover-cleanup."+policy)
		if !f.Exists(f.Hub, root) || !f.Exists(f.Hub, copied) {
			return errors.New("it has not reached east")
		}
		if details := Convert[status](f, copied).Status.Details; len(details) > 0 && len(details[0].History) > 0 {
			message = details[0].History[0].Message
		}
		got := Convert[status](f, root).Status.Compliant
		return Want(got == state && strings.Contains(message, part), "it is %q: %s", got, message)
	})
	return message
}

// The shipped Policies.
const (
	NoOrphans = "failover-cleanup-no-orphans"
	AgentSees = "failover-cleanup-agent-sees"
)

// ComplianceAct shows the shipped Policies, on the real policy programs, follow an orphan and its clean-up.
func ComplianceAct(f Fleet, name string) {
	f.Helper()
	f.Must(errors.Join(f.StartPropagator(f.Context()), f.StartGovernance(f.Context(), f.East)))
	f.Cleanup(f.StopGovernance)
	f.Run(f.Hub, programs.Kubectl, "apply", "-k", filepath.Join(programs.Root(), "policies"))
	// The sandbox has no scheduler.
	f.DecideIn("failover-cleanup", "failover-cleanup", 1, "", "east")
	f.Logf("$ kubectl apply -k policies")
	f.AwaitCompliance(AgentSees, "Compliant", "")

	w := f.Orphan(Spec{Name: name})
	f.Logf("%s has left an orphan on east, whose volume group is still primary. The hub's Policy says:\n%s", name, f.AwaitCompliance(NoOrphans, "NonCompliant", w.Old()))
	w.Demote().AwaitCleaned(v1alpha1.MethodPlacementDecision)
	f.Logf("Ramen demotes the group, and the add-on cleans up. The Policy says:\n%s", f.AwaitCompliance(NoOrphans, "Compliant", ""))
}
