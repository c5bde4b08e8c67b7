package hub

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/report"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/workload"
)

// RequestFor is the request to reconcile an object that is given as namespace/name.
func RequestFor(key string) reconcile.Request {
	namespace, name, _ := strings.Cut(key, "/")
	return Request(namespace, name)
}

// WatchMoves asks for a DRPC when its move may have got further, by anything but a change of the DRPC itself.
func (c *Cache) WatchMoves() []source.Source {
	sources := []source.Source{
		c.Watch(&v1alpha1.WorkloadMove{}, func(_ Reading, change Change, queue Queue) {
			queue.Add(drpcOf(change.Objects()[0].(*v1alpha1.WorkloadMove)))
		}),
		c.Watch(&ocm.AddOn{}, wordChanged),
		c.Watch(&ocm.Cluster{}, movingDRPCsTouched),
		c.Watch(&ocm.Decision{}, movingDRPCsTouched),
	}
	if c.Has.Has(index.ArgoCD) {
		sources = append(sources, c.Watch(&argocd.Application{}, func(view Reading, change Change, queue Queue) {
			if change.Before == nil || change.After == nil || !change.Before.GetDeletionTimestamp().Equal(change.After.GetDeletionTimestamp()) {
				movingDRPCsTouched(view, change, queue)
			}
		}))
	}
	return sources
}

func drpcOf(move *v1alpha1.WorkloadMove) reconcile.Request {
	return Request(move.Namespace, move.Spec.DRPlacementControl)
}

func movingDRPCsTouched(view Reading, change Change, queue Queue) {
	for _, drpc := range view.DRPCsTouchedBy(change.Objects()[0]) {
		if drpc.Spec.Action != "" && !ramen.HasEnded(drpc) {
			queue.Add(RequestFor(kube.Key(drpc)))
		}
	}
}

// wordChanged asks for the moves whose word has. What Ramen waits for goes by a workload's id and not a move's, so a change
// of that asks for all the cluster's open moves.
func wordChanged(view Reading, change Change, queue Queue) {
	before, _ := change.Before.(*ocm.AddOn)
	after, _ := change.After.(*ocm.AddOn)
	all, changed := true, sets.New[string]()
	if before != nil && after != nil {
		all = report.WaitsDiffer(before.Status.Conditions, after.Status.Conditions)
		changed.Insert(report.Changed(before.Status.Conditions, after.Status.Conditions)...)
	}
	if !all && len(changed) == 0 {
		return
	}
	for _, move := range index.Find[*v1alpha1.WorkloadMove](view, index.Cluster(change.Objects()[0].GetNamespace())) {
		if all || changed.Has(workload.MoveID(move)) {
			queue.Add(drpcOf(move))
		}
	}
}
