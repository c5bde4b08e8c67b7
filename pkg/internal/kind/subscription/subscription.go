// Package subscription is the kind of workload that an ACM Subscription deploys, from Git or from a Helm repository.
package subscription

import (
	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/cluster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/kind"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/kind/deployers"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/lists"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/subscription"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/workload"
)

// Kind implements kind.Kind.
type Kind struct{ kind.DeployerDeletion }

func init() { kind.Register(Kind{}) }

// Traits implements judge.Kind. The DRPC is a tenant's, who has no say over what the whole cluster uses.
func (Kind) Traits() judge.Traits {
	return judge.Traits{
		Name: v1alpha1.KindSubscription, NeedsHome: true, Delivered: true, NeverStanding: []string{judge.ClusterScopedResource},
		HowToKeep: func(o v1alpha1.FoundObject) string { return deployers.HowToKeep(subscription.Kind, o) },
	}
}

// Derive implements kind.Kind. Each Subscription that follows the DRPC's placement is a workload.
func (Kind) Derive(hub kind.Hub, p workload.Protection) (workloads []*workload.Workload, _ error) {
	namespace, name := ramen.PlacementOf(p.DRPC)
	placementKind := subscription.RuleKind
	if p.Placement != nil {
		placementKind = "Placement"
	}
	for _, s := range kube.ByKey(hub.SubscriptionsFollowing(name)) {
		if s.Namespace != namespace || !s.Follows(placementKind, name) || ramen.IsDiscovered(p.DRPC) {
			continue
		}
		w := workload.New(p, v1alpha1.KindSubscription, s.Name, subscription.Kind.Kind, kube.Key(s))
		for q, site := range map[*v1alpha1.Question]workload.Site{&w.Question: p.Old, &w.HomeQuestion: p.Home} {
			q.Application, q.DeployerNamespace, q.Namespaces, q.VolumeGroup = s.NameOn(site.Cluster), namespace, []string{namespace}, p.VRG(namespace)
		}
		w.Moving = p.IsWithdrawnForRelocation()
		if kube.OptsOut(s.Annotations) {
			w.OptOuts = []string{"Subscription " + kube.Key(s)}
		}
		workloads = append(workloads, w)
	}
	return workloads, nil
}

// Interest implements kind.Kind. What Helm installed carries no mark of the Subscription's.
func (Kind) Interest(interest cluster.Interest, _ v1alpha1.Question) cluster.Interest {
	interest.Untracked, interest.Scopes = true, true
	return interest
}

// Locate implements kind.Kind.
func (Kind) Locate(c *cluster.Cluster, lookup cluster.Lookup) *cluster.Copy {
	s, ref := deployers.NewSearch(c, lookup), kind.DeployerIn(lookup.Question, subscription.Kind)
	local := c.Get(ref)
	if local != nil {
		s.Found.SetDeployer(local)
	}
	subscribed := s.AddSubscribed(ref, nil)
	s.Follow()
	if deployer := s.Found.Deployer; deployer != nil {
		deployer.Listed, deployer.Health = subscribed.Listed, healthOf(local, subscribed)
		deployer.Resources = kube.Sorted(kube.Filter(subscribed.Resources, func(ref kube.Ref) bool { return lookup.Live || s.Found.Goes(ref) }))
	}
	s.Found.AddLeftPVCs()
	s.Found.AddLocalNeighbours(nil)
	return s.Found
}

func healthOf(local *cluster.Object, subscribed deployers.Subscribed) string {
	switch phase := cluster.BodyOf[subscription.Subscription](local).Status.Phase; {
	case subscribed.Failed:
		return "Failed"
	case phase == "Subscribed" && subscribed.Listed:
		return judge.Healthy
	default:
		return phrase.Clip(phase, 256)
	}
}

// Plan implements judge.Kind.
func (Kind) Plan(f *judge.Facts) lists.List { return kind.DeployerPlan(f) }

// LiveCopy implements judge.Kind.
func (Kind) LiveCopy(f *judge.Facts) judge.LiveCopy {
	return kind.DeployerLiveCopy(f, subscription.Kind.Kind, func(ref kube.Ref) kube.Ref { return ref })
}

// Method implements judge.Kind.
func (Kind) Method(*judge.Facts, *judge.Verdict) (v1alpha1.Method, string) {
	return v1alpha1.MethodAgent, ""
}

// Rules implements judge.Kind.
func (Kind) Rules() []judge.Rule {
	return kind.DeployerRules(subscription.Kind.Kind, func(f *judge.Facts, local kube.Ref) string { return f.Kubectl("delete", local) })
}
