package e2e

import (
	"fmt"
	"testing"
	"time"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/test/kube"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

// otherApplication is an ownerless Application with the workload's source, which syncs nothing.
func otherApplication(name, cluster, path string) string {
	return fmt.Sprintf(`
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: %s, namespace: openshift-gitops}
spec:
  project: default
  source: {repoURL: 'REPO', path: %s, targetRevision: main}
  destination: {name: %s, namespace: NS}
`, name, path, cluster)
}

// syncingApplication is automated from the start: Argo CD can miss a later switch, if its own write of the status crosses it.
func syncingApplication(name, cluster, path string) string {
	return otherApplication(name, cluster, path) + "  syncPolicy: {automated: {}}\n"
}

// Each row stops with its reason and deletes nothing; what ends the cause, or an approval, then lets it go on.
func TestEachReasonHoldsTheCleanUpUntilItIsMended(t *testing.T) {
	t.Parallel()
	approve := func(w *scenario.Workload) { w.Approve(&w.Cleanups()[0]) }
	for _, row := range []struct {
		name, reason string
		phase        v1alpha1.Phase
		spec         spec
		before, mend func(*scenario.Workload)
		says         string
		method       v1alpha1.Method
		kept         []string
		// planted says why real Ramen would not come to this state.
		planted string
	}{
		{
			name: "a test failover", reason: "TestFailover", phase: blocked, says: "test failover", planted: "Ramen itself sets and removes that annotation",
			spec: spec{DRPC: `metadata: {annotations: {drplacementcontrol.ramendr.openshift.io/test-failover-dryrun: "true"}}`},
			mend: func(w *scenario.Workload) {
				w.Merge(w.Hub, w.DRPCObject(), `metadata: {annotations: {drplacementcontrol.ramendr.openshift.io/test-failover-dryrun: null}}`)
			},
		},
		{
			name: "an ApplicationSet that opts out", reason: "OptedOut", phase: blocked, says: "ApplicationSet openshift-gitops/NAME",
			spec: spec{Set: optOut},
			mend: func(w *scenario.Workload) {
				w.Merge(w.Hub, scenario.Set(w.Name), noOptOut)
			},
		},
		{
			name: "the old name in use elsewhere", reason: "ApplicationNameInUse", phase: blocked, says: "deploys to nowhere",
			spec: spec{OnHub: otherApplication("NAME-east", "nowhere", "NAME")},
			mend: func(w *scenario.Workload) { w.Delete(w.Hub, scenario.App(w.Old())) },
		},
		{
			name: "a tracked Namespace", reason: "SharedResource", phase: blocked, says: "Namespace in-git",
			spec: spec{Namespace: "in-git", InGit: "{apiVersion: v1, kind: Namespace, metadata: {name: NS}}"}, kept: []string{"in-git"},
			mend: func(w *scenario.Workload) {
				w.Merge(w.East, kube.Named(&corev1.Namespace{}, "", w.Namespace), "metadata: {annotations: {"+keep+"}}")
			},
		},
		{
			name: "an object that a neighbour lists", reason: "SharedResource", phase: blocked, says: "ConfigMap NAME/common (Application openshift-gitops/NAME-neighbour)",
			spec: spec{InGit: "{apiVersion: v1, kind: ConfigMap, metadata: {name: common, namespace: NS}}"}, kept: []string{"common"},
			before: func(w *scenario.Workload) {
				w.Repository.Commit(map[string]string{"neighbour/all.yaml": w.Fill(w.InGit)})
				w.Apply(w.Hub, w.Fill(otherApplication("NAME-neighbour", "east", "neighbour")))
				w.Cleanup(func() { w.Delete(w.Hub, scenario.App(w.Name+"-neighbour")) })
				w.Eventually("the neighbour lists it", func() error { return want(len(w.Application(w.Name+"-neighbour").Status.Resources) > 0, "not yet") })
			},
			mend: func(w *scenario.Workload) {
				w.Merge(w.East, kube.Named(&corev1.ConfigMap{}, w.Namespace, "common"), "metadata: {annotations: {"+keep+"}}")
			},
		},
		{
			name: "a decision added by hand", reason: "NoLiveDecision", phase: waiting, says: "several decisions",
			before: func(w *scenario.Workload) {
				w.Merge(w.Hub, scenario.Set(w.Name), optOut)
				w.Await(blocked, "OptedOut", "VolumeGroupNotSecondary")
				w.Demote().AwaitDemoted()
				w.Decide(w.Name, 7, "")
				w.Merge(w.Hub, scenario.Set(w.Name), noOptOut)
			},
			mend: func(w *scenario.Workload) { w.Delete(w.Hub, w.Decide(w.Name, 7, "")) },
		},
		{
			name: "a project that forbids the old cluster", reason: "PreviewFailed", phase: waiting, says: "do not match any of the allowed destinations",
			spec: spec{Set: "spec: {template: {spec: {project: NAME}}}", OnHub: project("west")}, planted: "the workload was never deployed on east",
			mend: func(w *scenario.Workload) { w.Apply(w.Hub, w.Fill(project("*"))) },
		},
		{
			name: "an unhealthy live copy", reason: "LiveCopyUnhealthy", phase: needsApproval, says: "Progressing", mend: approve,
			// After its progress deadline it would be Degraded.
			spec: spec{Deployment: "spec: {progressDeadlineSeconds: 86400, template: {metadata: {labels: {" + standin.NeverReady + ": x}}}}", Health: "Progressing"},
		},
		{
			name: "a Secret that only the preview sees", reason: "NotInLiveCopy", phase: needsApproval, says: "Secret NAME/old-key", mend: approve,
			spec: spec{OnEast: tracked("Secret", "NS", "old-key")}, method: byApplication,
		},
		{
			name: "an unreplicated volume", reason: "UnreplicatedVolume", phase: needsApproval, says: "PersistentVolumeClaim NAME/cache", mend: approve,
			spec: spec{InGit: "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: cache, namespace: NS}, " +
				"spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}"},
		},
		{
			name: "an object made after the failover", reason: "NewerThanFailover", phase: needsApproval, says: "ConfigMap NAME/late", mend: approve,
			spec: spec{InGit: "{apiVersion: v1, kind: ConfigMap, metadata: {name: late, namespace: NS}}"},
			before: func(w *scenario.Workload) {
				w.AwaitProgression(ramenv1.ProgressionCleaningUp)
				awaitNextSecond(w.Fleet)
				w.Delete(w.East, kube.Named(&corev1.ConfigMap{}, w.Namespace, "late"))
				w.PlantOn(w.East)
			},
		},
		{
			name: "a cluster-scoped object", reason: "ClusterScopedResource", phase: needsApproval, says: "ClusterRole NAME-reader", mend: approve,
			spec: spec{InGit: "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: NAME-reader}}"},
		},
		{
			name: "preserveResourcesOnDeletion", reason: "DeletionGuarded", phase: needsApproval, says: "preserveResourcesOnDeletion", mend: approve,
			spec: spec{Set: "spec: {syncPolicy: {preserveResourcesOnDeletion: true}}"}, method: byApplication,
		},
		{
			name: "Delete=confirm", reason: "DeletionGuarded", phase: needsApproval, says: "Delete=confirm on east: PersistentVolumeClaim NAME/NAME-data", mend: approve,
			spec: spec{PVC: "metadata: {annotations: {argocd.argoproj.io/sync-options: Delete=confirm}}"}, method: byApplication,
		},
		{
			name: "a stray Application", reason: "StrayApplication", phase: needsApproval, says: "has no owner", method: byApplication,
			spec:   spec{OnHub: otherApplication("NAME-east", "east", "NAME")},
			before: func(w *scenario.Workload) { w.AwaitSynced(w.Old(), "Healthy") },
			mend: func(w *scenario.Workload) {
				w.Must(want(w.Application(w.Old()).Controller() == "" && !w.Seen.Previewed(), "the stray Application was changed before the approval"))
				approve(w)
			},
		},
		{
			name: "Metro-DR", reason: "SynchronousReplication", phase: needsApproval, says: "DRPolicy metro", mend: approve, planted: "the storage is not synchronous",
			spec: spec{DRPC: "spec: {drPolicyRef: {name: metro}}",
				OnHub: "{apiVersion: ramendr.openshift.io/v1alpha1, kind: DRPolicy, metadata: {name: metro}, spec: {drClusters: [east, west], schedulingInterval: 0m}}"},
		},
		{
			name: "the Application's own Delete=false", reason: "DeletionGuarded", phase: needsApproval, says: "sync option Delete=false", mend: approve,
			spec: spec{Set: "spec: {template: {spec: {syncPolicy: {syncOptions: [Delete=false]}}}}"}, method: byApplication,
		},
		{
			name: "the Application's own Delete=confirm", reason: "DeletionGuarded", phase: needsApproval, says: "sync option Delete=confirm", mend: approve,
			spec: spec{Set: "spec: {template: {spec: {syncPolicy: {syncOptions: [Delete=confirm]}}}}"}, method: byApplication,
		},
		{
			name: "manual mode on the DRPC", reason: "ManualMode", phase: needsApproval, says: "DRPlacementControl openshift-gitops/NAME", mend: approve,
			spec: spec{DRPC: manualMode},
		},
		{
			name: "no failover on record", reason: "NoFailoverRecorded", phase: needsApproval, says: "records no failover", mend: approve, method: byApplication,
			spec: spec{DRPC: "spec: {action: null, failoverCluster: null, preferredCluster: west}"}, planted: "no failover comes before it",
		},
	} {
		t.Run(row.name, func(t *testing.T) {
			row.spec.Name = unique("row")
			f := beside(t)
			if row.planted != "" {
				f.NeedsRamenStandIn(row.planted)
			}
			w := f.Orphan(row.spec)
			if row.before != nil {
				row.before(w)
			}
			cleanup := w.Demote().Held(row.phase, row.reason)
			contains(t, messages(cleanup), w.Fill(row.says))
			if row.phase != needsApproval {
				refusal := w.Command("", "approve", cleanup.Name, "--yes")
				w.Must(want(refusal.Code == 2, "approve did not refuse: %+v", refusal))
			}
			row.mend(w)
			w.AwaitCleaned(row.method, row.kept...)
		})
	}
}

func project(cluster string) string {
	return fmt.Sprintf(`{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: NAME, namespace: openshift-gitops},
  spec: {sourceRepos: ['*'], destinations: [{name: '%s', namespace: '*'}]}}`, cluster)
}

// awaitNextSecond lets the clock pass the precision of a creation time.
func awaitNextSecond(f scenario.Fleet) {
	now := time.Now().Unix()
	f.Eventually("a second has passed", func() error { return want(time.Now().Unix() > now, "not yet") })
}
