// Package scan diagnoses all three problems from a hub and its clusters, live or saved, and changes nothing.
package scan

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/orphans"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/policyloops"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/stalledsets"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/report"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/roster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/snapshot"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

type scanner struct {
	Result
	hub index.View
	// departed holds the workloads by the cluster that they left.
	departed map[string][]*roster.Workload
	// known holds the tracking names that the hub has or expects.
	known map[string]bool
}

// Run reads the hub, and then one cluster at a time.
func Run(ctx context.Context, hubSource snapshot.Source, clusters map[string]snapshot.Source) (*Result, error) {
	hub, err := snapshot.ReadHub(ctx, hubSource, snapshot.Workloads|snapshot.Policies)
	if err != nil {
		return nil, fmt.Errorf("reading the hub: %w", err)
	}
	s := &scanner{hub: hub.View(), departed: map[string][]*roster.Workload{}, known: map[string]bool{}}
	s.incomplete("hub", hub.Problems)
	s.deriveWorkloads()
	s.checkApplicationSets()
	s.checkPolicies()
	for _, name := range slices.Sorted(maps.Keys(clusters)) {
		if err := s.checkCluster(ctx, name, clusters[name]); err != nil {
			return nil, fmt.Errorf("reading cluster %s: %w", name, err)
		}
	}
	for name, workloads := range s.departed {
		if clusters[name] == nil {
			s.Notes = append(s.Notes, fmt.Sprintf("%s may hold orphans of %s, and was not scanned; add --cluster %s.",
				name, phrase.Count(len(workloads), "workload"), phrase.Shell(name+"=SRC")))
		}
	}
	s.tidy()
	return &s.Result, nil
}

func (s *scanner) incomplete(subject string, problems []string) {
	for _, problem := range problems {
		s.Incomplete = append(s.Incomplete, subject+": "+problem)
	}
}

func (s *scanner) deriveWorkloads() {
	for _, drpc := range kube.ByKey(index.All[*ramen.DRPC](s.hub)) {
		workloads, gaps := roster.Derive(s.hub, drpc)
		for _, gap := range gaps {
			if gap.OutOfScope {
				s.Notes = append(s.Notes, "DRPlacementControl "+gap.DRPC+" is not covered: "+gap.Message+".")
			} else {
				s.incomplete("DRPlacementControl "+gap.DRPC, []string{gap.Message})
			}
		}
		for _, w := range workloads {
			s.known[argocd.InstanceName(w.Set().Namespace, w.Home.Application.Name, w.ArgoCD)], s.known[w.InstanceName()] = true, true
			if w.Departed() {
				s.departed[w.Old.Name] = append(s.departed[w.Old.Name], w)
			}
		}
	}
	for _, app := range index.All[*argocd.Application](s.hub) {
		s.known[app.InstanceName()], s.known[argocd.InstanceName(app.Namespace, app.Name, "elsewhere")] = true, true
	}
}

func (s *scanner) checkApplicationSets() {
	for _, set := range index.All[*argocd.ApplicationSet](s.hub) {
		if clusters := stalledsets.Stalled(s.hub, set); len(clusters) > 0 {
			s.StalledApplicationSets = append(s.StalledApplicationSets, StalledSet{kube.Key(set), clusters})
		}
		for _, name := range stalledsets.Expected(s.hub, set) {
			s.known[name] = true
		}
	}
}

func (s *scanner) checkPolicies() {
	type loop struct{ application, cluster string }
	loops := map[loop][]string{}
	for _, policy := range index.All[*metav1.PartialObjectMetadata](s.hub) {
		if app := policyloops.Threat(s.hub, policy); app != nil {
			key := loop{kube.Key(app), policy.Namespace}
			loops[key] = append(loops[key], policy.Name)
		}
	}
	for key, policies := range loops {
		s.PolicyLoops = append(s.PolicyLoops, PolicyLoop{key.application, key.cluster, sorted(policies, cmp.Compare)})
	}
}

func (s *scanner) checkCluster(ctx context.Context, name string, source snapshot.Source) error {
	list := roster.New()
	for _, w := range s.departed[name] {
		list.Add(w.Entry(), w.Tracking)
	}
	cluster, problems, err := snapshot.ReadCluster(ctx, source, list.LabelKeys())
	if err != nil {
		return err
	}
	// A mistyped name would otherwise read as a clean cluster.
	if len(s.departed) > 0 && s.hub.Cluster(name) == nil && len(index.Find[*ramen.Policy](s.hub, index.Cluster(name))) == 0 {
		problems = append(problems, "the hub knows no cluster of that name; use the ManagedCluster's")
	}
	s.incomplete("cluster "+name, problems)
	for i, finding := range orphans.Find(list, cluster, func(roster.Entry) bool { return false }) {
		if finding.Report.State == report.Orphaned {
			s.judge(s.departed[name][i], finding)
		}
	}
	for application, resources := range orphans.Tracked(cluster) {
		if !s.known[application] {
			s.Unowned = append(s.Unowned, Unowned{name, application, kube.Sorted(resources)})
		}
	}
	return nil
}

func (s *scanner) judge(w *roster.Workload, finding orphans.Finding) {
	facts := judge.Gather(s.hub, w)
	facts.Offline, facts.Report = true, finding.Report
	facts.Preview = &v1alpha1.Preview{Resources: s.permitted(w, finding.ToDelete), Retained: finding.Retained}
	verdict := judge.Workload(facts)
	found := Workload{
		Cluster: w.Old.Name, Application: w.Old.Application.Name, ApplicationSet: kube.Key(w.Set()),
		Verdict: verdict.Phase, Method: verdict.Method, Resources: facts.Preview.Resources,
	}
	for _, reason := range verdict.Reasons {
		found.Reasons = append(found.Reasons, Reason{reason.Reason, reason.Message})
	}
	s.Workloads = append(s.Workloads, found)
}

// permitted leaves out what the project hides from Argo CD. A project that seems not to allow even the workload's
// own namespace knows the cluster by an address that we do not, and then nothing is left out.
func (s *scanner) permitted(w *roster.Workload, refs []kube.Ref) []kube.Ref {
	project := s.hub.Project(w.ArgoCD, cmp.Or(w.Old.Application.Project, "default"))
	destination := argocd.Destination{Name: w.Old.Name, Server: w.Old.Entry().Server}
	if project == nil || !project.Allows(destination, w.Namespace()) {
		return refs
	}
	return kube.Filter(refs, func(ref kube.Ref) bool { return project.Manages(destination, ref) })
}
