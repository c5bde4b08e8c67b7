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

// Locate implements kind.Kind. It starts from the VRG's PVCs, and goes up to what uses them.
func (Kind) Locate(c *cluster.Cluster, lookup cluster.Lookup) *cluster.Copy {
	s := search{cluster: c, lookup: lookup, found: c.NewCopy(lookup)}
	pvcs := s.protectedPVCs()
	inUse := map[*cluster.Object]bool{}
	for _, pvc := range pvcs {
		for _, user := range c.UsersOf(pvc) {
			inUse[pvc] = !s.addUser(user) || inUse[pvc]
		}
	}
	s.addSelected(pvcs)
	s.found.AddOwnedPVCs()
	for _, pvc := range pvcs {
		if pvc.Skip || inUse[pvc] || c.IsDestination(pvc) {
			s.found.Add(pvc, v1alpha1.MarkKept)
		} else {
			s.add(pvc, v1alpha1.MarkEvidence)
		}
	}
	s.shareThroughPVCs()
	s.found.AddLocalNeighbours(nil)
	return s.found
}

type search struct {
	cluster *cluster.Cluster
	lookup  cluster.Lookup
	found   *cluster.Copy
}

// protectedPVCs gives those that the selector, or either cluster's VRG, names.
func (s search) protectedPVCs() []*cluster.Object {
	named := sets.New(s.lookup.Claims...)
	if vrg := s.cluster.VRG(s.lookup.VolumeGroup); vrg != nil {
		named.Insert(ramen.Protected(vrg)...)
	}
	var pvcs []*cluster.Object
	for _, namespace := range s.lookup.Namespaces {
		for _, pvc := range s.cluster.PVCs(namespace) {
			if named.Has(pvc.Key()) || !pvc.Replication && pvc.Labels.Match(s.lookup.ClaimSelector) {
				pvcs = append(pvcs, pvc)
			}
		}
	}
	return pvcs
}

// addUser adds the top owner of what uses a PVC, and reports whether it would go.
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
func (s search) addSelected(pvcs []*cluster.Object) {
	for _, namespace := range s.lookup.Namespaces {
		for _, o := range s.cluster.In(namespace) {
			switch of := kube.KindOf(o.Ref); {
			case len(o.Owners) > 0 || o.Replication || slices.Contains(pvcs, o) || isEveryNamespaces(o):
			case s.lookup.ObjectSelector == nil:
				// With no selector Ramen carries all of the namespace, and nothing says what is this workload's.
				s.found.Add(o, v1alpha1.MarkKept, v1alpha1.MarkSelected)
			case !o.Labels.Match(s.lookup.ObjectSelector):
			case o.Skip || !cluster.IsWatched(of) || ramen.IsReplicationAPIGroup(o.Group):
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
	for _, vrg := range s.cluster.VRGsIn(o.Namespace) {
		_, objects := ramen.Selectors(&vrg.Spec.PVCSelector, vrg.Spec.KubeObjectProtection)
		if kube.Key(vrg) != s.lookup.VolumeGroup && o.Labels.Match(objects) {
			s.found.Share(o.Ref, "VolumeReplicationGroup "+kube.Key(vrg))
		}
	}
}

// shareThroughPVCs notes the PVCs that another VRG covers, and what uses them.
func (s search) shareThroughPVCs() {
	for _, namespace := range s.lookup.Namespaces {
		for _, pvc := range s.cluster.PVCs(namespace) {
			for _, vrg := range s.cluster.VRGsOf(pvc) {
				if vrg.Name == s.lookup.VolumeGroup {
					continue
				}
				for _, top := range append(s.cluster.UsersOf(pvc), cluster.Top{Last: pvc}) {
					if s.found.Has(top.Last) {
						s.found.Share(top.Last.Ref, "VolumeReplicationGroup "+vrg.Name)
					}
				}
			}
		}
	}
}
