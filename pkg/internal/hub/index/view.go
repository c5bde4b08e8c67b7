package index

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/roster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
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
	var kind T
	found, _ := store.Get(kind, namespace, name).(T)
	return found
}

// Find gives the objects of a type that have any of the keys, each once.
func Find[T metav1.Object](store Store, keys ...string) []T {
	var kind T
	var found []T
	seen := map[string]bool{}
	for _, key := range keys {
		for _, o := range store.Find(kind, key) {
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

// View answers the questions of judge.Hub, roster.Hub and policyloop.Hub from a Store.
type View struct{ Store }

// DRPC implements judge.Hub.
func (v View) DRPC(key string) *ramen.DRPC {
	namespace, name, _ := strings.Cut(key, "/")
	return Get[*ramen.DRPC](v, namespace, name)
}

// Policy implements roster.Hub.
func (v View) Policy(name string) *ramen.Policy { return Get[*ramen.Policy](v, "", name) }

// Placement implements roster.Hub.
func (v View) Placement(namespace, name string) *ocm.Placement {
	return Get[*ocm.Placement](v, namespace, name)
}

// Cluster implements roster.Hub.
func (v View) Cluster(name string) *ocm.Cluster { return Get[*ocm.Cluster](v, "", name) }

// AddOn implements judge.Hub.
func (v View) AddOn(cluster string) *ocm.AddOn {
	return Get[*ocm.AddOn](v, cluster, v1alpha1.AddOnName)
}

// Application implements roster.Hub.
func (v View) Application(namespace, name string) *argocd.Application {
	return Get[*argocd.Application](v, namespace, name)
}

// Project implements policyloop.Hub.
func (v View) Project(namespace, name string) *argocd.AppProject {
	return Get[*argocd.AppProject](v, namespace, name)
}

// Applications implements roster.Hub.
func (v View) Applications(set *argocd.ApplicationSet) []*argocd.Application {
	return Find[*argocd.Application](v, Set(set.Namespace, set.Name))
}

// ApplicationsOn implements judge.Hub.
func (v View) ApplicationsOn(targets []string) []*argocd.Application {
	var apps []*argocd.Application
	for _, target := range targets {
		apps = append(apps, Find[*argocd.Application](v, Target(target))...)
	}
	return apps
}

// Claimants implements policyloop.Hub.
func (v View) Claimants(keys []string) []*argocd.Application {
	return Find[*argocd.Application](v, each(Claim, keys)...)
}

// SetsFollowing implements roster.Hub.
func (v View) SetsFollowing(placement string) []*argocd.ApplicationSet {
	return Find[*argocd.ApplicationSet](v, Placement(placement), Placement(roster.AnyPlacement))
}

// Decisions implements roster.Hub.
func (v View) Decisions(namespace string, generator *argocd.DecisionGenerator) []*ocm.Decision {
	placements := roster.PlacementsOf(generator)
	keys := each(Placement, placements)
	if slices.Contains(placements, roster.AnyPlacement) {
		keys = []string{Namespace(namespace)}
	}
	return kube.Filter(Find[*ocm.Decision](v, keys...), func(d *ocm.Decision) bool {
		return d.Namespace == namespace && generator.Selects(d.Name, d.Labels)
	})
}

// Tracking implements roster.Hub.
func (v View) Tracking(namespace string) argocd.Tracking {
	if settings := Get[*corev1.ConfigMap](v, namespace, argocd.SettingsName); settings != nil {
		return argocd.TrackingOf(settings.Data)
	}
	return argocd.TrackingOf(nil)
}

// UsedByArgoCD implements roster.Hub. Where no ApplicationSet is to be found at all, none may have been gathered,
// and that must not pass for a Subscription.
func (v View) UsedByArgoCD(namespace string) bool {
	return Get[*corev1.ConfigMap](v, namespace, argocd.SettingsName) != nil || v.Project(namespace, "default") != nil ||
		len(Find[*argocd.ApplicationSet](v, Namespace(namespace))) > 0 || len(All[*argocd.ApplicationSet](v)) == 0
}

// Backups implements judge.Hub.
func (v View) Backups() []*ocm.BackupSchedule { return All[*ocm.BackupSchedule](v) }

// Cleanups implements judge.Hub.
func (v View) Cleanups(id string) []*v1alpha1.FailoverCleanup {
	return Find[*v1alpha1.FailoverCleanup](v, Workload(id))
}

// DRPCsOn gives the DRPCs whose policy includes the cluster.
func (v View) DRPCsOn(cluster string) []*ramen.DRPC {
	var drpcs []*ramen.DRPC
	for _, policy := range Find[*ramen.Policy](v, Cluster(cluster)) {
		drpcs = append(drpcs, Find[*ramen.DRPC](v, Policy(policy.Name))...)
	}
	return drpcs
}

// DRPCsTouchedBy gives the DRPCs whose workloads may be derived differently after a change to this object.
func (v View) DRPCsTouchedBy(o metav1.Object) []*ramen.DRPC {
	switch o := o.(type) {
	case *ramen.DRPC:
		return []*ramen.DRPC{o}
	case *ramen.Policy:
		return Find[*ramen.DRPC](v, Policy(o.Name))
	case *ocm.Cluster:
		return v.DRPCsOn(o.Name)
	case *ocm.Placement:
		return Find[*ramen.DRPC](v, Placement(o.Name))
	case *ocm.Decision:
		return Find[*ramen.DRPC](v, Placement(o.Labels[ocm.PlacementLabel]))
	case *argocd.Application:
		if set := Get[*argocd.ApplicationSet](v, o.Namespace, argocd.ControllingSet(o)); set != nil {
			return v.DRPCsTouchedBy(set)
		}
		return nil
	case *argocd.ApplicationSet:
		if placements := roster.PlacementsFollowedBy(o); !slices.Contains(placements, roster.AnyPlacement) {
			return Find[*ramen.DRPC](v, each(Placement, placements)...)
		}
	}
	return All[*ramen.DRPC](v)
}
