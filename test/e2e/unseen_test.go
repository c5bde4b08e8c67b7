package e2e

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/test/kube"
	"github.com/failover-cleanup/failover-cleanup/test/programs"
	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
)

func TestThePoliciesSeeThroughALateCRDAndAMissingDRPolicy(t *testing.T) {
	anyFleet(t).NeedsRamenStandIn("real Ramen keeps a DRPolicy that is in use")
	const policy = "{apiVersion: ramendr.openshift.io/v1alpha1, kind: DRPolicy, metadata: {name: NAME}, spec: {drClusters: [east, west], schedulingInterval: 5m}}"
	f := fleet(t)
	f.Must(errors.Join(f.StartPropagator(t.Context()), f.StartGovernance(t.Context(), f.East)))
	t.Cleanup(f.StopGovernance)
	f.Run(f.Hub, programs.Kubectl, "apply", "-k", filepath.Join(programs.Root(), "policies"))
	f.AwaitCompliance(scenario.NoOrphans, "Compliant", "")

	// After the add-on is disabled and enabled again, the Policy can be back on the cluster before the agent's CRD is.
	crd := filepath.Join(programs.Root(), "manifests", "crds", "cleanup.open-cluster-management.io_orphanedworkloads.yaml")
	t.Cleanup(func() { f.Disable(f.East) })
	f.Run(f.East, programs.Kubectl, "delete", "-f", crd)
	template := func() *unstructured.Unstructured {
		return kube.Untyped(schema.FromAPIVersionAndKind("policy.open-cluster-management.io/v1", "ConfigurationPolicy"), "east", scenario.NoOrphans)
	}
	first := template()
	f.Must(want(f.Exists(f.East, first), "east has no ConfigurationPolicy"))
	f.Delete(f.East, first)
	f.Eventually("the Policy is evaluated anew", func() error {
		again := template()
		return want(f.Exists(f.East, again) && again.GetUID() != first.GetUID() && again.Object["status"] != nil, "it is %v", again)
	})
	f.Run(f.East, programs.Kubectl, "apply", "-f", crd)
	// The agent's work takes the CRD back, so that it goes with the add-on.
	f.Merge(f.Hub, kube.Untyped(workv1.SchemeGroupVersion.WithKind("ManifestWork"), "east", scenario.AgentWork), "metadata: {annotations: {test/applied: again}}")

	w := f.Orphan(spec{Name: unique("unseen"), DRPC: "spec: {drPolicyRef: {name: NAME}}", OnHub: policy})
	f.AwaitCompliance(scenario.NoOrphans, "NonCompliant", w.Old())
	f.AwaitCompliance(scenario.AgentSees, "Compliant", "")

	f.Delete(f.Hub, kube.Named(&ramenv1.DRPolicy{}, "", w.Name))
	f.AwaitMessage(f.East, "Degraded", metav1.ConditionTrue, "DRPolicy "+w.Name+" was not found")
	f.AwaitCompliance(scenario.AgentSees, "NonCompliant", "failover-cleanup-agent")
	f.Apply(f.Hub, w.Fill(policy))
	f.AwaitCondition(f.East, "Degraded", metav1.ConditionFalse)
	w.Demote().AwaitCleaned(byDecision)
}

func TestALocalApplicationThatIsStuckInDeletionIsAnOrphan(t *testing.T) {
	w := braked(withDeliveries(beside(t)))
	w.Delete(w.East, w.Delivered(w.East)[0])
	awaitBrake(w)
	// A new generation ends the open clean-up, so only the agent's report can bring another.
	w.Merge(w.Hub, w.DRPCObject(), "spec: {preferredCluster: west}")
	w.AwaitCleanup("opened anew", func(c *v1alpha1.FailoverCleanup) bool {
		return len(w.Cleanups()) > 1 && c.Status.Phase == waiting && strings.Contains(messages(c), "is being deleted already")
	})
}

func TestAWorkloadOfJustAKindThatIsNewAndHasAnIrregularPluralIsFound(t *testing.T) {
	anyFleet(t).NeedsRamenStandIn("real Ramen never finishes protecting a workload that has no PVC")
	// This orphan has the agent watching before the CRD comes.
	f, watched := aloneWith(t, spec{Name: unique("watched")})
	watched.Await(waiting, "VolumeGroupNotSecondary")
	name := unique("mice")
	for _, c := range []*sandbox.Cluster{f.East, f.West} {
		f.Must(c.ApplyCRDs(t.Context(), sandbox.BareCRD(name+".example.com", "v1", "Mouse", "mice")))
	}
	w := f.Orphan(spec{Name: name, OnlyInGit: true, InGit: "{apiVersion: NAME.example.com/v1, kind: Mouse, metadata: {name: jerry, namespace: NS}}"})
	w.Demote().AwaitCleaned("")
}
