package index

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/kind"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/kind/appset"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/subscription"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/workload"
)

// DRPCsOn gives the DRPCs whose policy includes the cluster.
func (v View) DRPCsOn(cluster string) []*ramen.DRPC {
	var drpcs []*ramen.DRPC
	for _, policy := range Find[*ramen.Policy](v, Cluster(cluster)) {
		drpcs = append(drpcs, Find[*ramen.DRPC](v, Policy(policy.Name))...)
	}
	return drpcs
}

// DRPCsWithNoPolicy gives those whose DRPolicy is missing, and which are so on no cluster.
func (v View) DRPCsWithNoPolicy() []*ramen.DRPC {
	present := map[string]bool{}
	for _, policy := range All[*ramen.Policy](v) {
		present[policy.Name] = true
	}
	return kube.Filter(All[*ramen.DRPC](v), func(drpc *ramen.DRPC) bool { return !present[drpc.Spec.DRPolicyRef.Name] })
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
	case *ocm.Placement, *subscription.PlacementRule:
		return Find[*ramen.DRPC](v, Placement(o.GetName()))
	case *ocm.Decision:
		return Find[*ramen.DRPC](v, Placement(o.Labels[ocm.PlacementLabel]))
	case *subscription.Subscription:
		return Find[*ramen.DRPC](v, Placement(o.Spec.Placement.Ref.Name))
	case *argocd.Application:
		if set := v.ApplicationSet(o.Namespace, argocd.ControllingSet(o)); set != nil {
			return v.DRPCsTouchedBy(set)
		}
		return nil
	case *argocd.ApplicationSet:
		if placements := kind.PlacementsFollowedBy(o); !slices.Contains(placements, kind.AnyPlacement) {
			return Find[*ramen.DRPC](v, each(Placement, placements)...)
		}
	}
	return All[*ramen.DRPC](v)
}

// CleanupKeysTouchedBy gives the keys of the FailoverCleanups whose verdict a change may alter. Either version may be nil.
func (v View) CleanupKeysTouchedBy(before, after metav1.Object) []string {
	var keys []string
	for _, o := range []metav1.Object{before, after} {
		if o == nil {
			continue
		}
		for _, drpc := range v.DRPCsTouchedBy(o) {
			keys = append(keys, DRPC(kube.Key(drpc)))
		}
		if app, ok := o.(*argocd.Application); ok {
			keys = append(keys, Application(app.Namespace, app.Name))
		}
	}
	if mayEndSharing(before, after) {
		keys = append(keys, Phase(v1alpha1.PhaseBlocked))
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func mayEndSharing(before, after metav1.Object) bool {
	old, _ := before.(*argocd.Application)
	now, _ := after.(*argocd.Application)
	return old != nil && (now == nil || old.Target() != now.Target() ||
		!slices.EqualFunc(old.Status.Resources, now.Status.Resources, func(a, b argocd.ResourceStatus) bool { return a.Ref == b.Ref }))
}

// Holders names the clean-ups that made, took or hold an object, whether or not they still exist.
func Holders(o metav1.Object) []types.NamespacedName {
	var names []string
	namespace := o.GetNamespace()
	switch o := o.(type) {
	case *ocm.Decision:
		names = append(names, o.Labels[v1alpha1.CleanupLabel])
		for _, finalizer := range o.Finalizers {
			if name, ok := strings.CutPrefix(finalizer, HoldPrefix); ok {
				names = append(names, name)
			}
		}
	case *argocd.Application:
		names = append(names, appset.CleanupOf(o))
	case *v1alpha1.WorkloadInventory:
		var name string
		namespace, name = workload.InventoryOwner(o.Name)
		names = append(names, name)
	case *v1alpha1.KeepRequest:
		if o.Labels[v1alpha1.CleanupLabel] != "" {
			var name string
			namespace, name = workload.InventoryOwner(o.Name)
			names = append(names, name)
		}
	}
	var holders []types.NamespacedName
	for _, name := range names {
		if name != "" {
			holders = append(holders, types.NamespacedName{Namespace: namespace, Name: name})
		}
	}
	return holders
}
