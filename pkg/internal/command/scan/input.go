package scan

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/cluster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/orphans"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/snapshot"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/workload"
)

// Parts is what a scan reads of a hub.
const Parts = index.Workloads | index.Policies | index.Works

// NotAHub is what is wrong with a source for which IsHub is false.
const NotAHub = "it has no ManagedCluster and no DRPlacementControl, so it is not the hub"

// IsHub reports whether anything shows the objects to be a hub's. A managed cluster has Applications and Policies too.
func IsHub(hub index.View) bool {
	return len(index.All[*ocm.Cluster](hub))+len(index.All[*ramen.DRPC](hub))+len(index.All[*ocm.Decision](hub)) > 0
}

// Input is a hub and its clusters as they were read, and what they are seen to lack.
type Input struct {
	Hub      index.View
	Clusters map[string]*cluster.Cluster
	// Workloads has each once for every cluster that is not its home.
	Workloads  []*workload.Workload
	Incomplete []string
}

// Read reads the hub, and then each cluster, once.
func Read(ctx context.Context, hubSource snapshot.Source, clusters map[string]snapshot.Source, parts index.Part) (*Input, error) {
	hub, err := snapshot.ReadHub(ctx, hubSource, parts)
	if err != nil {
		return nil, fmt.Errorf("reading the hub: %w", err)
	}
	in := &Input{Hub: hub.View(), Clusters: map[string]*cluster.Cluster{}}
	in.Lacks("hub", hub.Problems...)
	questions := in.deriveWorkloads()
	for _, name := range slices.Sorted(maps.Keys(clusters)) {
		interest := orphans.InterestIn(questions[name]...)
		interest.AllPods = true
		c, problems, err := snapshot.ReadCluster(ctx, clusters[name], interest)
		if err != nil {
			return nil, fmt.Errorf("reading cluster %s: %w", name, err)
		}
		in.Clusters[name] = c
		in.Lacks("cluster "+name, append(problems, in.mistakes(name)...)...)
	}
	return in, nil
}

// Lacks notes what makes the result incomplete.
func (in *Input) Lacks(subject string, problems ...string) {
	for _, problem := range problems {
		in.Incomplete = append(in.Incomplete, subject+": "+problem)
	}
}

// deriveWorkloads gives, by cluster, the questions that it may be asked.
func (in *Input) deriveWorkloads() map[string][]v1alpha1.Question {
	questions := map[string][]v1alpha1.Question{}
	for _, drpc := range kube.ByKey(index.All[*ramen.DRPC](in.Hub)) {
		workloads, gaps := orphans.Derive(in.Hub, drpc)
		for _, gap := range gaps {
			in.Lacks("DRPlacementControl "+gap.DRPC, gap.Message)
		}
		for _, w := range workloads {
			questions[w.Old.Name], questions[w.Home.Name] = append(questions[w.Old.Name], w.Question), append(questions[w.Home.Name], w.HomeQuestion)
		}
		in.Workloads = append(in.Workloads, workloads...)
	}
	return questions
}

// mistakes finds a cluster that was given under a wrong name, or with a wrong hub. It would read as a clean one.
func (in *Input) mistakes(name string) (problems []string) {
	if len(in.Workloads) > 0 && in.Hub.Cluster(name) == nil && len(index.Find[*ramen.Policy](in.Hub, index.Cluster(name))) == 0 {
		problems = append(problems, "the hub knows no cluster of that name; use the ManagedCluster's")
	}
	vrgs := kube.ByKey(slices.Collect(in.Clusters[name].VRGs()))
	if at := slices.IndexFunc(vrgs, func(g *ramen.VRG) bool { return ramen.ClusterOf(g) != "" && ramen.ClusterOf(g) != name }); at >= 0 {
		problems = append(problems, fmt.Sprintf("VolumeReplicationGroup %s was made for %s, so this is that cluster's input; give it under that name",
			kube.Key(vrgs[at]), ramen.ClusterOf(vrgs[at])))
	}
	if len(vrgs) > 0 && len(index.All[*ramen.DRPC](in.Hub)) == 0 {
		problems = append(problems, fmt.Sprintf("it has VolumeReplicationGroup %s, but the hub's input has no DRPlacementControl; %s",
			kube.Key(vrgs[0]), saveWith(name)))
	}
	return problems
}

func saveWith(name string) string {
	return "save all that is needed with `failover-cleanup gather saved --cluster " + phrase.Shell(name+"=context:"+name) + "`"
}

// MissingVRG says so if a cluster's input lacks the workload's VRG, as when none of its namespace was saved.
func (in *Input) MissingVRG(name string, q v1alpha1.Question) []string {
	if in.Clusters[name].VRG(q.VolumeGroup) != nil {
		return nil
	}
	return []string{fmt.Sprintf("VolumeReplicationGroup %s is not in the input, so the workload's objects may not be either; %s", q.VolumeGroup, saveWith(name))}
}

// MissingOwners names a Pod in each of the workload's namespaces whose owner a cluster's input lacks.
// What would be deleted is then not known.
func (in *Input) MissingOwners(name string, q v1alpha1.Question) (problems []string) {
	c := in.Clusters[name]
	for _, namespace := range q.Namespaces {
		var missing []kube.Ref
		for _, o := range c.In(namespace) {
			// A pod that is going may well have outlived its owner.
			if !o.Is(kube.Pod) || o.Terminating {
				continue
			}
			if top := c.TopOf(o); top.Missing != nil {
				missing = append(missing, *top.Missing)
			}
		}
		if len(missing) > 0 {
			problems = append(problems, fmt.Sprintf("%s owns a Pod, and is not in the input; %s", kube.Sorted(missing)[0], saveWith(name)))
		}
	}
	return problems
}
