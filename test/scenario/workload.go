package scenario

import (
	"cmp"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

// Spec describes a protected workload: a Deployment with a PersistentVolumeClaim. In its YAML, NAME and NS stand
// for the workload's name and namespace, and REPO for its repository.
type Spec struct {
	// Name names the workload, and its ApplicationSet, Placement and DRPC. Namespace is the same unless given.
	Name, Namespace string
	// InGit is more manifests.
	InGit string
	// OnlyInGit leaves the Deployment and the PVC out.
	OnlyInGit bool
	// OnEast and OnHub are objects that exist before the failover, besides the workload's own.
	OnEast, OnHub string
	// These are merge patches.
	Deployment, PVC, Set, Placement, DRPC string
	// QuickPoll has the ApplicationSet read its decisions every three seconds, for a move that waits on that. Launch sets it for the pull model.
	QuickPoll bool
	// LateSet makes the ApplicationSet only once Ramen has decided, for one whose first pass must not fail.
	LateSet bool
	// Health is what the live copy comes to, if not Healthy.
	Health string
	// ByLabel plants the objects as Argo CD 2 tracks them.
	ByLabel bool
	// Ramen is how the stand-in treats the DRPC at first. By default it has not demoted the old VRG yet.
	Ramen standin.RamenMode
	// Version is the Ramen that the stand-in plays. Real Ramen overrules it.
	Version standin.RamenVersion
	// Discovered makes it an application that no tool deploys: its manifests are applied to east by hand.
	Discovered bool
	// Pull makes its ApplicationSet one of the pull model. It needs the part sandbox.PullModel.
	Pull bool
	// Subscribed has Subscriptions deploy it, in place of an ApplicationSet. It needs the part sandbox.Subscriptions.
	Subscribed *Subscribed
	// Repository holds the manifests already, in a folder of the workload's name.
	Repository *Repository
}

// Workload is a Spec in the sandbox.
type Workload struct {
	Fleet
	Spec
	// Seen is what the witness has recorded.
	Seen *Witness

	reversed bool
	// held is set once admission holds the demotion.
	held bool
}

// Workload commits a workload's manifests to a repository of its own.
func (f Fleet) Workload(spec Spec) *Workload {
	f.Helper()
	w := &Workload{Fleet: f, Spec: spec}
	w.Namespace = cmp.Or(spec.Namespace, spec.Name)
	f.Cleanup(w.auditOwnDeletions)
	if f.RealRamen() {
		w.Version = f.RamenVersions()[0]
	}
	if spec.Repository == nil {
		repository := f.NewRepository(spec.Name)
		w.Repository = &repository
		repository.Commit(map[string]string{w.Name + "/all.yaml": w.Manifests()})
	}
	return w
}

// Fill puts the workload's names into YAML.
func (w *Workload) Fill(documents string) string {
	return strings.NewReplacer("NAME", w.Name, "NS", w.Namespace, "REPO", w.Repository.URL()).Replace(documents)
}

// patched gives one YAML document after a merge patch.
func (w *Workload) patched(document, patch string) string {
	w.Helper()
	data, err := yaml.YAMLToJSON([]byte(w.Fill(document)))
	w.Must(err)
	changes, err := yaml.YAMLToJSON([]byte(w.Fill(cmp.Or(patch, "{}"))))
	w.Must(err)
	data, err = jsonpatch.MergePatch(data, changes)
	w.Must(err)
	data, err = yaml.JSONToYAML(data)
	w.Must(err)
	return "\n---\n" + string(data)
}

// Manifests is what Git holds.
func (w *Workload) Manifests() string {
	if w.OnlyInGit {
		return w.Fill(w.InGit)
	}
	return w.patched(`
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: NAME-data, namespace: NS, labels: {app: NAME}}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}`, w.PVC) + w.patched(`
apiVersion: apps/v1
kind: Deployment
metadata: {name: NAME, namespace: NS}
spec:
  selector: {matchLabels: {app: NAME}}
  template:
    metadata: {labels: {app: NAME}}
    spec:
      containers: [{name: app, image: busybox}]
      volumes: [{name: data, persistentVolumeClaim: {claimName: NAME-data}}]`, w.Deployment) + "---\n" + w.Fill(w.InGit)
}

// SetYAML is the workload's ApplicationSet. Like those that the ACM console makes, it keeps its Applications out of backups.
func (w *Workload) SetYAML() string {
	set := `
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: NAME, namespace: openshift-gitops}
spec:
  generators:
  - clusterDecisionResource:
      configMapRef: acm-placement
      requeueAfterSeconds: 180
      labelSelector: {matchLabels: {cluster.open-cluster-management.io/placement: NAME}}
  template:
    metadata: {name: 'NAME-{{name}}', labels: {velero.io/exclude-from-backup: "true"}}
    spec:
      project: default
      source: {repoURL: 'REPO', path: NAME, targetRevision: main}
      destination: {server: '{{server}}', namespace: NS}
      syncPolicy: {automated: {prune: true, selfHeal: true}}`
	if w.QuickPoll {
		set = strings.Replace(set, "requeueAfterSeconds: 180", "requeueAfterSeconds: 3", 1)
	}
	if w.Pull {
		set = w.patched(set, pulled)
	}
	return w.patched(set, w.Set)
}

// Objects gives the manifests that are no hooks.
func (w *Workload) Objects() []*unstructured.Unstructured {
	w.Helper()
	manifests := w.Manifests()
	if w.Subscribed != nil {
		manifests += "\n---\n" + w.Fill(w.Subscribed.Second)
	}
	all, err := kube.Parse(manifests)
	w.Must(err)
	var objects []*unstructured.Unstructured
	for _, o := range all {
		if o.GetAnnotations()["argocd.argoproj.io/hook"] == "" {
			objects = append(objects, o)
		}
	}
	return objects
}

// Old names the Application of the old copy.
func (w *Workload) Old() string { return w.Name + "-" + w.From().Name }

// Live names the Application at home.
func (w *Workload) Live() string { return w.Name + "-" + w.Home().Name }

// From gives the cluster of the old copy: east, unless the workload is Reversed.
func (w *Workload) From() *sandbox.Cluster {
	if w.reversed {
		return w.West
	}
	return w.East
}

// Home gives the cluster of the live copy.
func (w *Workload) Home() *sandbox.Cluster {
	if w.reversed {
		return w.East
	}
	return w.West
}

// Reversed gives the workload with its home and its old copy the other way round, and no witness yet.
func (w *Workload) Reversed() *Workload {
	if w.Seen != nil {
		w.Seen.HomeMoves()
	}
	return &Workload{Fleet: w.Fleet, Spec: w.Spec, reversed: !w.reversed}
}

// In hands the workload to a subtest.
func (w *Workload) In(t T) *Workload {
	handed := *w
	handed.T = t
	return &handed
}
