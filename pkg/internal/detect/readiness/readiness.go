// Package readiness tells whether a protected workload can fail over again, and whether its orphans would be seen.
// The status command and the metrics both ask it.
package readiness

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/orphans"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/report"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/workload"
)

// Cause is why a workload cannot fail over.
type Cause string

// The causes, in the order in which they are looked for.
const (
	CleanupOpen     Cause = "CleanupOpen"
	CalledOff       Cause = judge.RelocationCalledOff
	PeerUnavailable Cause = "PeerUnavailable"
	OrphanReported  Cause = "OrphanReported"
	NotPeerReady    Cause = "NotPeerReady"
	NotProtected    Cause = "NotProtected"
)

// Readiness is the answer for one DRPC.
type Readiness struct {
	// Cause is empty when it can fail over. Message then is too, and otherwise says what is so and what to do.
	Cause   Cause
	Message string
	// Peer is the cluster that it would go to, and Kind its kind, where those can be told.
	Peer      string
	Kind      v1alpha1.WorkloadKind
	Workloads []*workload.Workload
	Gaps      []workload.Gap
}

// Of judges a DRPC, given all its FailoverCleanups. Ramen's PeerReady is not enough: it stays true while the peer is down.
func Of(hub orphans.Hub, drpc *ramen.DRPC, cleanups []*v1alpha1.FailoverCleanup) Readiness {
	var r Readiness
	if r.Workloads, r.Gaps = orphans.Derive(hub, drpc); len(r.Workloads) > 0 {
		r.Kind = r.Workloads[0].Kind()
	}
	peers := peersOf(hub, drpc)
	if r = r.byCleanups(cleanups); r.Cause != "" {
		return r
	}
	for _, peer := range peers {
		if r.Peer = peer; !ocm.ClusterAvailable(hub.Cluster(peer)) {
			return r.held(PeerUnavailable, peer, "ManagedCluster %s is not Available. Bring it back; `kubectl describe managedcluster %s` says what the hub knows.",
				peer, phrase.Shell(peer))
		}
	}
	for _, w := range r.Workloads {
		if addOn := hub.AddOn(w.Old.Name); addOn != nil && report.Of(addOn.Status.Conditions, w.ID).State == report.Orphaned {
			return r.held(OrphanReported, w.Old.Name, "%s", NoCleanup(w.Old.Name))
		}
	}
	describe := howToRead(drpc)
	cluster, waits := r.waits(hub)
	switch {
	case waits != "":
		return r.held(NotPeerReady, cluster, "Ramen has not finished moving DRPlacementControl %s. On %s: %s", kube.Key(drpc), cluster, waits)
	case ramen.Unsettled(drpc) != "":
		return r.held(NotPeerReady, r.Peer, "DRPlacementControl %s %s. %s", kube.Key(drpc), ramen.Unsettled(drpc), describe)
	case !ramen.PeerReady(drpc) && ramen.AwaitsCleanup(drpc) && r.wasCleaned(cleanups):
		return r.held(NotPeerReady, r.Peer, "The old copy on %s is gone, and Ramen has not finished with DRPlacementControl %s. %s",
			r.Peer, kube.Key(drpc), describe)
	case !ramen.PeerReady(drpc):
		return r.held(NotPeerReady, r.Peer, "DRPlacementControl %s is not PeerReady. %s", kube.Key(drpc), describe)
	case len(peers) == 0:
		return r.held(PeerUnavailable, "", "DRPolicy %s is missing, or names no second cluster. %s", drpc.Spec.DRPolicyRef.Name, describe)
	case ramen.Unprotected(drpc):
		return r.held(NotProtected, r.Peer, "DRPlacementControl %s is not Protected, so %s may lack its data. %s", kube.Key(drpc), r.Peer, describe)
	}
	return r
}

func howToRead(drpc *ramen.DRPC) string {
	return fmt.Sprintf("Read its conditions with `kubectl describe drplacementcontrol -n %s %s`.", phrase.Shell(drpc.Namespace), phrase.Shell(drpc.Name))
}

func (r Readiness) byCleanups(cleanups []*v1alpha1.FailoverCleanup) Readiness {
	if open := workload.Open(cleanups); open != nil {
		return r.held(CleanupOpen, open.Spec.Cluster, "Clean-up %s has not ended.", kube.Key(open))
	}
	if calledOff := kube.ByKey(kube.Filter(cleanups, IsCalledOff)); len(calledOff) > 0 {
		return r.held(CalledOff, calledOff[0].Spec.Cluster, "%s", calledOff[0].Status.Reasons[0].Message)
	}
	return r
}

// ByRecords judges a DRPC by what stands in its own namespace. It cannot tell that the peer is down. The latest move comes last.
func ByRecords(drpc *ramen.DRPC, cleanups []*v1alpha1.FailoverCleanup, moves []*v1alpha1.WorkloadMove) Readiness {
	r := Readiness{}.byCleanups(cleanups)
	var latest v1alpha1.WorkloadMove
	if len(moves) > 0 {
		latest = *moves[len(moves)-1]
	}
	switch peer := latest.Spec.From; {
	case r.Cause != "":
	case !ramen.HasEnded(drpc) && latest.Status.WaitingFor != "":
		return r.held(NotPeerReady, peer, "Ramen has not finished moving DRPlacementControl %s. %s", kube.Key(drpc), latest.Status.WaitingFor)
	case ramen.Unsettled(drpc) != "" || !ramen.PeerReady(drpc):
		return r.held(NotPeerReady, peer, "DRPlacementControl %s %s. %s", kube.Key(drpc), cmp.Or(ramen.Unsettled(drpc), "is not PeerReady"), howToRead(drpc))
	case ramen.Unprotected(drpc):
		return r.held(NotProtected, peer, "DRPlacementControl %s is not Protected, so the other cluster may lack its data. %s", kube.Key(drpc), howToRead(drpc))
	}
	return r
}

func (r Readiness) held(cause Cause, peer, format string, arguments ...any) Readiness {
	r.Cause, r.Peer, r.Message = cause, peer, fmt.Sprintf(format, arguments...)
	return r
}

// waits gives an agent's word on what Ramen waits for.
func (r Readiness) waits(hub orphans.Hub) (cluster, waits string) {
	for _, w := range r.Workloads {
		if addOn := hub.AddOn(w.Old.Name); addOn != nil && w.Listed().RamenWaits {
			if waits = report.Of(addOn.Status.Conditions, w.ID).Waits; waits != "" {
				return w.Old.Name, waits
			}
		}
	}
	return "", ""
}

// IsCalledOff reports a clean-up whose relocation was called off in mid-deletion, until a person has acknowledged that.
func IsCalledOff(cleanup *v1alpha1.FailoverCleanup) bool {
	reasons := cleanup.Status.Reasons
	return len(reasons) > 0 && reasons[0].Reason == judge.RelocationCalledOff && cleanup.Annotations[v1alpha1.AcknowledgedAnnotation] == ""
}

// wasCleaned goes by the workloads' ids, since an earlier failover's clean-up says nothing of this one.
func (r Readiness) wasCleaned(cleanups []*v1alpha1.FailoverCleanup) bool {
	return slices.ContainsFunc(cleanups, func(c *v1alpha1.FailoverCleanup) bool {
		return c.Status.Phase == v1alpha1.PhaseCleaned && slices.ContainsFunc(r.Workloads, func(w *workload.Workload) bool { return w.ID == c.Spec.WorkloadID })
	})
}

func peersOf(hub orphans.Hub, drpc *ramen.DRPC) []string {
	policy := hub.Policy(drpc.Spec.DRPolicyRef.Name)
	if policy == nil {
		return nil
	}
	return kube.Filter(policy.Spec.DRClusters, func(name string) bool { return name != ramen.Home(drpc) })
}

// NoCleanup is the message for a cluster whose agent reports an orphan for which no clean-up is open.
func NoCleanup(cluster string) string {
	return "The agent on " + cluster + " reports an orphan, but no clean-up is open. Check that the manager runs, with " +
		"`kubectl get pods -A -l app.kubernetes.io/name=" + v1alpha1.AddOnName + "-manager`."
}

// ReportsOrphans reports whether a cluster's agent sees any orphan, even one that the hub no longer knows by its id.
func ReportsOrphans(addOn *ocm.AddOn) bool {
	return meta.IsStatusConditionTrue(addOn.Status.Conditions, report.OrphansFound)
}

// Blindness says why orphans on a cluster would go unseen, and is empty if they would be seen.
func Blindness(hub orphans.Hub, cluster string) string {
	addOn := hub.AddOn(cluster)
	if addOn == nil {
		return "the add-on is not enabled, so there is no agent; run `kubectl label --overwrite managedcluster " + phrase.Shell(cluster) + " " + v1alpha1.EnableLabel + "=enabled`"
	}
	switch found := meta.FindStatusCondition(addOn.Status.Conditions, report.OrphansFound); {
	case !ocm.ClusterAvailable(hub.Cluster(cluster)):
		return "the cluster is not Available; its orphans are found when it is back"
	case !ocm.AddOnAvailable(addOn) || found == nil:
		return "the agent is not reporting; read `kubectl describe managedclusteraddon " + v1alpha1.AddOnName + " -n " + phrase.Shell(cluster) + "`"
	case found.Status == metav1.ConditionUnknown && found.Reason != report.WorkloadUnknown:
		// The hub knows of those workloads itself, and the agent sees all others.
		return "the agent cannot see: " + phrase.Clip(found.Message, 300)
	}
	return ""
}
