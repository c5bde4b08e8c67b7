package scenario

import (
	"errors"
	"strings"
	"syscall"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
)

// ManualMode is the merge patch by which a DRPC asks for approval of each clean-up.
const ManualMode = "metadata: {annotations: {cleanup.open-cluster-management.io/mode: manual}}"

// GrantWork names the ManifestWork by which the manager lends an agent the right to delete.
const GrantWork = "failover-cleanup-grant"

// Stranded brings about an orphan that method Agent would remove, with no hub lost, and waits until only approval
// holds its clean-up back. Its DRPC asks for manual mode.
func (f Fleet) Stranded(spec Spec) *Workload {
	f.Helper()
	w := f.Workload(spec)
	f.Cleanup(w.Forget)
	return w.Deploy().Strand()
}

// Strand is Stranded for a workload that runs on east.
func (w *Workload) Strand() *Workload {
	w.Helper()
	w.CoOwn()
	w.Merge(w.Hub, w.DRPCObject(), ManualMode)
	w.MoveTo(w.West)
	if w.Watch(); w.Discovered {
		w.AwaitReason(v1alpha1.PhaseNeedsApproval, "ManualMode")
	} else {
		w.Await(v1alpha1.PhaseNeedsApproval, "ManualMode", "EvictionPending")
	}
	return w
}

// Release lets the clean-up of what is Stranded go on unasked.
func (w *Workload) Release() *Workload {
	w.Helper()
	w.Merge(w.Hub, w.DRPCObject(), "metadata: {annotations: {cleanup.open-cluster-management.io/mode: null}}")
	return w
}

// AwaitCleanedByAgent is AwaitCleaned for what was Delivered. It also waits until the agent has lost its right.
func (w *Workload) AwaitCleanedByAgent(kept ...string) *v1alpha1.FailoverCleanup {
	w.Helper()
	w.Eventually("nothing delivers "+w.Name+" on "+w.From().Name, func() (err error) {
		for _, o := range w.Delivered(w.From()) {
			err = errors.Join(err, Want(!w.Exists(w.From(), o), "%s is there, and the clean-ups are %+v", o.GetName(), w.Cleanups()))
		}
		return err
	})
	if w.Subscribed != nil && w.Subscribed.Second != "" {
		second := *w
		second.Name += "-second"
		second.AwaitCleanup("Cleaned", func(c *v1alpha1.FailoverCleanup) bool { return c.Status.Phase == v1alpha1.PhaseCleaned })
	}
	cleanup := w.AwaitCleaned(v1alpha1.MethodAgent, kept...)
	w.Eventually("the agent has no right left", w.AgentHasNoRight)
	return cleanup
}

// AgentMay asks a cluster's API server whether the agent may do this to an object.
func (f Fleet) AgentMay(c *sandbox.Cluster, verb string, o *unstructured.Unstructured) bool {
	f.Helper()
	resource, _ := meta.UnsafeGuessKindToResource(o.GroupVersionKind())
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User:   "system:serviceaccount:open-cluster-management-agent-addon:failover-cleanup-agent",
		Groups: []string{"system:authenticated", "system:serviceaccounts", "system:serviceaccounts:open-cluster-management-agent-addon"},
		ResourceAttributes: &authorizationv1.ResourceAttributes{
			Verb: verb, Group: resource.Group, Resource: resource.Resource, Namespace: o.GetNamespace(), Name: o.GetName(),
		},
	}}
	f.Must(c.Create(f.ctx(), review))
	return review.Status.Allowed
}

// AgentCannotWrite gives an error if the agent may change or delete any of these on a cluster.
func (f Fleet) AgentCannotWrite(c *sandbox.Cluster, objects ...*unstructured.Unstructured) (err error) {
	f.Helper()
	for _, o := range objects {
		for verb := range strings.FieldsSeq("delete deletecollection patch update") {
			err = errors.Join(err, Want(!f.AgentMay(c, verb, o), "the agent on %s may %s %s %s", c.Name, verb, o.GetKind(), o.GetName()))
		}
	}
	return err
}

// AgentHasNoRight gives an error while either agent may change or delete anything of the workload's.
func (w *Workload) AgentHasNoRight() error {
	w.Helper()
	return errors.Join(w.AgentCannotWrite(w.East, append(w.Objects(), w.Delivered(w.East)...)...),
		w.AgentCannotWrite(w.West, append(w.Objects(), w.Delivered(w.West)...)...))
}

// FreezeArgoCD stops a cluster's application controller until the function that it gives is called, or the scenario ends.
func (f Fleet) FreezeArgoCD(c *sandbox.Cluster) (thaw func()) {
	controller := c.Process(sandbox.ApplicationController)
	controller.Signal(syscall.SIGSTOP)
	thaw = func() { controller.Signal(syscall.SIGCONT) }
	f.Cleanup(thaw)
	return thaw
}

// PullAct shows the agent remove an orphan of the pull model, which no decision on the hub can reach.
func PullAct(f Fleet, name string) {
	f.Helper()
	f.Use(sandbox.PullModel)
	w := f.Workload(Spec{Name: name, Pull: true})
	f.Cleanup(w.Forget)
	w.Deploy()
	f.Logf("East's own Argo CD runs %s, from an Application that a ManifestWork brought.", name)
	f.SwitchHub()
	w.AwaitDeployed()
	f.AwaitAgent(f.East)
	f.AwaitAgent(f.West)
	f.Must(w.AgentHasNoRight())
	f.Logf("The hub is lost and restored. The lost hub's AppliedManifestWork still owns that Application, so the new hub cannot delete it.")
	w.MoveTo(f.West)
	f.Logf("%s fails over to west. OCM would evict the old copy in an hour, with no look at its volumes.", name)
	cleanup := w.AwaitCleanedByAgent()
	w.AwaitMended()
	f.Logf("Every check passes. The agent is lent the right to delete Application %s, and no other; %v go with it.", w.Old(), cleanup.Status.Preview.Resources)
	f.Logf("The right is taken back, and the DRPC is PeerReady.")
}
