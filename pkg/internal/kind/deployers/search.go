// Package deployers knows what each tool deletes when its Application, Subscription or HelmRelease goes, by that tool's
// own rules, and how to keep an object from it. One of them may deploy another, to any depth.
package deployers

import (
	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/cluster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/lists"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/subscription"
)

// Search puts one workload's copy together.
type Search struct {
	Cluster *cluster.Cluster
	Lookup  cluster.Lookup
	Found   *cluster.Copy

	followed map[*cluster.Object]bool
}

// NewSearch starts with an empty copy.
func NewSearch(c *cluster.Cluster, lookup cluster.Lookup) *Search {
	return &Search{Cluster: c, Lookup: lookup, Found: c.NewCopy(lookup)}
}

// Follow adds all that would go with the objects so far: what they own, and what the deployers among them have deployed.
func (s *Search) Follow() {
	for {
		s.Found.AddOwned()
		children := s.unfollowed()
		if len(children) == 0 {
			return
		}
		for _, child := range children {
			s.follow(child, false)
		}
	}
}

func (s *Search) unfollowed() (children []*cluster.Object) {
	for _, found := range s.Found.Objects {
		if !isDeployerKind(found.Resource) || lists.Stays(found) {
			continue
		}
		if o := s.Cluster.Get(found.Resource); o != nil && o.IsDeployer() && !s.followed[o] {
			children = append(children, o)
		}
	}
	return children
}

func isDeployerKind(ref kube.Ref) bool {
	of := kube.KindOf(ref)
	return of == argocd.ApplicationKind.GroupKind() || of == subscription.Kind || of == subscription.ReleaseKind
}

// follow adds a child's objects. Only those of the workload's own releases show that the copy is there.
func (s *Search) follow(child *cluster.Object, isEvidence bool) {
	if s.followed == nil {
		s.followed = map[*cluster.Object]bool{}
	}
	s.followed[child] = true
	var listed bool
	switch {
	case child.Is(subscription.ReleaseKind):
		listed = s.addRelease(child, isEvidence)
	case child.Is(subscription.Kind):
		listed = s.AddSubscribed(child.Ref, &child.Ref).Listed
	default:
		listed = s.addChildApplication(child)
	}
	// One that is terminating goes on whatever we do.
	if !listed && !child.Terminating {
		s.mark(child.Ref, v1alpha1.MarkNoList)
	}
}

func (s *Search) mark(ref kube.Ref, mark v1alpha1.Mark) {
	if found := s.Found.Found(ref); found != nil && !found.Has(mark) {
		found.Marks = append(found.Marks, mark)
	}
}

// evidence gives the mark of an object that shows the copy to be there. In an ordinary failover the tool deletes
// the copy itself, so until a clean-up is open a terminating object shows nothing.
func (s *Search) evidence(o *cluster.Object, counts bool) []v1alpha1.Mark {
	if !counts || o == nil || s.Cluster.IsDestination(o) || o.Terminating && !s.Lookup.Pinned {
		return nil
	}
	return []v1alpha1.Mark{v1alpha1.MarkEvidence}
}
