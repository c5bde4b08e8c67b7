package e2e

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/test/kube"
	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

// onlyByApplication is an ApplicationSet whose template a preview cannot match, so that no decision can do the job.
const onlyByApplication = "spec: {template: {metadata: {labels: {site: '{{name}}'}}}}"

const deleteHook = `
apiVersion: batch/v1
kind: Job
metadata: {name: farewell, namespace: NS, annotations: {argocd.argoproj.io/hook: PostDelete}}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: hook, image: busybox}]}}}`

func TestMethodApplicationIsChosenWhereADecisionWouldDoHarm(t *testing.T) {
	t.Parallel()
	for _, row := range []struct {
		name, says    string
		spec          spec
		before, after func(*scenario.Workload)
	}{
		{name: "OCM still schedules", says: "OCM still schedules", spec: spec{Placement: "metadata: {annotations: null}"}},
		{name: "a parameter in the template's labels", says: "generator parameters", spec: spec{Set: onlyByApplication}},
		{name: "RollingSync", says: "RollingSync", spec: spec{Set: "spec: {strategy: {type: RollingSync}}"}},
		{name: "a templatePatch", says: "templatePatch", spec: spec{Set: `spec: {goTemplate: true, templatePatch: '{"metadata": {"labels": {"a": "b"}}}', ` +
			`template: {metadata: {name: 'NAME-{{ .name | lower }}'}, spec: {destination: {server: '{{ .server }}'}}}}`}},
		{
			name: "a second ApplicationSet", says: "would also reach ApplicationSet",
			before: func(w *scenario.Workload) {
				sibling := *w
				sibling.Set = "{metadata: {name: NAME-b}, spec: {syncPolicy: {preserveResourcesOnDeletion: true}, template: {metadata: {name: 'NAME-b-{{name}}'}, spec: {syncPolicy: null}}}}"
				w.Apply(w.Hub, sibling.SetYAML())
				w.Cleanup(func() { w.Delete(w.Hub, scenario.Set(w.Name+"-b")) })
				w.AwaitApplication(w.Name + "-b-west")
			},
			after: func(w *scenario.Workload) {
				w.Must(want(w.Application(w.Name+"-b-east") == nil, "the other ApplicationSet deployed to east"))
			},
		},
		{
			name: "delete hooks", says: "delete hooks", spec: spec{InGit: deleteHook},
			after: func(w *scenario.Workload) {
				w.Must(want(!w.Exists(w.East, kube.Named(&batchv1.Job{}, w.Namespace, "farewell")), "the hook ran on east"))
			},
		},
		{
			name: "an old copy that differs from Git", says: "not Synced",
			before: func(w *scenario.Workload) {
				w.Merge(w.East, kube.Named(&appsv1.Deployment{}, w.Namespace, w.Name), "spec: {template: {spec: {containers: [{name: app, image: older}]}}}")
			},
		},
		{
			name: "a restored Application", says: "restored",
			spec: spec{OnHub: `{apiVersion: argoproj.io/v1alpha1, kind: Application,
  metadata: {name: NAME-east, namespace: openshift-gitops, labels: {velero.io/restore-name: r}, finalizers: [resources-finalizer.argocd.argoproj.io]},
  spec: {project: default, source: {repoURL: 'REPO', path: NAME}, destination: {name: east, namespace: NS}, syncPolicy: {automated: {}}}}`},
		},
	} {
		t.Run(row.name, func(t *testing.T) {
			row.spec.Name = unique("method")
			f := beside(t)
			if row.spec.Placement != "" {
				f.NeedsRamenStandIn("real Ramen protects no workload whose Placement OCM schedules")
			}
			w := f.Orphan(row.spec)
			if row.before != nil {
				row.before(w)
			}
			contains(t, w.Demote().AwaitCleaned(byApplication).Status.MethodReason, row.says)
			w.Must(want(len(w.Seen.OurDecisions()) == 0, "there was a decision of ours"))
			if row.after != nil {
				row.after(w)
			}
		})
	}
}

// Nothing serves these repositories, so the live copies of these are Unknown and ask for approval. What counts here is that the
// preview lists the old copy, within a project that allows only that repository, and without fetching from it.
func TestThePreviewWorksForEveryKindOfSource(t *testing.T) {
	anyFleet(t).NeedsRamenStandIn("nothing serves its repositories, so nothing can be deployed from them")
	t.Parallel()
	for name, row := range map[string]struct{ repository, source string }{
		"Helm repository": {"http://127.0.0.1:1/charts", "source: {repoURL: 'http://127.0.0.1:1/charts', chart: shop, targetRevision: 1.0.0, path: null}"},
		"Helm in OCI":     {"127.0.0.1:1/charts", "source: {repoURL: '127.0.0.1:1/charts', chart: shop, targetRevision: 1.0.0, path: null}"},
		"OCI":             {"oci://127.0.0.1:1/shop", "source: {repoURL: 'oci://127.0.0.1:1/shop', path: ., targetRevision: v1}"},
		"several sources": {"REPO", "source: null, sources: [{repoURL: 'REPO', ref: values, targetRevision: main}, {repoURL: 'REPO', path: NAME, targetRevision: main}]"},
	} {
		t.Run(name, func(t *testing.T) {
			w := beside(t).Workload(spec{
				Name: unique("source"), Set: "spec: {template: {spec: {project: NAME, syncPolicy: null, " + row.source + "}}}",
				OnHub: fmt.Sprintf(`{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: NAME, namespace: openshift-gitops},
  spec: {sourceRepos: ['%s'], destinations: [{name: '*', namespace: '*'}]}}`, row.repository),
			}).Plant()
			t.Cleanup(w.Forget)
			w.Eventually("the live Application has been compared", func() error {
				app := w.Application(w.Live())
				return want(app != nil && app.Status.Health.Status == "Healthy", "it is %+v", app)
			})
			w.Watch()
			// A prune needs a source that renders without an error.
			w.Delete(w.East, protectedPVC(w))
			if w.Demote(); row.repository != "REPO" {
				w.Approve(w.Await(needsApproval, "NotInLiveCopy"))
			}
			contains(t, fmt.Sprint(w.AwaitCleaned(byApplication).Status.Preview.Resources), "Deployment", "PersistentVolumeClaim")
		})
	}
}

// protectedPVC waits until Ramen holds east's PVC.
func protectedPVC(w *scenario.Workload) *corev1.PersistentVolumeClaim {
	w.Helper()
	pvc := kube.Named(&corev1.PersistentVolumeClaim{}, w.Namespace, w.Name+"-data")
	w.Eventually("Ramen protects the PVC, and a pod uses it", func() error {
		deployment := kube.Named(&appsv1.Deployment{}, w.Namespace, w.Name)
		return want(w.Exists(w.East, pvc) && slices.Contains(pvc.Finalizers, standin.PVCProtection) &&
			w.Exists(w.East, deployment) && deployment.Status.ReadyReplicas > 0, "its finalizers are %v", pvc.Finalizers)
	})
	return pvc
}

func TestACascadeThatATerminatingPVCStallsIsRescued(t *testing.T) {
	f := beside(t)
	w := f.Orphan(spec{Name: unique("stall"), InGit: `
apiVersion: apps/v1
kind: Deployment
metadata: {name: stays, namespace: NS, annotations: {` + keep + `}}
spec: {selector: {matchLabels: {app: stays}}, template: {metadata: {labels: {app: stays}}, spec: {containers: [{name: app, image: busybox}]}}}`})
	f.Delete(f.East, protectedPVC(w))
	// A prune ignores Delete=false, so it must be told only of the judged Deployment.
	contains(t, w.Demote().AwaitCleaned(byApplication, "stays").Status.MethodReason, "terminating")
}

func TestAPVCInALaterWaveDoesNotStallTheCascade(t *testing.T) {
	w := beside(t).UncrowdedOrphan(spec{Name: unique("wave"), PVC: `metadata: {annotations: {argocd.argoproj.io/sync-wave: "5"}}`})
	protectedPVC(w)
	w.Demote().AwaitCleaned(byDecision)
}

func TestAStalledDeletionNamesTheObjectAndItsFinalizer(t *testing.T) {
	f := beside(t)
	w := f.UncrowdedOrphan(spec{Name: unique("stuck"), InGit: "{apiVersion: v1, kind: ConfigMap, metadata: {name: stuck, namespace: NS}}"})
	stuck := kube.Named(&corev1.ConfigMap{}, w.Namespace, "stuck")
	f.Merge(f.East, stuck, "metadata: {finalizers: [example.com/never]}")
	w.Demote().AwaitReason(v1alpha1.PhaseDeleting, "DeletionStalled", "ConfigMap "+w.Namespace+"/stuck", "example.com/never")
	f.Must(want(f.Exists(f.East, stuck) && slices.Contains(stuck.Finalizers, "example.com/never"), "the finalizer was stripped"))

	f.Merge(f.East, stuck, "metadata: {finalizers: null}")
	w.AwaitCleaned(byDecision)
}

func TestAnApplicationSetThatDoesNotActIsWorkedAround(t *testing.T) {
	f, orphans := alone(t, spec{Name: unique("fallback")}, spec{Name: unique("fallback")})
	neverAdopts, neverDeletes := orphans[0], orphans[1]
	f.StopManagers()
	controller, proxy := f.Hub.Process(sandbox.ApplicationSetController), f.NewProxy()
	t.Cleanup(func() { f.Must(f.Hub.Replace(sandbox.ApplicationSetController, controller.Spec)) })
	down := make(chan struct{})
	crash := sync.OnceFunc(func() { controller.Kill(); close(down) })
	proxy.Intercept(func(w *scenario.Write) {
		if w.Is("DELETE", "/placementdecisions/") {
			crash()
		}
		w.Pass()
	})
	f.RunManager(proxy.Config, "--applicationset-timeout=5s", "--abort-timeout=1s")
	neverDeletes.Demote()
	await(f, "the first decision is withdrawn", down)
	neverAdopts.Demote()

	contains(t, neverDeletes.AwaitCleaned(byApplication).Status.MethodReason, "did not delete")
	contains(t, neverAdopts.AwaitCleaned(byApplication).Status.MethodReason, "did not adopt")
}

func await(f scenario.Fleet, what string, done <-chan struct{}) {
	f.Helper()
	select {
	case <-done:
	case <-time.After(f.Patience()):
		f.Fatalf("waited in vain until %s", what)
	}
}

func TestTheManagersModes(t *testing.T) {
	f, orphans := alone(t, spec{Name: unique("mode")}, spec{Name: unique("mode")})
	w, other := orphans[0], orphans[1]
	late := f.LoseTheRace(spec{Name: unique("late")})
	f.StopManagers()
	w.Demote()
	other.Demote()
	f.Decide(late.Name, 1, "", "west")

	proxy := f.NewProxy()
	proxy.Intercept(func(write *scenario.Write) {
		if write.Is("PATCH", "/applicationsets/") || strings.Contains(write.Path, "/placementdecisions") {
			t.Errorf("report mode wrote %s %s", write.Method, write.Path)
		}
		write.Pass()
	})
	manager := f.RunManager(proxy.Config, "--mode=report")
	contains(t, fmt.Sprint(w.Held(v1alpha1.PhaseReady).Status.Preview.Resources), "PersistentVolumeClaim")
	other.Held(v1alpha1.PhaseReady)
	f.Must(errors.Join(want(f.Application(late.Live()) == nil, "report mode refreshed an ApplicationSet"),
		want(len(logLines(t, manager.Log, "would refresh", late.Name)) == 1, "report mode did not say what it would do")))
	manager.Stop()

	manager = f.RunManager(nil, "--mode=manual", "--method=application", "--expire-after=3s", "--prompt-applicationsets=false")
	w.Held(needsApproval, "ManualMode")
	other.Held(needsApproval, "ManualMode")
	approved := f.Command("", "approve", "--cluster", "east", "--reason", "ManualMode", "--yes")
	contains(t, approved.Stdout, w.Old(), other.Old(), "approved by admin")
	contains(t, w.AwaitCleaned(byApplication).Status.MethodReason, "--method=application")
	f.Eventually("the records have expired", func() error { return want(len(w.Cleanups())+len(other.Cleanups()) == 0, "they have not") })
	contains(t, fmt.Sprint(auditLines(t, manager.Log, w.Old())), `"approvedBy": "admin"`, "ManualMode")
	f.Must(want(f.Application(late.Live()) == nil, "--prompt-applicationsets=false refreshed an ApplicationSet"))
}

// Ramen can do nothing for a workload while our decision exists.
func TestAtMostFourDecisionsExistAtOnce(t *testing.T) {
	var specs []spec
	for range 5 {
		specs = append(specs, spec{Name: unique("four")})
	}
	f, workloads := alone(t, specs...)
	controller := f.Hub.Process(sandbox.ApplicationSetController)
	controller.Signal(syscall.SIGSTOP)
	t.Cleanup(func() { controller.Signal(syscall.SIGCONT) })
	for _, w := range workloads {
		w.Demote()
	}
	exactlyFour := func() error {
		count := 0
		for _, w := range workloads {
			count += len(w.Decisions()) - 1
		}
		return want(count == 4, "there are %d", count)
	}
	f.Eventually("four decisions wait for the ApplicationSet controller", exactlyFour)
	f.Throughout(time.Second, "no fifth comes", exactlyFour)
	controller.Signal(syscall.SIGCONT)
	for _, w := range workloads {
		w.AwaitCleaned(byDecision)
	}
}
