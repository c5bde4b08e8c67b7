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
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/cluster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/orphans"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/policyloops"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/stalledsets"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/kind/appset"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/snapshot"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/workload"
)

type scanner struct {
	Result
	hub index.View
	// departed holds the workloads by the cluster that they left.
	departed map[string][]*workload.Workload
	// known holds the tracking names that the hub has or expects.
	known    map[string]bool
	clusters map[string]*cluster.Cluster
}

// Run reads the hub, and then each cluster, once.
func Run(ctx context.Context, hubSource snapshot.Source, clusters map[string]snapshot.Source) (*Result, error) {
	hub, err := snapshot.ReadHub(ctx, hubSource, index.Workloads|index.Policies|index.Works)
	if err != nil {
		return nil, fmt.Errorf("reading the hub: %w", err)
	}
	s := &scanner{hub: hub.View(), departed: map[string][]*workload.Workload{}, known: map[string]bool{}, clusters: map[string]*cluster.Cluster{}}
	s.incomplete("hub", hub.Problems)
	interests := s.deriveWorkloads()
	s.checkApplicationSets()
	s.checkPolicies()
	for _, name := range slices.Sorted(maps.Keys(clusters)) {
		if err := s.readCluster(ctx, name, clusters[name], orphans.InterestIn(interests[name]...)); err != nil {
			return nil, fmt.Errorf("reading cluster %s: %w", name, err)
		}
	}
	for name, workloads := range s.departed {
		s.checkWorkloads(name, workloads)
	}
	s.tidy()
	return &s.Result, nil
}

func (s *scanner) incomplete(subject string, problems []string) {
	for _, problem := range problems {
		s.Incomplete = append(s.Incomplete, subject+": "+problem)
	}
}

// deriveWorkloads gives, by cluster, the questions that it may be asked.
func (s *scanner) deriveWorkloads() map[string][]v1alpha1.Question {
	questions := map[string][]v1alpha1.Question{}
	for _, drpc := range kube.ByKey(index.All[*ramen.DRPC](s.hub)) {
		workloads, gaps := orphans.Derive(s.hub, drpc)
		for _, gap := range gaps {
			s.incomplete("DRPlacementControl "+gap.DRPC, []string{gap.Message})
		}
		for _, w := range workloads {
			s.known[w.Question.Application], s.known[w.HomeQuestion.Application] = true, true
			questions[w.Old.Name], questions[w.Home.Name] = append(questions[w.Old.Name], w.Question), append(questions[w.Home.Name], w.HomeQuestion)
			if w.Departed {
				s.departed[w.Old.Name] = append(s.departed[w.Old.Name], w)
			}
		}
	}
	for _, app := range index.All[*argocd.Application](s.hub) {
		s.known[app.InstanceName()], s.known[argocd.InstanceName(app.Namespace, app.Name, "elsewhere")] = true, true
	}
	return questions
}

func (s *scanner) checkApplicationSets() {
	for _, set := range index.All[*argocd.ApplicationSet](s.hub) {
		if clusters := stalledsets.Stalled(s.hub, set); len(clusters) > 0 {
			s.StalledApplicationSets = append(s.StalledApplicationSets, StalledSet{ApplicationSet: kube.Key(set), Clusters: clusters})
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
			key := loop{application: kube.Key(app), cluster: policy.Namespace}
			loops[key] = append(loops[key], policy.Name)
		}
	}
	for key, policies := range loops {
		s.PolicyLoops = append(s.PolicyLoops, PolicyLoop{Application: key.application, Cluster: key.cluster, Policies: sorted(policies, cmp.Compare)})
	}
}

func (s *scanner) readCluster(ctx context.Context, name string, source snapshot.Source, interest cluster.Interest) error {
	interest.AllPods = true
	c, problems, err := snapshot.ReadCluster(ctx, source, interest)
	if err != nil {
		return err
	}
	// A mistyped name would otherwise read as a clean cluster.
	if len(s.departed) > 0 && s.hub.Cluster(name) == nil && len(index.Find[*ramen.Policy](s.hub, index.Cluster(name))) == 0 {
		problems = append(problems, "the hub knows no cluster of that name; use the ManagedCluster's")
	}
	s.incomplete("cluster "+name, problems)
	s.clusters[name] = c
	for application, resources := range appset.Tracked(c) {
		if !s.known[application] {
			s.Unowned = append(s.Unowned, Unowned{Cluster: name, Application: application, Resources: kube.Sorted(resources)})
		}
	}
	return nil
}
