// Package status answers an administrator's questions from a snapshot of the hub: can I fail over again, what holds
// one clean-up, and what would my approval delete.
package status

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/orphans"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/report"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/workload"
)

// Status is the JSON of the status command. Its keys are a promise to users.
type Status struct {
	// CanFailOver is true when Ramen says PeerReady for every protected workload, none has an open clean-up,
	// and all could be read.
	CanFailOver bool `json:"canFailOver"`
	Protected   int  `json:"protected"`
	Ready       int  `json:"ready"`
	Cleaned     int  `json:"cleaned"`
	// Groups holds the open clean-ups by cluster, phase and first reason.
	Groups []Group `json:"groups"`
	// NotPeerReady names the DRPCs that Ramen holds back, though they have no open clean-up.
	NotPeerReady []string `json:"notPeerReady"`
	NotCovered   []Gap    `json:"notCovered"`
	Incomplete   []string `json:"incomplete"`
}

// Group is clean-ups that stand at the same point.
type Group struct {
	Cluster string         `json:"cluster"`
	Phase   v1alpha1.Phase `json:"phase"`
	Reason  string         `json:"reason"`
	Remedy  string         `json:"remedy"`
	// Cleanups holds namespace/name.
	Cleanups []string `json:"cleanups"`
}

// Gap is clusters or workloads whose orphans would go unseen, for one cause.
type Gap struct {
	Kind  string   `json:"kind"`
	Names []string `json:"names"`
	Why   string   `json:"why"`
}

// Of sums up the workloads in a namespace, or in all if that is empty.
func Of(hub index.View, problems []string, namespace string) Status {
	s := Status{Groups: []Group{}, NotPeerReady: []string{}, NotCovered: []Gap{}, Incomplete: append([]string{}, problems...)}
	open := map[string]bool{}
	for _, cleanup := range kube.ByKey(index.All[*v1alpha1.FailoverCleanup](hub)) {
		if !cleanup.Status.Phase.Finished() {
			open[cleanup.Spec.DRPlacementControl] = true
		}
		if namespace == "" || cleanup.Namespace == namespace {
			s.count(cleanup)
		}
	}
	clusters := map[string]bool{}
	for _, drpc := range kube.ByKey(index.All[*ramen.DRPC](hub)) {
		if namespace != "" && drpc.Namespace != namespace {
			continue
		}
		switch s.Protected++; {
		case open[kube.Key(drpc)]:
		case ramen.PeerReady(drpc) && ramen.Unsettled(drpc) == "":
			s.Ready++
		default:
			s.NotPeerReady = append(s.NotPeerReady, kube.Key(drpc))
		}
		workloads, gaps := orphans.Derive(hub, drpc)
		for _, gap := range gaps {
			s.gap("DRPlacementControl", gap.DRPC, gap.Message)
		}
		for _, w := range workloads {
			clusters[w.Old.Name], clusters[w.Home.Name] = true, true
		}
	}
	for _, cluster := range slices.Sorted(maps.Keys(clusters)) {
		if why := blindness(hub, cluster); why != "" {
			s.gap("ManagedCluster", cluster, why)
		}
	}
	slices.SortFunc(s.Groups, func(a, b Group) int {
		return cmp.Or(cmp.Compare(a.Cluster, b.Cluster), cmp.Compare(urgency(a.Phase), urgency(b.Phase)), cmp.Compare(a.Reason, b.Reason))
	})
	s.CanFailOver = s.Ready == s.Protected && len(s.Groups) == 0 && len(s.Incomplete) == 0
	return s
}

func urgency(phase v1alpha1.Phase) int {
	return -slices.Index([]v1alpha1.Phase{v1alpha1.PhaseReady, v1alpha1.PhaseWaiting, v1alpha1.PhaseNeedsApproval, v1alpha1.PhaseBlocked}, phase)
}

func (s *Status) count(cleanup *v1alpha1.FailoverCleanup) {
	status := cleanup.Status
	if status.Phase == v1alpha1.PhaseCleaned {
		s.Cleaned++
	}
	if status.Phase.Finished() {
		return
	}
	group := Group{Cluster: cleanup.Spec.Cluster, Phase: cmp.Or(status.Phase, v1alpha1.PhaseWaiting)}
	// A clean-up under way keeps the reasons that were approved, which hold nothing back.
	if len(status.Reasons) > 0 && (!status.Phase.Active() || status.Reasons[0].Verdict == "") {
		group.Reason = status.Reasons[0].Reason
	}
	group.Remedy = remedy(status.Phase, group.Reason)
	at := slices.IndexFunc(s.Groups, func(g Group) bool {
		return g.Cluster == group.Cluster && g.Phase == group.Phase && g.Reason == group.Reason
	})
	if at < 0 {
		at, s.Groups = len(s.Groups), append(s.Groups, group)
	}
	s.Groups[at].Cleanups = append(s.Groups[at].Cleanups, kube.Key(cleanup))
}

func remedy(phase v1alpha1.Phase, reason string) string {
	for _, rule := range orphans.Reasons() {
		if rule.Reason == reason {
			return rule.Remedy
		}
	}
	switch {
	case phase == "":
		return "Check that the manager runs"
	case phase == v1alpha1.PhaseReady:
		return "Take the manager out of report mode"
	case phase == v1alpha1.PhaseDeleting && reason != "":
		return "See what it waits for"
	}
	return "Nothing; it goes on by itself"
}

func (s *Status) gap(kind, name, why string) {
	at := slices.IndexFunc(s.NotCovered, func(g Gap) bool { return g.Kind == kind && g.Why == why })
	if at < 0 {
		at, s.NotCovered = len(s.NotCovered), append(s.NotCovered, Gap{Kind: kind, Why: why})
	}
	s.NotCovered[at].Names = append(s.NotCovered[at].Names, name)
}

func blindness(hub index.View, cluster string) string {
	addOn := hub.AddOn(cluster)
	if addOn == nil {
		return "the add-on is not enabled; run `kubectl label managedcluster NAME " + v1alpha1.EnableLabel + "=enabled`"
	}
	switch found := meta.FindStatusCondition(addOn.Status.Conditions, report.OrphansFound); {
	case !ocm.ClusterAvailable(hub.Cluster(cluster)):
		return "the cluster is not Available; its orphans are found when it is back"
	case !ocm.AddOnAvailable(addOn) || found == nil:
		return "the agent is not reporting; read `kubectl describe managedclusteraddon " + v1alpha1.AddOnName + " -n NAME`"
	case found.Status == metav1.ConditionUnknown:
		return "the agent cannot see: " + phrase.Clip(found.Message, 300)
	case found.Status == metav1.ConditionTrue && workload.Open(index.Find[*v1alpha1.FailoverCleanup](hub, index.Cluster(cluster))) == nil:
		return "the agent reports orphans, but no clean-up is open; check that the manager runs"
	}
	return ""
}
