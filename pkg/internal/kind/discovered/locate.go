package discovered

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/cluster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

// Locate implements kind.Kind. It starts from the group's claims, and goes up to what uses them.
func (Kind) Locate(c *cluster.Cluster, lookup cluster.Lookup) *cluster.Copy {
	s := search{cluster: c, lookup: lookup, found: c.NewCopy(lookup)}
	claims := s.groupClaims()
	inUse := map[*cluster.Object]bool{}
	for _, claim := range claims {
		for _, user := range c.UsersOf(claim) {
			inUse[claim] = !s.addUser(user) || inUse[claim]
		}
	}
	s.addSelected(claims)
	s.found.AddOwnedClaims()
	for _, claim := range claims {
		if claim.Skip || inUse[claim] || c.IsDestination(claim) {
			s.found.Add(claim, v1alpha1.MarkKept)
		} else {
			s.add(claim, v1alpha1.MarkEvidence)
		}
	}
	s.shareThroughClaims()
	s.found.AddLocalNeighbours(nil)
	return s.found
}

type search struct {
	cluster *cluster.Cluster
	lookup  cluster.Lookup
	found   *cluster.Copy
}

// groupClaims gives those that the selector, or either cluster's group, names.
func (s search) groupClaims() []*cluster.Object {
	named := sets.New(s.lookup.Claims...)
	if group := s.cluster.Group(s.lookup.VolumeGroup); group != nil {
		named.Insert(ramen.Protected(group)...)
	}
	var claims []*cluster.Object
	for _, namespace := range s.lookup.Namespaces {
		for _, claim := range s.cluster.Claims(namespace) {
			if named.Has(claim.Key()) || !claim.Replication && claim.Labels.Match(s.lookup.ClaimSelector) {
				claims = append(claims, claim)
			}
		}
	}
	return claims
}

// addUser adds the top owner of what uses a claim, and reports whether it would go.
func (s search) addUser(top cluster.Top) (goes bool) {
	switch o := top.Last; {
	case top.Missing != nil:
		s.found.Add(o, v1alpha1.MarkEvidence, v1alpha1.MarkOwnerUnknown).Owner = top.Missing
	case o.Skip || o.Namespace == "":
		s.found.Add(o, v1alpha1.MarkKept)
		return false
	default:
		s.add(o, v1alpha1.MarkEvidence)
	}
	return true
}

// addSelected adds the other ownerless objects that the selector covers. Only kinds that every agent reads can go,
// so that a scan, which sees all kinds, says what a clean-up does.
func (s search) addSelected(claims []*cluster.Object) {
	for _, namespace := range s.lookup.Namespaces {
		for _, o := range s.cluster.In(namespace) {
			switch of := kube.KindOf(o.Ref); {
			case len(o.Owners) > 0 || o.Replication || slices.Contains(claims, o) || isEveryNamespaces(o):
			case s.lookup.ObjectSelector == nil:
				// With no selector Ramen carries all of the namespace, and nothing says what is this workload's.
				s.found.Add(o, v1alpha1.MarkKept, v1alpha1.MarkSelected)
			case !o.Labels.Match(s.lookup.ObjectSelector):
			case o.Skip || !cluster.IsWatched(of) || ramen.IsReplicationGroup(o.Group):
				s.found.Add(o, v1alpha1.MarkKept, v1alpha1.MarkSelected)
			default:
				s.add(o, v1alpha1.MarkSelected)
			}
		}
	}
}

// isEveryNamespaces reports what the cluster puts in each namespace by itself.
func isEveryNamespaces(o *cluster.Object) bool {
	return o.Is(kube.ConfigMap) && (o.Name == "kube-root-ca.crt" || o.Name == "openshift-service-ca.crt")
}

// add adds an object that may go, and notes who else claims it.
func (s search) add(o *cluster.Object, mark v1alpha1.Mark) {
	s.found.Add(o, mark)
	switch {
	case o.Application != "" && o.NamesItself:
		s.found.Share(o.Ref, "Argo CD's Application "+o.Application)
	case o.Hosting != "":
		s.found.Share(o.Ref, "Subscription "+o.Hosting)
	case len(o.Owners) > 0 && o.Owners[0].GroupKind == ocm.AppliedWorkKind:
		s.found.Share(o.Ref, "a ManifestWork")
	}
	for _, group := range s.cluster.GroupsIn(o.Namespace) {
		_, objects := ramen.Selectors(&group.Spec.PVCSelector, group.Spec.KubeObjectProtection)
		if kube.Key(group) != s.lookup.VolumeGroup && o.Labels.Match(objects) {
			s.found.Share(o.Ref, "VolumeReplicationGroup "+kube.Key(group))
		}
	}
}

// shareThroughClaims notes the claims that another group covers, and what uses them.
func (s search) shareThroughClaims() {
	for _, namespace := range s.lookup.Namespaces {
		for _, claim := range s.cluster.Claims(namespace) {
			for _, group := range s.cluster.GroupsOf(claim) {
				if group.Name == s.lookup.VolumeGroup {
					continue
				}
				for _, top := range append(s.cluster.UsersOf(claim), cluster.Top{Last: claim}) {
					if s.found.Has(top.Last) {
						s.found.Share(top.Last.Ref, "VolumeReplicationGroup "+group.Name)
					}
				}
			}
		}
	}
}
