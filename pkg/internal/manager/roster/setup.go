package roster

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/kind"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/subscription"
)

// Add adds the controller to a manager.
func Add(mgr manager.Manager, cache *hub.Cache, learnKinds bool) error {
	r := &reconciler{client: mgr.GetClient(), cache: cache, learnKinds: learnKinds}
	b := builder.ControllerManagedBy(mgr).Named("rosters").
		WithOptions(controller.Options{MaxConcurrentReconciles: 4, RateLimiter: hub.RateLimiter()}).
		WatchesRawSource(cache.Watch(&ocm.AddOn{}, hub.InNamespace)).
		WatchesRawSource(cache.Watch(&corev1.ConfigMap{}, hub.InNamespace)).
		WatchesRawSource(cache.Watch(&v1alpha1.FailoverCleanup{}, pinChanged)).
		WatchesRawSource(cache.Watch(&v1alpha1.WorkloadMove{}, moveChanged)).
		WatchesRawSource(cache.Watch(&v1alpha1.WorkloadInventory{}, questionChanged))
	for _, changes := range cache.WatchWorkloads(r.workloadChanged) {
		b = b.WatchesRawSource(changes)
	}
	return b.Complete(r)
}

func questionChanged(view hub.Reading, change hub.Change, queue hub.Queue) {
	var before, after v1alpha1.Question
	if change.Before != nil {
		before = change.Before.(*v1alpha1.WorkloadInventory).Spec.Question
	}
	if change.After != nil {
		after = change.After.(*v1alpha1.WorkloadInventory).Spec.Question
	}
	if !slices.Equal(before.Kinds, after.Kinds) || !slices.Equal(before.Claims, after.Claims) {
		hub.InNamespace(view, change, queue)
	}
}

func pinChanged(_ hub.Reading, change hub.Change, queue hub.Queue) {
	before, _ := change.Before.(*v1alpha1.FailoverCleanup)
	after, _ := change.After.(*v1alpha1.FailoverCleanup)
	if before == nil || after == nil || before.Status.Phase.Finished() != after.Status.Phase.Finished() {
		queue.Add(hub.Request("", change.Objects()[0].(*v1alpha1.FailoverCleanup).Spec.Cluster))
	}
}

func moveChanged(_ hub.Reading, change hub.Change, queue hub.Queue) {
	before, _ := change.Before.(*v1alpha1.WorkloadMove)
	after, _ := change.After.(*v1alpha1.WorkloadMove)
	if isOpen := func(m *v1alpha1.WorkloadMove) bool { return m != nil && !m.Status.Phase.Ended() }; isOpen(before) != isOpen(after) {
		spec := change.Objects()[0].(*v1alpha1.WorkloadMove).Spec
		queue.Add(hub.Request("", spec.From))
		queue.Add(hub.Request("", spec.To))
	}
}

// sameDepartures recognizes the busiest updates, those of a status that no roster depends on.
func sameDepartures(change hub.Change) bool {
	switch change.Objects()[0].(type) {
	case *argocd.AppProject, *ocm.BackupSchedule:
		return true
	}
	if change.After == nil {
		return false
	}
	sameSpec := change.Before != nil && change.Before.GetUID() == change.After.GetUID() && change.Before.GetGeneration() == change.After.GetGeneration()
	switch before := change.Before.(type) {
	case *argocd.Application:
		after := change.After.(*argocd.Application)
		return argocd.ControllingSet(before) == argocd.ControllingSet(after) && before.Target() == after.Target() &&
			before.DeletionTimestamp.Equal(after.DeletionTimestamp) &&
			before.Status.ControllerNamespace == after.Status.ControllerNamespace &&
			slices.Equal(kind.Learn(nil, before.Deploys()...), kind.Learn(nil, after.Deploys()...))
	case *argocd.ApplicationSet, *subscription.Subscription:
		return sameSpec
	case *ramen.DRPC:
		after := change.After.(*ramen.DRPC)
		return sameSpec && maps.Equal(before.Annotations, after.Annotations) && ramen.Home(before) == ramen.Home(after) &&
			before.Status.Phase == after.Status.Phase && ramen.AwaitsUser(before) == ramen.AwaitsUser(after) && ramen.PeerReady(before) == ramen.PeerReady(after) &&
			ramen.RefusesFailover(before) == ramen.RefusesFailover(after) && ramen.RelocatesNow(before) == ramen.RelocatesNow(after) &&
			ramen.WaitsForOldCopy(before) == ramen.WaitsForOldCopy(after) && ramen.IsPaused(before) == ramen.IsPaused(after) &&
			slices.Equal(ramen.ProtectedBy(before), ramen.ProtectedBy(after)) && before.Status.ActionStartTime.Equal(after.Status.ActionStartTime)
	}
	return false
}

func (r *reconciler) workloadChanged(view hub.Reading, change hub.Change, queue hub.Queue) {
	if sameDepartures(change) {
		return
	}
	for cluster := range r.departures.forgetTouched(view, change) {
		queue.Add(hub.Request("", cluster))
	}
}
