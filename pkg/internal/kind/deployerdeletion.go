package kind

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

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

// Objection implements Deletion. A deployer takes along whatever carries its name, judged or not.
func (DeployerDeletion) Objection(s *Spot) string {
	_, others := s.Judged()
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
