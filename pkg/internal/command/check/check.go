// Package check foresees, before any disaster, the verdict that each live copy would get as an orphan.
package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/command/scan"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/readiness"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/snapshot"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

// Result is check's JSON. Its keys are a promise to users. Every list is sorted and present.
type Result struct {
	Workloads []Workload `json:"workloads"`
	// Warnings are about what could stop a move, and is no part of a verdict.
	Warnings   []string `json:"warnings"`
	Incomplete []string `json:"incomplete"`
}

// Workload is what would become of one DRPC's copy on its home, after a failover away from there.
type Workload struct {
	DRPlacementControl string                `json:"drPlacementControl"`
	Kind               v1alpha1.WorkloadKind `json:"kind"`
	Home               string                `json:"home"`
	Verdict            v1alpha1.Phase        `json:"verdict"`
	Reasons            []scan.Reason         `json:"reasons"`
	// Resources is what would be deleted, and Retained what would stay.
	Resources []kube.Ref `json:"resources"`
	Retained  []kube.Ref `json:"retained"`
	// Kept is left out where nothing would be.
	Kept Kept `json:"kept,omitzero"`
}

// Kept is what could be brought back after a failover, and for how long.
type Kept struct {
	PVCs      []kube.Ref `json:"pvcs,omitempty"`
	Manifests bool       `json:"manifests"`
	Seconds   int64      `json:"seconds"`
}

// AllReady reports whether no workload would need a person.
func (r *Result) AllReady() bool {
	return !slices.ContainsFunc(r.Workloads, func(w Workload) bool { return w.Verdict != v1alpha1.PhaseReady })
}

type checker struct {
	in       *scan.Input
	settings *Settings
	// evictable holds the clusters on which a hub has delivered a workload.
	evictable sets.Set[string]
	warnings  sets.Set[string]
}

// Run reads the hub and the clusters, and judges each DRPC's live copy.
func Run(ctx context.Context, hub snapshot.Source, clusters map[string]snapshot.Source) (*Result, error) {
	in, settings, err := Read(ctx, hub, clusters, 0)
	if err != nil {
		return nil, err
	}
	c := &checker{in: in, settings: settings, evictable: sets.New[string](), warnings: sets.New[string]()}
	result, drpcs := &Result{Workloads: []Workload{}}, kube.ByKey(index.All[*ramen.DRPC](in.Hub))
	for _, drpc := range drpcs {
		if w, ok := c.foresee(drpc); ok {
			result.Workloads = append(result.Workloads, w)
		}
	}
	if !scan.IsHub(in.Hub) {
		in.Lacks("hub", scan.NotAHub+"; check --hub")
	} else if len(drpcs) == 0 {
		in.Lacks("hub", "it has no DRPlacementControl, so nothing is protected, or they were not saved")
	}
	c.warnAboutTheFleet()
	result.Warnings, result.Incomplete = sets.List(c.warnings), sets.List(sets.New(in.Incomplete...))
	return result, nil
}

func (c *checker) warnAboutTheFleet() {
	for _, drpc := range index.All[*ramen.DRPC](c.in.Hub) {
		if policy := c.in.Hub.Policy(drpc.Spec.DRPolicyRef.Name); policy != nil {
			for _, name := range policy.Spec.DRClusters {
				if why := readiness.Blindness(c.in.Hub, name); why != "" {
					c.warnings.Insert("On " + name + " " + why + ".")
				}
			}
		}
	}
	if hasty := sets.List(c.evictable.Difference(c.settings.patient)); len(hasty) > 0 && !c.settings.allPatient {
		c.warnings.Insert(fmt.Sprintf("On %s the eviction period is an hour or less, as by default. That long after a hub switch, OCM deletes pull-model and "+
			"Subscription workloads with no look at their volumes. Before a restore, lengthen appliedManifestWorkEvictionGracePeriod in the global "+
			"KlusterletConfig, or without ACM in each Klusterlet's workConfiguration.", phrase.List(hasty)))
	}
	if c.settings.stopped {
		c.warnings.Insert("The manager's Deployment has no replicas, so nothing would be cleaned up.")
	}
	if c.settings.mode == "report" {
		c.warnings.Insert("The manager is in report mode, so nothing would be cleaned up. To change that, run `failover-cleanup install --mode manual --apply`.")
	}
}

func worse(a, b v1alpha1.Phase) v1alpha1.Phase {
	order := []v1alpha1.Phase{v1alpha1.PhaseReady, v1alpha1.PhaseNeedsApproval, v1alpha1.PhaseWaiting, v1alpha1.PhaseBlocked}
	return slices.MaxFunc([]v1alpha1.Phase{a, b}, func(a, b v1alpha1.Phase) int { return cmp.Compare(slices.Index(order, a), slices.Index(order, b)) })
}
