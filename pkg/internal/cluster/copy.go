package cluster

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

// Lookup is a question, with what the asker remembers.
type Lookup struct {
	v1alpha1.Question
	// Pinned is set while a clean-up is open.
	Pinned bool
	// WasAnnotated recalls an earlier Copy's Annotated.
	WasAnnotated bool
}

// Copy is one workload's objects on a cluster, as its kind puts them together.
type Copy struct {
	Objects  []v1alpha1.FoundObject
	Deployer *v1alpha1.Deployer
	Shared   []v1alpha1.SharedObject
	// Annotated is set when the workload is tracked by annotation, and leaves objects that have only its label.
	Annotated bool

	cluster *Cluster
	lookup  Lookup
	// going has each object that was added, and says whether it would be deleted.
	going map[*Object]bool
}

// NewCopy starts an empty copy.
func (c *Cluster) NewCopy(lookup Lookup) *Copy {
	return &Copy{cluster: c, lookup: lookup, going: map[*Object]bool{}}
}

// Has reports whether the object was added.
func (c *Copy) Has(o *Object) bool {
	_, added := c.going[o]
	return added
}

// Grow makes room for so many more objects. An agent puts a thousand copies together in one pass.
func (c *Copy) Grow(objects int) { c.Objects = slices.Grow(c.Objects, objects) }

// Add adds an object with the kind's marks, and those that hold for every kind. It adds none twice.
func (c *Copy) Add(o *Object, marks ...v1alpha1.Mark) *v1alpha1.FoundObject {
	if c.Has(o) {
		return &v1alpha1.FoundObject{}
	}
	found := v1alpha1.FoundObject{Resource: o.Ref, UID: o.UID, Created: o.Created(), Finalizers: ptr.Deref(o.finalizers, nil), Marks: slices.Clone(marks)}
	mark := func(mark v1alpha1.Mark, applies bool) {
		if applies {
			found.Marks = append(found.Marks, mark)
		}
	}
	mark(v1alpha1.MarkTerminating, o.Terminating)
	mark(v1alpha1.MarkPodOwner, c.cluster.runsPods(o))
	mark(v1alpha1.MarkFinishedHook, o.Hook && BodyOf[Volumes](o).Finished)
	if o.Is(kube.PVC) {
		mark(v1alpha1.MarkReplication, o.Replication || c.cluster.IsDestination(o))
		found.Volume, found.Groups = BodyOf[Volumes](o).Volume, c.cluster.VRGsOf(o)
		if o.Terminating {
			found.Users = refsOf(c.cluster.UsersOf(o))
		}
	}
	c.going[o] = !found.Has(v1alpha1.MarkKept) && !found.Has(v1alpha1.MarkUntracked) && !found.Has(v1alpha1.MarkOldName)
	c.Objects = append(c.Objects, found)
	return &c.Objects[len(c.Objects)-1]
}

func refsOf(tops []Top) []kube.Ref {
	var refs []kube.Ref
	for _, top := range tops {
		refs = append(refs, top.Ref())
	}
	return kube.Sorted(refs)
}

// AddOwnedPVCs adds the PVCs that would go with the objects so far, and those of which that cannot be told.
func (c *Copy) AddOwnedPVCs() {
	near, clusterScoped := sets.New(c.lookup.Namespaces...), false
	for o, going := range c.going {
		if going {
			near.Insert(o.Namespace)
			clusterScoped = clusterScoped || o.Namespace == ""
		}
	}
	// A cluster-scoped object can own a PVC anywhere.
	searched := near
	if clusterScoped {
		searched = sets.KeySet(c.cluster.objects)
	}
	going := maps.Clone(c.going)
	for name := range searched {
		for _, pvc := range c.cluster.PVCs(name) {
			if len(pvc.Owners) == 0 {
				continue
			}
			if owner := c.cluster.ownerAmong(pvc, going, 0); owner != nil {
				c.Add(pvc, v1alpha1.MarkOwned).Owner = &owner.Ref
			} else if top := c.cluster.TopOf(pvc); top.Missing != nil && near.Has(name) {
				c.Add(pvc, v1alpha1.MarkOwnerUnknown).Owner = top.Missing
			}
		}
	}
}

// AddLocalNeighbours notes which of the copy's objects a local Application, other than own, lists too.
func (c *Copy) AddLocalNeighbours(own *Object) {
	if len(c.cluster.applications) == 0 {
		return
	}
	ours := make(map[kube.Ref]bool, len(c.Objects))
	for _, o := range c.Objects {
		ours[o.Resource] = true
	}
	if c.Deployer != nil {
		maps.Copy(ours, kube.Set(c.Deployer.Resources))
	}
	for _, app := range c.cluster.applications {
		for _, resource := range BodyOf[argocd.Application](app).Status.Resources {
			if app != own && ours[resource.Object()] {
				c.Share(resource.Object(), "local Application "+app.Key())
			}
		}
	}
}

// Share notes that something else claims an object too.
func (c *Copy) Share(ref kube.Ref, by string) {
	c.Shared = append(c.Shared, v1alpha1.SharedObject{Resource: ref, By: phrase.Clip(by, 512)})
}

// SetDeployer describes the local Application or Subscription, and what delivered it.
func (c *Copy) SetDeployer(o *Object) *v1alpha1.Deployer {
	d := &v1alpha1.Deployer{Resource: o.Ref, UID: o.UID, Created: o.Created(), Terminating: o.Terminating}
	for _, reference := range o.Owners {
		if owner, _ := c.cluster.Owner(o, reference); owner != nil && owner.Is(ocm.AppliedWorkKind) {
			work := BodyOf[ocm.AppliedWork](owner)
			d.Works, d.EvictionStart = append(d.Works, work.Spec.ManifestWorkName), cmp.Or(d.EvictionStart, work.Status.EvictionStartTime)
		}
	}
	slices.Sort(d.Works)
	d.Works, c.Deployer = slices.Compact(d.Works), d
	return d
}

// Inventory gives the copy, in order, with the state of its VRG.
func (c *Copy) Inventory() v1alpha1.Inventory {
	slices.SortFunc(c.Objects, func(a, b v1alpha1.FoundObject) int { return kube.Compare(a.Resource, b.Resource) })
	slices.SortFunc(c.Shared, func(a, b v1alpha1.SharedObject) int {
		return cmp.Or(kube.Compare(a.Resource, b.Resource), cmp.Compare(a.By, b.By))
	})
	inventory := v1alpha1.Inventory{Kinds: c.cluster.Kinds, Objects: c.Objects, Deployer: c.Deployer, Shared: slices.Compact(c.Shared)}
	vrg := c.cluster.VRG(c.lookup.VolumeGroup)
	if vrg == nil {
		return inventory
	}
	inventory.Group = ramen.StateOf(vrg)
	selector, _ := ramen.Selectors(&vrg.Spec.PVCSelector, vrg.Spec.KubeObjectProtection)
	var users []Top
	for _, name := range ramen.Namespaces(vrg) {
		for _, pvc := range c.cluster.PVCs(name) {
			if slices.Contains(inventory.Group.Claims, pvc.Key()) || pvc.Labels.Match(selector) {
				users = append(users, c.cluster.UsersOf(pvc)...)
			}
		}
	}
	inventory.Users = refsOf(users)
	return inventory
}
