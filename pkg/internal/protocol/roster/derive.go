package roster

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

// Hub looks objects up on the hub, be that a cache, the API server or a folder of files. What is absent is nil.
// An implementation that can fail keeps the error for its caller, who must then discard the result.
type Hub interface {
	Policy(name string) *ramen.Policy
	Placement(namespace, name string) *ocm.Placement
	Cluster(name string) *ocm.Cluster
	Application(namespace, name string) *argocd.Application
	// Applications gives those that the ApplicationSet controls.
	Applications(set *argocd.ApplicationSet) []*argocd.Application
	// SetsFollowing gives at least the ApplicationSets, in any namespace, that read a Placement of this name.
	SetsFollowing(placement string) []*argocd.ApplicationSet
	// Decisions gives the decisions in a namespace that the generator reads.
	Decisions(namespace string, generator *argocd.DecisionGenerator) []*ocm.Decision
	Tracking(namespace string) argocd.Tracking
	// UsedByArgoCD reports whether the namespace has any of Argo CD's objects. A Subscription's has none.
	UsedByArgoCD(namespace string) bool
}

// Gap is a protected workload whose orphans cannot be looked for.
type Gap struct {
	// DRPC is namespace/name.
	DRPC    string
	Message string
	// OutOfScope is set for a kind of workload that the add-on does not cover. Otherwise something is missing.
	OutOfScope bool
}

// Derive gives the DRPC's workloads, once for each cluster of its policy but the home, departed or not.
func Derive(hub Hub, drpc *ramen.DRPC) ([]*Workload, []Gap) {
	gap := func(outOfScope bool, format string, arguments ...any) []Gap {
		return []Gap{{DRPC: kube.Key(drpc), Message: fmt.Sprintf(format, arguments...), OutOfScope: outOfScope}}
	}
	if ramen.IsDiscovered(drpc) {
		return nil, gap(true, "it protects a discovered application, which you must clean up by hand")
	}
	if drpc.Spec.PlacementRef.Kind == "PlacementRule" {
		return nil, gap(true, "it follows a PlacementRule, as Subscription applications do; only ApplicationSets are covered")
	}
	namespace, name := ramen.PlacementOf(drpc)
	base := Workload{DRPC: drpc, Policy: hub.Policy(drpc.Spec.DRPolicyRef.Name), Placement: hub.Placement(namespace, name)}
	switch {
	case base.Policy == nil:
		return nil, gap(false, "its DRPolicy %s was not found", drpc.Spec.DRPolicyRef.Name)
	case base.Placement == nil:
		return nil, gap(false, "its Placement %s/%s was not found", namespace, name)
	case !slices.Contains(base.Policy.Spec.DRClusters, ramen.Home(drpc)):
		return nil, gap(false, "its home, %q, is not a cluster of DRPolicy %s", ramen.Home(drpc), base.Policy.Name)
	}
	generators := generatorsOf(hub, base.Placement)
	if len(generators) == 0 {
		return nil, gap(!hub.UsedByArgoCD(namespace), "no ApplicationSet follows its Placement %s/%s, so the workload's name cannot be told; "+
			"Subscription applications are not covered", namespace, name)
	}
	var workloads []*Workload
	var gaps []Gap
	for _, generator := range generators {
		found, err := deriveFor(hub, base, generator, generators)
		if err != nil {
			gaps = append(gaps, gap(false, "the Application's name cannot be told from ApplicationSet %s: %v", kube.Key(generator.Set), err)...)
		}
		for _, workload := range found {
			if !slices.ContainsFunc(workloads, func(other *Workload) bool { return other.ID == workload.ID }) {
				workloads = append(workloads, workload)
			}
		}
	}
	return workloads, gaps
}

// placementGenerator is a generator that reads just the decisions of the named Placement.
func placementGenerator(placement string) *argocd.DecisionGenerator {
	generator := &argocd.DecisionGenerator{}
	generator.LabelSelector.MatchLabels = map[string]string{ocm.PlacementLabel: placement}
	return generator
}

// generatorsOf finds the generators that read the Placement's decisions, or would once there are some.
func generatorsOf(hub Hub, placement *ocm.Placement) []argocd.PlacementGenerator {
	decisions := hub.Decisions(placement.Namespace, placementGenerator(placement.Name))
	nextName, nextLabels := ocm.NextDecision(placement.Name, decisions)
	var generators []argocd.PlacementGenerator
	for _, set := range kube.ByKey(hub.SetsFollowing(placement.Name)) {
		// Argo CD reads decisions in its own namespace, so a set elsewhere counts unless it has such a Placement beside it.
		if set.Namespace != placement.Namespace && hub.Placement(set.Namespace, placement.Name) != nil {
			continue
		}
		for _, generator := range set.PlacementGenerators() {
			if generator.Selects(ocm.FirstDecision(placement.Name), map[string]string{ocm.PlacementLabel: placement.Name}) ||
				generator.Selects(nextName, nextLabels) ||
				slices.ContainsFunc(decisions, func(d *ocm.Decision) bool { return generator.Selects(d.Name, d.Labels) }) {
				generators = append(generators, generator)
			}
		}
	}
	return generators
}

func deriveFor(hub Hub, w Workload, generator argocd.PlacementGenerator, all []argocd.PlacementGenerator) ([]*Workload, error) {
	w.Generator, w.ArgoCD = generator, w.Placement.Namespace
	for _, other := range all {
		if other.Set != generator.Set {
			w.Siblings = append(w.Siblings, kube.Key(other.Set))
		}
	}
	w.Decisions = slices.CompactFunc(kube.ByKey(slices.Concat(
		hub.Decisions(w.Placement.Namespace, placementGenerator(w.Placement.Name)),
		hub.Decisions(w.Placement.Namespace, generator.DecisionGenerator),
	)), func(a, b *ocm.Decision) bool { return a.Name == b.Name })

	sites, err := renderSites(hub, generator, w.Policy.Spec.DRClusters)
	if err != nil {
		return nil, err
	}
	controlled := kube.ByKey(hub.Applications(generator.Set))
	w.Home = sites[slices.IndexFunc(sites, func(site Site) bool { return site.Name == ramen.Home(w.DRPC) })]
	if w.Live, err = liveApplication(w.Home, sites, controlled); err != nil {
		return nil, err
	}
	if w.Live != nil {
		w.ArgoCD = cmp.Or(w.Live.Status.ControllerNamespace, w.ArgoCD)
	}
	w.Tracking = hub.Tracking(w.ArgoCD)

	var workloads []*Workload
	for _, site := range sites {
		if site.Name == w.Home.Name {
			continue
		}
		workload := w
		workload.Old = site
		workload.ID = phrase.Digest(idDigits, string(w.DRPC.UID), kube.Key(w.DRPC), strconv.FormatInt(w.DRPC.Generation, 10),
			site.Name, kube.Key(generator.Set), site.Application.Name)
		workload.OldApplication = hub.Application(generator.Set.Namespace, site.Application.Name)
		workload.Deployed = slices.ContainsFunc(controlled, func(app *argocd.Application) bool { return clusterOf(app, sites) == site.Name })
		workloads = append(workloads, &workload)
	}
	return workloads, nil
}

func renderSites(hub Hub, generator argocd.PlacementGenerator, clusters []string) ([]Site, error) {
	var sites []Site
	for _, name := range slices.Compact(slices.Sorted(slices.Values(clusters))) {
		site := Site{Name: name, Cluster: hub.Cluster(name)}
		var err error
		if site.Application, err = generator.Render(site.Entry()); err != nil {
			return nil, err
		}
		sites = append(sites, site)
	}
	return sites, nil
}

// liveApplication finds the home's Application, and with it checks that we render names as Argo CD does.
func liveApplication(home Site, sites []Site, controlled []*argocd.Application) (*argocd.Application, error) {
	var unexplained *argocd.Application
	for _, app := range controlled {
		cluster := clusterOf(app, sites)
		switch {
		case app.Name == home.Application.Name && cluster == home.Name:
			return app, nil
		case app.Name != home.Application.Name && (cluster == home.Name || cluster == ""):
			unexplained = app
		}
	}
	if unexplained != nil {
		return nil, fmt.Errorf("its template renders %q for %s, but Argo CD made %q", home.Application.Name, home.Name, unexplained.Name)
	}
	return nil, nil
}

// clusterOf tells which site an Application of the set belongs to: by its destination, or else by a name
// that is rendered for one site alone.
func clusterOf(app *argocd.Application, sites []Site) string {
	if found := kube.Filter(sites, func(site Site) bool { return site.Receives(app) }); len(found) == 1 {
		return found[0].Name
	}
	if found := kube.Filter(sites, func(site Site) bool { return site.Application.Name == app.Name }); len(found) == 1 {
		return found[0].Name
	}
	return ""
}
