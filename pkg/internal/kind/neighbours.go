package kind

import (
	"slices"
	"strings"

	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/workload"
)

// TheHub stands for the hub's own cluster, where no ManagedCluster is known to be that.
const TheHub = "(the hub)"

// ClusterAt tells which cluster Argo CD reaches under a name or an address, as seen by a workload on these sites.
// It gives nothing when it cannot tell.
func ClusterAt(hub Hub, target string, sites ...workload.Site) string {
	for _, site := range sites {
		if site.Name == target || slices.Contains(ocm.Addresses(site.Cluster), target) || argocd.IsInCluster(target) && ocm.IsHub(site.Cluster) {
			return site.Name
		}
	}
	if argocd.IsInCluster(target) {
		return TheHub
	}
	if listing := hub.ClustersAt(target); len(listing) == 1 {
		return listing[0].Name
	}
	name := target
	if strings.Contains(target, "/") {
		name, _ = ocm.ClusterNamedIn(target)
	}
	if slices.ContainsFunc(sites, func(site workload.Site) bool { return site.Name == name }) || len(hub.ClustersAt(name)) > 0 {
		return name
	}
	return decidedFor(hub, target)
}

// decidedFor learns an address from the Applications that decisions made for it, if they agree.
func decidedFor(hub Hub, target string) (cluster string) {
	for _, app := range hub.ApplicationsAt(target) {
		switch decided := decidedCluster(hub, app); {
		case decided == "":
		case cluster != "" && decided != cluster:
			return ""
		default:
			cluster = decided
		}
	}
	return cluster
}

// maxDecided keeps the search to placements as small as Ramen's.
const maxDecided = 4

// decidedCluster names the cluster whose decision made an Application, where its name and its destination follow from that.
func decidedCluster(hub Hub, app *argocd.Application) string {
	set := hub.ApplicationSet(app.Namespace, argocd.ControllingSet(app))
	if set == nil {
		return ""
	}
	for _, generator := range set.PlacementGenerators() {
		var entries []clusterv1beta1.ClusterDecision
		for _, decision := range hub.Decisions(app.ControlNamespace(), generator.DecisionGenerator) {
			entries = append(entries, decision.Status.Decisions...)
		}
		for _, variant := range generator.Variants() {
			elsewhere, _ := variant.Render(argocd.Entry{Cluster: "elsewhere"})
			for _, decided := range entries[:min(len(entries), maxDecided)] {
				entry := argocd.Entry{Cluster: decided.ClusterName, Reason: decided.Reason}
				if rendered, err := variant.Render(entry); err == nil && rendered.Name == app.Name && elsewhere.Name != app.Name && rendered.Reaches(entry) {
					return decided.ClusterName
				}
			}
		}
	}
	return ""
}

// Neighbours gives those of the objects that another Application on the hub lists. Any Application counts that
// cannot be placed on another cluster than the old one.
func Neighbours(hub Hub, w *workload.Workload, refs []kube.Ref) []v1alpha1.SharedObject {
	going, places := kube.Set(refs), map[string]string{}
	var shared []v1alpha1.SharedObject
	for _, app := range hub.ApplicationsListing(refs) {
		listed := kube.Filter(app.Status.Resources, func(r argocd.ResourceStatus) bool { return going[r.Object()] })
		if len(listed) == 0 || w.ApplicationSet != "" && app.Namespace == w.Namespace && app.Name == w.Application {
			continue
		}
		if _, placed := places[app.Target()]; !placed {
			places[app.Target()] = ClusterAt(hub, app.Target(), w.Old, w.Home)
		}
		if place := places[app.Target()]; place != "" && place != w.Old.Name {
			continue
		}
		for _, resource := range listed {
			shared = append(shared, v1alpha1.SharedObject{Resource: resource.Object(), By: "Application " + kube.Key(app)})
		}
	}
	return shared
}
