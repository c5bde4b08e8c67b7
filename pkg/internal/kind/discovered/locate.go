package discovered

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/cluster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/kind/deployers"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

// Locate implements kind.Kind. It starts from the VRG's PVCs, and goes up to what uses them.
func (Kind) Locate(c *cluster.Cluster, lookup cluster.Lookup) *cluster.Copy {
	shared := deployers.NewSearch(c, lookup)
	s := search{cluster: c, lookup: lookup, found: shared.Found, vrg: c.VRG(lookup.VolumeGroup)}
	pvcs := s.protectedPVCs()
	stays := map[*cluster.Object]bool{}
	for _, pvc := range pvcs {
		stays[pvc] = pvc.Skip || c.IsDestination(pvc)
		for _, user := range c.UsersOf(pvc) {
			stays[pvc] = !s.addUser(user) || stays[pvc]
		}
	}
	s.addOwnersOf(pvcs, stays)
	s.addSelected(stays)
	shared.Follow()
	for _, pvc := range pvcs {
		s.addPVC(pvc, stays[pvc])
	}
	// What a PVC owns, as CDI's scratch space, goes with it.
	shared.Follow()
	s.shareThroughPVCs()
	s.found.AddLocalNeighbours(nil)
	return s.found
}

type search struct {
	cluster *cluster.Cluster
	lookup  cluster.Lookup
	found   *cluster.Copy
	// vrg is nil once older Ramen has deleted it.
	vrg *ramen.VRG
}

// protectedPVCs gives those that the selector, the DRPC or either cluster's VRG names.
func (s search) protectedPVCs() []*cluster.Object {
	named := sets.New(s.lookup.Claims...)
	if s.vrg != nil {
		named.Insert(ramen.Protected(s.vrg)...)
	}
	var pvcs []*cluster.Object
	for _, namespace := range s.lookup.Namespaces {
		for _, pvc := range s.cluster.PVCs(namespace) {
			isLabelled := s.lookup.ClaimSelector == nil && ramen.LabelledFor(pvc.Labels) == s.lookup.VolumeGroup
			if named.Has(pvc.Key()) || !pvc.Replication && (isLabelled || pvc.Labels.Match(s.lookup.ClaimSelector)) {
				pvcs = append(pvcs, pvc)
			}
		}
	}
	return pvcs
}

// addOwnersOf adds the top owners of the PVCs, such as a DataVolume, which would make its PVC again. One stays if any of its PVCs does.
func (s search) addOwnersOf(pvcs []*cluster.Object, stays map[*cluster.Object]bool) {
	owned := map[*cluster.Object][]*cluster.Object{}
	for _, pvc := range pvcs {
		if top := s.cluster.TopOf(pvc); top.Last != pvc && top.Missing == nil && !top.Replication && !top.Last.Is(kube.PVC) {
			owned[top.Last] = append(owned[top.Last], pvc)
		}
	}
	for owner, its := range owned {
		switch {
		case s.found.Goes(owner.Ref):
		case owner.Skip || owner.Namespace == "" || slices.ContainsFunc(its, func(pvc *cluster.Object) bool { return stays[pvc] }):
			s.found.Add(owner, v1alpha1.MarkKept)
			for _, pvc := range its {
				stays[pvc] = true
			}
		default:
			s.add(owner)
		}
	}
}

// addPVC marks a PVC as awaited, and not as evidence: once Ramen has completed, PVCs alone are not ours to delete.
func (s search) addPVC(pvc *cluster.Object, stays bool) {
	if stays {
		s.found.Add(pvc, v1alpha1.MarkKept)
		return
	}
	s.add(pvc)
	if !s.cluster.IsVolSyncs(s.vrg, pvc) || s.cluster.FinalSyncAwaits(s.vrg, pvc) {
		found := s.found.Found(pvc.Ref)
		found.Marks = append(found.Marks, v1alpha1.MarkAwaited)
	}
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

// add adds an object that may go, and notes who else claims it.
func (s search) add(o *cluster.Object, marks ...v1alpha1.Mark) {
	s.found.Add(o, marks...)
	for _, other := range s.othersClaiming(o) {
		s.found.Share(o.Ref, other)
	}
}

func (s search) othersClaiming(o *cluster.Object) (others []string) {
	switch {
	case o.Application != "" && o.NamesItself:
		others = append(others, "Argo CD's Application "+o.Application)
	case o.Hosting != "":
		others = append(others, "Subscription "+o.Hosting)
	case len(o.Owners) > 0 && o.Owners[0].GroupKind == ocm.AppliedWorkKind:
		others = append(others, "a ManifestWork")
	}
	for _, vrg := range s.cluster.VRGsIn(o.Namespace) {
		_, objects := ramen.Selectors(&vrg.Spec.PVCSelector, vrg.Spec.KubeObjectProtection)
		if kube.Key(vrg) != s.lookup.VolumeGroup && o.Labels.Match(objects) {
			others = append(others, "VolumeReplicationGroup "+kube.Key(vrg))
		}
	}
	return others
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
					if s.found.Found(top.Last.Ref) != nil {
						s.found.Share(top.Last.Ref, "VolumeReplicationGroup "+vrg.Name)
					}
				}
			}
		}
	}
}
