package standin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	clusterv1beta2 "open-cluster-management.io/api/cluster/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
)

const (
	clustersPerDecision = 100
	// betweenWrites is OCM's limit of 50 requests a second.
	betweenWrites = 20 * time.Millisecond
)

// StartScheduler runs a stand-in for OCM's placement controller. It sorts the clusters by name, spreads them over
// decisions, and rewrites those one at a time, so that a cluster which shifts is briefly in none. It knows label
// predicates and the sizes, and schedules only where the set global is bound.
func StartScheduler(ctx context.Context, hub *kube.API) {
	all := func(ctx context.Context, _ client.Object) (keys []key) {
		var placements clusterv1beta1.PlacementList
		_ = hub.Cache.List(ctx, &placements, client.UnsafeDisableDeepCopy)
		for _, placement := range placements.Items {
			keys = append(keys, client.ObjectKeyFromObject(&placement))
		}
		return keys
	}
	loop(ctx, "scheduler", func(ctx context.Context, name key) error { return schedule(ctx, hub, name) },
		on(hub, &clusterv1beta1.Placement{}, itself), on(hub, &clusterv1.ManagedCluster{}, all), on(hub, &clusterv1beta2.ManagedClusterSetBinding{}, all),
		on(hub, &clusterv1beta1.PlacementDecision{}, func(_ context.Context, decision client.Object) []key {
			return []key{{Namespace: decision.GetNamespace(), Name: decision.GetLabels()[clusterv1beta1.PlacementLabel]}}
		}))
}

func schedule(ctx context.Context, hub *kube.API, name key) error {
	var placement clusterv1beta1.Placement
	if err := hub.Cache.Get(ctx, name, &placement); err != nil || placement.Annotations[clusterv1beta1.PlacementDisableAnnotation] == "true" {
		return client.IgnoreNotFound(err)
	}
	if err := hub.Cache.Get(ctx, key{Namespace: name.Namespace, Name: "global"}, &clusterv1beta2.ManagedClusterSetBinding{}); err != nil {
		return client.IgnoreNotFound(err)
	}
	selected, err := selectClusters(ctx, hub, &placement)
	if err != nil {
		return err
	}
	wanted := spread(&placement, selected)
	for _, decision := range wanted {
		if err := writeDecision(ctx, hub, &placement, decision); err != nil {
			return err
		}
	}
	var existing clusterv1beta1.PlacementDecisionList
	err = hub.Cache.List(ctx, &existing, client.InNamespace(name.Namespace), client.MatchingLabels{clusterv1beta1.PlacementLabel: name.Name})
	for _, decision := range existing.Items {
		if !slices.ContainsFunc(wanted, func(w *clusterv1beta1.PlacementDecision) bool { return w.Name == decision.Name }) {
			err = errors.Join(err, client.IgnoreNotFound(hub.Delete(ctx, &decision)))
		}
	}
	if err != nil || int(placement.Status.NumberOfSelectedClusters) == len(selected) {
		return err
	}
	return client.IgnoreNotFound(hub.Status().Patch(ctx, &placement,
		client.RawPatch("application/merge-patch+json", fmt.Appendf(nil, `{"status":{"numberOfSelectedClusters":%d}}`, len(selected)))))
}

func selectClusters(ctx context.Context, hub *kube.API, placement *clusterv1beta1.Placement) (selected []clusterv1beta1.ClusterDecision, err error) {
	var selectors []labels.Selector
	for _, predicate := range placement.Spec.Predicates {
		selector, err := metav1.LabelSelectorAsSelector(&predicate.RequiredClusterSelector.LabelSelector)
		if err != nil {
			return nil, err
		}
		selectors = append(selectors, selector)
	}
	var clusters clusterv1.ManagedClusterList
	err = hub.Cache.List(ctx, &clusters)
	for _, cluster := range clusters.Items {
		if len(selectors) == 0 || slices.ContainsFunc(selectors, func(s labels.Selector) bool { return s.Matches(labels.Set(cluster.Labels)) }) {
			selected = append(selected, clusterv1beta1.ClusterDecision{ClusterName: cluster.Name})
		}
	}
	slices.SortFunc(selected, func(a, b clusterv1beta1.ClusterDecision) int { return cmp.Compare(a.ClusterName, b.ClusterName) })
	if limit := placement.Spec.NumberOfClusters; limit != nil {
		selected = selected[:min(len(selected), max(0, int(*limit)))]
	}
	return selected, err
}

// spread gives at least one decision, even with no cluster.
func spread(placement *clusterv1beta1.Placement, selected []clusterv1beta1.ClusterDecision) (decisions []*clusterv1beta1.PlacementDecision) {
	add := func(group int, clusters []clusterv1beta1.ClusterDecision) {
		decision := kube.Named(&clusterv1beta1.PlacementDecision{}, placement.Namespace, fmt.Sprint(placement.Name, "-decision-", len(decisions)+1))
		decision.Labels = map[string]string{
			clusterv1beta1.PlacementLabel: placement.Name, clusterv1beta1.DecisionGroupIndexLabel: strconv.Itoa(group), clusterv1beta1.DecisionGroupNameLabel: "",
		}
		decision.Status.Decisions = clusters
		decisions = append(decisions, decision)
	}
	if len(selected) == 0 {
		add(0, []clusterv1beta1.ClusterDecision{})
		return decisions
	}
	size, err := intstr.GetScaledValueFromIntOrPercent(&placement.Spec.DecisionStrategy.GroupStrategy.ClustersPerDecisionGroup, len(selected), true)
	if err != nil || size <= 0 {
		size = len(selected)
	}
	for index, group := range slices.Collect(slices.Chunk(selected, size)) {
		for clusters := range slices.Chunk(group, clustersPerDecision) {
			add(index, clusters)
		}
	}
	return decisions
}

func writeDecision(ctx context.Context, hub *kube.API, placement *clusterv1beta1.Placement, wanted *clusterv1beta1.PlacementDecision) error {
	decision := kube.Named(&clusterv1beta1.PlacementDecision{}, wanted.Namespace, wanted.Name)
	_, err := controllerutil.CreateOrUpdate(ctx, hub, decision, func() error {
		decision.Labels = wanted.Labels
		return controllerutil.SetControllerReference(placement, decision, kube.Scheme)
	})
	if err != nil || slices.Equal(decision.Status.Decisions, wanted.Status.Decisions) {
		return err
	}
	time.Sleep(betweenWrites)
	decision.Status = wanted.Status
	return hub.Status().Update(ctx, decision)
}
