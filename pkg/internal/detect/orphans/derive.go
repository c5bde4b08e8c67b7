package orphans

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/kind"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/subscription"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/workload"
)

// Hub looks up what every kind needs, and the rest of the facts.
type Hub interface {
	kind.Hub
	// DRPC takes namespace/name.
	DRPC(key string) *ramen.DRPC
	Policy(name string) *ramen.Policy
	PlacementRule(namespace, name string) *subscription.PlacementRule
	Backups() []*ocm.BackupSchedule
	AddOn(cluster string) *ocm.AddOn
	HasWork(cluster, name string) bool
	// Inventory gives a FailoverCleanup's WorkloadInventory for a cluster.
	Inventory(cluster string, cleanup *v1alpha1.FailoverCleanup) *v1alpha1.WorkloadInventory
	KeepRequest(cleanup *v1alpha1.FailoverCleanup) *v1alpha1.KeepRequest
	// Cleanups gives all the FailoverCleanups with this workload id.
	Cleanups(id string) []*v1alpha1.FailoverCleanup
}

// Derive gives the DRPC's workloads, once for each cluster on which a copy could be an orphan, departed or not.
func Derive(hub Hub, drpc *ramen.DRPC) (workloads []*workload.Workload, gaps []workload.Gap) {
	protections, err := Protections(hub, drpc)
	problems := []error{err}
	for _, p := range protections {
		found, err := DeriveFor(hub, p)
		workloads, problems = append(workloads, found...), append(problems, err)
	}
	for _, problem := range problems {
		if problem != nil {
			gaps = append(gaps, workload.Gap{DRPC: kube.Key(drpc), Message: problem.Error()})
		}
	}
	return workloads, slices.Compact(gaps)
}

// DeriveFor asks each kind for its workloads. That none has any is an error too.
func DeriveFor(hub Hub, p workload.Protection) (workloads []*workload.Workload, err error) {
	for _, k := range kind.All() {
		found, problem := k.Derive(hub, p)
		workloads, err = append(workloads, found...), cmp.Or(err, problem)
	}
	if len(workloads) > 1 {
		nameSiblings(workloads)
	}
	if len(workloads) == 0 && err == nil {
		err = fmt.Errorf("no ApplicationSet or Subscription follows its %s, so the workload's name cannot be told", p.PlacementName())
	}
	return workloads, err
}

// maxSiblings is what a question can hold.
const maxSiblings = 64

// nameSiblings tells each of a DRPC's workloads of the others, since one VRG protects the PVCs of all.
func nameSiblings(workloads []*workload.Workload) {
	for _, w := range workloads {
		others := sets.New[string]()
		for _, other := range workloads {
			others.Insert(other.Question.Application)
		}
		names := sets.List(others.Delete(w.Question.Application))
		w.Question.Siblings = append([]string(nil), names[:min(len(names), maxSiblings)]...)
	}
}

// Protections gives the DRPC once for each cluster of its policy but the home. While Ramen has not begun a move that
// was asked for, it also gives the DRPC as Ramen still has it.
func Protections(hub Hub, drpc *ramen.DRPC) ([]workload.Protection, error) {
	p := workload.Protection{DRPC: drpc, Policy: hub.Policy(drpc.Spec.DRPolicyRef.Name)}
	home := ramen.Home(drpc)
	switch {
	case p.Policy == nil:
		return nil, fmt.Errorf("its DRPolicy %s was not found", drpc.Spec.DRPolicyRef.Name)
	case !place(hub, &p):
		return nil, fmt.Errorf("its %s was not found", p.PlacementName())
	case !slices.Contains(p.Policy.Spec.DRClusters, home):
		return nil, fmt.Errorf("its home, %q, is not a cluster of DRPolicy %s", home, p.Policy.Name)
	}
	var all []workload.Protection
	for _, name := range slices.Compact(slices.Sorted(slices.Values(p.Policy.Spec.DRClusters))) {
		if name == home {
			continue
		}
		p.Home, p.Old = workload.Site{Name: home, Cluster: hub.Cluster(home)}, workload.Site{Name: name, Cluster: hub.Cluster(name)}
		if all = append(all, p); moveNotBegun(p) {
			asked := p
			asked.Home, asked.Old, asked.MoveAsked = p.Old, p.Home, true
			all = append(all, asked)
		}
	}
	return all, nil
}

func place(hub Hub, p *workload.Protection) (found bool) {
	namespace, name := ramen.PlacementOf(p.DRPC)
	if p.DRPC.Spec.PlacementRef.Kind != subscription.RuleKind {
		p.Placement, p.Decisions = hub.Placement(namespace, name), hub.Decisions(namespace, kind.PlacementGenerator(name))
	}
	// Ramen tries both kinds where the reference names none.
	if p.Placement == nil && p.DRPC.Spec.PlacementRef.Kind != "Placement" {
		rule := hub.PlacementRule(namespace, name)
		if rule != nil {
			p.Decisions = []*ocm.Decision{rule.Decision()}
		}
		return rule != nil
	}
	return p.Placement != nil
}

func moveNotBegun(p workload.Protection) bool {
	ramens := kube.Filter(p.Decisions, func(d *ocm.Decision) bool { return d.Labels[v1alpha1.CleanupLabel] == "" })
	refused := p.DRPC.Spec.Action != "" && !ramen.PeerReady(p.DRPC) || ramen.RefusesFailover(p.DRPC)
	return refused && ocm.Chosen(p.Old.Name, ramens) && !ocm.Chosen(p.Home.Name, ramens)
}
