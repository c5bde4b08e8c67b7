package scenario

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

// Use starts those parts of the sandbox that do not run yet. They stay, since a start costs more than their rest.
func (f Fleet) Use(parts ...*sandbox.Part) {
	f.Helper()
	for _, part := range parts {
		f.Must(f.StartPart(f.Context(), part))
	}
}

// pulled makes an ApplicationSet one of the pull model, as the ACM console does.
const pulled = `
spec:
  template:
    metadata:
      labels: {apps.open-cluster-management.io/pull-to-ocm-managed-cluster: "true"}
      annotations:
        apps.open-cluster-management.io/ocm-managed-cluster: '{{name}}'
        apps.open-cluster-management.io/ocm-managed-cluster-app-namespace: openshift-gitops
        argocd.argoproj.io/skip-reconcile: "true"`

// Delivered names what a ManifestWork brings to a cluster to deploy the workload there: its local Application, or
// its local Subscriptions. Other workloads have none.
func (w *Workload) Delivered(c *sandbox.Cluster) []*unstructured.Unstructured {
	if w.Pull {
		return []*unstructured.Unstructured{App(w.Name + "-" + c.Name)}
	}
	return w.subscriptions()
}

// awaitPulled waits for the cluster's own Argo CD, since the hub's Application says little.
func (w *Workload) awaitPulled(c *sandbox.Cluster, health string) {
	w.Helper()
	w.Eventually(w.Name+" is Synced and "+health+" on "+c.Name, func() error {
		return w.isSynced(c, w.Delivered(c)[0], health)
	})
}

// Owners gives the names of the AppliedManifestWorks that own what was Delivered to a cluster.
func (w *Workload) Owners(c *sandbox.Cluster) (names []string) {
	w.Helper()
	for _, o := range w.Delivered(c) {
		w.Exists(c, o)
		for _, owner := range o.GetOwnerReferences() {
			if owner.Kind == "AppliedManifestWork" && !slices.Contains(names, owner.Name) {
				names = append(names, owner.Name)
			}
		}
	}
	return names
}

// WorkPrefix is how the names of the ManifestWorks that deliver the workload to a cluster begin, on any hub.
func (w *Workload) WorkPrefix(c *sandbox.Cluster) string {
	if w.Pull {
		return w.Name + "-" + c.Name + "-"
	}
	return w.Namespace + "-" + w.Name
}

func lostWork(work, agentID string) *workv1.AppliedManifestWork {
	hub := fmt.Sprintf("%x", sha256.Sum256([]byte("a lost hub")))
	return &workv1.AppliedManifestWork{
		ObjectMeta: metav1.ObjectMeta{Name: hub + "-" + work, Finalizers: []string{workv1.AppliedManifestWorkFinalizer}},
		Spec:       workv1.AppliedManifestWorkSpec{HubHash: hub, AgentID: agentID, ManifestWorkName: work},
	}
}

// CoOwn plants on east what a hub switch leaves there in half a minute: a lost hub's AppliedManifestWork, as a second
// owner of what was Delivered. A failover then leaves an orphan.
func (w *Workload) CoOwn() *Workload {
	w.Helper()
	for _, o := range w.Delivered(w.East) {
		var present workv1.AppliedManifestWork
		w.Eventually("the work agent has recorded "+o.GetName(), func() error {
			if !w.Exists(w.East, o) || len(o.GetOwnerReferences()) == 0 {
				return errors.New("it has no owner")
			}
			return Want(w.Exists(w.East, kube.Named(&present, "", o.GetOwnerReferences()[0].Name)) && len(present.Status.AppliedResources) > 0, "it has not")
		})
		lost := lostWork(present.Spec.ManifestWorkName, present.Spec.AgentID)
		w.Must(w.East.Create(w.ctx(), lost))
		w.Eventually("the lost hub's work lists "+o.GetName(), func() error {
			w.Exists(w.East, lost)
			lost.Status.AppliedResources = present.Status.AppliedResources
			return w.East.Status().Update(w.ctx(), lost)
		})
		w.Eventually("it owns "+o.GetName(), func() error {
			w.Exists(w.East, o)
			o.SetOwnerReferences(append(o.GetOwnerReferences(),
				metav1.OwnerReference{APIVersion: workv1.GroupVersion.String(), Kind: "AppliedManifestWork", Name: lost.Name, UID: lost.UID}))
			return w.East.Update(w.ctx(), o)
		})
	}
	return w
}

// MoveTo fails a running workload over, and waits until it runs there and Ramen names no other cluster.
func (w *Workload) MoveTo(c *sandbox.Cluster) {
	w.Helper()
	w.FailOver(c)
	w.AwaitDecision(c.Name)
	w.AwaitRunningOn(c)
}

// undeliver takes away what would bring the workload's objects back, and the lost hubs' records of it.
func (w *Workload) undeliver() {
	w.Helper()
	for _, subscription := range w.subscriptions() {
		w.Delete(w.Hub, subscription)
	}
	if w.Subscribed != nil {
		w.Delete(w.Hub, kube.Untyped(channelKind, w.Namespace, w.Name))
	}
	if !w.Pull && w.Subscribed == nil {
		return
	}
	for _, c := range []*sandbox.Cluster{w.East, w.West} {
		// While a lost hub owns the VRG, older Ramen holds its PVCs, and so Argo CD's cascade.
		for _, lost := range append(w.LostWorks(c, w.WorkPrefix(c)), w.LostWorks(c, w.vrgWork())...) {
			w.Delete(c, &lost)
		}
	}
	w.Eventually("nothing delivers "+w.Name, func() (err error) {
		for _, c := range []*sandbox.Cluster{w.East, w.West} {
			for _, o := range w.Delivered(c) {
				w.Delete(c, o)
				err = errors.Join(err, Want(!w.Exists(c, o), "%s %s is on %s", o.GetKind(), o.GetName(), c.Name))
			}
			// A PVC in a later sync wave would hold Argo CD's cascade for ever.
			for _, o := range w.Objects() {
				w.Delete(c, o)
				// Ramen can drop a VRG that it was demoting, and leave its finalizer on the PVC.
				if w.Version != standin.PlainRamen && !w.Exists(c, w.VRG()) {
					err = errors.Join(err, client.IgnoreNotFound(c.Merge(w.ctx(), o, "metadata: {finalizers: null}")))
				}
			}
		}
		return err
	})
}
