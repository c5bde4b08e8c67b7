package status

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/command/history"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/readiness"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

// This file answers a tenant, who can read only the clean-ups, the moves and the DRPCs of one namespace.

func notSeenByTenants() []string {
	return []string{
		"whether the other cluster is Available, and what its agent reports",
		"the facts behind each clean-up, which is shown as the manager last judged it",
	}
}

// ForTenant is Of for such a view.
func ForTenant(hub index.View, problems []string) Status {
	s := newStatus(problems)
	for _, cleanup := range kube.ByKey(index.All[*v1alpha1.FailoverCleanup](hub)) {
		s.count(cleanup)
	}
	for _, drpc := range kube.ByKey(index.All[*ramen.DRPC](hub)) {
		s.countDRPC(drpc, tenantsReadiness(hub, drpc))
	}
	s.findCalledOff(hub, func(metav1.Object) bool { return true })
	s.sortGroups()
	s.NotSeen = notSeenByTenants()
	return s
}

func tenantsReadiness(hub index.View, drpc *ramen.DRPC) readiness.Readiness {
	return readiness.ByRecords(drpc, cleanupsOf(hub, drpc), hub.MovesOf(kube.Key(drpc)))
}

// ExplainForTenant is Explain for such a view.
func ExplainForTenant(hub index.View, cleanup *v1alpha1.FailoverCleanup) Explanation {
	e := Explain(hub, cleanup)
	if drpc := hub.DRPC(cleanup.Spec.DRPlacementControl); drpc != nil {
		e.Home = ramen.Home(drpc)
	}
	e.NotSeen = notSeenByTenants()
	return e
}

// ExplainDRPCForTenant is ExplainDRPC for such a view.
func ExplainDRPCForTenant(hub index.View, drpc *ramen.DRPC) Protection {
	r := tenantsReadiness(hub, drpc)
	return Protection{
		DRPlacementControl: kube.Key(drpc), Home: ramen.Home(drpc), Peer: r.Peer, Cause: r.Cause, Message: r.Message,
		Notes: []string{}, Deletions: history.Of(cleanupsOf(hub, drpc), history.Filter{}).Deletions, NotSeen: notSeenByTenants(),
	}
}
