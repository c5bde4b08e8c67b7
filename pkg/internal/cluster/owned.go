package cluster

import (
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/lists"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

// This file is what the garbage collector adds to a deletion.

// AddOwned adds, of what would go with the objects so far, all that a rule must hear of: PVCs, deployers, objects with
// a mark or a finalizer that matters, and whatever the copy had as staying. It also adds the PVCs of which that cannot be told.
func (c *Copy) AddOwned() {
	near := c.namespaces()
	searched := near
	// A cluster-scoped object can own an object anywhere.
	if near.Has("") {
		searched = sets.KeySet(c.cluster.objects)
	}
	var candidates []*Object
	for name := range searched {
		candidates = append(candidates, c.cluster.namespace(name).notable...)
	}
	for _, found := range kube.Filter(c.Objects, lists.Stays) {
		if o := c.cluster.Get(found.Resource); o != nil && len(o.Owners) > 0 {
			candidates = append(candidates, o)
		}
	}
	// All owners are found before any object is added, so that the order of the namespaces changes nothing.
	owners := make([]*kube.Ref, len(candidates))
	for i, o := range candidates {
		owners[i] = c.goingOwner(o, 0)
	}
	for i, o := range candidates {
		if owners[i] != nil {
			c.addOwnedBy(o, owners[i])
		} else if top := c.cluster.TopOf(o); o.Is(kube.PVC) && top.Missing != nil && near.Has(o.Namespace) {
			c.Add(o, v1alpha1.MarkOwnerUnknown).Owner = top.Missing
		}
	}
}

func (c *Copy) addOwnedBy(o *Object, owner *kube.Ref) {
	if pvc := c.cluster.owningPVC(o); pvc != nil {
		owner = &pvc.Ref
	}
	c.Add(o, v1alpha1.MarkOwned).Owner = owner
}

// namespaces gives the workload's own, and those of all that goes.
func (c *Copy) namespaces() sets.Set[string] {
	names := sets.New(c.lookup.Namespaces...)
	for _, o := range c.Objects {
		if !lists.Stays(o) {
			names.Insert(o.Namespace)
		}
	}
	return names
}

// goingOwner gives an owner that would be deleted, at any remove and by any reference. The garbage collector waits for
// all of an object's owners; to list too much is the safe side.
func (c *Copy) goingOwner(o *Object, depth int) *kube.Ref {
	for _, reference := range o.Owners {
		owner, ref := c.cluster.Owner(o, reference)
		if owner == nil {
			// It may be of a kind that only a deployer's list tells of.
			if ref = c.cluster.Scoped(ref); c.Goes(ref) && c.cluster.Get(ref) == nil {
				return &ref
			}
			continue
		}
		if c.Goes(ref) {
			return &ref
		}
		if depth < maxDepth {
			if above := c.goingOwner(owner, depth+1); above != nil {
				return above
			}
		}
	}
	return nil
}

// Outlasts reports whether an object would still be there once the copy has been deleted.
func (c *Copy) Outlasts(o *Object) bool {
	top := c.cluster.TopOf(o)
	ownerIsGone := top.Missing != nil && c.cluster.Reads(kube.KindOf(*top.Missing))
	return !c.Goes(o.Ref) && c.goingOwner(o, 0) == nil && !o.Terminating && !top.Last.Terminating && !ownerIsGone
}

// noteHolders names the pods that would keep a deleted PVC from going.
func (c *Copy) noteHolders() {
	for i := range c.Objects {
		found := &c.Objects[i]
		if !lists.IsPVC(*found) || lists.Stays(*found) || found.Has(v1alpha1.MarkUnread) {
			continue
		}
		for _, pod := range kube.Filter(c.cluster.PodsOf(c.cluster.Get(found.Resource)), c.Outlasts) {
			found.Holders = append(found.Holders, pod.Ref)
		}
	}
}
