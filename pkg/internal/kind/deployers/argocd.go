package deployers

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/cluster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

// Tracker is an Application as its objects know it.
type Tracker struct {
	// Name is what the tracking marks hold.
	Name string
	argocd.Tracking
	// Child is the Application, unless it is the workload's own.
	Child *kube.Ref
}

func (t Tracker) labelOf(o *cluster.Object) string {
	return cmp.Or(o.Instances.Get(t.LabelKey), o.Labels.Get(t.LabelKey))
}

func (t Tracker) hasAnnotated(o *cluster.Object) bool {
	return o.Application == t.Name && o.Installation == t.InstallationID
}

// yields reports an object that another Application has taken, so that a cascade passes over it.
func (t Tracker) yields(o *cluster.Object) bool {
	if t.ByLabel() {
		return t.labelOf(o) != "" && t.labelOf(o) != t.Name
	}
	// The same Application has another form of its name if it stands outside its Argo CD's namespace.
	_, own, _ := strings.Cut(t.Name, "_")
	_, other, _ := strings.Cut(o.Application, "_")
	mayGoByLabel := !t.ByAnnotation() && t.labelOf(o) == t.Name
	return o.Application != "" && cmp.Or(other, o.Application) != cmp.Or(own, t.Name) && !mayGoByLabel
}

// AddTracked adds what carries an Application's name, sorted by what its Argo CD would make of it.
func (s *Search) AddTracked(t Tracker) {
	carriers := s.Cluster.Carrying(t.Name)
	s.Found.Grow(len(carriers))
	isOwn := t.Child == nil
	annotated := isOwn && s.Lookup.WasAnnotated || slices.ContainsFunc(carriers, func(o *cluster.Object) bool { return t.hasAnnotated(o) && o.NamesItself })
	readsLabel := t.ByLabel() || !t.ByAnnotation() && !annotated
	if isOwn && t.Method == "" && s.areLeftByAStatefulSet(carriers) {
		return
	}
	for _, o := range carriers {
		labelOnly := t.labelOf(o) == t.Name && !o.Annotated
		// Where the method is not known for sure, to list too much is the safe side.
		tracked := readsLabel && t.labelOf(o) == t.Name || !t.ByLabel() && t.hasAnnotated(o)
		evidence := t.hasAnnotated(o) && o.NamesItself && !t.yields(o) ||
			labelOnly && slices.Contains(s.Lookup.Namespaces, o.Namespace) && (!annotated || t.ByLabel())
		evidence = evidence && isOwn && !o.Keep && !s.Cluster.IsDestination(o) && !s.leavesByItself(o)

		var marks []v1alpha1.Mark
		switch {
		case !tracked && !evidence && (!labelOnly || !annotated):
			continue
		case !tracked:
			marks, s.Found.Annotated = append(marks, v1alpha1.MarkUntracked), s.Found.Annotated || isOwn && annotated && labelOnly
		case o.Keep:
			marks = append(marks, v1alpha1.MarkKept)
		case s.Cluster.SetOf(o) != nil:
			marks = append(marks, v1alpha1.MarkStatefulSet)
		}
		if evidence {
			marks = append(marks, v1alpha1.MarkEvidence)
		}
		if o.Confirm {
			marks = append(marks, v1alpha1.MarkConfirm)
		}
		s.Found.Add(o, marks...).By = t.Child
	}
}

// areLeftByAStatefulSet reports objects that are all protected PVCs with just a label, as a chart's selector gives
// them. Nothing then shows that Argo CD reads labels, so they count as left by it.
func (s *Search) areLeftByAStatefulSet(carriers []*cluster.Object) bool {
	vrg := s.Cluster.VRG(s.Lookup.VolumeGroup)
	return vrg != nil && !slices.ContainsFunc(carriers, func(o *cluster.Object) bool {
		_, err := strconv.ParseUint(o.Name[strings.LastIndex(o.Name, "-")+1:], 10, 32)
		return !o.Is(kube.PVC) || err != nil || o.Annotated || o.Terminating || !s.Cluster.Protects(vrg, o)
	})
}

// leavesByItself reports an object that the pull model's own deletion has reached, as in an ordinary failover.
func (s *Search) leavesByItself(o *cluster.Object) bool {
	return s.Lookup.Kind == v1alpha1.KindPullApplicationSet && !s.Lookup.Pinned && o.Terminating
}

// TrackerOf describes one of the cluster's own Applications.
func (s *Search) TrackerOf(app *argocd.Application) Tracker {
	return Tracker{Name: app.InstanceName(), Tracking: s.Cluster.Tracking(app.ControlNamespace())}
}

// AddListedBy adds what a local Application lists, and gives the part that its cascade would take. The list is wider:
// it has what Git asks for, whoever has it now.
func (s *Search) AddListedBy(app *argocd.Application, t Tracker) (going []kube.Ref) {
	asks := kube.Set(app.NeedingConfirmation())
	for _, ref := range app.Listed() {
		var marks []v1alpha1.Mark
		switch o := s.Cluster.Get(ref); {
		case kube.KindOf(ref) == kube.CRD, o != nil && o.Keep:
			marks = append(marks, v1alpha1.MarkKept)
		case o != nil && (len(o.Owners) > 0 || t.yields(o)):
			marks = append(marks, v1alpha1.MarkUntracked)
		default:
			going = append(going, ref)
			if o == nil && asks[ref] || o != nil && o.Confirm {
				marks = append(marks, v1alpha1.MarkConfirm)
			}
		}
		s.Found.AddListed(ref, marks...).By = t.Child
	}
	return going
}

// HasList reports whether an Application's list can be gone by. One that is synced may well list nothing.
func HasList(app *argocd.Application) bool { return len(app.Status.Resources) > 0 || app.Synced() }

func (s *Search) addChildApplication(child *cluster.Object) (listed bool) {
	app := cluster.BodyOf[argocd.Application](child)
	if app.HasDeleteHooks() {
		s.mark(child.Ref, v1alpha1.MarkDeleteHooks)
	}
	if !argocd.Cascades(app.Finalizers) {
		return true
	}
	if !argocd.IsInCluster(app.Target()) {
		// What it deletes on another cluster, no agent of this workload sees.
		return false
	}
	t := s.TrackerOf(app)
	t.Child = &child.Ref
	s.AddTracked(t)
	s.AddListedBy(app, t)
	return HasList(app)
}
