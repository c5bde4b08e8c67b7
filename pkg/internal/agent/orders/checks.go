package orders

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/agent/cache"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/cluster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/orphans"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/kind"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/lists"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/roster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

// vrgPatience is how long a cascade may go on while the agent cannot read its VRG.
const vrgPatience = 5 * time.Second

// clusterView is the cluster as one pass sees it. With no watches it shows nothing.
type clusterView struct {
	watches *cache.Watches
	view    cache.View
}

// isWhole reports whether the view shows all of a workload.
func (s clusterView) isWhole(q v1alpha1.Question) bool {
	return s.watches != nil && !s.view.Syncing && s.view.ProblemFor(q) == "" && s.watches.Interest.Covers(orphans.InterestIn(q))
}

func (s clusterView) readsVRGs() bool {
	return s.watches != nil && slices.Contains(s.view.Kinds, ramen.VRGKind.GroupKind().String())
}

func (s clusterView) find(q v1alpha1.Question) v1alpha1.Inventory {
	return orphans.Locate(s.view.Cluster, roster.Listed{Question: q, Pinned: true}, false).Inventory
}

// supervise ends an order that is done or must stop. It gives the spot of one that may delete now.
func (e *Executor) supervise(ctx context.Context, seen clusterView, j *job) (spot *kind.Spot, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	t, why := j.terms.Load(), ""
	if seen.isWhole(t.question) && !t.recalled {
		spot = &kind.Spot{Order: t.order, Cluster: seen.view.Cluster, Found: seen.find(t.question), Left: remaining(seen.view.Cluster, t.order)}
		if len(spot.Left) == 0 && targetVRG(spot) == nil {
			e.tell(j, v1alpha1.OrderDone, "")
			return nil, nil
		}
		if j.state() == v1alpha1.OrderPending && hasBegun(spot) {
			e.tell(j, v1alpha1.OrderStarted, "")
		}
		j.vrgUnreadSince, why = time.Time{}, objection(j, t, spot)
	} else {
		why, err = e.blindObjection(ctx, seen, j, t)
	}
	j.mayCascade = j.mayCascade || j.state() == v1alpha1.OrderStarted && len(t.cascades()) > 0
	if j.stopping = cmp.Or(j.stopping, why); j.stopping != "" {
		return nil, e.stop(ctx, j, t)
	}
	if spot == nil {
		return nil, err
	}
	if waitsFor := delay(j, t, spot); waitsFor != "" {
		e.tell(j, j.state(), waitsFor)
		return nil, nil
	}
	return spot, nil
}

// remaining gives the order's targets that are still there, and still to go. An object that has taken one's name is none.
func remaining(c *cluster.Cluster, order *v1alpha1.Order) []*cluster.Object {
	var left []*cluster.Object
	for _, target := range order.Targets {
		if o := c.Get(target.Resource); o != nil && o.UID == target.UID && !c.IsDestination(o) && !ramen.IsVRG(o.Ref) {
			left = append(left, o)
		}
	}
	return left
}

// targetVRG gives the workload's VRG if the order names it, and it is still there.
func targetVRG(spot *kind.Spot) *cluster.Object {
	for _, target := range spot.Order.Targets {
		if o := spot.Cluster.Get(target.Resource); ramen.IsVRG(target.Resource) && o != nil && o.UID == target.UID {
			return o
		}
	}
	return nil
}

// isVRGWantedAgain reports that the order's VRG is no longer abandoned, as when a hub has delivered it anew.
func isVRGWantedAgain(spot *kind.Spot) bool {
	vrg := targetVRG(spot)
	return vrg != nil && !vrg.Terminating && !slices.ContainsFunc(spot.Found.Objects, func(o v1alpha1.FoundObject) bool {
		return o.UID == vrg.UID && o.Has(v1alpha1.MarkLeft)
	})
}

// hasBegun goes by the targets, since an agent that was restarted may not have told the hub. PVCs go last, so a
// terminating PVC does not prove that we started.
func hasBegun(spot *kind.Spot) bool {
	standing := sets.New[types.UID]()
	for _, o := range spot.Left {
		if !o.Terminating {
			standing.Insert(o.UID)
		}
	}
	return len(standing) == 0 || slices.ContainsFunc(spot.Order.Targets, func(target v1alpha1.Target) bool {
		return kube.KindOf(target.Resource) != kube.PVC && !ramen.IsVRG(target.Resource) && !standing.Has(target.UID)
	})
}

const takenBack = "the manager took the order back"

// objection is the check on the spot. It says why the order must stop, or nothing.
func objection(j *job, t *terms, spot *kind.Spot) string {
	begun, deletion := j.state() == v1alpha1.OrderStarted, kind.DeletionOf(t.question.Kind)
	switch own := spot.Found.Group; {
	case t.isTakenBack():
		return takenBack
	case deletion == nil:
		return fmt.Sprintf("this agent deletes no workloads of kind %.63q", t.question.Kind)
	case t.hasLapsed() && !begun:
		return "the order lapsed before it could begin: " + cmp.Or(j.failure, "the agent was away, or its clock and the hub's differ")
	case own == nil && !begun && !t.order.GroupGone:
		// Once the pods are gone, older Ramen deletes the VRG itself.
		return "VolumeReplicationGroup " + t.question.VolumeGroup + " is missing"
	case isVRGWantedAgain(spot):
		return "VolumeReplicationGroup " + t.question.VolumeGroup + " is in use again"
	case own != nil && own.CleaningVMs:
		return "Ramen is deleting the virtual machines itself"
	}
	return cmp.Or(primaryAmong(vrgsOf(spot), t), deletion.Objection(spot))
}

// vrgsOf gives the workload's own VRG, and each that selects a PVC of the order.
func vrgsOf(spot *kind.Spot) (vrgs []v1alpha1.GroupRole) {
	if own := spot.Found.Group; own != nil {
		vrgs = append(vrgs, own.GroupRole)
	}
	judged, _ := spot.Judged()
	for _, o := range judged {
		for _, vrg := range o.Groups {
			if !slices.Contains(vrgs, vrg) {
				vrgs = append(vrgs, vrg)
			}
		}
	}
	return vrgs
}

// primaryAmong counts a final sync as primary too, unless it is the very one that the order was given for.
func primaryAmong(vrgs []v1alpha1.GroupRole, t *terms) string {
	for _, vrg := range vrgs {
		ordered := t.order.FinalSync && vrg.Name == t.question.VolumeGroup
		if vrg.Role == v1alpha1.RolePrimary || vrg.Role == v1alpha1.RoleFinalSync && !ordered {
			return "VolumeReplicationGroup " + vrg.Name + " is not secondary"
		}
	}
	return ""
}

// delay says why an order to which nothing objects must not delete yet, or nothing.
func delay(j *job, t *terms, spot *kind.Spot) string {
	if t.hasLapsed() {
		return "The order has lapsed, so nothing more is deleted until the manager renews it."
	}
	for _, vrg := range vrgsOf(spot) {
		if vrg.Role == v1alpha1.RoleDemoting && j.state() == v1alpha1.OrderPending {
			return "Ramen has not acted on the demotion of VolumeReplicationGroup " + vrg.Name + " yet."
		}
	}
	return ""
}

// blindObjection is what can be checked when the view is not whole. Nothing is deleted then, but a cascade goes on by itself.
func (e *Executor) blindObjection(ctx context.Context, seen clusterView, j *job, t *terms) (why string, err error) {
	switch {
	case t.isTakenBack():
		return takenBack, nil
	case seen.readsVRGs():
		spot := &kind.Spot{Order: t.order, Found: seen.find(t.question)}
		if t.recalled {
			// The journal has no room for the judged list.
			going := lists.OfAgent(spot.Found.Objects)
			spot.Order = &v1alpha1.Order{Judged: going.UIDs()}
		}
		j.vrgUnreadSince = time.Time{}
		return primaryAmong(vrgsOf(spot), t), nil
	case !j.mayCascade:
		return "", nil
	}
	own, err := e.clients.ReadVRG(ctx, t.question.VolumeGroup)
	if err != nil {
		if j.vrgUnreadSince = cmp.Or(j.vrgUnreadSince, time.Now()); time.Since(j.vrgUnreadSince) >= vrgPatience {
			return "it cannot tell whether the VRG is still secondary: " + cache.StableMessage(err), nil
		}
		return "", err
	}
	if j.vrgUnreadSince = (time.Time{}); own == nil {
		return "", nil
	}
	return primaryAmong([]v1alpha1.GroupRole{ramen.StateOf(own).GroupRole}, t), nil
}
