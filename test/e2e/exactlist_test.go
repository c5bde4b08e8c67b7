package e2e

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
)

// The Subscription's agent deletes a CRD, and so every tenant's objects of that kind.
func TestAGitSubscriptionsCRDIsKeptBeforeAnythingGoes(t *testing.T) {
	f := fleet(t)
	f.Use(sandbox.Subscriptions)
	name := unique("ships")
	definition := sandbox.BareCRD(name+".example.com", "v1", "Widget", "widgets")
	w := f.Workload(spec{Name: name, Subscribed: &subscribed{}, InGit: definition})
	t.Cleanup(w.Forget)
	w.Deploy()
	f.Apply(f.East, w.Fill(scenario.AnotherTeamsWidget))
	survives := w.Keeps(f.East, scenario.AnotherTeamsWidget)
	w.CoOwn().MoveTo(f.West)
	w.Watch()
	w.AwaitReason(blocked, "SharedResource", "widgets."+name, "do-not-delete=true")
	f.Must(w.Intact(f.East))

	crd := w.Objects()[2]
	f.Merge(f.East, crd, scenario.DoNotDelete("true"))
	w.AwaitCleanedByAgent(crd.GetName())
	f.Must(survives())
}

func unreplicatedPVC(namespace, name string) string {
	return "\n---\n{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: " + name + ", namespace: " + namespace + ", labels: {app: none}}, " + pvcSpec + "}"
}

// Each of these was once deleted with no approval, or while it was shown as staying.
func TestWhatAToolWouldTakeAlongIsListedAndAsksFirst(t *testing.T) {
	t.Parallel()
	const elsewhere = "\n---\n{apiVersion: v1, kind: Namespace, metadata: {name: NS-more}}"
	cache, helm := unreplicatedPVC("NS", "cache"), &subscribed{Helm: true}
	for name, row := range map[string]struct {
		spec spec
		// child is in Git, for the child deployer. mark is put on the PVC on the cluster alone.
		child, mark string
		atRisk      string
		reasons     []string
	}{
		"a child Subscription's PVC":                  {spec: spec{Subscribed: &subscribed{}, InGit: scenario.ChildSubscription}, child: cache, atRisk: cache},
		"a child Application's PVC in the pull model": {spec: spec{Pull: true, InGit: scenario.ChildApplication}, child: cache, atRisk: cache},
		"a child Application's PVC in the push model": {spec: spec{InGit: scenario.ChildApplication}, child: cache, atRisk: cache, reasons: []string{"DeletionGuarded"}},
		"a chart's ClusterRole, and its PVC in a second namespace": {
			spec:   spec{Subscribed: helm, InGit: scenario.ClusterRole + unreplicatedPVC("NS-more", "cache")},
			atRisk: scenario.ClusterRole + unreplicatedPVC("NS-more", "cache"), reasons: []string{"ClusterScopedResource"},
		},
		"a PVC with Helm's keep on the cluster alone": {spec: spec{Subscribed: helm, InGit: cache}, atRisk: cache, mark: "metadata: {annotations: {helm.sh/resource-policy: keep}}"},
		"a PVC with do-not-delete in capitals":        {spec: spec{Subscribed: &subscribed{}, InGit: cache}, atRisk: cache, mark: scenario.DoNotDelete("True")},
	} {
		t.Run(name, func(t *testing.T) {
			f, s := withDeliveries(beside(t)), row.spec
			s.Name = unique("exact")
			w := f.Abandonable(s, row.child)
			f.Apply(f.East, w.Fill(elsewhere))
			f.Apply(f.West, w.Fill(elsewhere))
			w.Deploy().AwaitObjects(row.atRisk)
			if row.mark != "" {
				f.Merge(f.East, pvcOf(w, "cache"), row.mark)
			}
			survives := w.Keeps(f.East, row.atRisk)
			w.Abandon()
			want := slices.Sorted(slices.Values(append(row.reasons, "UnreplicatedVolume")))
			asks := w.AwaitCleanup(fmt.Sprint("asking for ", want), func(c *v1alpha1.FailoverCleanup) bool {
				return c.Status.Phase == needsApproval && slices.Equal(scenario.ReasonNames(c.Status.Reasons), want)
			})
			contains(t, fmt.Sprint(asks.Status.Preview.Resources), "/cache")
			f.Must(survives())

			w.ApproveUntilCleaned()
			f.Eventually("what was listed has gone", func() error { return scenario.Want(survives() != nil, "it is there") })
		})
	}
}

// The real tools deploy and delete each. The deletion audit then holds the list to what happened, in both directions.
func TestGeneratedWorkloadsLoseExactlyWhatIsListed(t *testing.T) {
	const batch = 10
	f := fleet(t)
	f.Use(sandbox.PullModel, sandbox.Subscriptions)
	t.Cleanup(func() {
		f.TrackBy(f.Hub, cmp.Or(f.UsualTracking(), "null"))
		f.TrackBy(f.East, cmp.Or(f.UsualTracking(), "null"))
	})
	for first := 0; first < rounds(20, 500); first += batch {
		tracking := []string{"annotation", "label", "annotation+label"}[first/batch%3]
		f.TrackBy(f.Hub, tracking)
		f.TrackBy(f.East, tracking)
		var all sync.WaitGroup
		for seed := first; seed < first+batch; seed++ {
			all.Go(func() {
				t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
					tellOutcome(t)
					scenario.Generate(uint64(seed), unique("made")).Play(f.In(t))
				})
			})
		}
		all.Wait()
	}
}
