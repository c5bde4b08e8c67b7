// Package status answers an administrator's questions from a snapshot of the hub: can I fail over again, what holds
// one clean-up, and what would my approval delete.
package status

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/command/scan"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/readiness"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/report"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/workload"
)

// Status is the JSON of the status command. Its keys are a promise to users.
type Status struct {
	// CanFailOver is true when something is protected, all of it is ready, no clean-up is open, no agent reports
	// an orphan, and all of the hub could be read.
	CanFailOver bool `json:"canFailOver"`
	Protected   int  `json:"protected"`
	Ready       int  `json:"ready"`
	Cleaned     int  `json:"cleaned"`
	// Groups holds the open clean-ups by cluster, phase and first reason.
	Groups []Group `json:"groups"`
	// NotPeerReady names the DRPCs that Ramen holds back, though they have no open clean-up.
	NotPeerReady []string `json:"notPeerReady"`
	// Obstacles holds what else stands in the way, by cause and cluster.
	Obstacles  []Obstacle `json:"obstacles"`
	NotCovered []Gap      `json:"notCovered"`
	Incomplete []string   `json:"incomplete"`
	// Kept holds the clusters that keep snapshots of old copies.
	Kept []Kept `json:"kept,omitempty"`
	// NotSeen says what a tenant could not read. CanFailOver is then never true.
	NotSeen []string `json:"notSeen,omitempty"`
}

// Kept counts one cluster's snapshots. Bytes is the sum of their restore sizes.
type Kept struct {
	Cluster   string `json:"cluster"`
	Snapshots int64  `json:"snapshots"`
	Bytes     int64  `json:"bytes"`
}

// IsClear reports that nothing which could be seen stands in the way.
func (s *Status) IsClear() bool {
	return s.Protected > 0 && s.Ready == s.Protected && len(s.Groups)+len(s.Obstacles)+len(s.Incomplete) == 0
}

func newStatus(problems []string) Status {
	return Status{Groups: []Group{}, NotPeerReady: []string{}, Obstacles: []Obstacle{}, NotCovered: []Gap{}, Incomplete: append([]string{}, problems...)}
}

// Obstacle is workloads that cannot fail over to one cluster for one cause, though they have no open clean-up.
type Obstacle struct {
	Cause   readiness.Cause `json:"cause"`
	Cluster string          `json:"cluster"`
	// Message is true of them all.
	Message string `json:"message"`
	// DRPlacementControls holds namespace/name. It is empty for an orphan that matches none.
	DRPlacementControls []string `json:"drPlacementControls"`
}

// Gap is clusters or workloads whose orphans would go unseen, for one cause.
type Gap struct {
	Kind  string   `json:"kind"`
	Names []string `json:"names"`
	Why   string   `json:"why"`
}

// Of sums up the workloads in a namespace, or in all if that is empty.
func Of(hub index.View, problems []string, namespace string) Status {
	s := newStatus(problems)
	if len(problems) == 0 && !scan.IsHub(hub) {
		s.Incomplete = append(s.Incomplete, "this cluster was asked, but "+scan.NotAHub+"; check --context")
	}
	inScope := func(o metav1.Object) bool { return namespace == "" || o.GetNamespace() == namespace }
	for _, cleanup := range kube.ByKey(index.All[*v1alpha1.FailoverCleanup](hub)) {
		if inScope(cleanup) {
			s.count(cleanup)
		}
	}
	clusters := sets.New[string]()
	for _, drpc := range kube.ByKey(index.All[*ramen.DRPC](hub)) {
		if inScope(drpc) {
			clusters.Insert(s.judge(hub, drpc)...)
		}
	}
	for _, cluster := range sets.List(clusters) {
		if why := readiness.Blindness(hub, cluster); why != "" {
			s.gap("ManagedCluster", cluster, why)
		}
	}
	if namespace == "" {
		s.findStrayOrphans(hub)
	}
	s.findCalledOff(hub, inScope)
	for _, addOn := range kube.ByKey(index.All[*ocm.AddOn](hub)) {
		if h := report.HoldingsIn(addOn.Status.Conditions); h.Snapshots > 0 {
			s.Kept = append(s.Kept, Kept{Cluster: addOn.Namespace, Snapshots: h.Snapshots, Bytes: h.Bytes})
		}
	}
	s.sortGroups()
	s.CanFailOver = s.IsClear()
	return s
}

func (s *Status) sortGroups() {
	slices.SortFunc(s.Groups, func(a, b Group) int {
		return cmp.Or(cmp.Compare(a.Cluster, b.Cluster), cmp.Compare(urgency(a.Phase), urgency(b.Phase)), cmp.Compare(a.Reason, b.Reason))
	})
}

// judge counts one DRPC, and gives the clusters on which it needs an agent.
func (s *Status) judge(hub index.View, drpc *ramen.DRPC) (clusters []string) {
	r := readinessOf(hub, drpc)
	s.countDRPC(drpc, r)
	for _, gap := range r.Gaps {
		s.gap("DRPlacementControl", gap.DRPC, gap.Message)
	}
	for _, w := range r.Workloads {
		clusters = append(clusters, w.Old.Name, w.Home.Name)
	}
	return clusters
}

func (s *Status) countDRPC(drpc *ramen.DRPC, r readiness.Readiness) {
	switch s.Protected++; r.Cause {
	case "":
		s.Ready++
	case readiness.CleanupOpen:
	default:
		o := s.obstacle(r.Cause, r.Peer, r.Message)
		o.DRPlacementControls = append(o.DRPlacementControls, kube.Key(drpc))
		if !ramen.PeerReady(drpc) || r.Cause == readiness.NotPeerReady {
			s.NotPeerReady = append(s.NotPeerReady, kube.Key(drpc))
		}
	}
}

func readinessOf(hub index.View, drpc *ramen.DRPC) readiness.Readiness {
	return readiness.Of(hub, drpc, cleanupsOf(hub, drpc))
}

func cleanupsOf(hub index.View, drpc *ramen.DRPC) []*v1alpha1.FailoverCleanup {
	return hub.CleanupsOf(kube.Key(drpc))
}

// findCalledOff catches a relocation that was called off by deleting its DRPC, which no longer speaks for it.
func (s *Status) findCalledOff(hub index.View, inScope func(metav1.Object) bool) {
	for _, cleanup := range kube.ByKey(index.Find[*v1alpha1.FailoverCleanup](hub, index.Phase(v1alpha1.PhaseWithdrawn))) {
		if inScope(cleanup) && hub.DRPC(cleanup.Spec.DRPlacementControl) == nil && readiness.IsCalledOff(cleanup) {
			s.obstacle(readiness.CalledOff, cleanup.Spec.Cluster, cleanup.Status.Reasons[0].Message)
		}
	}
}

// findStrayOrphans catches a report that matches no DRPC, as when one has changed while the manager was down.
func (s *Status) findStrayOrphans(hub index.View) {
	for _, addOn := range kube.ByKey(index.All[*ocm.AddOn](hub)) {
		cluster := addOn.Namespace
		if readiness.ReportsOrphans(addOn) && workload.Open(index.Find[*v1alpha1.FailoverCleanup](hub, index.Cluster(cluster))) == nil {
			s.obstacle(readiness.OrphanReported, cluster, readiness.NoCleanup(cluster))
		}
	}
}

func (s *Status) obstacle(cause readiness.Cause, cluster, message string) *Obstacle {
	at := slices.IndexFunc(s.Obstacles, func(o Obstacle) bool { return o.Cause == cause && o.Cluster == cluster && o.Message == message })
	if at < 0 {
		at, s.Obstacles = len(s.Obstacles), append(s.Obstacles, Obstacle{Cause: cause, Cluster: cluster, Message: message, DRPlacementControls: []string{}})
	}
	return &s.Obstacles[at]
}

func (s *Status) gap(kind, name, why string) {
	at := slices.IndexFunc(s.NotCovered, func(g Gap) bool { return g.Kind == kind && g.Why == why })
	if at < 0 {
		at, s.NotCovered = len(s.NotCovered), append(s.NotCovered, Gap{Kind: kind, Why: why})
	}
	s.NotCovered[at].Names = append(s.NotCovered[at].Names, name)
}
