// Package cluster is a managed cluster as an agent or a scan sees it: trimmed objects, who owns which, and which
// volume groups cover which claims. Each kind of workload finds its own copy in it.
package cluster

import (
	"iter"
	"maps"
	"slices"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

// Cluster is what was read at one moment. It builds its indexes as they are needed, so it serves one goroutine.
type Cluster struct {
	// Kinds are those, as Kind.group and in order, that were read.
	Kinds []string

	objects      map[string][]*Object
	namespaces   map[string]*namespace
	carriers     map[string][]*Object
	hosted       map[string][]*Object
	groups       map[string]*ramen.VolumeGroup
	groupsIn     map[string][]*ramen.VolumeGroup
	destinations map[string]bool
	applications []*Object
	settings     map[string]argocd.Tracking
}

// New indexes a cluster's objects.
func New(objects iter.Seq[*Object], kinds []string) *Cluster {
	c := &Cluster{
		Kinds: kinds, objects: map[string][]*Object{}, namespaces: map[string]*namespace{}, carriers: map[string][]*Object{},
		hosted: map[string][]*Object{}, groups: map[string]*ramen.VolumeGroup{}, groupsIn: map[string][]*ramen.VolumeGroup{},
		destinations: map[string]bool{}, settings: map[string]argocd.Tracking{},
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
	case *ramen.VolumeGroup:
		c.groups[o.Key()] = body
		for _, name := range ramen.Namespaces(body) {
			c.groupsIn[name] = append(c.groupsIn[name], body)
		}
		for _, claim := range ramen.Destinations(body) {
			c.destinations[claim] = true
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

// Applications gives the cluster's own Applications.
func (c *Cluster) Applications() []*Object { return c.applications }

// Tracking is how the cluster's own Argo CD in a namespace marks its objects.
func (c *Cluster) Tracking(namespace string) argocd.Tracking {
	if tracking, ok := c.settings[namespace]; ok {
		return tracking
	}
	return argocd.TrackingOf(nil)
}

// Group gives the VolumeReplicationGroup of a namespace/name, or nil.
func (c *Cluster) Group(key string) *ramen.VolumeGroup { return c.groups[key] }

// Groups gives all of them.
func (c *Cluster) Groups() iter.Seq[*ramen.VolumeGroup] { return maps.Values(c.groups) }

// GroupsIn gives those that cover a namespace.
func (c *Cluster) GroupsIn(name string) []*ramen.VolumeGroup { return c.groupsIn[name] }

// GroupsOf gives, in order, the groups that select a claim or say that they protect it.
func (c *Cluster) GroupsOf(claim *Object) []v1alpha1.GroupRole {
	var roles []v1alpha1.GroupRole
	for _, group := range kube.ByKey(c.groupsIn[claim.Namespace]) {
		selector, _ := ramen.Selectors(&group.Spec.PVCSelector, group.Spec.KubeObjectProtection)
		if claim.Labels.Match(selector) || slices.Contains(ramen.Protected(group), claim.Key()) {
			roles = append(roles, v1alpha1.GroupRole{Name: kube.Key(group), Role: ramen.RoleOf(group)})
		}
	}
	return roles
}

// IsDestination reports a claim that VolSync writes to. It rightly stays on the secondary.
func (c *Cluster) IsDestination(o *Object) bool { return o.Is(kube.Claim) && c.destinations[o.Key()] }
