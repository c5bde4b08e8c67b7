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

// RefreshAct shows an ApplicationSet get its Application without Argo CD's wait of three minutes.
func RefreshAct(f Fleet, name string) {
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

// AwaitCompliance waits for east's state in one of the shipped Policies on the hub, with a message that has this part.
func (f Fleet) AwaitCompliance(policy, state, part string) (message string) {
	f.Helper()
	type status struct {
		Status struct {
			Status  []struct{ ClusterName, Compliant string }
			Details []struct{ History []struct{ Message string } }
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
		got := ""
		for _, cluster := range Convert[status](f, root).Status.Status {
			if cluster.ClusterName == "east" {
				got = cluster.Compliant
			}
		}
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
	f.Logf("$ kubectl apply -k policies")
	f.AwaitCompliance(AgentSees, "Compliant", "")

	w := f.LeftBehind(name)
	f.Logf("%s has failed over, and its ApplicationSet preserves what it leaves on east. The hub's Policy says:\n%s", name, f.AwaitCompliance(NoOrphans, "NonCompliant", w.Old()))
	w.ApproveLeftBehind()
	f.Logf("An administrator approves, and the add-on cleans up. The Policy says:\n%s", f.AwaitCompliance(NoOrphans, "Compliant", ""))
}

// LeftBehind brings about an orphan on east that waits for approval, with nothing planted and no hub lost: the
// workload fails over, and its ApplicationSet has preserveResourcesOnDeletion.
func (f Fleet) LeftBehind(name string) *Workload {
	f.Helper()
	w := f.Workload(Spec{Name: name, QuickPoll: true, Set: "spec: {syncPolicy: {preserveResourcesOnDeletion: true}}"})
	f.Cleanup(w.Forget)
	w.Deploy().FailOver(f.West)
	w.AwaitDecision("west")
	f.AwaitSynced(w.Live(), "Healthy")
	w.Await(v1alpha1.PhaseNeedsApproval, "DeletionGuarded")
	return w
}

// ApproveLeftBehind approves the clean-up of what LeftBehind made, and waits until it is done.
func (w *Workload) ApproveLeftBehind() {
	w.Helper()
	w.Approve(w.Await(v1alpha1.PhaseNeedsApproval, "DeletionGuarded"))
	w.AwaitCleaned("")
}
