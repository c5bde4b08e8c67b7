package e2e

import (
	"errors"
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/test/kube"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
)

type subscribed = scenario.Subscribed

func configMap(name, annotations string) string {
	return fmt.Sprintf("\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, namespace: NS, annotations: {%s}}}\n", name, annotations)
}

// Nothing here is planted.
func TestPullModelAndSubscriptionsThroughAHubLoss(t *testing.T) {
	t.Parallel()
	older, newer := shared.RamenVersions()[0], anyFleet(t).NewestRamen()
	// After the restore, newer Ramen retains east, so the new hub owns the copy too for a while.
	for name, story := range map[string]struct {
		spec     spec
		failover scenario.Moment
	}{
		"pull model, failed over before the hub loss": {spec{Pull: true, Version: older}, scenario.EastIsLost},
		"pull model, failed over after the restore":   {spec{Pull: true, Version: newer}, scenario.HubIsRestored},
		"two Subscriptions from Git":                  {spec{Subscribed: &subscribed{Second: configMap("second", "")}, Version: newer}, scenario.HubIsRestored},
		"a Subscription on a PlacementRule":           {spec{Subscribed: &subscribed{ByRule: true}, Version: older}, scenario.HubIsRestored},
		"a Subscription from a Helm repository":       {spec{Subscribed: &subscribed{Helm: true}, Version: newer}, scenario.EastIsLost},
	} {
		t.Run(name, func(t *testing.T) {
			story.spec.Name = unique("lost")
			w := withDeliveries(inDisaster(t)).Workload(story.spec)
			t.Cleanup(w.Forget)
			foreseen := w.Deploy().Forecast()
			w.Must(want(foreseen.Verdict == v1alpha1.PhaseReady, "check foresaw %+v", foreseen))
			contains(t, fmt.Sprint(foreseen.Warnings), "the eviction period is an hour or less")
			failOverAt(w, story.failover)
			w.Until(scenario.HubIsRestored)
			w.AwaitFailedOver()
			w.AwaitRunningOn(w.West)
			w.Watch()
			w.Until(scenario.EastIsBack)

			cleanup := w.AwaitCleanedByAgent()
			checkRecord(t, w, cleanup)
			w.Must(want(cleanup.Spec.Kind == foreseen.Kind, "check foresaw the kind %s", foreseen.Kind))
			w.AwaitMended()
			w.CheckInvariants()
			if !w.Pull && w.Subscribed.Helm {
				// The old HelmRelease stays for a minute, and would uninstall a copy that came back within it.
				if !soak {
					return
				}
				release := kube.Untyped(scenario.SubscriptionKind.GroupVersion().WithKind("HelmRelease"), w.Namespace, w.Name)
				w.Eventually("the HelmRelease is gone", func() error { return want(!w.Exists(w.East, release), "it is not") })
			}
			failBack(w)
		})
	}
}

func checkRecord(t *testing.T, w *scenario.Workload, cleanup *v1alpha1.FailoverCleanup) {
	t.Helper()
	kind := v1alpha1.KindSubscription
	if w.Pull {
		kind = v1alpha1.KindPullApplicationSet
	}
	w.Must(want(cleanup.Spec.Kind == kind && len(cleanup.Status.History) == 1, "it is of kind %q, with the records %+v", cleanup.Spec.Kind, cleanup.Status.History))
	var recorded []string
	for _, o := range cleanup.Status.History[0].Objects {
		recorded = append(recorded, o.String())
		w.Must(want(o.UID != "" || o.Kind == "HelmRelease", "%s is recorded with no UID", o.Resource))
	}
	contains(t, fmt.Sprint(recorded), w.Fill("Deployment NS/NAME"), w.Fill("PersistentVolumeClaim NS/NAME-data"))
}

// failBack shows that the lost hub's AppliedManifestWork, which still lists the old copy, is in the way of nothing.
func failBack(w *scenario.Workload) {
	w.Helper()
	w.Must(want(len(w.LostWorks(w.East, w.WorkPrefix(w.East))) > 0, "the lost hub's AppliedManifestWork is gone"))
	w.Seen.HomeMoves()
	w.MoveTo(w.East)
	uids := func() (all string) {
		for _, o := range append(w.Objects(), w.Delivered(w.East)...) {
			w.Exists(w.East, o)
			all += fmt.Sprintln(o.GetName(), o.GetUID(), o.GetDeletionTimestamp())
		}
		return all
	}
	before := uids()
	w.Eventually("west's copy is gone", func() error {
		return want(!w.Exists(w.West, w.Objects()[1]), "it is not: %+v", w.Reversed().Cleanups())
	})
	w.Evict(w.East, w.WorkPrefix(w.East))
	w.Throughout(time.Second, "its eviction takes nothing of the new copy", func() error { return want(uids() == before, "it went from\n%sto\n%s", before, uids()) })
}

// Each of these has the lost hub's AppliedManifestWork planted, or none.
func TestPullModelAndSubscriptionVerdicts(t *testing.T) {
	t.Parallel()
	for name, play := range map[string]func(*testing.T, scenario.Fleet){
		"an ordinary pull-model failover is left alone":   leftAlone(spec{Pull: true}, deleteApplication),
		"an ordinary Subscription failover is left alone": leftAlone(spec{Subscribed: &subscribed{}}, deleteSubscription),
		"a pull-model orphan shows everywhere":            showsEverywhere(spec{Pull: true}, v1alpha1.KindPullApplicationSet),
		"a Subscription's orphan shows everywhere":        showsEverywhere(spec{Subscribed: &subscribed{}}, v1alpha1.KindSubscription),
		"from Git, do-not-delete stays": func(_ *testing.T, f scenario.Fleet) {
			f.Stranded(spec{Name: unique("git"), Subscribed: &subscribed{}, InGit: configMap("precious", `apps.open-cluster-management.io/do-not-delete: "true"`)}).
				Release().AwaitCleanedByAgent("precious")
		},
		"from Helm, only Helm's keep stays": func(t *testing.T, f scenario.Fleet) {
			cleanup := f.Stranded(spec{Name: unique("helm"), Subscribed: &subscribed{Helm: true}, InGit: configMap("precious", "helm.sh/resource-policy: keep") +
				configMap("ignored", `apps.open-cluster-management.io/do-not-delete: "true"`)}).Release().AwaitCleanedByAgent("precious")
			contains(t, fmt.Sprint(cleanup.Status.Preview.Resources), "/ignored")
			contains(t, fmt.Sprint(cleanup.Status.Preview.Retained), "/precious")
		},
		"a local Application with no finalizer needs approval": func(_ *testing.T, f scenario.Fleet) {
			w := f.Stranded(spec{Name: unique("guard"), Pull: true})
			f.Merge(f.East, w.Delivered(f.East)[0], "metadata: {finalizers: null}")
			w.Approve(w.Release().Held(needsApproval, "DeletionGuarded", "EvictionPending"))
			w.AwaitCleanedByAgent()
		},
		"a local Application that no hub delivered is not ours": func(t *testing.T, f scenario.Fleet) {
			w := f.Stranded(spec{Name: unique("foreign"), Pull: true})
			f.Merge(f.East, w.Delivered(f.East)[0], "metadata: {ownerReferences: null}")
			contains(t, messages(w.Release().Held(blocked, "PullModel")), "kubectl", w.Old())
			f.Must(w.AgentHasNoRight())
		},
		"an eviction that comes first ends the clean-up": func(_ *testing.T, f scenario.Fleet) {
			w := f.Stranded(spec{Name: unique("evicted"), Pull: true})
			f.AwaitText("the held clean-up", func() string { return fmt.Sprint(w.Cleanups()[0].Status.Reasons) }, "appliedManifestWorkEvictionGracePeriod")
			f.Evict(f.East, w.WorkPrefix(f.East))
			cleanup := w.AwaitCleanup("finished", func(c *v1alpha1.FailoverCleanup) bool { return c.Status.Phase.Finished() })
			f.Must(errors.Join(want(len(cleanup.Status.History) == 0, "it claims the deletion: %+v", cleanup.Status.History), w.AgentHasNoRight()))
		},
		"a cascade that a terminating PVC holds says what to delete": func(_ *testing.T, f scenario.Fleet) {
			w := f.Stranded(spec{Name: unique("stuck"), Pull: true, PVC: `metadata: {annotations: {argocd.argoproj.io/sync-wave: "1"}}`})
			terminating(w.Release())
			f.AwaitText("the agent's word on the order", func() string { return fmt.Sprint(eastsInventory(w).Status.Order) }, w.Fill("delete Deployment NS/NAME by hand"))
			f.Delete(f.East, w.Objects()[1])
			w.AwaitCleanedByAgent()
		},
	} {
		t.Run(name, func(t *testing.T) { play(t, withDeliveries(beside(t))) })
	}
}

// leftAlone has the work agent be late, so that the old copy looks like an orphan for longer than a report takes.
func leftAlone(s spec, removal write) func(*testing.T, scenario.Fleet) {
	return func(_ *testing.T, f scenario.Fleet) {
		s.Name = unique("usual")
		w := f.Workload(s)
		f.Cleanup(w.Forget)
		local := w.Deploy().Delivered(f.East)[0]
		lift := refuse(f, f.East, w.Name, removal)
		w.FailOver(f.West)
		f.AwaitText("east's roster", func() string {
			roster := kube.Named(&corev1.ConfigMap{}, "east", v1alpha1.RosterName)
			f.Exists(f.Hub, roster)
			return roster.Data["roster.json"]
		}, `"application":"`+local.GetName()+`"`)
		doesNothing := func() error {
			return errors.Join(want(len(w.Cleanups()) == 0, "it opened %+v", w.Cleanups()), want(f.Exists(f.East, local), "the old copy has gone"))
		}
		f.Throughout(3*time.Second, "the add-on does nothing", doesNothing)

		lift()
		f.Eventually("the work agent has removed the old copy", func() error { return want(!f.Exists(f.East, local), "it has not") })
		w.AwaitRunningOn(f.West)
		w.AwaitMended()
		f.Must(errors.Join(want(len(w.Cleanups()) == 0, "the add-on opened %+v", w.Cleanups()), w.AgentHasNoRight()))
	}
}

func showsEverywhere(s spec, kind v1alpha1.WorkloadKind) func(*testing.T, scenario.Fleet) {
	return func(t *testing.T, f scenario.Fleet) {
		s.Name = unique("shown")
		w := f.Stranded(s)
		cleanup, local := w.Held(needsApproval, "ManualMode", "EvictionPending"), w.Delivered(f.East)[0].GetName()
		f.AwaitText("the add-on's status", func() string { return fmt.Sprint(f.AddOn(f.East).Status.Conditions) }, local)
		f.AwaitText("the OrphanedWorkloads", func() string {
			var records v1alpha1.OrphanedWorkloadList
			f.Must(f.East.List(t.Context(), &records))
			return fmt.Sprint(records.Items)
		}, w.Fill("PersistentVolumeClaim NS/NAME-data"))
		contains(t, f.Command("", "status", "-A", "-o", "yaml").Stdout, cleanup.Name)
		contains(t, f.Command("", "explain", cleanup.Name, "-n", cleanup.Namespace).Stdout, w.Fill("Deployment NS/NAME"), "ManualMode")
		contains(t, f.Command("", "scan", "-o", "json", "--hub", "context:hub", "--cluster", "east=context:east", "--cluster", "west=context:west").Stdout,
			`"application": "`+local+`"`, `"kind": "`+string(kind)+`"`)

		bystander := kube.Named(&corev1.ConfigMap{}, w.Namespace, "bystander")
		f.Must(f.East.Create(t.Context(), bystander))
		f.Must(want(f.Command("", "approve", cleanup.Name, "-n", cleanup.Namespace, "--yes").Code == 0, "approve failed"))
		record := w.AwaitCleanedByAgent().Status.History[0]
		f.Must(errors.Join(want(record.Approval != nil && record.Approval.By == "admin", "the record has the approval %+v", record.Approval),
			want(f.Exists(f.East, bystander), "a bystander was deleted")))
	}
}

// terminating waits until the agent has deleted the local Application, which a frozen Argo CD then holds.
func terminating(w *scenario.Workload) {
	w.Helper()
	local := w.Delivered(w.East)[0]
	w.Eventually("the agent has deleted the local Application", func() error {
		return want(w.Exists(w.East, local) && local.GetDeletionTimestamp() != nil, "the clean-ups are %+v", w.Cleanups())
	})
}
