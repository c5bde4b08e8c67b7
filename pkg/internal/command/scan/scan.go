// Package scan diagnoses all three problems from a hub and its clusters, live or saved, and changes nothing.
package scan

import (
	"cmp"
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/policyloops"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/stalledsets"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/kind/appset"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/snapshot"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

type scanner struct {
	in *Input
	Result
}

// Run reads the hub and the clusters, and diagnoses them.
func Run(ctx context.Context, hub snapshot.Source, clusters map[string]snapshot.Source) (*Result, error) {
	in, err := Read(ctx, hub, clusters, Parts)
	if err != nil {
		return nil, err
	}
	s := &scanner{in: in}
	s.checkWorkloads()
	s.checkApplicationSets()
	s.checkPolicies()
	s.findUnowned()
	if !IsHub(in.Hub) && !s.HasFindings() {
		in.Lacks("hub", NotAHub+"; check --hub")
	} else if len(clusters) > 0 && len(index.All[*ramen.DRPC](in.Hub)) == 0 {
		s.Notes = append(s.Notes, "The hub's input has no DRPlacementControl, so no orphan was looked for.")
	}
	s.Incomplete = in.Incomplete
	s.tidy()
	return &s.Result, nil
}

func (s *scanner) checkApplicationSets() {
	for _, set := range index.All[*argocd.ApplicationSet](s.in.Hub) {
		if clusters := stalledsets.Stalled(s.in.Hub, set); len(clusters) > 0 {
			s.StalledApplicationSets = append(s.StalledApplicationSets, StalledSet{ApplicationSet: kube.Key(set), Clusters: clusters})
		}
	}
}

func (s *scanner) checkPolicies() {
	type loop struct{ application, cluster string }
	loops := map[loop][]string{}
	for _, policy := range index.All[*metav1.PartialObjectMetadata](s.in.Hub) {
		if app := policyloops.Threat(s.in.Hub, policy); app != nil {
			key := loop{application: kube.Key(app), cluster: policy.Namespace}
			loops[key] = append(loops[key], policy.Name)
		}
	}
	for key, policies := range loops {
		s.PolicyLoops = append(s.PolicyLoops, PolicyLoop{Application: key.application, Cluster: key.cluster, Policies: sorted(policies, cmp.Compare)})
	}
}

func (s *scanner) findUnowned() {
	known := s.knownNames()
	for name, c := range s.in.Clusters {
		for application, resources := range appset.Tracked(c) {
			if !known.Has(application) {
				s.Unowned = append(s.Unowned, Unowned{Cluster: name, Application: application, Resources: kube.Sorted(resources)})
			}
		}
	}
}

// knownNames gives the tracking names that the hub has or expects.
func (s *scanner) knownNames() sets.Set[string] {
	known := sets.New[string]()
	for _, w := range s.in.Workloads {
		known.Insert(w.Question.Application, w.HomeQuestion.Application)
	}
	for _, app := range index.All[*argocd.Application](s.in.Hub) {
		known.Insert(app.InstanceName(), argocd.InstanceName(app.Namespace, app.Name, "elsewhere"))
	}
	for _, set := range index.All[*argocd.ApplicationSet](s.in.Hub) {
		known.Insert(stalledsets.Expected(s.in.Hub, set)...)
	}
	return known
}
