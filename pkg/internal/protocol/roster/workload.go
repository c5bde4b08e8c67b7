package roster

import (
	"cmp"
	"slices"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

// Workload is what the hub knows of one protected workload, as seen from one cluster that is not its home.
// The objects in it are shared, and must not be changed.
type Workload struct {
	ID        string
	DRPC      *ramen.DRPC
	Policy    *ramen.Policy
	Placement *ocm.Placement
	// Generator is the generator, and with it the ApplicationSet, that deploys the workload.
	Generator argocd.PlacementGenerator
	// Siblings names the other ApplicationSets that read the Placement's decisions.
	Siblings []string
	// Decisions are those of the Placement, and any other that the generator reads.
	Decisions []*ocm.Decision
	// ArgoCD is the namespace of the Argo CD that runs the ApplicationSet.
	ArgoCD   string
	Tracking argocd.Tracking

	Home, Old Site
	// Live is the home's Application, if it has one.
	Live *argocd.Application
	// OldApplication is the Application that has the old copy's name, if there is one.
	OldApplication *argocd.Application
	// Deployed is set when the ApplicationSet controls an Application for the old cluster.
	Deployed bool
}

// Site is one cluster, and what the workload's Application is or was called there.
type Site struct {
	Name string
	// Cluster is nil when the hub has no such ManagedCluster.
	Cluster     *ocm.Cluster
	Application argocd.Rendered
}

// Targets gives the names and addresses by which an Application may point at the cluster.
func (s Site) Targets() []string {
	return append(ocm.Addresses(s.Cluster), s.Name)
}

// Receives reports whether an Application deploys to the cluster.
func (s Site) Receives(app *argocd.Application) bool {
	return slices.Contains(s.Targets(), app.Target())
}

// Entry is the decision entry that Ramen makes for the cluster, whose reason is the cluster's name.
func (s Site) Entry() argocd.Entry {
	return argocd.Entry{Cluster: s.Name, Reason: s.Name, Server: ocm.Address(s.Cluster)}
}

// Set is the workload's ApplicationSet.
func (w *Workload) Set() *argocd.ApplicationSet { return w.Generator.Set }

// InstanceName is the name that the old copy is tracked by.
func (w *Workload) InstanceName() string {
	return argocd.InstanceName(w.Set().Namespace, w.Old.Application.Name, w.ArgoCD)
}

// Namespace is the workload's namespace on the old cluster.
func (w *Workload) Namespace() string {
	return cmp.Or(w.Old.Application.Destination.Namespace, ramen.VolumeGroupNamespace(w.DRPC, ""))
}

// VolumeGroup is the workload's VolumeReplicationGroup, as namespace/name.
func (w *Workload) VolumeGroup() string {
	return ramen.VolumeGroupNamespace(w.DRPC, w.Namespace()) + "/" + w.DRPC.Name
}

// Destination is where a preview points. It goes by name, because Argo CD keeps the address in a Secret.
func (w *Workload) Destination() argocd.Destination {
	return argocd.Destination{Name: w.Old.Name, Namespace: w.Old.Application.Destination.Namespace}
}

// Departed reports whether the hub has stopped deploying the workload to the old cluster.
func (w *Workload) Departed() bool {
	return !w.Deployed && !ocm.Chosen(w.Old.Name, w.Decisions)
}

// OthersDecisions gives the decisions that the named clean-up did not make.
func (w *Workload) OthersDecisions(cleanup string) []*ocm.Decision {
	return kube.Filter(w.Decisions, func(d *ocm.Decision) bool {
		return cleanup == "" || d.Labels[v1alpha1.CleanupLabel] != cleanup
	})
}

// Wanted reports whether a decision that the named clean-up did not make names the old cluster.
func (w *Workload) Wanted(cleanup string) bool {
	return ocm.Chosen(w.Old.Name, w.OthersDecisions(cleanup))
}
