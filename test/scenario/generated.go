package scenario

import (
	"fmt"
	"math/rand/v2"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
)

// Generated is a workload that is put together from parts, by a seed.
type Generated struct {
	spec Spec
	// child is in Git for a child deployer, and bystanders are on east before anything is deployed.
	child, bystanders string
	// onCluster holds what is done on east alone, once the workload runs there.
	onCluster []func(*Workload)
	// crd is set when Git has one. Another team then makes an object of its kind.
	crd    *piece
	random *rand.Rand
	serial int
}

// keepMarks are all that some tool obeys, or that look as if one did.
var keepMarks = []string{
	"argocd.argoproj.io/sync-options: Delete=false",
	"argocd.argoproj.io/sync-options: Prune=false",
	"helm.sh/resource-policy: keep",
	"apps.open-cluster-management.io/do-not-delete: 'true'",
	"apps.open-cluster-management.io/do-not-delete: 'True'",
}

// piece is one small object.
type piece struct{ apiVersion, kind, namespace, name, annotations string }

func (p piece) yaml(metadata string) string {
	var body string
	switch p.kind {
	case "PersistentVolumeClaim":
		body = ", spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}"
	case "CustomResourceDefinition":
		body = ", spec: {group: NAME.example.com, scope: Namespaced, names: {kind: Widget, plural: widgets}, " +
			"versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}"
	}
	if p.namespace != "" {
		metadata += "namespace: " + p.namespace + ", "
	}
	return fmt.Sprintf("\n---\n{apiVersion: %s, kind: %s, metadata: {%sname: %s, annotations: {%s}}%s}", p.apiVersion, p.kind, metadata, p.name, p.annotations, body)
}

func (p piece) on(w *Workload) *unstructured.Unstructured {
	return kube.Untyped(schema.FromAPIVersionAndKind(p.apiVersion, p.kind), w.Fill(p.namespace), w.Fill(p.name))
}

// Generate gives the same workload for the same seed. Each tool comes in turn.
func Generate(seed uint64, name string) *Generated {
	g := &Generated{spec: Spec{Name: name}, random: rand.New(rand.NewPCG(seed, 0))}
	switch seed % 4 {
	case 1:
		g.spec.Pull = true
	case 2:
		g.spec.Subscribed = &Subscribed{}
	case 3:
		g.spec.Subscribed = &Subscribed{Helm: true}
	}
	for range 3 + g.random.IntN(4) {
		g.spec.InGit += g.deployed(g.isFromGit())
	}
	if g.oneIn(2) {
		g.addChild()
	}
	if g.spec.Subscribed == nil && g.oneIn(3) {
		g.spec.InGit += "\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: hook, namespace: NS, annotations: {argocd.argoproj.io/hook: PostSync}}}"
	}
	for range 2 {
		g.bystanders += g.newPiece(false).yaml("labels: {app.kubernetes.io/part-of: NAME}, ")
	}
	if g.oneIn(5) {
		g.crd = &piece{apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition", name: "widgets.NAME.example.com"}
		g.spec.InGit += g.marked(*g.crd, g.anyKeepMark()).yaml("")
	}
	return g
}

func (g *Generated) anyKeepMark() string { return keepMarks[g.random.IntN(len(keepMarks))] }

func (g *Generated) oneIn(n int) bool { return g.random.IntN(n) == 0 }

// isFromGit reports a Git Subscription, which puts a tenant's objects in its own namespace, whatever they say.
func (g *Generated) isFromGit() bool { return g.spec.Subscribed != nil && !g.spec.Subscribed.Helm }

func (g *Generated) newPiece(ownNamespace bool) piece {
	g.serial++
	p := piece{apiVersion: "v1", namespace: "NS", name: fmt.Sprint("NAME-part", g.serial)}
	if !ownNamespace && g.oneIn(3) {
		p.namespace = "NS-more"
	}
	switch p.kind = []string{"ConfigMap", "Secret", "PersistentVolumeClaim", "PersistentVolumeClaim", "Database", "ClusterRole"}[g.random.IntN(6)]; p.kind {
	case "Database":
		p.apiVersion = "example.com/v1"
	case "ClusterRole":
		p.apiVersion, p.namespace = "rbac.authorization.k8s.io/v1", ""
	}
	return p
}

// marked may give a piece the keep mark, in Git or on the cluster alone, or a wave.
func (g *Generated) marked(p piece, mark string) piece {
	switch g.random.IntN(6) {
	case 0, 1:
		p.annotations = mark
	case 2:
		g.onCluster = append(g.onCluster, func(w *Workload) { w.Merge(w.East, p.on(w), "metadata: {annotations: {"+mark+"}}") })
	case 3:
		p.annotations = fmt.Sprintf("argocd.argoproj.io/sync-wave: '%d'", g.random.IntN(3)-1)
	}
	return p
}

// deployed gives the manifest of a new piece, which may have a mark, a wave, a dependent or a double.
func (g *Generated) deployed(ownNamespace bool) string {
	p, mark := g.newPiece(ownNamespace), g.anyKeepMark()
	p = g.marked(p, mark)
	// The agent reads no Secret and no ClusterRole, so it cannot tell what they own.
	if isRead := p.kind == "ConfigMap" || p.kind == "Database"; isRead && g.oneIn(2) {
		owned := g.newPiece(true)
		owned.apiVersion, owned.kind, owned.namespace, owned.annotations = "v1", "PersistentVolumeClaim", p.namespace, mark
		g.onCluster = append(g.onCluster, func(w *Workload) {
			owner := p.on(w)
			w.Exists(w.East, owner)
			w.Apply(w.East, w.Fill(owned.yaml(fmt.Sprintf("ownerReferences: [{apiVersion: %s, kind: %s, name: %s, uid: %s}], ", p.apiVersion, p.kind, p.name, owner.GetUID()))))
		})
	}
	if p.kind == "ConfigMap" && g.oneIn(2) {
		g.onCluster = append(g.onCluster, func(w *Workload) { w.copyMarks(p) })
	}
	// The VRG selects by this label, which a Git Subscription gives to whatever has none.
	if p.namespace == "NS" && g.oneIn(3) {
		return p.yaml("labels: {app: NAME}, ")
	}
	return p.yaml("labels: {app: none}, ")
}

// copyMarks makes a bystander as `kubectl get | sed | kubectl create` does, with all the original's labels and annotations.
func (w *Workload) copyMarks(p piece) {
	original := p.on(w)
	w.Exists(w.East, original)
	p.name += "-copy"
	double := p.on(w)
	double.SetLabels(original.GetLabels())
	// Under label tracking the live Application would prune it, long before any clean-up.
	double.SetAnnotations(labels.Merge(original.GetAnnotations(), labels.Set{"argocd.argoproj.io/sync-options": "Prune=false"}))
	w.Must(w.East.Create(w.ctx(), double))
}

func (g *Generated) addChild() {
	child := ChildApplication
	if g.isFromGit() {
		child = ChildSubscription
	}
	g.spec.InGit += child
	for range 1 + g.random.IntN(3) {
		g.child += g.deployed(g.isFromGit())
	}
}
