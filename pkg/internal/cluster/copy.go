package cluster

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/lists"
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
	// at has the place of each of the Objects.
	at map[kube.Ref]int
	// root is the deployer whose deletion begins it all. It is none of the Objects.
	root kube.Ref
}

// NewCopy starts an empty copy.
func (c *Cluster) NewCopy(lookup Lookup) *Copy {
	return &Copy{cluster: c, lookup: lookup, at: map[kube.Ref]int{}}
}

// Found gives an object that was added, until the next is, or nil.
func (c *Copy) Found(ref kube.Ref) *v1alpha1.FoundObject {
	if at, added := c.at[ref]; added {
		return &c.Objects[at]
	}
	return nil
}

// Goes reports whether an object was added as one that would be deleted.
func (c *Copy) Goes(ref kube.Ref) bool {
	found := c.Found(ref)
	return ref == c.root || found != nil && !lists.Stays(*found)
}

// Grow makes room for so many more objects. An agent puts a thousand copies together in one pass.
func (c *Copy) Grow(objects int) { c.Objects = slices.Grow(c.Objects, objects) }

// Add adds an object with the kind's marks, and those that hold for every kind. It adds none twice, but what one tool
// would leave and another would delete, goes.
func (c *Copy) Add(o *Object, marks ...v1alpha1.Mark) *v1alpha1.FoundObject {
	found := v1alpha1.FoundObject{Resource: o.Ref, UID: o.UID, Created: o.Created(), Finalizers: ptr.Deref(o.finalizers, nil), Marks: slices.Clone(marks)}
	mark := func(mark v1alpha1.Mark, applies bool) {
		if applies {
			found.Marks = append(found.Marks, mark)
		}
	}
	mark(v1alpha1.MarkTerminating, o.Terminating)
	mark(v1alpha1.MarkPodOwner, c.cluster.runsPods(o))
	mark(v1alpha1.MarkFinished, BodyOf[Volumes](o).Finished)
	mark(v1alpha1.MarkFinishedHook, o.Hook && BodyOf[Volumes](o).Finished)
	mark(v1alpha1.MarkSkip, o.Skip)
	mark(v1alpha1.MarkDeleteProtected, o.DeleteProtected)
	mark(v1alpha1.MarkUnknownFinalizer, o.UnknownFinalizer)
	if o.Is(kube.PVC) {
		vrg := c.cluster.VRG(c.lookup.VolumeGroup)
		mark(v1alpha1.MarkReplication, o.Replication || c.cluster.IsDestination(o))
		mark(v1alpha1.MarkHeld, o.HeldForMirroring || o.HeldForFinalSync)
		mark(v1alpha1.MarkDeselected, vrg != nil && isDeselected(vrg, o))
		found.Volume, found.Groups = BodyOf[Volumes](o).Volume, c.cluster.VRGsOf(o)
		if o.Terminating {
			found.Users = refsOf(c.cluster.UsersOf(o))
		}
	}
	return c.put(found)
}

// AddListed is Add for what a deployer lists, which the agent may know only by name.
func (c *Copy) AddListed(ref kube.Ref, marks ...v1alpha1.Mark) *v1alpha1.FoundObject {
	if o := c.cluster.Get(ref); o != nil {
		return c.Add(o, marks...)
	}
	return c.put(v1alpha1.FoundObject{Resource: ref, Marks: append(slices.Clone(marks), v1alpha1.MarkUnread)})
}

// put gives a blank that belongs to nothing if the object stays as it was.
func (c *Copy) put(found v1alpha1.FoundObject) *v1alpha1.FoundObject {
	switch known := c.Found(found.Resource); {
	case known == nil && found.Resource != c.root:
		c.at[found.Resource], c.Objects = len(c.Objects), append(c.Objects, found)
		return &c.Objects[len(c.Objects)-1]
	case known != nil && lists.Stays(*known) && !lists.Stays(found):
		*known = found
		return known
	}
	return &v1alpha1.FoundObject{}
}

func refsOf(tops []Top) []kube.Ref {
	var refs []kube.Ref
	for _, top := range tops {
		refs = append(refs, top.Ref())
	}
	return kube.Sorted(refs)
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
			if app != own && !c.Goes(app.Ref) && ours[resource.Object()] {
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
	for _, owner := range c.cluster.worksOf(o) {
		work := BodyOf[ocm.AppliedWork](owner)
		d.Works, d.EvictionStart = append(d.Works, work.Spec.ManifestWorkName), cmp.Or(d.EvictionStart, work.Status.EvictionStartTime)
	}
	slices.Sort(d.Works)
	d.Works, c.Deployer, c.root = slices.Compact(d.Works), d, o.Ref
	return d
}

// Inventory gives the copy, in order, with the state of its VRG. Nothing can be added afterwards.
func (c *Copy) Inventory() v1alpha1.Inventory {
	if vrg := c.cluster.Get(ramen.RefOf(c.lookup.VolumeGroup)); vrg != nil && !c.lookup.Live && c.cluster.isAbandoned(vrg) {
		c.Add(vrg, v1alpha1.MarkLeft, v1alpha1.MarkAwaited)
	}
	c.noteHolders()
	slices.SortFunc(c.Objects, func(a, b v1alpha1.FoundObject) int { return kube.Compare(a.Resource, b.Resource) })
	slices.SortFunc(c.Shared, func(a, b v1alpha1.SharedObject) int {
		return cmp.Or(kube.Compare(a.Resource, b.Resource), cmp.Compare(a.By, b.By))
	})
	inventory := v1alpha1.Inventory{Kinds: c.cluster.Kinds, Objects: c.Objects, Deployer: c.Deployer, Shared: slices.Compact(c.Shared)}
	vrg := c.cluster.VRG(c.lookup.VolumeGroup)
	if vrg == nil {
		return inventory
	}
	var users []Top
	for _, pvc := range c.cluster.ProtectedBy(vrg) {
		users = append(users, c.cluster.UsersOf(pvc)...)
	}
	inventory.Group, inventory.Users = c.cluster.StateOf(vrg), refsOf(users)
	return inventory
}
