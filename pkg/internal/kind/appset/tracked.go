package appset

import (
	"cmp"
	"slices"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/cluster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

// addTracked adds what carries an Application's name, sorted by what an Argo CD with this tracking would make of it.
func addTracked(c *cluster.Cluster, found *cluster.Copy, lookup cluster.Lookup, name string, tracking argocd.Tracking) {
	byAnnotation := func(o *cluster.Object) bool {
		return o.Application == name && o.Installation == tracking.InstallationID
	}
	carriers := c.Carrying(name)
	found.Grow(len(carriers))
	annotated := lookup.WasAnnotated || slices.ContainsFunc(carriers, func(o *cluster.Object) bool { return byAnnotation(o) && o.NamesItself })
	readsLabel := tracking.ByLabel() || !tracking.ByAnnotation() && !annotated
	for _, o := range carriers {
		label := cmp.Or(o.Instances.Get(tracking.LabelKey), o.Labels.Get(tracking.LabelKey))
		labelOnly := label == name && !o.Annotated
		// Where the method is not known for sure, to list too much is the safe side.
		tracked := readsLabel && label == name || !tracking.ByLabel() && byAnnotation(o)
		retaken := tracking.ByLabel() && label != "" && label != name
		evidence := byAnnotation(o) && o.NamesItself && !retaken ||
			labelOnly && slices.Contains(lookup.Namespaces, o.Namespace) && (!annotated || tracking.ByLabel())
		evidence = evidence && !o.Keep && !c.IsDestination(o) && !leavesByItself(lookup, o)

		var marks []v1alpha1.Mark
		switch set := c.SetOf(o); {
		case !tracked && !evidence && (!labelOnly || !annotated):
			continue
		case !tracked:
			marks, found.Annotated = append(marks, v1alpha1.MarkUntracked), found.Annotated || annotated && labelOnly
		case o.Keep:
			marks = append(marks, v1alpha1.MarkKept)
		case set != nil:
			marks = append(marks, v1alpha1.MarkStatefulSet)
		}
		if evidence {
			marks = append(marks, v1alpha1.MarkEvidence)
		}
		if o.Confirm {
			marks = append(marks, v1alpha1.MarkConfirm)
		}
		found.Add(o, marks...)
	}
}

// leavesByItself reports an object that the pull model's own deletion has reached, as in an ordinary failover.
func leavesByItself(lookup cluster.Lookup, o *cluster.Object) bool {
	return lookup.Kind == v1alpha1.KindPullApplicationSet && !lookup.Pinned && o.Terminating
}

// localApplication gives the cluster's own Application whose objects could carry this name, if it has one.
func localApplication(c *cluster.Cluster, name string) (first *cluster.Object) {
	for _, app := range c.Applications() {
		tracks := name == app.Name || name == argocd.InstanceName(app.Namespace, app.Name, "elsewhere")
		if tracks && (first == nil || app.Namespace < first.Namespace) {
			first = app
		}
	}
	return first
}

// Tracked groups, by Application, the objects whose tracking annotation is their own and that no local Application manages.
func Tracked(c *cluster.Cluster) map[string][]kube.Ref {
	tracked := map[string][]kube.Ref{}
	for name := range c.Carried() {
		if localApplication(c, name) != nil {
			continue
		}
		for _, o := range c.Carrying(name) {
			if o.Application == name && o.NamesItself && !o.Keep && !c.IsDestination(o) {
				tracked[name] = append(tracked[name], o.Ref)
			}
		}
	}
	return tracked
}
