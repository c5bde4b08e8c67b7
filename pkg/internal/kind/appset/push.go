package appset

import (
	"fmt"
	"slices"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/cluster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/kind"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/kind/deployers"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/lists"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/workload"
)

// Push is the kind whose objects the hub's Argo CD deployed, and that nothing on the old cluster manages.
type Push struct{}

func init() { kind.Register(Push{}) }

func howToKeep(o v1alpha1.FoundObject) string {
	return deployers.HowToKeep(argocd.ApplicationKind.GroupKind(), o)
}

// Traits implements judge.Kind.
func (Push) Traits() judge.Traits {
	return judge.Traits{Name: v1alpha1.KindApplicationSet, HowToKeep: howToKeep}
}

// Derive implements kind.Kind.
func (Push) Derive(hub kind.Hub, p workload.Protection) ([]*workload.Workload, error) {
	return derive(hub, p, v1alpha1.KindApplicationSet)
}

// Interest implements kind.Kind.
func (Push) Interest(interest cluster.Interest, q v1alpha1.Question) cluster.Interest {
	return interest.With(q.Tracking.LabelKey)
}

// Locate implements kind.Kind.
func (Push) Locate(c *cluster.Cluster, lookup cluster.Lookup) *cluster.Copy {
	s := deployers.NewSearch(c, lookup)
	s.AddTracked(deployers.Tracker{Name: lookup.Application, Tracking: argocd.Tracking(lookup.Tracking)})
	s.Follow()
	found := s.Found
	found.AddLeftPVCs()
	if lookup.Live {
		for _, o := range c.Carrying(lookup.OldApplication) {
			found.Add(o, v1alpha1.MarkOldName)
			// A restored PVC is there already, as one that the tool would leave.
			if known := found.Found(o.Ref); known.Has(v1alpha1.MarkLeft) {
				known.Marks = append(known.Marks, v1alpha1.MarkOldName)
			}
		}
		return found
	}
	local := localApplication(c, lookup.Application)
	if local != nil && slices.ContainsFunc(found.Objects, func(o v1alpha1.FoundObject) bool { return o.Has(v1alpha1.MarkEvidence) }) {
		found.SetDeployer(local)
	}
	found.AddLocalNeighbours(local)
	return found
}

// Plan implements judge.Kind. A Leftover is left as it is until the verdict allows, so its own list stands for the preview.
func (Push) Plan(f *judge.Facts) lists.List {
	if !f.OldCopy.Known() {
		return lists.List{}
	}
	if f.OnlyLeftPVCs() {
		return kind.LeftPVCsPlan(f)
	}
	tool := &lists.List{Whole: f.Offline}
	if app := Leftover(f.Workload); app != nil && !f.Offline {
		tool = lists.OfTool(app.Listed(), nil)
	} else if f.Listing != nil && f.Listing.Error == "" {
		tool = f.Listing
	}
	plan := lists.Union(tool, f.OldCopy.Objects, withinProject(f))
	// Argo CD lists a CRD, and never deletes one. Another tool, below it, may.
	plan.Spare(func(o v1alpha1.FoundObject) bool { return kube.KindOf(o.Resource) == kube.CRD && o.By == nil })
	kind.SpareVolSyncs(f, &plan)
	return plan
}

// withinProject tells what the project lets Argo CD see. A project that seems not to allow even the workload's
// own namespace knows the cluster by an address that we do not, and then nothing is left out.
func withinProject(f *judge.Facts) func(kube.Ref) bool {
	project := Of(f.Workload).Project
	destination := argocd.Destination{Name: f.Old.Name, Server: ocm.Address(f.Old.Cluster)}
	if project == nil || !project.Allows(destination, f.Question.Namespaces[0]) {
		return lists.Anything
	}
	return func(ref kube.Ref) bool { return project.Manages(destination, ref) }
}

// LiveCopy implements judge.Kind.
func (Push) LiveCopy(f *judge.Facts) judge.LiveCopy {
	d := Of(f.Workload)
	if d.Live == nil || d.Live.DeletionTimestamp != nil {
		return judge.LiveCopy{Known: true, Absent: fmt.Sprintf("The home, %s, has no Application %s, so the old copy may be the only one. "+
			"If it does not come, read the conditions of ApplicationSet %s.", f.Home.Name, d.Home.Name, kube.Key(d.Set()))}
	}
	deployed, renamed := kind.DeployedAtHome(f, d.Live.Deploys()), deployers.ReleasesAtHome(f.OldCopy.Inventory, f.HomeCopy.Inventory)
	live := judge.LiveCopy{
		Known: true, Absent: kind.EmptyHome(f), Name: "Application " + d.Live.Name, Health: d.Live.Status.Health.Status,
		Has: func(ref kube.Ref) bool {
			moved := d.atHome(renamed(ref))
			return deployed[moved] || deployed[kube.Ref{Group: ref.Group, Kind: ref.Kind, Namespace: moved.Namespace, Name: ref.Name}]
		},
	}
	if !d.Live.CreationTimestamp.IsZero() {
		live.Created = &d.Live.CreationTimestamp
	}
	return live
}
