package index

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/kind"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/subscription"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/workload"
)

// Store holds hub objects. A kind is given as a nil pointer of its type.
type Store interface {
	// Get gives nil for an object that is absent.
	Get(kind metav1.Object, namespace, name string) metav1.Object
	// Find gives the objects with a key, or with the empty key all of the kind.
	Find(kind metav1.Object, key string) []metav1.Object
}

// Get is Store.Get with a type.
func Get[T metav1.Object](store Store, namespace, name string) T {
	var blank T
	found, _ := store.Get(blank, namespace, name).(T)
	return found
}

// Find gives the objects of a type that have any of the keys, each once.
func Find[T metav1.Object](store Store, keys ...string) []T {
	var blank T
	var found []T
	seen := map[string]bool{}
	for _, key := range keys {
		for _, o := range store.Find(blank, key) {
			if len(keys) > 1 {
				if seen[kube.Key(o)] {
					continue
				}
				seen[kube.Key(o)] = true
			}
			found = append(found, o.(T))
		}
	}
	return found
}

// All gives every object of a type.
func All[T metav1.Object](store Store) []T { return Find[T](store, "") }

// View answers the questions of orphans.Hub and policyloops.Hub from a Store.
type View struct{ Store }

// DRPC implements orphans.Hub.
func (v View) DRPC(key string) *ramen.DRPC {
	namespace, name, _ := strings.Cut(key, "/")
	return Get[*ramen.DRPC](v, namespace, name)
}

// Policy implements kind.Hub.
func (v View) Policy(name string) *ramen.Policy { return Get[*ramen.Policy](v, "", name) }

// Placement implements kind.Hub.
func (v View) Placement(namespace, name string) *ocm.Placement {
	return Get[*ocm.Placement](v, namespace, name)
}

// Cluster implements kind.Hub.
func (v View) Cluster(name string) *ocm.Cluster { return Get[*ocm.Cluster](v, "", name) }

// AddOn implements orphans.Hub.
func (v View) AddOn(cluster string) *ocm.AddOn {
	return Get[*ocm.AddOn](v, cluster, v1alpha1.AddOnName)
}

// Application implements kind.Hub.
func (v View) Application(namespace, name string) *argocd.Application {
	return Get[*argocd.Application](v, namespace, name)
}

// Project implements policyloops.Hub.
func (v View) Project(namespace, name string) *argocd.AppProject {
	return Get[*argocd.AppProject](v, namespace, name)
}

// Applications implements kind.Hub.
func (v View) Applications(set *argocd.ApplicationSet) []*argocd.Application {
	return Find[*argocd.Application](v, Set(set.Namespace, set.Name))
}

// Trackers implements policyloops.Hub.
func (v View) Trackers(keys []string) []*argocd.Application {
	return Find[*argocd.Application](v, each(Tracker, keys)...)
}

// SetsFollowing implements kind.Hub.
func (v View) SetsFollowing(placement string) []*argocd.ApplicationSet {
	return Find[*argocd.ApplicationSet](v, Placement(placement), Placement(kind.AnyPlacement))
}

// Decisions implements kind.Hub.
func (v View) Decisions(namespace string, generator *argocd.DecisionGenerator) []*ocm.Decision {
	placements := kind.PlacementsOf(generator)
	keys := each(Placement, placements)
	if slices.Contains(placements, kind.AnyPlacement) {
		keys = []string{Namespace(namespace)}
	}
	return kube.Filter(Find[*ocm.Decision](v, keys...), func(d *ocm.Decision) bool {
		return d.Namespace == namespace && generator.Selects(d.Name, d.Labels)
	})
}

// Tracking implements kind.Hub.
func (v View) Tracking(namespace string) argocd.Tracking {
	if settings := Get[*corev1.ConfigMap](v, namespace, argocd.SettingsName); settings != nil {
		return argocd.TrackingOf(settings.Data)
	}
	return argocd.TrackingOf(nil)
}

// Backups implements orphans.Hub.
func (v View) Backups() []*ocm.BackupSchedule { return All[*ocm.BackupSchedule](v) }

// Cleanups implements orphans.Hub.
func (v View) Cleanups(id string) []*v1alpha1.FailoverCleanup {
	return Find[*v1alpha1.FailoverCleanup](v, Workload(id))
}

// ClustersAt implements kind.Hub.
func (v View) ClustersAt(target string) []*ocm.Cluster { return Find[*ocm.Cluster](v, Target(target)) }

// ApplicationSet implements kind.Hub.
func (v View) ApplicationSet(namespace, name string) *argocd.ApplicationSet {
	return Get[*argocd.ApplicationSet](v, namespace, name)
}

// ApplicationsAt implements kind.Hub.
func (v View) ApplicationsAt(target string) []*argocd.Application {
	return Find[*argocd.Application](v, Target(target))
}

// ApplicationsListing implements kind.Hub.
func (v View) ApplicationsListing(refs []kube.Ref) []*argocd.Application {
	return Find[*argocd.Application](v, listingKeys(refs)...)
}

// SubscriptionsFollowing implements kind.Hub.
func (v View) SubscriptionsFollowing(placement string) []*subscription.Subscription {
	return Find[*subscription.Subscription](v, Placement(placement))
}

// PlacementRule implements orphans.Hub.
func (v View) PlacementRule(namespace, name string) *subscription.PlacementRule {
	return Get[*subscription.PlacementRule](v, namespace, name)
}

// HasWork implements orphans.Hub.
func (v View) HasWork(cluster, name string) bool { return Get[*ocm.Work](v, cluster, name) != nil }

// Inventories gives those of a FailoverCleanup, which may itself be gone.
func (v View) Inventories(cleanup types.NamespacedName) []*v1alpha1.WorkloadInventory {
	return Find[*v1alpha1.WorkloadInventory](v, Cleanup(cleanup.Namespace, cleanup.Name))
}

// Inventory implements orphans.Hub.
func (v View) Inventory(cluster string, cleanup *v1alpha1.FailoverCleanup) *v1alpha1.WorkloadInventory {
	return Get[*v1alpha1.WorkloadInventory](v, cluster, workload.InventoryName(cleanup.Namespace, cleanup.Name))
}

// KeepRequest implements orphans.Hub.
func (v View) KeepRequest(cleanup *v1alpha1.FailoverCleanup) *v1alpha1.KeepRequest {
	return Get[*v1alpha1.KeepRequest](v, cleanup.Spec.Cluster, workload.InventoryName(cleanup.Namespace, cleanup.Name))
}

// DRPCsOf implements moves.Hub.
func (v View) DRPCsOf(placement string) []*ramen.DRPC {
	return Find[*ramen.DRPC](v, Placement(placement))
}

// CleanupsOf implements moves.Hub.
func (v View) CleanupsOf(drpc string) []*v1alpha1.FailoverCleanup {
	return kube.ByKey(Find[*v1alpha1.FailoverCleanup](v, DRPC(drpc)))
}

// MovesOf implements moves.Hub.
func (v View) MovesOf(drpc string) []*v1alpha1.WorkloadMove {
	return slices.SortedFunc(slices.Values(Find[*v1alpha1.WorkloadMove](v, DRPC(drpc))), func(a, b *v1alpha1.WorkloadMove) int {
		return cmp.Or(cmp.Compare(a.Spec.Sequence, b.Spec.Sequence), cmp.Compare(a.Name, b.Name))
	})
}
