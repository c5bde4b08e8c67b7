package orders

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/metadata"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/agent/cache"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/cluster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/lists"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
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
	case found.Problem != "":
		return found.Problem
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
	judged := sets.New(j.order.Judged...)
	for _, o := range found.Objects {
		kept := o.Has(v1alpha1.MarkKept) || o.Has(v1alpha1.MarkUntracked) && j.question.Kind != v1alpha1.KindDiscovered
		switch {
		case judged.Has(o.UID) && kept && !o.Has(v1alpha1.MarkReplication) && j.question.Kind == v1alpha1.KindDiscovered:
			return o.String() + " is now marked to be kept"
		case judged.Has(o.UID):
			vrgs = append(vrgs, o.Groups...)
		case found.Deployer != nil && !kept && !lists.GoesWithAnother(o):
			// A deployer takes along whatever carries its name.
			return o.String() + " would go too, and is not the object that was judged"
		}
	}
	for _, vrg := range vrgs {
		finalSync := vrg.Role == v1alpha1.RoleFinalSync && j.question.Kind == v1alpha1.KindDiscovered && vrg.Name == j.question.VolumeGroup
		if vrg.Role != v1alpha1.RoleSecondary && !finalSync && (vrg.Role != v1alpha1.RoleDemoting || !begun) {
			return "VolumeReplicationGroup " + vrg.Name + " is not secondary"
		}
	}
	return ""
}

// deleteNext deletes what may go now: first what runs pods, and the PVCs only once that is gone. It reports whether
// the deletion has begun.
func deleteNext(ctx context.Context, w *cache.Watches, s cache.View, q v1alpha1.Question, left []*cluster.Object, found v1alpha1.Inventory) (begun bool, err error) {
	next := kube.Filter(left, func(o *cluster.Object) bool { return !o.Is(kube.PVC) })
	if len(next) == 0 {
		next = left
	}
	fresh := kube.Filter(next, func(o *cluster.Object) bool { return !o.Terminating })
	if begun = len(fresh) < len(next); len(fresh) == 0 {
		return begun, nil
	}
	if err := w.ConfirmVRG(ctx, s, q.VolumeGroup); err != nil {
		return begun, err
	}
	for _, o := range fresh {
		if err := deleteByUID(ctx, w, o, found); err != nil {
			return begun, fmt.Errorf("deleting %s: %w", o.Ref, err)
		}
		begun = true
		log.FromContext(ctx).WithName("audit").Info("Deleted by order", "application", q.Application, "object", o.String(), "uid", o.UID)
	}
	return begun, nil
}

// stuckCascade says what to do if a PVC was terminating before its users were asked to go, since Argo CD then deletes
// nothing more. The agent does not prune them: it cannot see whether a sync window would leave that hanging.
func stuckCascade(q v1alpha1.Question, found v1alpha1.Inventory) string {
	waiting := map[kube.Ref]bool{}
	for _, o := range found.Objects {
		waiting[o.Resource] = !o.Has(v1alpha1.MarkTerminating) && !o.Has(v1alpha1.MarkKept)
	}
	var users []kube.Ref
	for _, o := range found.Objects {
		users = append(users, kube.Filter(o.Users, func(user kube.Ref) bool { return waiting[user] })...)
	}
	if q.Kind != v1alpha1.KindPullApplicationSet || len(users) == 0 {
		return ""
	}
	return phrase.Clip(phrase.Plain("Argo CD waits for a terminating PVC that is still in use: delete "+phrase.List(kube.Sorted(users))+" by hand."), 2000)
}

func clientFor(w *cache.Watches, o *cluster.Object) metadata.ResourceInterface {
	resource, _ := w.ResourceOf(kube.KindOf(o.Ref))
	return w.Metadata.Resource(resource).Namespace(o.Namespace)
}

func deleteByUID(ctx context.Context, w *cache.Watches, o *cluster.Object, found v1alpha1.Inventory) error {
	options := metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(o.UID))}
	switch app, isApplication := o.Body.(*argocd.Application); {
	case isApplication:
		confirm := slices.ContainsFunc(found.Objects, func(o v1alpha1.FoundObject) bool { return o.Has(v1alpha1.MarkConfirm) })
		if patch := argocd.ArmingPatch(app, o.UID, confirm); patch != nil {
			if _, err := clientFor(w, o).Patch(ctx, o.Name, types.MergePatchType, patch, metav1.PatchOptions{}); err != nil {
				return client.IgnoreNotFound(err)
			}
		}
	case found.Deployer == nil && !o.Is(kube.PVC) && !o.Is(kube.Pod):
		// Its going then shows that its pods have gone.
		options.PropagationPolicy = ptr.To(metav1.DeletePropagationForeground)
	}
	return client.IgnoreNotFound(clientFor(w, o).Delete(ctx, o.Name, options))
}

// halt ends a local Argo CD's cascade. All else that was deleted cannot be called back.
func halt(ctx context.Context, w *cache.Watches, left []*cluster.Object) error {
	for _, o := range left {
		if o.Is(argocd.ApplicationKind.GroupKind()) && o.Terminating {
			patch := fmt.Appendf(nil, `{"metadata":{"uid":%q,"finalizers":null}}`, o.UID)
			if _, err := clientFor(w, o).Patch(ctx, o.Name, types.MergePatchType, patch, metav1.PatchOptions{}); client.IgnoreNotFound(err) != nil {
				return fmt.Errorf("stopping the deletion of %s: %w", o.Ref, err)
			}
		}
	}
	return nil
}
