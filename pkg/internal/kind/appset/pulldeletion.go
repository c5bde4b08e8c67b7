package appset

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/cluster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/kind"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/lists"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

var _ interface {
	kind.Deletion
	kind.Cascade
} = Pull{}

// MayTarget implements kind.Deletion.
func (Pull) MayTarget(q v1alpha1.Question, ref kube.Ref) bool {
	return ref == kind.DeployerIn(q, argocd.ApplicationKind.GroupKind()) || kind.MayBeLeft(q, ref)
}

// Verbs implements kind.Deletion. A patch lifts the guards that were approved.
func (Pull) Verbs(target kube.Ref) []string {
	if kube.KindOf(target) == kube.PVC {
		return []string{"delete"}
	}
	return []string{"delete", "patch"}
}

// Steps implements kind.Deletion.
func (Pull) Steps(s *kind.Spot) (steps []kind.Step, waitsFor string) {
	confirm := len(s.Order.Confirmed)+len(s.Order.ConfirmedNames) > 0
	steps = kind.DeleteEach(s.AllButPVCs())
	for i, step := range steps {
		steps[i].Patch = argocd.ArmingPatch(cluster.BodyOf[argocd.Application](step.Target), step.Target.UID, confirm)
	}
	pvcs, waitsFor := s.LeftPVCSteps()
	return append(steps, pvcs...), cmp.Or(stuckCascade(s.Found), waitsFor)
}

// stuckCascade says what to do if a PVC was terminating before its users were asked to go, since Argo CD then deletes
// nothing more. The agent does not prune them: it cannot see whether a sync window would leave that hanging.
func stuckCascade(found v1alpha1.Inventory) string {
	waiting := map[kube.Ref]bool{}
	for _, o := range found.Objects {
		waiting[o.Resource] = !o.Has(v1alpha1.MarkTerminating) && !lists.Stays(o)
	}
	var users []kube.Ref
	for _, o := range found.Objects {
		users = append(users, kube.Filter(o.Users, func(user kube.Ref) bool { return waiting[user] })...)
	}
	if len(users) == 0 {
		return ""
	}
	return "Argo CD waits for a terminating PVC that is still in use: delete " + phrase.List(kube.Sorted(users)) + " by hand."
}

// TargetResource implements kind.Cascade.
func (Pull) TargetResource() schema.GroupVersionResource {
	return argocd.GroupVersion.WithResource(argocd.Applications.Resource)
}

// HaltPatch implements kind.Cascade. With no finalizer the Application goes at once, and what is left of its objects stays.
func (Pull) HaltPatch(uid types.UID) string {
	return fmt.Sprintf(`{"metadata":{"uid":%q,"finalizers":null}}`, uid)
}
