package scenario

import (
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/test/kube"
	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
)

// Play has the workload deployed, left behind and cleaned up, with every reason approved. The deletion audit follows.
func (g *Generated) Play(f Fleet) {
	f.Helper()
	var w *Workload
	f.Cleanup(func() { g.dropWhatCostsTime(w) })
	w = f.Abandonable(g.spec, g.child)
	f.Logf("In Git:%s\nFor the child:%s", g.spec.InGit, g.child)
	for _, c := range []*sandbox.Cluster{f.East, f.West} {
		f.Apply(c, sandbox.Namespace(w.Namespace)+sandbox.Namespace(w.Namespace+"-more"))
	}
	f.Apply(f.East, w.Fill(g.bystanders))
	bystandersStay := w.Keeps(f.East, g.bystanders)
	w.Deploy().AwaitObjects(g.child)
	if child := App(w.Name + "-child"); g.child != "" && !g.isFromGit() {
		// Argo CD deletes from its cache, which the other seeds' CRDs hold up for seconds. It would leave what it has only just made.
		f.Eventually("Argo CD has seen what the child deployed", func() error { return f.isSynced(f.East, child, "Healthy") })
	}
	for _, change := range g.onCluster {
		change(w)
	}
	if g.crd != nil {
		f.Eventually("another team has made a Widget", func() error { return f.East.ApplyYAML(f.ctx(), w.Fill(AnotherTeamsWidget)) })
		othersStay, widgetStays := bystandersStay, w.Keeps(f.East, AnotherTeamsWidget)
		bystandersStay = func() error { return errors.Join(othersStay(), widgetStays()) }
	}
	if w.Abandon(); g.crd != nil && !g.keepCRD(w) {
		f.Must(errors.Join(w.Intact(f.East), bystandersStay()))
		return
	}
	preview := w.ApproveUntilCleaned().Status.Preview
	f.Must(bystandersStay())
	f.Eventually("each listed PVC has gone, and all that was to stay is there", func() (err error) {
		for _, ref := range slices.Concat(preview.Resources, preview.Retained) {
			if ref.Group != "" || ref.Kind != "PersistentVolumeClaim" && slices.Contains(preview.Resources, ref) {
				continue
			}
			there := f.Exists(f.East, kube.Untyped(schema.FromAPIVersionAndKind("v1", ref.Kind), ref.Namespace, ref.Name))
			err = errors.Join(err, Want(there == slices.Contains(preview.Retained, ref), "%s is there: %t, though the preview is %+v", ref, there, preview))
		}
		return err
	})
}

// dropWhatCostsTime comes after the audit. Each CRD and child Application that stayed would slow all later seeds.
func (g *Generated) dropWhatCostsTime(w *Workload) {
	if w == nil {
		return
	}
	for _, c := range []*sandbox.Cluster{w.East, w.West} {
		if child := App(w.Name + "-child"); w.Exists(c, child) {
			w.Must(client.IgnoreNotFound(c.Merge(w.ctx(), child, "metadata: {finalizers: null}")))
			w.Delete(c, child)
		}
		if g.crd != nil {
			w.Delete(c, g.crd.on(w))
		}
	}
}

// DoNotDelete is the merge patch that gives an object this value of the Subscriptions' keep mark.
func DoNotDelete(value string) string {
	return "metadata: {annotations: {apps.open-cluster-management.io/do-not-delete: '" + value + "'}}"
}

// AnotherTeamsWidget is an object of a kind whose CRD a workload ships.
const AnotherTeamsWidget = "\n---\n{apiVersion: NAME.example.com/v1, kind: Widget, metadata: {name: theirs, namespace: default}}"

// keepCRD follows the remedy of a clean-up that is blocked by its CRD, and reports whether the clean-up can go on. Only a new
// chart would keep a CRD from Helm.
func (g *Generated) keepCRD(w *Workload) bool {
	w.Helper()
	judged := w.AwaitCleanup("judged", func(c *v1alpha1.FailoverCleanup) bool {
		return c.Status.Phase == v1alpha1.PhaseBlocked || c.Status.Digest != ""
	})
	if judged.Status.Phase != v1alpha1.PhaseBlocked {
		return true
	}
	w.AwaitReason(v1alpha1.PhaseBlocked, "SharedResource", w.Fill(g.crd.name))
	w.Must(Want(w.Subscribed != nil, "Argo CD deletes no CRD, yet: %v", judged.Status.Reasons))
	if g.isFromGit() {
		w.Merge(w.East, g.crd.on(w), DoNotDelete("true"))
	}
	return g.isFromGit()
}
