// Package cluster is a managed cluster as an agent or a scan sees it: trimmed objects, who owns which, and which
// VRGs cover which PVCs. Each kind of workload finds its own copy in it.
package cluster

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

// Cluster is what was read at one moment. It builds its indexes as they are needed, so it serves one goroutine.
type Cluster struct {
	// Kinds are those, as Kind.group and in order, that were read.
	Kinds []string
	// IsClusterScoped, if set, answers from discovery or from the CRDs.
	IsClusterScoped func(schema.GroupKind) bool

	objects      map[string][]*Object
	namespaces   map[string]*namespace
	carriers     map[string][]*Object
	hosted       map[string][]*Object
	vrgs         map[string]*ramen.VRG
	vrgsIn       map[string][]*ramen.VRG
	destinations map[string]bool
	// entries has, for each PVC that a VRG's status names, what it says.
	entries      map[entryKey]entry
	applications []*Object
	settings     map[string]argocd.Tracking
}

// New indexes a cluster's objects.
func New(objects iter.Seq[*Object], kinds []string) *Cluster {
	c := &Cluster{
		Kinds: kinds, objects: map[string][]*Object{}, namespaces: map[string]*namespace{}, carriers: map[string][]*Object{},
		hosted: map[string][]*Object{}, vrgs: map[string]*ramen.VRG{}, vrgsIn: map[string][]*ramen.VRG{},
		destinations: map[string]bool{}, entries: map[entryKey]entry{}, settings: map[string]argocd.Tracking{},
	}
	for o := range objects {
		c.add(o)
	}
	c.carryByOwnLabels()
	return c
}

func (c *Cluster) add(o *Object) {
	switch body := o.Body.(type) {
	case *argocd.Tracking:
		c.settings[o.Namespace] = *body
		return
	case *ramen.VRG:
		c.vrgs[o.Key()] = body
		for _, name := range ramen.Namespaces(body) {
			c.vrgsIn[name] = append(c.vrgsIn[name], body)
		}
		for _, pvc := range ramen.Destinations(body) {
			c.destinations[pvc] = true
		}
		for _, pvc := range body.Status.ProtectedPVCs {
			c.entries[entryKey{vrg: body, namespace: cmp.Or(pvc.Namespace, body.Namespace), name: pvc.Name}] = entry{listed: true, volSync: pvc.ProtectedByVolSync}
		}
	case *argocd.Application:
		// Where the hub is itself a managed cluster, our own preview is there too.
		if !slices.ContainsFunc(o.Owners, func(owner Owner) bool { return owner.Group == v1alpha1.GroupName }) {
			c.applications = append(c.applications, o)
		}
	}
	c.objects[o.Namespace] = append(c.objects[o.Namespace], o)
	if len(o.Owners) > 0 {
		return
	}
	c.carry(o.Application, o)
	for _, label := range o.Instances {
		c.carry(label.Value, o)
	}
	if o.Hosting != "" {
		c.hosted[o.Hosting] = append(c.hosted[o.Hosting], o)
	}
}

// carry notes that an object carries a name, once even if both its annotation and its label do.
func (c *Cluster) carry(name string, o *Object) {
	if others := c.carriers[name]; name != "" && (len(others) == 0 || others[len(others)-1] != o) {
		c.carriers[name] = append(others, o)
	}
}

// carryByOwnLabels goes by the tracking labels of the cluster's own Argo CDs, which are known only once all is read.
func (c *Cluster) carryByOwnLabels() {
	for _, tracking := range c.settings {
		if tracking.LabelKey == argocd.DefaultLabelKey {
			continue
		}
		for _, objects := range c.objects {
			for _, o := range objects {
				if name := o.Labels.Get(tracking.LabelKey); name != "" && len(o.Owners) == 0 && !slices.Contains(c.carriers[name], o) {
					c.carriers[name] = append(c.carriers[name], o)
				}
			}
		}
	}
}

// Carrying gives the ownerless objects that have an Application's name in a tracking annotation or label.
func (c *Cluster) Carrying(name string) []*Object { return c.carriers[name] }

// Carried gives all such names.
func (c *Cluster) Carried() iter.Seq[string] { return maps.Keys(c.carriers) }

// Hosted gives the ownerless objects that name a Subscription, given as namespace/name.
func (c *Cluster) Hosted(key string) []*Object { return c.hosted[key] }

// In gives the objects in a namespace.
func (c *Cluster) In(name string) []*Object { return c.objects[name] }

// Get gives nil for an object that is absent, or of a kind that was not read.
func (c *Cluster) Get(ref kube.Ref) *Object {
	sorted := c.namespace(ref.Namespace).sorted
	if at, found := slices.BinarySearchFunc(sorted, ref, func(o *Object, ref kube.Ref) int { return kube.Compare(o.Ref, ref) }); found {
		return sorted[at]
	}
	return nil
}

// Scoped gives a listed object's real name. A tool's list gives a cluster-scoped object a namespace too.
func (c *Cluster) Scoped(ref kube.Ref) kube.Ref {
	wide, kind := ref, kube.KindOf(ref)
	wide.Namespace = ""
	if kube.IsClusterScoped(kind) || c.IsClusterScoped != nil && c.IsClusterScoped(kind) || c.Get(ref) == nil && c.Get(wide) != nil {
		return wide
	}
	return ref
}

// Reads reports whether an object of a kind would have been seen, if it were there.
func (c *Cluster) Reads(kind schema.GroupKind) bool {
	return IsWatched(kind) || slices.Contains(c.Kinds, kind.String())
}

// Applications gives the cluster's own Applications.
func (c *Cluster) Applications() []*Object { return c.applications }

// Tracking is how the cluster's own Argo CD in a namespace marks its objects.
func (c *Cluster) Tracking(namespace string) argocd.Tracking {
	if tracking, ok := c.settings[namespace]; ok {
		return tracking
	}
	return argocd.TrackingOf(nil)
}
