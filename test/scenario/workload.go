package scenario

import (
	"cmp"
	"fmt"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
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
	// OnEast and OnHub are objects that exist before the failover, besides the workload's own.
	OnEast, OnHub string
	// These are merge patches.
	Deployment, Claim, Set, Placement, DRPC string
	// Health is what the live copy comes to, if not Healthy.
	Health string
	// ByLabel plants the objects as Argo CD 2 tracks them.
	ByLabel bool
	// Ramen is how the stand-in treats the DRPC at first. By default it has not demoted the old group yet.
	Ramen standin.RamenMode
	// Repository holds the manifests already, in a folder of the workload's name.
	Repository *Repository
}

// Workload is a Spec in the sandbox.
type Workload struct {
	Fleet
	Spec
	// Seen is what the witness has recorded.
	Seen *Witness
}

// Workload commits a workload's manifests to a repository of its own.
func (f Fleet) Workload(spec Spec) *Workload {
	f.Helper()
	w := &Workload{Fleet: f, Spec: spec}
	w.Namespace = cmp.Or(spec.Namespace, spec.Name)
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
	return w.patched(`
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: NAME-data, namespace: NS, labels: {app: NAME}}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}`, w.Claim) + w.patched(`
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
	return w.patched(`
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
      syncPolicy: {automated: {prune: true, selfHeal: true}}`, w.Set)
}

// ProtectionYAML is the workload's DRPolicy, Placement and DRPC.
func (w *Workload) ProtectionYAML(action string, mode standin.RamenMode) string {
	return `
---
apiVersion: ramendr.openshift.io/v1alpha1
kind: DRPolicy
metadata: {name: regional}
spec: {drClusters: [east, west], schedulingInterval: 5m}` + w.patched(`
apiVersion: cluster.open-cluster-management.io/v1beta1
kind: Placement
metadata:
  name: NAME
  namespace: openshift-gitops
  annotations: {cluster.open-cluster-management.io/experimental-scheduling-disable: "true"}
spec: {numberOfClusters: 1}`, w.Placement) + w.patched(fmt.Sprintf(`
apiVersion: ramendr.openshift.io/v1alpha1
kind: DRPlacementControl
metadata:
  name: NAME
  namespace: openshift-gitops
  annotations: {drplacementcontrol.ramendr.openshift.io/app-namespace: NS, %s: %q}
spec:
  %s
  preferredCluster: east
  drPolicyRef: {name: regional}
  placementRef: {kind: Placement, name: NAME, namespace: openshift-gitops}
  pvcSelector: {matchLabels: {app: NAME}}`, standin.RamenAnnotation, mode, action), w.DRPC)
}

// Deploy has Argo CD put the workload on east, under Ramen's protection.
func (w *Workload) Deploy() *Workload {
	w.Helper()
	w.Apply(w.East, sandbox.Namespace(w.Namespace))
	w.Apply(w.West, sandbox.Namespace(w.Namespace))
	w.Apply(w.Hub, w.ProtectionYAML("", cmp.Or(w.Ramen, standin.RamenRuns))+w.SetYAML())
	w.AwaitSynced(w.Old(), "Healthy")
	return w
}

// FailedOver is the part of a DRPC's spec that a failover to west leaves.
const FailedOver = "action: Failover\n  failoverCluster: west"

// Plant leaves at once what the disaster in Story leaves in half a minute: a copy on both clusters, and a hub
// that knows only of west's. It does not wait.
func (w *Workload) Plant() *Workload {
	w.Helper()
	for _, c := range []*sandbox.Cluster{w.East, w.West} {
		w.Apply(c, sandbox.Namespace(w.Namespace))
		w.PlantOn(c)
	}
	w.Apply(w.East, w.Fill(w.OnEast))
	drpc := w.DRPCObject()
	drpc.Annotations = map[string]string{"drplacementcontrol.ramendr.openshift.io/app-namespace": w.Namespace}
	drpc.Spec.PVCSelector.MatchLabels = map[string]string{"app": w.Name}
	w.Must(w.East.Create(w.ctx(), standin.VolumeGroup(drpc, ramenv1.Primary)))
	w.Apply(w.Hub, w.Fill(w.OnHub)+w.ProtectionYAML(FailedOver, cmp.Or(w.Ramen, standin.RamenLags))+w.SetYAML())
	return w
}

// PlantOn creates the workload's objects on a cluster, marked as Argo CD marks them.
func (w *Workload) PlantOn(c *sandbox.Cluster) {
	w.Helper()
	for _, o := range w.Objects() {
		application := w.Name + "-" + c.Name
		marks := metav1.ObjectMeta{Labels: o.GetLabels(), Annotations: o.GetAnnotations()}
		if w.ByLabel {
			metav1.SetMetaDataLabel(&marks, "app.kubernetes.io/instance", application)
		} else {
			metav1.SetMetaDataAnnotation(&marks, "argocd.argoproj.io/tracking-id",
				fmt.Sprintf("%s:%s/%s:%s/%s", application, o.GroupVersionKind().Group, o.GetKind(), cmp.Or(o.GetNamespace(), w.Namespace), o.GetName()))
		}
		o.SetLabels(marks.Labels)
		o.SetAnnotations(marks.Annotations)
		w.Must(c.ApplyAll(w.ctx(), o))
	}
}

// Objects gives the manifests that are no hooks.
func (w *Workload) Objects() []*unstructured.Unstructured {
	w.Helper()
	all, err := kube.Parse(w.Manifests())
	w.Must(err)
	var objects []*unstructured.Unstructured
	for _, o := range all {
		if o.GetAnnotations()["argocd.argoproj.io/hook"] == "" {
			objects = append(objects, o)
		}
	}
	return objects
}

// Orphan plants a workload, and waits until only Ramen's demotion of the old group holds its clean-up back.
// It has the invariants checked, and the workload taken off the hub, when the scenario ends.
func (f Fleet) Orphan(spec Spec) *Workload {
	f.Helper()
	w := f.Workload(spec).Plant()
	f.Cleanup(w.Forget)
	w.Eventually("Ramen has decided", func() error {
		return Want(w.Ramen == standin.RamenPaused || len(w.Decisions()) == 1 && len(w.Decisions()[0].Status.Decisions) > 0, "it has not")
	})
	if w.Ramen != standin.RamenPaused {
		// No manager may be running to do this.
		w.Refresh(w.Name)
		w.AwaitSynced(w.Live(), cmp.Or(w.Health, "Healthy"))
	}
	w.Watch()
	return w
}

// Old names the Application that the workload had on east.
func (w *Workload) Old() string { return w.Name + "-east" }

// Live names the Application on west.
func (w *Workload) Live() string { return w.Name + "-west" }

// DRPCObject names the workload's DRPC.
func (w *Workload) DRPCObject() *ramenv1.DRPlacementControl {
	return kube.Named(&ramenv1.DRPlacementControl{}, GitOps, w.Name)
}

// SetRamen changes how the stand-in treats the workload.
func (w *Workload) SetRamen(mode standin.RamenMode) {
	w.Helper()
	w.Merge(w.Hub, w.DRPCObject(), fmt.Sprintf("metadata: {annotations: {%s: %q}}", standin.RamenAnnotation, mode))
}

// Demote lets Ramen demote the old group, which is the last check to pass.
func (w *Workload) Demote() *Workload {
	w.Helper()
	w.SetRamen(standin.RamenRuns)
	return w
}

// FailOver asks Ramen to make a cluster the home.
func (w *Workload) FailOver(to *sandbox.Cluster) {
	w.Helper()
	w.Merge(w.Hub, w.DRPCObject(), "spec: {action: Failover, failoverCluster: "+to.Name+"}")
}

// Forget takes the workload off the hub, so that later scenarios do not meet it.
func (w *Workload) Forget() {
	w.Helper()
	if w.Seen != nil {
		w.CheckInvariants()
		w.Seen.HomeMoves()
	}
	w.Delete(w.Hub, w.DRPCObject())
	w.Delete(w.Hub, Set(w.Name))
	w.Delete(w.Hub, kube.Named(&clusterv1beta1.Placement{}, GitOps, w.Name))
}
