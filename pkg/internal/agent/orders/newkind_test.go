package orders

import (
	"testing"
	"testing/synctest"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/cluster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/command/scan"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/orphans"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/kind"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/lists"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/removal"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/removal/methods"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/snapshot"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/workload"
)

// bundle is a kind that exists only here, made as "Adding a kind" in docs/architecture.md says. Its DRPC names it in
// an annotation, and its copy is all that has that name in the label app.
type bundle struct{}

const bundleKind, bundleAnnotation = v1alpha1.WorkloadKind("Bundle"), "example.com/bundle"

func init() { kind.Register(bundle{}) }

func (bundle) Traits() judge.Traits { return judge.Traits{Name: bundleKind, NeedsHome: true} }

func (bundle) Derive(_ kind.Hub, p workload.Protection) ([]*workload.Workload, error) {
	name := p.DRPC.Annotations[bundleAnnotation]
	if name == "" {
		return nil, nil
	}
	w := workload.New(p, bundleKind, name, string(bundleKind))
	for _, q := range []*v1alpha1.Question{&w.Question, &w.HomeQuestion} {
		q.Namespaces, q.VolumeGroup = []string{name}, p.VRG(name)
	}
	return []*workload.Workload{w}, nil
}

func (bundle) Interest(interest cluster.Interest, _ v1alpha1.Question) cluster.Interest {
	interest.Untracked = true
	return interest
}

func (bundle) Locate(c *cluster.Cluster, lookup cluster.Lookup) *cluster.Copy {
	found := c.NewCopy(lookup)
	for _, o := range c.In(lookup.Namespaces[0]) {
		if o.Labels.Get("app") == lookup.Application && cluster.IsWatched(kube.KindOf(o.Ref)) {
			found.Add(o, v1alpha1.MarkEvidence)
		}
	}
	return found
}

func (bundle) Plan(f *judge.Facts) lists.List {
	if !f.OldCopy.Known() {
		return lists.List{}
	}
	return lists.Union(lists.OfTool(nil, nil), f.OldCopy.Objects, lists.Anything)
}

func (bundle) LiveCopy(f *judge.Facts) judge.LiveCopy {
	atHome := kube.Set(lists.Refs(f.HomeCopy.With(v1alpha1.MarkEvidence)))
	return judge.LiveCopy{Known: f.HomeCopy.Known(), Absent: kind.EmptyHome(f), Health: judge.NoHealth, Has: func(ref kube.Ref) bool { return atHome[ref] }}
}

func (bundle) Rules() []judge.Rule { return nil }

func (bundle) Method(*judge.Facts, *judge.Verdict) (v1alpha1.Method, string) {
	return v1alpha1.MethodAgent, ""
}

func (bundle) Targets(_ *judge.Facts, list *lists.List) (targets []v1alpha1.Target) {
	for _, o := range list.Delete {
		targets = append(targets, v1alpha1.Target{Resource: o.Resource, UID: o.UID})
	}
	return targets
}

func (bundle) MayTarget(q v1alpha1.Question, ref kube.Ref) bool {
	return ref.Namespace == q.Namespaces[0] && cluster.IsWatched(kube.KindOf(ref))
}

func (bundle) Verbs(kube.Ref) []string { return []string{"delete"} }

func (bundle) Objection(*kind.Spot) string { return "" }

func (bundle) Steps(s *kind.Spot) ([]kind.Step, string) { return kind.DeleteEach(s.Left), "" }

// bundleFacts derives the bundle from a case's hub, and has both clusters answer.
func bundleFacts(r *rig) *judge.Facts {
	file := func(site string) snapshot.Path {
		return snapshot.Path("../../../../test/cases/discovered/" + site + ".yaml")
	}
	saved, err := snapshot.ReadHub(r.t.Context(), file("hub"), index.Workloads)
	r.must(err)
	drpc := index.All[*ramen.DRPC](saved)[0]
	drpc.Annotations[bundleAnnotation], drpc.Spec.ProtectedNamespaces = "ledger", nil
	workloads, gaps := orphans.Derive(saved.View(), drpc)
	if len(workloads) != 1 || len(gaps) > 0 || !workloads[0].Departed {
		r.t.Fatalf("the hub has the workloads %+v, and the gaps %v", workloads, gaps)
	}
	clusters := map[string]*cluster.Cluster{}
	for _, site := range []string{"east", "west"} {
		clusters[site], _, err = snapshot.ReadCluster(r.t.Context(), file(site), orphans.InterestIn(workloads[0].Question))
		r.must(err)
	}
	facts := scan.FactsOf(saved.View(), workloads[0], clusters)
	facts.Offline, facts.OldCopy.Current, facts.HomeCopy.Current = false, true, true
	return &facts
}

func TestANewKindIsJudgedOrderedGrantedAndDeletedWithNoChangeElsewhere(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, "discovered")
		facts := bundleFacts(r)
		verdict := judge.Workload(*facts)
		r.assignment.Spec.Question = facts.Question
		h := newFakeHub(r)
		method := methods.New(h.method.Hub, nil).Named(verdict.Method)
		if verdict.Permit(nil) == nil || !method.Serves(bundleKind) {
			t.Fatalf("the verdict is %+v", verdict)
		}
		h.job.Facts = facts
		r.must(method.Commit(t.Context(), h.job, verdict.Permit(nil)))
		h.grant()
		h.applyGrant()
		r.boot()
		h.talk()
		r.expect(done, "", "settings", "ledger", "ledger-data")

		h.talk()
		h.grant()
		if h.applyGrant(); method.Stage(h.job) != removal.Finished || len(*h.lent.Load()) > 0 {
			t.Errorf("the stage is %d, and the agent keeps %v", method.Stage(h.job), *h.lent.Load())
		}
	})
}
