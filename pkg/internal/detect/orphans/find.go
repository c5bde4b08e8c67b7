package orphans

import (
	"iter"
	"slices"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/report"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/roster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

// Cluster is what was read from one managed cluster.
type Cluster struct {
	Objects      iter.Seq[*Object]
	Groups       []*ramen.VolumeGroup
	Applications []*LocalApplication
}

// Finding is what a cluster holds of one roster entry.
type Finding struct {
	Entry roster.Entry
	// Report has the state Orphaned when there is evidence, and otherwise Gone or, for an entry not pinned, Unreported.
	Report report.Report
	// ToDelete is what a cascade would delete, evidence or not.
	ToDelete []kube.Ref
	// Retained is what carries the workload's name and would stay.
	Retained []kube.Ref
}

// Find gives one Finding for each entry, in the roster's order. wasAnnotated recalls an earlier Report's Annotated.
func Find(list *roster.Roster, cluster Cluster, wasAnnotated func(roster.Entry) bool) []Finding {
	index := newIndex(cluster)
	for _, entry := range list.Workloads {
		index.claimants[entry.Application] = nil
	}
	for o := range cluster.Objects {
		index.add(o)
	}
	found := make([]Finding, len(list.Workloads))
	for i, entry := range list.Workloads {
		found[i] = index.copyOf(entry, list.Tracking[entry.ArgoCD], wasAnnotated(entry)).finding()
	}
	return found
}

// index is a cluster's objects by what the rules look them up by.
type index struct {
	claimants    map[string][]*Object
	ownedClaims  map[string][]*Object
	groups       map[string]*ramen.VolumeGroup
	groupsIn     map[string][]*ramen.VolumeGroup
	destinations map[string]bool
	applications []*LocalApplication
}

func newIndex(cluster Cluster) *index {
	x := &index{
		claimants: map[string][]*Object{}, ownedClaims: map[string][]*Object{}, applications: cluster.Applications,
		groups: map[string]*ramen.VolumeGroup{}, groupsIn: map[string][]*ramen.VolumeGroup{}, destinations: map[string]bool{},
	}
	for _, group := range cluster.Groups {
		x.groups[kube.Key(group)] = group
		for _, namespace := range ramen.Namespaces(group) {
			x.groupsIn[namespace] = append(x.groupsIn[namespace], group)
		}
		for _, claim := range ramen.Destinations(group) {
			x.destinations[claim] = true
		}
	}
	return x
}

func (x *index) add(o *Object) {
	if o.Owned {
		x.ownedClaims[o.Namespace] = append(x.ownedClaims[o.Namespace], o)
		return
	}
	x.claim(o.Application, o)
	for _, label := range o.Instances {
		x.claim(label.Value, o)
	}
}

// claim notes that an object carries a name, once even if both its annotation and its label do.
func (x *index) claim(name string, o *Object) {
	if others, listed := x.claimants[name]; listed && (len(others) == 0 || others[len(others)-1] != o) {
		x.claimants[name] = append(others, o)
	}
}

func (x *index) isDestination(o *Object) bool {
	return kube.KindOf(o.Ref) == kube.Claim && x.destinations[o.Namespace+"/"+o.Name]
}

// oldCopy is one workload's objects, sorted by what would become of them.
type oldCopy struct {
	*index
	entry    roster.Entry
	evidence int
	toDelete []*Object
	kept     []*Object
	// unseen carry the label of a workload that is tracked by annotation, so Argo CD does not see them.
	unseen    []*Object
	annotated bool
}

func (x *index) copyOf(entry roster.Entry, tracking argocd.Tracking, wasAnnotated bool) *oldCopy {
	byAnnotation := func(o *Object) bool {
		return o.Application == entry.Application && o.Installation == tracking.InstallationID
	}
	claimants := x.claimants[entry.Application]
	c := &oldCopy{index: x, entry: entry}
	c.annotated = wasAnnotated || slices.ContainsFunc(claimants, func(o *Object) bool { return byAnnotation(o) && o.NamesItself })
	readsLabel := tracking.ByLabel() || !tracking.ByAnnotation() && !c.annotated
	for _, o := range claimants {
		label := o.Instances.Get(tracking.LabelKey)
		labelOnly := label == entry.Application && !o.Annotated
		tracked := readsLabel && label == entry.Application || !readsLabel && byAnnotation(o)
		if !tracking.ByLabel() && byAnnotation(o) {
			// The method is not known for sure, and to list too much is the safe side.
			tracked = true
		}
		switch {
		case tracked && o.Keep:
			c.kept = append(c.kept, o)
		case tracked:
			c.toDelete = append(c.toDelete, o)
		case labelOnly && c.annotated:
			c.unseen = append(c.unseen, o)
		}
		retaken := tracking.ByLabel() && label != "" && label != entry.Application
		isEvidence := byAnnotation(o) && o.NamesItself && !retaken ||
			labelOnly && o.Namespace == entry.Namespace && (!c.annotated || tracking.ByLabel())
		if isEvidence && !o.Keep && !x.isDestination(o) {
			c.evidence++
		}
	}
	return c
}

func (c *oldCopy) finding() Finding {
	f := Finding{Entry: c.entry, Report: report.Report{Probe: c.entry.Probe, Annotated: c.annotated && len(c.unseen) > 0}}
	if c.evidence == 0 {
		if c.entry.Pinned {
			f.Report.State, f.Report.Message = report.Gone, "Nothing of "+c.entry.Application+" is left to delete."
		}
		return f
	}
	f.ToDelete, f.Retained = refs(c.toDelete), refs(slices.Concat(c.kept, c.unseen))
	f.Report.State = report.Orphaned
	f.Report.Obstacles = c.obstacles()
	f.Report.Message = c.message(f)
	f.Report.Kept = marks(refs(c.kept))
	return f
}

// marks puts first what the hub most needs to know is kept, since a report has room for only so many.
func marks(kept []kube.Ref) []string {
	var first, rest []string
	for _, ref := range kept {
		if kube.KindOf(ref) == kube.Namespace || kube.OwnsPods(ref) {
			first = append(first, report.Mark(ref))
		} else {
			rest = append(rest, report.Mark(ref))
		}
	}
	return append(first, rest...)
}

func refs(objects []*Object) []kube.Ref {
	list := make([]kube.Ref, len(objects))
	for i, o := range objects {
		list[i] = o.Ref
	}
	slices.SortFunc(list, kube.Compare)
	return list
}

// Tracked groups, by Application, the objects whose tracking annotation is their own and that no local Application manages.
func Tracked(cluster Cluster) map[string][]kube.Ref {
	index, tracked := newIndex(cluster), map[string][]kube.Ref{}
	for o := range cluster.Objects {
		if o.NamesItself && !o.Owned && !o.Keep && !index.isDestination(o) {
			tracked[o.Application] = append(tracked[o.Application], o.Ref)
		}
	}
	for name := range tracked {
		if len(index.managers(name)) > 0 {
			delete(tracked, name)
		}
	}
	return tracked
}
