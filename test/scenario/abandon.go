package scenario

import (
	"errors"
	"fmt"
	"strings"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/test/kube"
)

// Manifests that workloads are put together from. A child deploys the folder NAME-child of the repository.
const (
	ChildApplication = `
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: NAME-child, namespace: openshift-gitops, finalizers: [resources-finalizer.argocd.argoproj.io]}
spec:
  project: default
  source: {repoURL: 'REPO', path: NAME-child, targetRevision: main}
  destination: {server: 'https://kubernetes.default.svc', namespace: NS}
  syncPolicy: {automated: {prune: true}}`
	ChildSubscription = `
---
apiVersion: apps.open-cluster-management.io/v1
kind: Subscription
metadata:
  name: NAME-child
  namespace: NS
  annotations: {apps.open-cluster-management.io/git-branch: main, apps.open-cluster-management.io/git-path: NAME-child}
spec: {channel: NS/NAME, placement: {local: true}}`
	ClusterRole = "\n---\n{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: NAME-reader}}"
)

// Abandonable gives a workload that Abandon can make an orphan of, with no hub lost. child is what its child deployer deploys.
func (f Fleet) Abandonable(spec Spec, child string) *Workload {
	f.Helper()
	if !spec.Pull && spec.Subscribed == nil {
		spec.QuickPoll, spec.Set = true, "spec: {syncPolicy: {preserveResourcesOnDeletion: true}}"
	}
	w := f.Workload(spec)
	if f.Cleanup(w.Forget); child != "" {
		w.Repository.Commit(map[string]string{w.Name + "-child/all.yaml": w.Fill(child)})
	}
	return w
}

// Abandon fails the workload over so that its tool leaves the copy on east.
func (w *Workload) Abandon() {
	w.Helper()
	w.CoOwn().MoveTo(w.West)
	w.Watch()
}

// AwaitObjects waits until east has the objects of a YAML stream.
func (w *Workload) AwaitObjects(documents string) {
	w.Helper()
	objects, err := kube.Parse(w.Fill(documents))
	w.Must(err)
	w.Eventually("east has all that is deployed", func() (err error) {
		for _, o := range objects {
			err = errors.Join(err, Want(w.Exists(w.East, o), "it lacks %s %s", o.GetKind(), o.GetName()))
		}
		return err
	})
}

// ApproveUntilCleaned approves whatever is asked, and gives the clean-up.
func (w *Workload) ApproveUntilCleaned() (cleaned *v1alpha1.FailoverCleanup) {
	w.Helper()
	w.Eventually("the old copy of "+w.Name+" is cleaned", func() error {
		cleanups := w.Cleanups()
		for _, c := range cleanups {
			if cleaned = &c; c.Status.Phase == v1alpha1.PhaseCleaned {
				return nil
			}
			w.approveIfAsked(&c)
		}
		return fmt.Errorf("the clean-ups are %s", summary(cleanups))
	})
	return cleaned
}

// approveIfAsked reports whether it approved. A live copy that is still starting is no reason to.
func (w *Workload) approveIfAsked(c *v1alpha1.FailoverCleanup) bool {
	asks := c.Status.Phase == v1alpha1.PhaseNeedsApproval && (c.Spec.Approval == nil || c.Spec.Approval.Digest != c.Status.Digest)
	return asks && !strings.Contains(c.Status.Summary, "LiveCopyUnhealthy") && w.Command("", "approve", c.Name, "-n", c.Namespace, "--yes").Code == 0
}
