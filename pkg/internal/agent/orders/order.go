package orders

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/metadata"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/agent/cache"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/cluster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/kind"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

// remaining gives the order's targets that are still there, and still to go. An object that has taken one's name is none.
func remaining(c *cluster.Cluster, order *v1alpha1.Order) []*cluster.Object {
	var left []*cluster.Object
	for _, target := range order.Targets {
		if o := c.Get(target.Resource); o != nil && o.UID == target.UID && !c.IsDestination(o) {
			left = append(left, o)
		}
	}
	return left
}

// stateOf also goes by the targets, since an agent that was restarted may not have told the hub that it had begun.
// Claims go last, so one that is going shows nothing while other targets stand.
func stateOf(j job, left []*cluster.Object) v1alpha1.OrderState {
	standing := kube.Filter(left, func(o *cluster.Object) bool { return !o.Terminating })
	hasGone := func(target v1alpha1.Target) bool {
		return kube.KindOf(target.Resource) != kube.PVC && !slices.ContainsFunc(standing, func(o *cluster.Object) bool { return o.UID == target.UID })
	}
	if len(standing) == 0 || slices.ContainsFunc(j.order.Targets, hasGone) {
		return v1alpha1.OrderStarted
	}
	return j.status.State
}

// objection is the check on the spot. It says why the order must not go on, or nothing.
func objection(j job, found v1alpha1.Inventory, lapsed bool) string {
	begun := j.status.State == v1alpha1.OrderStarted
	switch {
	case j.order.Stop || j.withdrawn:
		return "the manager took the order back"
	case kind.DeletionOf(j.question.Kind) == nil:
		return fmt.Sprintf("this agent deletes no workloads of kind %.63q", j.question.Kind)
	case lapsed && !begun:
		return "the order had lapsed before it could begin; compare the clocks of the hub and the cluster"
	case found.Group == nil && !begun && !j.order.GroupGone:
		return "VolumeReplicationGroup " + j.question.VolumeGroup + " is missing"
	case found.Group != nil && found.Group.CleaningVMs:
		return "Ramen is deleting the virtual machines itself"
	}
	var vrgs []v1alpha1.GroupRole
	if found.Group != nil {
		vrgs = append(vrgs, found.Group.GroupRole)
	}
	spot := &kind.Spot{Order: j.order, Found: found}
	if why := kind.DeletionOf(j.question.Kind).Objection(spot); why != "" {
		return why
	}
	judged, _ := spot.Judged()
	for _, o := range judged {
		vrgs = append(vrgs, o.Groups...)
	}
	for _, vrg := range vrgs {
		finalSync := vrg.Role == v1alpha1.RoleFinalSync && kind.Named(j.question.Kind).Traits().FoundByPVCs && vrg.Name == j.question.VolumeGroup
		if vrg.Role != v1alpha1.RoleSecondary && !finalSync && (vrg.Role != v1alpha1.RoleDemoting || !begun) {
			return "VolumeReplicationGroup " + vrg.Name + " is not secondary"
		}
	}
	return ""
}

// deleteNext sends the deletes that are due, and reports whether it has sent one.
func deleteNext(ctx context.Context, w *cache.Watches, s cache.View, q v1alpha1.Question, steps []kind.Step) (begun bool, err error) {
	if len(steps) == 0 {
		return false, nil
	}
	if err := w.ConfirmVRG(ctx, s, q.VolumeGroup); err != nil {
		return false, err
	}
	for _, step := range steps {
		if err := send(ctx, w, step); err != nil {
			return begun, fmt.Errorf("deleting %s: %w", step.Target.Ref, err)
		}
		begun = true
		log.FromContext(ctx).WithName("audit").Info("Deleted by order", "application", q.Application, "object", step.Target.String(), "uid", step.Target.UID)
	}
	return begun, nil
}

func clientFor(w *cache.Watches, o *cluster.Object) metadata.ResourceInterface {
	resource, _ := w.ResourceOf(kube.KindOf(o.Ref))
	return w.Metadata.Resource(resource).Namespace(o.Namespace)
}

func send(ctx context.Context, w *cache.Watches, step kind.Step) error {
	o := step.Target
	if step.Patch != nil {
		if _, err := clientFor(w, o).Patch(ctx, o.Name, types.MergePatchType, step.Patch, metav1.PatchOptions{}); err != nil {
			return client.IgnoreNotFound(err)
		}
	}
	options := metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(o.UID))}
	if step.Foreground {
		options.PropagationPolicy = ptr.To(metav1.DeletePropagationForeground)
	}
	return client.IgnoreNotFound(clientFor(w, o).Delete(ctx, o.Name, options))
}

// halt ends a cascade. All else that was deleted cannot be called back.
func halt(ctx context.Context, w *cache.Watches, cascade kind.Cascade, left []*cluster.Object) error {
	for _, o := range left {
		if cascade != nil && o.Terminating {
			if _, err := clientFor(w, o).Patch(ctx, o.Name, types.MergePatchType, []byte(cascade.HaltPatch(o.UID)), metav1.PatchOptions{}); client.IgnoreNotFound(err) != nil {
				return fmt.Errorf("stopping the deletion of %s: %w", o.Ref, err)
			}
		}
	}
	return nil
}
