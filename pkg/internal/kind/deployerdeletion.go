package kind

import (
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/lists"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

// DeployerDeletion is what the kinds share whose one target is a local Application or Subscription.
type DeployerDeletion struct{}

// Targets implements Deletion.
func (DeployerDeletion) Targets(f *judge.Facts, _ *lists.List) []v1alpha1.Target {
	if deployer := f.OldCopy.Deployer; deployer != nil {
		return []v1alpha1.Target{{Resource: deployer.Resource, UID: deployer.UID}}
	}
	return nil
}

// Objection implements Deletion. A deployer takes along whatever carries its name, judged or not, and the agent
// lifts no guard but those that were approved.
func (DeployerDeletion) Objection(s *Spot) string {
	if d := s.Found.Deployer; d != nil && d.Guard != "" && d.Guard != s.Order.Guard {
		return fmt.Sprintf("%s now %s, and that was not approved", d.Resource, d.Guard)
	}
	judged, others := s.Judged()
	confirmed := sets.New(s.Order.Confirmed...)
	for _, o := range judged {
		if o.Has(v1alpha1.MarkConfirm) && !confirmed.Has(o.UID) {
			return o.String() + " is now marked Delete=confirm, and that was not approved"
		}
	}
	for _, o := range others {
		if stays := o.Has(v1alpha1.MarkKept) || o.Has(v1alpha1.MarkUntracked); !stays && !lists.GoesWithAnother(o) {
			return o.String() + " would go too, and is not the object that was judged"
		}
	}
	return ""
}

// DeployerIn names the deployer that a question asks for, given its kind.
func DeployerIn(q v1alpha1.Question, of schema.GroupKind) kube.Ref {
	return kube.Ref{Group: of.Group, Kind: of.Kind, Namespace: q.DeployerNamespace, Name: q.Application}
}
