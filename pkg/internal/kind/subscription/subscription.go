// Package subscription is the kind of workload that an ACM Subscription deploys, from Git or from a Helm repository.
package subscription

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/cluster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/kind"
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
		Keep:   "To keep an object, annotate it there with " + subscription.KeepAnnotation + "=true, or if it is from a Helm repository with helm.sh/resource-policy=keep.",
		Disown: "annotate it with " + subscription.KeepAnnotation + "=true",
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
		if kube.OptsOut(s.Annotations) {
			w.OptOuts = []string{"Subscription " + kube.Key(s)}
		}
		workloads = append(workloads, w)
	}
	return workloads, nil
}

// Interest implements kind.Kind. What Helm installed carries no mark of the Subscription's.
func (Kind) Interest(interest cluster.Interest, _ v1alpha1.Question) cluster.Interest {
	interest.Untracked = true
	return interest
}

// Locate implements kind.Kind.
func (Kind) Locate(c *cluster.Cluster, lookup cluster.Lookup) *cluster.Copy {
	found := c.NewCopy(lookup)
	// On the hub itself the list has the name of the hub's Subscription, and objects may name either.
	names := slices.Compact([]string{lookup.Application, strings.TrimSuffix(lookup.Application, subscription.LocalSuffix)})
	named := func(kind schema.GroupKind, name string) *cluster.Object {
		return c.Get(kube.Ref{Group: kind.Group, Kind: kind.Kind, Namespace: lookup.DeployerNamespace, Name: name})
	}
	var own []string
	var candidates []*cluster.Object
	var list *cluster.Object
	for _, name := range names {
		key := lookup.DeployerNamespace + "/" + name
		own, list = append(own, key), cmp.Or(list, named(subscription.StatusKind, name))
		// The hub's ManifestWork marks the Subscription's own Namespace too, and never deletes it. Only a listed one goes.
		candidates = append(candidates, kube.Filter(c.Hosted(key), func(o *cluster.Object) bool { return !o.Is(kube.Namespace) })...)
	}
	installed := installedBy(c, lookup)
	if local := named(subscription.Kind, lookup.Application); local != nil {
		for _, ref := range describe(found.SetDeployer(local), local, list) {
			if o := c.Get(ref); o != nil {
				candidates = append(candidates, o)
			}
		}
	}
	if lookup.Live && found.Deployer != nil {
		// After the Subscription's agent has restarted, its list may have the HelmRelease alone.
		for o := range installed {
			if !o.Terminating {
				found.Deployer.Resources = append(found.Deployer.Resources, o.Ref)
			}
		}
		found.Deployer.Resources = kube.Sorted(found.Deployer.Resources)
	}
	for _, o := range slices.Concat(candidates, slices.Collect(maps.Keys(installed))) {
		ours := slices.Contains(own, o.Hosting) || installed[o]
		switch {
		case o.Is(subscription.Kind) && o.Name == lookup.Application, o.Is(subscription.StatusKind):
		case o.FromHelm && o.HelmKeep, !o.FromHelm && !installed[o] && (o.DoNotDelete || o.Hosting != "" && !ours):
			found.Add(o, v1alpha1.MarkKept)
		case o.Is(subscription.ReleaseKind) && o.Terminating:
			// It outlasts its objects by up to a minute.
			found.Add(o)
		case ours && !c.IsDestination(o) && (lookup.Pinned || !o.Terminating):
			found.Add(o, v1alpha1.MarkEvidence)
		default:
			found.Add(o)
		}
	}
	found.AddOwnedPVCs()
	found.AddLocalNeighbours(nil)
	return found
}

// installedBy gives the HelmReleases that the Subscription owns or owned, and what those own. That has no mark of the
// Subscription's, and is on no list once the Subscription has gone.
func installedBy(c *cluster.Cluster, lookup cluster.Lookup) map[*cluster.Object]bool {
	ownedBy := func(kind schema.GroupKind, name string) []*cluster.Object {
		return kube.Filter(c.In(lookup.DeployerNamespace), func(o *cluster.Object) bool {
			return slices.ContainsFunc(o.Owners, func(owner cluster.Owner) bool { return owner.GroupKind == kind && owner.Name == name })
		})
	}
	installed := map[*cluster.Object]bool{}
	for _, release := range ownedBy(subscription.Kind, lookup.Application) {
		if release.Is(subscription.ReleaseKind) {
			installed[release] = true
			for _, o := range ownedBy(subscription.ReleaseKind, release.Name) {
				installed[o] = true
			}
		}
	}
	return installed
}

// describe fills in the list and the health of a local Subscription, whose SubscriptionStatus may be nil.
func describe(deployer *v1alpha1.Deployer, local, status *cluster.Object) []kube.Ref {
	deployer.Health = phrase.Clip(cluster.BodyOf[subscription.Subscription](local).Status.Phase, 256)
	if status == nil {
		return nil
	}
	listed, failed := cluster.BodyOf[subscription.Status](status).Listed()
	deployer.Resources, deployer.Listed = listed, len(listed) > 0
	if failed {
		deployer.Health = "Failed"
	} else if deployer.Health == "Subscribed" {
		deployer.Health = judge.Healthy
	}
	return listed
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
