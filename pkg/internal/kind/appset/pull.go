package appset

import (
	"fmt"
	"strings"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/cluster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/kind"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/kind/deployers"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/lists"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/workload"
)

// Pull is the kind whose Application a ManifestWork carried to the cluster, for the cluster's own Argo CD to run.
type Pull struct{ kind.DeployerDeletion }

func init() { kind.Register(Pull{}) }

// Traits implements judge.Kind.
func (Pull) Traits() judge.Traits {
	return judge.Traits{Name: v1alpha1.KindPullApplicationSet, HowToKeep: howToKeep, NeedsHome: true, Delivered: true}
}

// Derive implements kind.Kind.
func (Pull) Derive(hub kind.Hub, p workload.Protection) ([]*workload.Workload, error) {
	return derive(hub, p, v1alpha1.KindPullApplicationSet)
}

// Interest implements kind.Kind. Any label may be the one that the cluster's own Argo CD tracks by.
func (Pull) Interest(interest cluster.Interest, _ v1alpha1.Question) cluster.Interest {
	interest.Untracked = true
	return interest
}

// Locate implements kind.Kind.
func (Pull) Locate(c *cluster.Cluster, lookup cluster.Lookup) *cluster.Copy {
	s := deployers.NewSearch(c, lookup)
	local := c.Get(kind.DeployerIn(lookup.Question, argocd.ApplicationKind.GroupKind()))
	if local != nil {
		addLocal(s, local)
	} else {
		tracker := deployers.Tracker{Name: lookup.Application, Tracking: c.Tracking(lookup.DeployerNamespace)}
		if len(c.Carrying(tracker.Name)) == 0 {
			// It may have stood outside its Argo CD's namespace.
			tracker.Name = argocd.InstanceName(lookup.DeployerNamespace, tracker.Name, "elsewhere")
		}
		s.AddTracked(tracker)
	}
	s.Follow()
	s.Found.AddLeftPVCs()
	s.Found.AddLocalNeighbours(local)
	return s.Found
}

func addLocal(s *deployers.Search, local *cluster.Object) {
	app, deployer := cluster.BodyOf[argocd.Application](local), s.Found.SetDeployer(local)
	deployer.Listed, deployer.DeleteHooks = len(app.Status.Resources) > 0, app.HasDeleteHooks()
	deployer.Health, deployer.Guard = phrase.Clip(app.Status.Health.Status, 256), phrase.Clip(guardOf(app, local.Terminating), 256)
	s.AddTracked(s.TrackerOf(app))
	if deployer.Resources = s.AddListedBy(app, s.TrackerOf(app)); s.Lookup.Live {
		deployer.Resources = app.Deploys()
	}
}

// guardOf names every guard that deleting would lift, so that an approval of one covers no other. Argo CD itself takes
// the finalizer off when its cascade has ended.
func guardOf(app *argocd.Application, terminating bool) string {
	var guards []string
	if guard := app.DeletionGuard(); guard != "" {
		guards = append(guards, guard)
	}
	if !argocd.Cascades(app.Finalizers) && !terminating {
		guards = append(guards, "lacks the finalizer "+argocd.CascadeFinalizer+", so its objects were meant to outlive it")
	}
	return strings.Join(guards, ", and ")
}

// Plan implements judge.Kind.
func (Pull) Plan(f *judge.Facts) lists.List { return kind.DeployerPlan(f) }

// LiveCopy implements judge.Kind. The hub's Application has no list, and its health can rest at Progressing.
func (Pull) LiveCopy(f *judge.Facts) judge.LiveCopy {
	return kind.DeployerLiveCopy(f, argocd.ApplicationKind.Kind, Of(f.Workload).atHome)
}

// Method implements judge.Kind.
func (Pull) Method(*judge.Facts, *judge.Verdict) (v1alpha1.Method, string) {
	return v1alpha1.MethodAgent, ""
}

// Rules implements judge.Kind.
func (Pull) Rules() []judge.Rule {
	return append(kind.DeployerRules(argocd.ApplicationKind.Kind, deleteLocalApplication),
		judge.Rule{Verdict: v1alpha1.PhaseWaiting, Reason: judge.NoLiveDecision, Check: stillOnTheHub, Stops: true},
		judge.Rule{Verdict: v1alpha1.PhaseNeedsApproval, Reason: judge.DeletionGuarded, Check: setGuarded})
}

// While the hub has an Application for the old cluster, it is carried there again.
func stillOnTheHub(c *judge.Case) judge.Result {
	d := Of(c.Workload)
	switch {
	case d.OldApplication == nil || d.OldTarget == c.Home.Name:
		return judge.Pass
	case Leftover(c.Workload) == nil:
		return judge.Fail("The hub still has Application %s for %s. The clean-up goes on when that is gone.", kube.Key(d.OldApplication), c.Old.Name)
	}
	return kind.ByHand(judge.Fail("The hub still has Application %s for %s, and nothing will delete it.", kube.Key(d.OldApplication), c.Old.Name),
		fmt.Sprintf("`kubectl delete -n %s %s %s`", phrase.Shell(d.OldApplication.Namespace), argocd.Applications, phrase.Shell(d.OldApplication.Name)))
}
