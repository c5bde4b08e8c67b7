// Package index gives the keys by which hub objects are looked up, so that the manager's cache and an offline
// snapshot answer the rules' questions in the same way, and neither has to search.
package index

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/policyloops"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/kind"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/subscription"
)

// HoldPrefix and a FailoverCleanup's name make the finalizer by which it holds Ramen's decision.
const HoldPrefix = "hold." + v1alpha1.GroupName + "/"

// Ours finds every decision of a clean-up's that Ramen can see.
const Ours = "ours"

// OpenMoves finds the WorkloadMoves that have not ended.
const OpenMoves = "open"

// Set finds the Applications that an ApplicationSet controls, and its FailoverCleanups.
func Set(namespace, name string) string { return "set:" + namespace + "/" + name }

// Application finds the FailoverCleanups whose preview has this name.
func Application(namespace, name string) string { return "application:" + namespace + "/" + name }

// Target finds the ManagedCluster with a name or an address, and the Applications that deploy there.
func Target(target string) string { return "target:" + target }

// Listing finds the Applications that list an object in a namespace, or a cluster-scoped one of a kind.
func Listing(ref kube.Ref) string { return listingPrefix + cmp.Or(ref.Namespace, "/"+ref.Kind) }

const listingPrefix = "listing:"

// IsWide reports a key that may find thousands, and whose objects no verdict needs to be fresh.
func IsWide(key string) bool {
	return key == "" || slices.ContainsFunc([]string{Target(""), Workload(""), listingPrefix}, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}

// Placement finds the ApplicationSets, Subscriptions, DRPCs and decisions of Placements of this name, in any namespace.
func Placement(name string) string { return "placement:" + name }

// Namespace finds the decisions and ApplicationSets in a namespace.
func Namespace(name string) string { return "namespace:" + name }

// Policy finds the DRPCs under a DRPolicy.
func Policy(name string) string { return "policy:" + name }

// Cluster finds the DRPolicies that include a cluster, and its FailoverCleanups, WorkloadInventories and open WorkloadMoves.
func Cluster(name string) string { return "cluster:" + name }

// DRPC finds the FailoverCleanups, WorkloadMoves and KeepRequests of a DRPC, given as namespace/name.
func DRPC(key string) string { return "drpc:" + key }

// Workload finds the FailoverCleanups with a roster id.
func Workload(id string) string { return "workload:" + id }

// Phase finds the FailoverCleanups in a phase.
func Phase(phase v1alpha1.Phase) string { return "phase:" + string(phase) }

// Cleanup finds the Application, the decisions and the inventories that a FailoverCleanup made, took or holds.
func Cleanup(namespace, name string) string { return "cleanup:" + namespace + "/" + name }

// Tracker finds the Applications and policy copies that share one of the keys of package policyloops.
func Tracker(key string) string { return "tracker:" + key }

// Project finds the Applications in projects of this name.
func Project(name string) string { return "project:" + name }

// Keys gives all the keys of an object.
func Keys(o metav1.Object) []string {
	keys := ownKeys(o)
	for _, holder := range Holders(o) {
		keys = append(keys, Cleanup(holder.Namespace, holder.Name))
	}
	return keys
}

func ownKeys(o metav1.Object) []string {
	switch o := o.(type) {
	case *argocd.Application:
		keys := append(each(Tracker, policyloops.Keys(o)), Target(o.Target()), Project(o.Spec.Project))
		if set := argocd.ControllingSet(o); set != "" {
			keys = append(keys, Set(o.Namespace, set))
		}
		return append(keys, listingKeys(o.Listed())...)
	case *ocm.Cluster:
		return each(Target, append(ocm.Addresses(o), o.Name))
	case *subscription.Subscription:
		return []string{Placement(o.Spec.Placement.Ref.Name)}
	case *v1alpha1.WorkloadInventory:
		return []string{Cluster(o.Namespace)}
	case *argocd.ApplicationSet:
		return append(each(Placement, kind.PlacementsFollowedBy(o)), Namespace(o.Namespace))
	case *ocm.Decision:
		keys := []string{Placement(o.Labels[ocm.PlacementLabel]), Namespace(o.Namespace)}
		if o.Labels[v1alpha1.CleanupLabel] != "" && o.Labels[ocm.PlacementLabel] != "" {
			keys = append(keys, Ours)
		}
		return keys
	case *ramen.DRPC:
		return []string{Placement(o.Spec.PlacementRef.Name), Policy(o.Spec.DRPolicyRef.Name)}
	case *ramen.Policy:
		return each(Cluster, o.Spec.DRClusters)
	case *v1alpha1.FailoverCleanup:
		return []string{
			DRPC(o.Spec.DRPlacementControl), Cluster(o.Spec.Cluster), Workload(o.Spec.WorkloadID), Phase(o.Status.Phase),
			Set(o.Namespace, o.Spec.ApplicationSet), Application(o.Namespace, o.Spec.Application),
		}
	case *v1alpha1.WorkloadMove:
		keys := []string{DRPC(o.Namespace + "/" + o.Spec.DRPlacementControl)}
		if !o.Status.Phase.Ended() {
			keys = append(keys, OpenMoves, Cluster(o.Spec.From), Cluster(o.Spec.To))
		}
		return keys
	case *v1alpha1.KeepRequest:
		return []string{DRPC(o.Spec.DRPlacementControl)}
	case *metav1.PartialObjectMetadata:
		return each(Tracker, policyloops.KeysOfCopy(o))
	}
	return nil
}

func listingKeys(refs []kube.Ref) []string {
	keys := sets.New[string]()
	for _, ref := range refs {
		keys.Insert(Listing(ref))
	}
	return keys.UnsortedList()
}

func each(key func(string) string, values []string) []string {
	keys := make([]string, len(values))
	for i, value := range values {
		keys[i] = key(value)
	}
	return keys
}
