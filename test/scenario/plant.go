package scenario

import (
	"cmp"
	"fmt"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

// FailedOver is the part of a DRPC's spec that a failover to west leaves.
const FailedOver = "action: Failover\n  failoverCluster: west"

// Plant leaves at once what the disaster in Story leaves in half a minute: a copy on both clusters, and a hub
// that knows only of west's. East's is the older. With a Version, the failover came before the hub was lost, and
// so has no start time.
func (w *Workload) Plant() *Workload {
	w.Helper()
	w.NeedsRamenStandIn("it plants the state that a disaster leaves")
	protection := w.ProtectionYAML(FailedOver, cmp.Or(w.Ramen, standin.RamenLags))
	objects, err := kube.Parse(protection)
	w.Must(err)
	drpc := Convert[ramenv1.DRPlacementControl](w.Fleet, objects[len(objects)-1])

	w.makeNamespaces(true)
	w.PlantOn(w.East)
	w.Apply(w.East, w.Fill(w.OnEast))
	if w.Pull {
		w.plantLocalApplication()
	}
	deployed := drpc.DeepCopy()
	deployed.Spec.Action = ""
	w.Must(w.East.Create(w.ctx(), standin.NewVRG(deployed, w.East.Name, ramenv1.Primary)))

	w.PlantOn(w.West)
	if w.Version != standin.PlainRamen {
		w.Must(w.West.Create(w.ctx(), standin.NewVRG(drpc, w.West.Name, ramenv1.Primary)))
	}
	w.Apply(w.Hub, w.Fill(w.OnHub)+protection)
	// Its first pass then finds the decision, though no manager may be running.
	if w.Ramen != standin.RamenPaused {
		w.AwaitDecision(w.West.Name)
	}
	if !w.Discovered {
		w.Apply(w.Hub, w.SetYAML())
	}
	return w
}

// makeNamespaces is told whether the PVCs must have the same volumes though no Ramen restores them.
func (w *Workload) makeNamespaces(sameVolumes bool) {
	w.Helper()
	for _, c := range []*sandbox.Cluster{w.East, w.West} {
		if w.Apply(c, sandbox.Namespace(w.Namespace)); sameVolumes {
			w.Merge(c, kube.Named(&corev1.Namespace{}, "", w.Namespace), "metadata: {labels: {"+standin.SameVolumes+": 'true'}}")
		}
	}
}

// plantLocalApplication leaves on east what a lost hub delivered there.
func (w *Workload) plantLocalApplication() {
	w.Helper()
	lost := lostWork(w.WorkPrefix(w.East)+"00000", w.East.Name)
	w.Must(w.East.Create(w.ctx(), lost))
	w.Apply(w.East, w.Fill(fmt.Sprintf(`
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: NAME-east
  namespace: openshift-gitops
  finalizers: [resources-finalizer.argocd.argoproj.io]
  ownerReferences: [{apiVersion: work.open-cluster-management.io/v1, kind: AppliedManifestWork, name: %s, uid: %s}]
spec:
  project: default
  source: {repoURL: 'REPO', path: NAME, targetRevision: main}
  destination: {server: 'https://kubernetes.default.svc', namespace: NS}
  syncPolicy: {automated: {prune: true, selfHeal: true}}`, lost.Name, lost.UID)))
}

// PlantOn creates the workload's objects on a cluster, marked as Argo CD marks those that it deploys.
func (w *Workload) PlantOn(c *sandbox.Cluster) {
	w.Helper()
	for _, o := range w.Objects() {
		application := w.Name + "-" + c.Name
		marks := metav1.ObjectMeta{Labels: o.GetLabels(), Annotations: o.GetAnnotations()}
		if w.ByLabel {
			metav1.SetMetaDataLabel(&marks, "app.kubernetes.io/instance", application)
		} else if !w.Discovered {
			metav1.SetMetaDataAnnotation(&marks, "argocd.argoproj.io/tracking-id",
				fmt.Sprintf("%s:%s/%s:%s/%s", application, o.GroupVersionKind().Group, o.GetKind(), cmp.Or(o.GetNamespace(), w.Namespace), o.GetName()))
		}
		o.SetLabels(marks.Labels)
		o.SetAnnotations(marks.Annotations)
		w.Must(c.ApplyAll(w.ctx(), o))
	}
}
