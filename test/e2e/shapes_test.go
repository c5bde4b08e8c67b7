package e2e

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/test/kube"
	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
)

const chart = "{apiVersion: v2, name: chart, version: 1.0.0}"

// inGit gives a workload whose repository has these files besides the usual manifests.
func inGit(f scenario.Fleet, s spec, files map[string]string) *scenario.Workload {
	f.Helper()
	s.Repository = ptr.To(f.NewRepository(s.Name))
	w, usual := f.Workload(s), "/all.yaml"
	if files["Chart.yaml"] != "" {
		usual = "/templates/all.yaml"
	}
	committed := map[string]string{w.Name + usual: w.Manifests()}
	for name, content := range files {
		committed[w.Name+"/"+name] = w.Fill(content)
	}
	s.Repository.Commit(committed)
	return w
}

var databases = sandbox.BareCRD("example.com", "v1", "Database", "databases")

const database = "{apiVersion: example.com/v1, kind: Database, metadata: {name: db, namespace: NS}}"

// makeFor plays an operator: it creates an object on east for an owner there.
func makeFor(w *scenario.Workload, apiVersion, kind, name, document string) {
	w.Helper()
	owner := kube.Untyped(schema.FromAPIVersionAndKind(apiVersion, kind), w.Namespace, name)
	w.Exists(w.East, owner)
	w.Apply(w.East, strings.Replace(w.Fill(document), "OWNER",
		fmt.Sprintf("ownerReferences: [{apiVersion: %s, kind: %s, name: %s, uid: %s, controller: true}]", apiVersion, kind, name, owner.GetUID()), 1))
}

type shape struct {
	spec  spec
	files map[string]string
	// operate makes what the workload's operator would.
	operate func(*scenario.Workload)
	// recorded are parts of the record.
	recorded []string
	// held is the verdict and its one reason, if the clean-up is not to go through unattended.
	held   v1alpha1.Phase
	reason string
	method v1alpha1.Method
}

var shapes = map[string]shape{
	"only a custom resource": {spec: spec{OnlyInGit: true, InGit: database + "\n---\n{apiVersion: v1, kind: Secret, metadata: {name: key, namespace: NS}}"},
		recorded: []string{"Database NS/db", "Secret NS/key"}},
	"a Helm release named after its Application": {recorded: []string{"ConfigMap NS/NAME-east-settings"}, files: map[string]string{
		"Chart.yaml": chart, "templates/settings.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Release.Name }}-settings",
	}},
	"a kustomization with a generated name": {recorded: []string{"ConfigMap NS/settings-"}, files: map[string]string{
		"kustomization.yaml": "{resources: [all.yaml], configMapGenerator: [{name: settings, literals: [colour=green]}]}",
	}},
	"a finished hook": {recorded: []string{"Job NS/schema-"}, files: map[string]string{"hook.yaml": `
apiVersion: batch/v1
kind: Job
metadata: {generateName: schema-, annotations: {argocd.argoproj.io/hook: PreSync}}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: hook, image: busybox}]}}}`}},
	"another Application of the set on east": {method: byApplication, recorded: []string{"Deployment NS/NAME"}, spec: spec{LateSet: true, Set: `spec: {generators: [
  {clusterDecisionResource: {configMapRef: acm-placement, requeueAfterSeconds: 3, labelSelector: {matchLabels: {cluster.open-cluster-management.io/placement: NAME}}}},
  {list: {elements: [{name: monitor}], template: {metadata: {}, spec: {project: default, source: {repoURL: 'REPO', path: NAME/monitor}, destination: {server: 'EAST'}}}}}]}`},
		files: map[string]string{"monitor/probe.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: probe}}"}},
	"an operator's database with a volume outside the VRG": {
		spec: spec{InGit: database}, recorded: []string{"Database NS/db", "PersistentVolumeClaim NS/wal-db-0"}, held: needsApproval, reason: "UnreplicatedVolume",
		operate: func(w *scenario.Workload) {
			makeFor(w, "example.com/v1", "Database", "db", `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db, namespace: NS, OWNER}, spec: {
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}, selector: {matchLabels: {app: db}}, volumeClaimTemplates: [{metadata: {name: wal}, `+pvcSpec+`}],
  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: busybox}]}}}}`)
			w.Eventually("the set owns its PVC", func() error {
				pvc := pvcOf(w, "wal-db-0")
				return want(w.Exists(w.East, pvc) && len(pvc.OwnerReferences) > 0, "it does not")
			})
		},
	},
	"a tracked Namespace": {held: blocked, reason: "SharedResource", spec: spec{InGit: "{apiVersion: v1, kind: Namespace, metadata: {name: NS}}"}},
	"a set that opts out": {held: blocked, reason: "OptedOut", spec: spec{Set: optOut}},
	"a cluster-scoped object": {held: needsApproval, reason: "ClusterScopedResource",
		spec: spec{InGit: "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: NAME-reader}}"}},
	"a guarded set": {held: needsApproval, reason: "DeletionGuarded", spec: spec{Set: "spec: {syncPolicy: {preserveResourcesOnDeletion: true}}"}},
	"a Secret not in Git": {held: needsApproval, reason: "NotInLiveCopy", operate: func(w *scenario.Workload) {
		w.Apply(w.East, w.Fill(tracked("Secret", "NS", "old-key")))
	}},
	"a cache under a standing approval": {recorded: []string{"PersistentVolumeClaim NS/cache", "annotation " + v1alpha1.ApproveAnnotation}, spec: spec{
		InGit: "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: cache, namespace: NS}, " + pvcSpec + "}",
		DRPC:  "metadata: {annotations: {" + v1alpha1.ApproveAnnotation + ": UnreplicatedVolume}}",
	}},
}

// Nothing is planted: check sees each workload run on east, and then east and the hub are lost.
func TestWorkloadsOfManyShapesGetTheVerdictThatCheckForesaw(t *testing.T) {
	t.Parallel()
	for name, row := range shapes {
		t.Run(name, func(t *testing.T) {
			f := inDisaster(t)
			if row.spec.OnlyInGit {
				f.NeedsRamenStandIn("real Ramen never finishes protecting a workload that has no PVC")
			}
			row.spec.Name, row.spec.Version = unique("shape"), f.NewestRamen()
			row.spec.Set = strings.ReplaceAll(row.spec.Set, "EAST", f.East.Config.Host)
			w := inGit(f, row.spec, row.files)
			t.Cleanup(w.Forget)
			if w.Deploy(); row.operate != nil {
				row.operate(w)
			}
			foreseen := w.Forecast()
			f.Must(want(foreseen.Kind == v1alpha1.KindApplicationSet && foreseen.Verdict == cmp.Or(row.held, v1alpha1.PhaseReady) &&
				strings.Join(foreseen.Names(), ",") == row.reason, "check foresaw %+v", foreseen))

			w.FailOverInDisaster()
			if row.held == blocked {
				w.Held(blocked, row.reason)
				return
			}
			if row.held == needsApproval {
				w.Approve(w.Held(needsApproval, row.reason))
			}
			entry := w.AwaitCleaned(row.method).Status.History[0]
			for _, part := range row.recorded {
				contains(t, fmt.Sprint(entry.Objects, ptr.Deref(entry.Approval, v1alpha1.Approval{})), w.Fill(part))
			}
		})
	}
}
