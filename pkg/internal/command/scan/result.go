package scan

import (
	"cmp"
	"slices"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

// Result is scan's JSON. Its keys are a promise to users. Every list is sorted and present.
type Result struct {
	Workloads              []Workload   `json:"workloads"`
	Unowned                []Unowned    `json:"unowned"`
	StalledApplicationSets []StalledSet `json:"stalledApplicationSets"`
	PolicyLoops            []PolicyLoop `json:"policyLoops"`
	Incomplete             []string     `json:"incomplete"`
	// Notes says what was knowingly not looked at.
	Notes []string `json:"-"`
}

// Workload is an orphaned workload and its verdict.
type Workload struct {
	Cluster            string                `json:"cluster"`
	Kind               v1alpha1.WorkloadKind `json:"kind"`
	Application        string                `json:"application"`
	DRPlacementControl string                `json:"drPlacementControl"`
	ApplicationSet     string                `json:"applicationSet"`
	Verdict            v1alpha1.Phase        `json:"verdict"`
	Method             v1alpha1.Method       `json:"method"`
	Reasons            []Reason              `json:"reasons"`
	Resources          []kube.Ref            `json:"resources"`
	Retained           []kube.Ref            `json:"retained"`
}

// Reason is one reason of a verdict.
type Reason struct {
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

// Unowned is objects that are tracked to an Application that the hub does not know. It may be another Argo CD's.
type Unowned struct {
	Cluster     string     `json:"cluster"`
	Application string     `json:"application"`
	Resources   []kube.Ref `json:"resources"`
}

// StalledSet is an ApplicationSet that a refresh would help.
type StalledSet struct {
	ApplicationSet string   `json:"applicationSet"`
	Clusters       []string `json:"clusters"`
}

// PolicyLoop is the policy copies that one Application would prune from one cluster's namespace.
type PolicyLoop struct {
	Application string   `json:"application"`
	Cluster     string   `json:"cluster"`
	Policies    []string `json:"policies"`
}

// HasFindings reports whether any of the three problems was found.
func (r *Result) HasFindings() bool {
	return len(r.Workloads)+len(r.StalledApplicationSets)+len(r.PolicyLoops) > 0
}

func (r *Result) tidy() {
	r.Workloads = sorted(r.Workloads, func(a, b Workload) int {
		return cmp.Or(cmp.Compare(a.Cluster, b.Cluster), cmp.Compare(a.Application, b.Application), cmp.Compare(a.ApplicationSet, b.ApplicationSet))
	})
	for i := range r.Workloads {
		w := &r.Workloads[i]
		w.Resources = sorted(w.Resources, kube.Compare)
		w.Retained = sorted(w.Retained, kube.Compare)
		w.Reasons = sorted(w.Reasons, func(a, b Reason) int { return cmp.Compare(a.Reason, b.Reason) })
	}
	r.Unowned = sorted(r.Unowned, func(a, b Unowned) int {
		return cmp.Or(cmp.Compare(a.Cluster, b.Cluster), cmp.Compare(a.Application, b.Application))
	})
	r.StalledApplicationSets = sorted(r.StalledApplicationSets, func(a, b StalledSet) int { return cmp.Compare(a.ApplicationSet, b.ApplicationSet) })
	r.PolicyLoops = sorted(r.PolicyLoops, func(a, b PolicyLoop) int {
		return cmp.Or(cmp.Compare(a.Application, b.Application), cmp.Compare(a.Cluster, b.Cluster))
	})
	r.Incomplete, r.Notes = slices.Compact(sorted(r.Incomplete, cmp.Compare)), slices.Compact(sorted(r.Notes, cmp.Compare))
}

// sorted never gives nil, which JSON would show as null.
func sorted[T any](items []T, compare func(a, b T) int) []T {
	items = append([]T{}, items...)
	slices.SortFunc(items, compare)
	return items
}
