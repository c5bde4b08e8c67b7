package kind

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/cluster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/lists"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

// Deletion is what a kind also implements if the old cluster's agent deletes its copies. It only decides: the manager
// lends the rights, and the agent sends the requests. The agent itself checks for a stop and for a primary VRG.
type Deletion interface {
	// Targets gives what the agent itself deletes, so that all on the judged list goes.
	Targets(*judge.Facts, *lists.List) []v1alpha1.Target
	// MayTarget reports whether an object can be a target of this workload. The names in an order come from the very
	// agent that gets the right, so this goes by the question alone.
	MayTarget(v1alpha1.Question, kube.Ref) bool
	// Verbs are the rights that the agent needs on a target.
	Verbs(kube.Ref) []string
	// Objection is the kind's check on the spot. It says why the order must stop, or nothing.
	Objection(*Spot) string
	// Steps gives the deletes that are due now, in order. With none, it may say what the deletion waits for.
	Steps(*Spot) (steps []Step, waitsFor string)
}

// Cascade is what a kind also implements if its tool goes on deleting for as long as the target is terminating, and can be halted.
type Cascade interface {
	// TargetResource is that of the target. It is fixed, so that a halt needs no discovery.
	TargetResource() schema.GroupVersionResource
	// HaltPatch is the merge patch that ends the cascade of the target with this UID.
	HaltPatch(types.UID) string
}

// Cascades reports whether deleting a target begins a cascade that can be halted. Deleting a PVC or a VRG never does.
func Cascades(name v1alpha1.WorkloadKind, target kube.Ref) bool {
	return CascadeOf(name) != nil && kube.KindOf(target) != kube.PVC && !ramen.IsVRG(target)
}

// CascadingTargets gives the targets of an order that do.
func CascadingTargets(name v1alpha1.WorkloadKind, order *v1alpha1.Order) []v1alpha1.Target {
	return kube.Filter(order.Targets, func(target v1alpha1.Target) bool { return Cascades(name, target.Resource) })
}

// Spot is an order, and what the agent sees as it carries that out.
type Spot struct {
	Order   *v1alpha1.Order
	Cluster *cluster.Cluster
	// Found is the copy as it is now.
	Found v1alpha1.Inventory
	// Left is the targets that are still there, terminating or not, but for an abandoned VRG, which no kind need know of.
	Left []*cluster.Object
}

// Judged gives the found objects that the order covers, and the others.
func (s *Spot) Judged() (judged, others []v1alpha1.FoundObject) {
	uids := sets.New(s.Order.Judged...)
	for _, o := range s.Found.Objects {
		if uids.Has(o.UID) {
			judged = append(judged, o)
		} else {
			others = append(others, o)
		}
	}
	return judged, others
}

// AllButPVCs gives the other targets that are still there.
func (s *Spot) AllButPVCs() []*cluster.Object {
	return kube.Filter(s.Left, func(o *cluster.Object) bool { return !o.Is(kube.PVC) })
}

// PVCSteps gives the deletes of the PVCs that nothing needs any more, and says what the first of the others waits for.
func (s *Spot) PVCSteps() (steps []Step, waitsFor string) {
	for _, pvc := range s.Left {
		if !pvc.Is(kube.PVC) || pvc.Terminating {
			continue
		}
		if wait := s.waitBefore(pvc); wait != "" {
			waitsFor = cmp.Or(waitsFor, fmt.Sprintf("PVC %s is not deleted yet, since %s.", pvc.Key(), wait))
		} else {
			steps = append(steps, Step{Target: pvc})
		}
	}
	return steps, waitsFor
}

func (s *Spot) waitBefore(pvc *cluster.Object) string {
	if pods := s.Cluster.PodsOf(pvc); len(pods) > 0 {
		return pods[0].String() + " uses it"
	}
	if at := slices.IndexFunc(s.Found.Shared, func(o v1alpha1.SharedObject) bool { return o.Resource == pvc.Ref }); at >= 0 {
		return "it also belongs to " + s.Found.Shared[at].By
	}
	// If the relocation were called off, Ramen would drop the replica of a PVC that was deleted under a primary.
	if vrg := s.Found.Group; vrg != nil && vrg.Role != v1alpha1.RoleSecondary && !pvc.HeldForFinalSync {
		return "VolumeReplicationGroup " + vrg.Name + " is not secondary"
	}
	return ""
}

// Step is the delete of one target.
type Step struct {
	Target *cluster.Object
	// Patch, if set, is a merge patch that is sent first.
	Patch []byte
	// Foreground keeps the target until what it owns is gone.
	Foreground bool
}

// DeleteEach gives a plain step for each of the objects that is not terminating yet.
func DeleteEach(objects []*cluster.Object) (steps []Step) {
	for _, o := range objects {
		if !o.Terminating {
			steps = append(steps, Step{Target: o})
		}
	}
	return steps
}
