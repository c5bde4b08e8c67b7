// Package kind says what a kind of workload must provide, and holds what several kinds share. A kind is pure: it
// claims a DRPC, derives its workloads, finds their copies on a cluster, adds rules, and says how to delete.
// Each has a package below.
package kind

import (
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/cluster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/subscription"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/workload"
)

// Kind is one kind of workload.
type Kind interface {
	judge.Kind
	// Derive gives the workloads that it has positive evidence of. It gives an error for one that it claims, but cannot name.
	Derive(Hub, workload.Protection) ([]*workload.Workload, error)
	// Interest adds what a question needs kept of a cluster.
	Interest(cluster.Interest, v1alpha1.Question) cluster.Interest
	// Locate finds a workload's copy on a cluster.
	Locate(*cluster.Cluster, cluster.Lookup) *cluster.Copy
}

// Hub looks objects up on the hub, be that a cache, the API server or a folder of files. What is absent is nil.
// An implementation that can fail keeps the error for its caller, who must then discard the result.
type Hub interface {
	Cluster(name string) *ocm.Cluster
	// ClustersAt gives the ManagedClusters that have a name, or list an address.
	ClustersAt(address string) []*ocm.Cluster
	Placement(namespace, name string) *ocm.Placement
	// Decisions gives the decisions in a namespace that the generator reads.
	Decisions(namespace string, generator *argocd.DecisionGenerator) []*ocm.Decision

	Application(namespace, name string) *argocd.Application
	ApplicationSet(namespace, name string) *argocd.ApplicationSet
	// Applications gives those that the ApplicationSet controls.
	Applications(set *argocd.ApplicationSet) []*argocd.Application
	// ApplicationsAt gives those with this Target, and ApplicationsListing at least those that list one of the objects.
	ApplicationsAt(target string) []*argocd.Application
	ApplicationsListing(refs []kube.Ref) []*argocd.Application
	// SetsFollowing gives at least the ApplicationSets, in any namespace, that read a Placement of this name.
	SetsFollowing(placement string) []*argocd.ApplicationSet
	Project(namespace, name string) *argocd.AppProject
	Tracking(namespace string) argocd.Tracking

	// SubscriptionsFollowing gives at least the Subscriptions, in any namespace, that name this Placement or PlacementRule.
	SubscriptionsFollowing(placement string) []*subscription.Subscription
}

// maxKinds is what a question can hold.
const maxKinds = 64

// Learn adds to a list of kinds, as Kind.group, those of these objects that an agent may be given: namespaced,
// defined by a CRD, and not watched anyway.
func Learn(kinds []string, refs ...kube.Ref) []string {
	learnt := sets.New(kinds...)
	for _, ref := range refs {
		if of := kube.KindOf(ref); ref.Namespace != "" && len(learnt) < maxKinds && !learnt.Has(of.String()) && kube.IsCustom(of) && !cluster.IsWatched(of) {
			learnt.Insert(of.String())
		}
	}
	if len(learnt) == 0 {
		return nil
	}
	return sets.List(learnt)
}
