package kind

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/lists"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

// DeployerDeletion is what the kinds share whose targets are a local Application or Subscription, and the PVCs that it leaves.
type DeployerDeletion struct{}

// Targets implements Deletion.
func (DeployerDeletion) Targets(f *judge.Facts, list *lists.List) (targets []v1alpha1.Target) {
	if deployer := f.OldCopy.Deployer; deployer != nil && !f.OnlyLeftPVCs() {
		targets = append(targets, v1alpha1.Target{Resource: deployer.Resource, UID: deployer.UID})
	}
	return append(targets, LeftPVCTargets(list)...)
}

// Objection implements Deletion.
func (DeployerDeletion) Objection(s *Spot) string {
	if len(s.AllButPVCs()) == 0 {
		return s.LeftPVCObjection()
	}
	return cmp.Or(deployerObjection(s), s.LeftPVCObjection())
}

// A deployer takes along whatever carries its name, judged or not, and the agent lifts no guard but those that were approved.
func deployerObjection(s *Spot) string {
	switch d := s.Found.Deployer; {
	case d == nil:
	case d.Guard != "" && d.Guard != s.Order.Guard:
		return fmt.Sprintf("%s now %s, and that was not approved", d.Resource, d.Guard)
	case d.DeleteHooks && !s.Order.DeleteHooks:
		return d.String() + " now has delete hooks, and that was not approved"
	}
	judged, confirmed, named := sets.New(s.Order.Judged...), sets.New(s.Order.Confirmed...), kube.Set(s.Order.ConfirmedNames)
	for _, o := range s.Found.Objects {
		switch {
		case lists.Stays(o), o.Has(v1alpha1.MarkLeft), o.Has(v1alpha1.MarkOwnerUnknown):
		case o.Has(v1alpha1.MarkSkip):
			return o.String() + " would go too, and is now marked to be kept"
		case o.Has(v1alpha1.MarkUnread) && o.Has(v1alpha1.MarkConfirm) && !named[o.Resource] && !s.hasDeletedDeployer():
			return o.String() + " is now marked Delete=confirm, and that was not approved"
		case o.Has(v1alpha1.MarkUnread), lists.GoesWithAnother(o):
		case !judged.Has(o.UID):
			return o.String() + " would go too, and is not the object that was judged"
		case o.Has(v1alpha1.MarkConfirm) && !confirmed.Has(o.UID):
			return o.String() + " is now marked Delete=confirm, and that was not approved"
		}
	}
	return ""
}

// hasDeletedDeployer matters for an object that is known by name alone, since one that has just gone looks the same.
func (s *Spot) hasDeletedDeployer() bool {
	return s.Found.Deployer == nil || s.Found.Deployer.Terminating
}

// DeployerIn names the deployer that a question asks for, given its kind.
func DeployerIn(q v1alpha1.Question, of schema.GroupKind) kube.Ref {
	return kube.Ref{Group: of.Group, Kind: of.Kind, Namespace: q.DeployerNamespace, Name: q.Application}
}
