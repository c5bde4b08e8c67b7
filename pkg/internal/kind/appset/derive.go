// Package appset is the two kinds of workload that an ApplicationSet deploys: from the hub's Argo CD, and in the
// pull model from each cluster's own.
package appset

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/kind"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/workload"
)

// Details is what the hub's Argo CD says of a workload. Its objects are shared, and must not be changed.
type Details struct {
	// Generator, and with it the ApplicationSet, deploys the workload.
	Generator argocd.PlacementGenerator
	// Siblings names the other ApplicationSets that read the Placement's decisions.
	Siblings []string
	// ArgoCD is the namespace of the Argo CD that runs the ApplicationSet.
	ArgoCD string
	// Home and Old are what the workload's Application is, or was, on each cluster.
	Home, Old argocd.Rendered
	// Live is the home's Application, and OldApplication the one that has the old copy's name. Either may be nil.
	Live, OldApplication *argocd.Application
	// OldTarget is the cluster that OldApplication deploys to, if that can be told.
	OldTarget string
	// Deployed is set when the ApplicationSet controls the Application for the old cluster.
	Deployed bool
	// Project is nil when the hub has none of that name.
	Project *argocd.AppProject
}

// Of gives the details of a workload of either kind.
func Of(w *workload.Workload) *Details { return w.Details.(*Details) }

// Set is the workload's ApplicationSet.
func (d *Details) Set() *argocd.ApplicationSet { return d.Generator.Set }

// Specimen gives an Application with the workload's repository. In a relocation the home has none yet.
func (d *Details) Specimen(w *workload.Workload) *argocd.Application {
	return cmp.Or(d.Live, Leftover(w), d.Generator.Specimen(entryFor(w.Old)))
}

// AdmitsHome reports whether the generator's filter lets Ramen's entry for the home through.
func (d *Details) AdmitsHome(home workload.Site) bool { return d.Generator.Admits(entryFor(home)) }

// entryFor is the decision entry that Ramen makes for a cluster, whose reason is the cluster's name.
func entryFor(site workload.Site) argocd.Entry {
	return argocd.Entry{Cluster: site.Name, Reason: site.Name, Server: ocm.Address(site.Cluster)}
}

// derive gives the workloads of the generators that push, or of those that pull.
func derive(hub kind.Hub, p workload.Protection, of v1alpha1.WorkloadKind) (workloads []*workload.Workload, err error) {
	if p.Placement == nil || ramen.IsDiscovered(p.DRPC) {
		return nil, nil
	}
	generators := generatorsOf(hub, p)
	for _, generator := range generators {
		if generator.Pulls() != (of == v1alpha1.KindPullApplicationSet) {
			continue
		}
		for _, variant := range generator.Variants() {
			w, problem := deriveOne(hub, p, of, &Details{Generator: variant, Siblings: siblingsOf(variant, generators)})
			if problem != nil {
				err = cmp.Or(err, fmt.Errorf("the Application's name cannot be told from ApplicationSet %s: %w", kube.Key(generator.Set), problem))
			} else if !slices.ContainsFunc(workloads, func(other *workload.Workload) bool { return other.ID == w.ID }) {
				workloads = append(workloads, w)
			}
		}
	}
	return workloads, err
}

// generatorsOf finds the generators that read the Placement's decisions, or would once there are some.
func generatorsOf(hub kind.Hub, p workload.Protection) []argocd.PlacementGenerator {
	placement := p.Placement
	nextName, nextLabels := ocm.NextDecision(placement.Name, p.Decisions)
	var generators []argocd.PlacementGenerator
	for _, set := range kube.ByKey(hub.SetsFollowing(placement.Name)) {
		// Argo CD reads decisions in its own namespace, so a set elsewhere counts unless it has such a Placement beside it.
		if set.Namespace != placement.Namespace && hub.Placement(set.Namespace, placement.Name) != nil {
			continue
		}
		for _, generator := range set.PlacementGenerators() {
			if generator.Selects(ocm.FirstDecision(placement.Name), map[string]string{ocm.PlacementLabel: placement.Name}) ||
				generator.Selects(nextName, nextLabels) ||
				slices.ContainsFunc(p.Decisions, func(d *ocm.Decision) bool { return generator.Selects(d.Name, d.Labels) }) {
				generators = append(generators, generator)
			}
		}
	}
	return generators
}

func siblingsOf(generator argocd.PlacementGenerator, all []argocd.PlacementGenerator) []string {
	var names []string
	for _, other := range all {
		if other.Set != generator.Set {
			names = append(names, kube.Key(other.Set))
		}
	}
	return names
}

func deriveOne(hub kind.Hub, p workload.Protection, of v1alpha1.WorkloadKind, d *Details) (*workload.Workload, error) {
	var homeErr, oldErr error
	d.Home, homeErr = d.Generator.Render(entryFor(p.Home))
	d.Old, oldErr = d.Generator.Render(entryFor(p.Old))
	if err := cmp.Or(homeErr, oldErr); err != nil {
		return nil, err
	}
	if err := d.findApplications(hub, p); err != nil {
		return nil, err
	}
	d.ArgoCD = p.Placement.Namespace
	if d.Live != nil {
		d.ArgoCD = cmp.Or(d.Live.Status.ControllerNamespace, d.ArgoCD)
	}
	d.Project = hub.Project(d.ArgoCD, cmp.Or(d.Old.Project, "default"))
	p.Decisions = slices.CompactFunc(kube.ByKey(slices.Concat(p.Decisions, hub.Decisions(p.Placement.Namespace, d.Generator.DecisionGenerator))),
		func(a, b *ocm.Decision) bool { return a.Name == b.Name })

	set := d.Set()
	w := workload.New(p, of, d.Old.Name, kube.Key(set), d.Old.Name)
	w.ApplicationSet, w.Namespace, w.Details = set.Name, set.Namespace, d
	// An Application that its ApplicationSet will never delete is an orphan too.
	// One that is being deleted may wait for ever for a PVC that Argo CD leaves.
	w.ToolIsDeleting = d.Deployed && d.OldApplication.DeletionTimestamp != nil && CleanupOf(d.OldApplication) == "" && of == v1alpha1.KindApplicationSet
	w.Departed = w.Departed && (!d.Deployed || set.NeverDeletes() || w.ToolIsDeleting)
	w.Moving = p.IsWithdrawnForRelocation()
	if kube.OptsOut(set.Annotations) {
		w.OptOuts = []string{"ApplicationSet " + kube.Key(set)}
	}
	d.ask(hub, p, &w.Question, d.Old)
	d.ask(hub, p, &w.HomeQuestion, d.Home)
	if of == v1alpha1.KindApplicationSet {
		w.HomeQuestion.OldApplication = w.Question.Application
	}
	return w, nil
}

func (d *Details) ask(hub kind.Hub, p workload.Protection, q *v1alpha1.Question, app argocd.Rendered) {
	namespace := cmp.Or(app.Destination.Namespace, ramen.VRGNamespace(p.DRPC, ""))
	q.Namespaces, q.VolumeGroup = []string{namespace}, p.VRG(namespace)
	if q.Kind == v1alpha1.KindPullApplicationSet {
		q.Application, q.DeployerNamespace = app.Name, cmp.Or(app.LocalNamespace, d.Set().Namespace)
		return
	}
	q.Application, q.DeployerNamespace = argocd.InstanceName(d.Set().Namespace, app.Name, d.ArgoCD), d.ArgoCD
	q.Tracking = v1alpha1.Tracking(hub.Tracking(d.ArgoCD))
	if d.Live != nil {
		q.Kinds = kind.Learn(nil, d.Live.Deploys()...)
	}
}

// findApplications finds the two Applications, and with the home's checks that we render names as Argo CD does.
func (d *Details) findApplications(hub kind.Hub, p workload.Protection) error {
	set := d.Set()
	place := func(app *argocd.Application) string { return kind.ClusterAt(hub, app.Target(), p.Home, p.Old) }
	// Where each cluster has a name of its own, the name tells as much as the destination.
	distinct := d.Home.Name != d.Old.Name
	if d.OldApplication = hub.Application(set.Namespace, d.Old.Name); d.OldApplication != nil {
		if d.OldTarget = place(d.OldApplication); d.OldTarget == "" && distinct && set.Controls(d.OldApplication) {
			d.OldTarget = p.Old.Name
		}
		d.Deployed = set.Controls(d.OldApplication) && d.OldTarget == p.Old.Name
	}
	if app := hub.Application(set.Namespace, d.Home.Name); set.Controls(app) {
		if at := place(app); at == p.Home.Name || at != p.Old.Name && distinct {
			d.Live = app
			return nil
		}
	}
	if len(set.Spec.Generators) > 1 {
		// Any other Application may be another generator's.
		return nil
	}
	for _, app := range kube.ByKey(hub.Applications(set)) {
		if at := place(app); (at == p.Home.Name || at == "") && !d.generates(app.Name, p) {
			return fmt.Errorf("its template renders %q for %s, but Argo CD made %q", d.Home.Name, p.Home.Name, app.Name)
		}
	}
	return nil
}

// generates reports whether any variant of the generator has an Application of this name on either cluster.
func (d *Details) generates(name string, p workload.Protection) bool {
	return slices.ContainsFunc(d.Generator.Variants(), func(variant argocd.PlacementGenerator) bool {
		home, _ := variant.Render(entryFor(p.Home))
		old, _ := variant.Render(entryFor(p.Old))
		return home.Name == name || old.Name == name
	})
}

// atHome gives the name that an object of the old copy has at home. Helm names a release after its Application.
func (d *Details) atHome(ref kube.Ref) kube.Ref {
	if ref.Namespace != "" && ref.Namespace == d.Old.Destination.Namespace {
		ref.Namespace = d.Home.Destination.Namespace
	}
	ref.Name = strings.ReplaceAll(ref.Name, d.Old.Name, d.Home.Name)
	return ref
}
