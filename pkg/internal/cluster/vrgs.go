package cluster

import (
	"iter"
	"maps"
	"slices"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

type entryKey struct {
	vrg             *ramen.VRG
	namespace, name string
}

// entry is what a VRG's status says of one PVC.
type entry struct{ listed, volSync bool }

func (c *Cluster) entryOf(vrg *ramen.VRG, pvc *Object) entry {
	return c.entries[entryKey{vrg: vrg, namespace: pvc.Namespace, name: pvc.Name}]
}

// VRG gives the VolumeReplicationGroup of a namespace/name, or nil.
func (c *Cluster) VRG(key string) *ramen.VRG { return c.vrgs[key] }

// VRGs gives all of them.
func (c *Cluster) VRGs() iter.Seq[*ramen.VRG] { return maps.Values(c.vrgs) }

// VRGsIn gives those that cover a namespace.
func (c *Cluster) VRGsIn(name string) []*ramen.VRG { return c.vrgsIn[name] }

// Protects reports whether a VRG selects a PVC or says that it protects it. A recipe overrides the selector, and then
// Ramen's labels on the PVC count too: a secondary VRG forgets its VolSync PVCs.
func (c *Cluster) Protects(vrg *ramen.VRG, pvc *Object) bool {
	selector, _ := ramen.Selectors(&vrg.Spec.PVCSelector, vrg.Spec.KubeObjectProtection)
	return c.entryOf(vrg, pvc).listed || pvc.Labels.Match(selector) || selector == nil && ramen.LabelledFor(pvc.Labels) == kube.Key(vrg)
}

func isDeselected(vrg *ramen.VRG, pvc *Object) bool {
	selector, _ := ramen.Selectors(&vrg.Spec.PVCSelector, vrg.Spec.KubeObjectProtection)
	return selector != nil && !pvc.Labels.Match(selector)
}

// ProtectedBy gives the PVCs that a VRG protects, which may be nil.
func (c *Cluster) ProtectedBy(vrg *ramen.VRG) (pvcs []*Object) {
	if vrg == nil {
		return nil
	}
	for _, name := range ramen.Namespaces(vrg) {
		pvcs = append(pvcs, kube.Filter(c.PVCs(name), func(pvc *Object) bool { return c.Protects(vrg, pvc) })...)
	}
	return pvcs
}

// VRGsOf gives, in order, the VRGs that protect a PVC.
func (c *Cluster) VRGsOf(pvc *Object) []v1alpha1.GroupRole {
	var roles []v1alpha1.GroupRole
	for _, vrg := range kube.ByKey(c.vrgsIn[pvc.Namespace]) {
		if c.Protects(vrg, pvc) {
			roles = append(roles, v1alpha1.GroupRole{Name: kube.Key(vrg), Role: ramen.RoleOf(vrg)})
		}
	}
	return roles
}

// IsDestination reports a PVC that VolSync writes to. It rightly stays on the secondary.
func (c *Cluster) IsDestination(o *Object) bool { return o.Is(kube.PVC) && c.destinations[o.Key()] }

// IsVolSyncs reports a PVC that VolSync replicates or has made, by any of the signs that Ramen's versions give.
func (c *Cluster) IsVolSyncs(vrg *ramen.VRG, pvc *Object) bool {
	isReplication := func(owner Owner) bool { return ramen.IsReplicationAPIGroup(owner.Group) }
	return c.entryOf(vrg, pvc).volSync || c.IsDestination(pvc) || pvc.HeldForFinalSync || pvc.Replication && !pvc.HeldForMirroring ||
		slices.ContainsFunc(pvc.Owners, isReplication)
}

// FinalSyncAwaits reports a VolSync PVC whose final sync starts only once it is deleted.
func (c *Cluster) FinalSyncAwaits(vrg *ramen.VRG, pvc *Object) bool {
	return vrg != nil && vrg.Spec.RunFinalSync && pvc.HeldForFinalSync && !c.IsDestination(pvc)
}

// StateOf describes a VRG of this cluster.
func (c *Cluster) StateOf(vrg *ramen.VRG) *v1alpha1.GroupState {
	state := ramen.StateOf(vrg)
	for _, work := range c.worksOf(c.Get(ramen.RefOf(kube.Key(vrg)))) {
		if isLost(work) {
			state.LostWork = work.Name
		}
	}
	return state
}

// isLost reports an AppliedManifestWork whose hub the cluster no longer answers to.
func isLost(work *Object) bool { return BodyOf[ocm.AppliedWork](work).Status.EvictionStartTime != nil }

// isAbandoned reports a VRG that Ramen would have deleted by now, had a lost hub's work not owned it too.
func (c *Cluster) isAbandoned(o *Object) bool {
	works := c.worksOf(o)
	return ramen.MayAwaitDeletion(BodyOf[ramen.VRG](o)) && !o.Skip && len(works) > 0 && len(works) == len(o.Owners) && len(kube.Filter(works, isLost)) == len(works)
}

// worksOf gives the AppliedManifestWorks that own an object.
func (c *Cluster) worksOf(o *Object) (works []*Object) {
	for _, reference := range o.Owners {
		if owner, _ := c.Owner(o, reference); owner != nil && owner.Is(ocm.AppliedWorkKind) {
			works = append(works, owner)
		}
	}
	return works
}

// PodsUnder gives the pods that use a VRG's PVCs, and have not finished. The VRG may be nil.
func (c *Cluster) PodsUnder(vrg *ramen.VRG) (pods []*Object) {
	for _, pvc := range c.ProtectedBy(vrg) {
		pods = append(pods, kube.Filter(c.PodsOf(pvc), func(pod *Object) bool { return !BodyOf[Volumes](pod).Finished })...)
	}
	return pods
}

// HoldsData reports a PVC that is the workload's own, and not one that replication has made for a moment.
func (c *Cluster) HoldsData(pvc *Object) bool {
	return !pvc.Replication || pvc.HeldForMirroring || pvc.HeldForFinalSync || c.IsDestination(pvc)
}
