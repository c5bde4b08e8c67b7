package cluster

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

// maxDepth ends a walk through owners that form a ring.
const maxDepth = 12

// namespace is the indexes of one namespace.
type namespace struct {
	// sorted is in the order of kube.Compare. A map by Ref would take twenty times the room, on every pass.
	sorted []*Object
	pvcs   []*Object
	// notable holds the owned objects that a rule must hear of if their owner goes.
	notable []*Object
	// mounts holds, by a PVC's name, the pods and templates that name it.
	mounts map[string][]*Object
	sets   map[string]*Object
	// running holds the top owners of pods and of what makes pods. It is nil until it is needed.
	running map[*Object]bool
}

func (c *Cluster) namespace(name string) *namespace {
	if n, ok := c.namespaces[name]; ok {
		return n
	}
	n := &namespace{sorted: slices.Clone(c.objects[name]), mounts: map[string][]*Object{}, sets: map[string]*Object{}}
	slices.SortFunc(n.sorted, func(a, b *Object) int { return kube.Compare(a.Ref, b.Ref) })
	for _, o := range n.sorted {
		switch {
		case o.Is(kube.PVC):
			n.pvcs = append(n.pvcs, o)
		case o.Is(kube.StatefulSet):
			n.sets[o.Name] = o
		}
		if len(o.Owners) > 0 && o.isNotable() {
			n.notable = append(n.notable, o)
		}
		if volumes, ok := o.Body.(*Volumes); ok {
			for _, pvc := range volumes.PVCs {
				n.mounts[pvc] = append(n.mounts[pvc], o)
			}
		}
	}
	c.namespaces[name] = n
	return n
}

func (o *Object) isNotable() bool {
	return o.Is(kube.PVC) || o.Skip || o.DeleteProtected || o.UnknownFinalizer || o.IsDeployer()
}

// PodsOf gives the pods that name a PVC, even finished ones, but for those that replicate it.
func (c *Cluster) PodsOf(pvc *Object) []*Object {
	return kube.Filter(c.namespace(pvc.Namespace).mounts[pvc.Name], func(o *Object) bool { return o.Is(kube.Pod) && !c.TopOf(o).Replication })
}

// PVCs gives the PVCs in a namespace.
func (c *Cluster) PVCs(name string) []*Object { return c.namespace(name).pvcs }

// Owner gives nil for an owner that was not read, or is gone. It also gives the owner's name.
func (c *Cluster) Owner(of *Object, owner Owner) (*Object, kube.Ref) {
	ref := kube.Ref{Group: owner.Group, Kind: owner.Kind, Namespace: of.Namespace, Name: owner.Name}
	found := cmp.Or(c.Get(ref), c.Get(kube.Ref{Group: owner.Group, Kind: owner.Kind, Name: owner.Name}))
	if found == nil || found.UID != owner.UID && found.UID != "" && owner.UID != "" {
		return nil, ref
	}
	return found, found.Ref
}

// Top is the end of a chain of owners.
type Top struct {
	// Last is the last object that could be read.
	Last *Object
	// Missing names Last's owner, if it has one that cannot be followed.
	Missing *kube.Ref
	// Replication is set when the chain belongs to Ramen or VolSync.
	Replication bool
}

// Ref names the topmost owner that is known.
func (t Top) Ref() kube.Ref { return ptr.Deref(t.Missing, t.Last.Ref) }

// TopOf follows an object's controllers. What OCM applied counts as having no owner.
func (c *Cluster) TopOf(o *Object) Top {
	top := Top{Last: o}
	for depth := 0; ; depth++ {
		top.Replication = top.Replication || top.Last.Replication
		if len(top.Last.Owners) == 0 || top.Last.Owners[0].GroupKind == ocm.AppliedWorkKind {
			return top
		}
		if top.Replication = top.Replication || ramen.IsReplicationAPIGroup(top.Last.Owners[0].Group); top.Replication {
			return top
		}
		owner, ref := c.Owner(top.Last, top.Last.Owners[0])
		if owner == nil || depth == maxDepth {
			top.Missing = &ref
			return top
		}
		top.Last = owner
	}
}

// owningPVC gives the PVC that o belongs to, as CDI's scratch and prime PVCs do, or nil.
func (c *Cluster) owningPVC(o *Object) *Object {
	for depth := 0; o != nil && len(o.Owners) > 0 && depth < maxDepth; depth++ {
		if o, _ = c.Owner(o, o.Owners[0]); o != nil && o.Is(kube.PVC) {
			return o
		}
	}
	return nil
}

// SetOf gives the StatefulSet that made a PVC, going by its name: <template>-<set>-<ordinal>.
func (c *Cluster) SetOf(pvc *Object) *Object {
	end := strings.LastIndex(pvc.Name, "-")
	if _, err := strconv.ParseUint(pvc.Name[end+1:], 10, 32); err != nil || !pvc.Is(kube.PVC) {
		return nil
	}
	for at := range max(end, 0) {
		if pvc.Name[at] != '-' {
			continue
		}
		// Its templates are known only where its spec was read.
		if set := c.namespace(pvc.Namespace).sets[pvc.Name[at+1:end]]; set != nil &&
			(set.Body == nil || slices.Contains(BodyOf[Volumes](set).Templates, pvc.Name[:at])) {
			return set
		}
	}
	return nil
}

// UsersOf gives the top owners of the pods and pod templates that use a PVC, but for those that replicate it.
func (c *Cluster) UsersOf(pvc *Object) []Top {
	users := slices.Clone(c.namespace(pvc.Namespace).mounts[pvc.Name])
	if set := c.SetOf(pvc); set != nil {
		users = append(users, set)
	}
	var tops []Top
	for _, user := range users {
		// An old ReplicaSet's template says nothing of what its Deployment uses now.
		stale := len(user.Owners) > 0 && user.Is(kube.ReplicaSet)
		if top := c.TopOf(user); !stale && !top.Replication && !slices.ContainsFunc(tops, func(other Top) bool { return other.Last == top.Last }) {
			tops = append(tops, top)
		}
	}
	slices.SortFunc(tops, func(a, b Top) int { return kube.Compare(a.Last.Ref, b.Last.Ref) })
	return tops
}

// runsPods reports whether an object makes pods, by its kind or through what it owns.
func (c *Cluster) runsPods(o *Object) bool {
	if kube.OwnsPods(o.Ref) || o.Is(kube.Pod) || isLeaf(kube.KindOf(o.Ref)) || o.Is(kube.PVC) {
		return kube.OwnsPods(o.Ref) || o.Is(kube.Pod)
	}
	n := c.namespace(o.Namespace)
	if n.running == nil {
		n.running = map[*Object]bool{}
		for _, other := range c.objects[o.Namespace] {
			if other.Is(kube.Pod) || kube.OwnsPods(other.Ref) {
				n.running[c.TopOf(other).Last] = true
			}
		}
	}
	return n.running[o]
}
