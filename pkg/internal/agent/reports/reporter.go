// Package reports tells of the cluster's orphans: in the add-on's conditions on the hub, and in OrphanedWorkloads.
package reports

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	addonclient "open-cluster-management.io/api/client/addon/clientset/versioned/typed/addon/v1alpha1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/agent/cache"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/orphans"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/report"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/roster"
)

// Reporter serves one session with one hub.
type Reporter struct {
	addOns  addonclient.ManagedClusterAddOnInterface
	records *recorder
	// annotated names the Applications whose last report had Annotated.
	annotated map[string]bool
	settling  settling
	moves     map[string]report.Move
}

// New gives a Reporter, which keeps the cluster's OrphanedWorkloads until ctx ends.
func New(ctx context.Context, addOns addonclient.ManagedClusterAddOnInterface, cluster *cache.Clients) *Reporter {
	r := &Reporter{addOns: addOns, records: newRecorder(cluster)}
	go r.records.run(ctx)
	return r
}

// Annotated names the Applications whose last report had Annotated.
func (r *Reporter) Annotated() map[string]bool { return r.annotated }

// Survey looks for each workload on the roster.
func (r *Reporter) Survey(view cache.View, list *roster.Roster, reported []metav1.Condition) report.Cluster {
	listed := list.All()
	if len(listed)+len(list.Staying)+len(list.Moves) == 0 {
		r.records.want(nil, false)
		return report.Cluster{}
	}
	if blind := view.Problem(); blind != "" {
		r.moves = nil
		return report.Cluster{Blind: blind, BlindReason: report.KindUnreadable}
	}
	seen, onHub, annotated := report.Cluster{Absent: view.Absent}, report.AnnotatedIDs(reported), map[string]bool{}
	found := make([]slimFinding, 0, len(listed))
	stillSettling, earlier := settling{}, r.records.lastLists()
	for _, entry := range listed {
		wasAnnotated := onHub[entry.ID] || r.annotated[entry.Application]
		finding := orphans.Finding{Listed: entry, Report: report.Report{Annotated: wasAnnotated}}
		if finding.Inventory.Problem = view.ProblemFor(entry.Question); finding.Inventory.Problem == "" {
			finding = orphans.Find(view.Cluster, entry, wasAnnotated)
		}
		if r.settling.hides(finding, time.Now(), stillSettling) {
			finding = orphans.Finding{Listed: entry, Report: report.Report{Annotated: finding.Report.Annotated}}
		}
		if entry.RamenWaits && finding.Report.State != report.Orphaned {
			finding.Report.Waits = waits(view, entry)
		}
		seen.Unseen, annotated[entry.Application] = cmp.Or(seen.Unseen, finding.Inventory.Problem), finding.Report.Annotated
		found = append(found, slim(finding, earlier[entry.ID]))
		seen.Workloads = append(seen.Workloads, report.Workload{ID: entry.ID, Application: entry.Application, Pinned: entry.Pinned, Report: finding.Report})
	}
	for _, entry := range list.Staying {
		seen.Workloads = append(seen.Workloads, report.Workload{ID: entry.ID, Application: entry.Application, Report: report.Report{Waits: waits(view, entry)}})
	}
	seen.Moves = surveyMoves(view.Cluster, list.Moves, r.moves, reported, time.Now())
	r.annotated, r.settling, r.moves = annotated, stillSettling, seen.Moves
	r.records.want(found, true)
	return seen
}

func waits(view cache.View, entry roster.Listed) string {
	return phrase.Plain(view.Waits(entry.VolumeGroup))
}

// Write replaces the conditions of the version that was read, so that it cannot undo anyone else's change.
func (r *Reporter) Write(ctx context.Context, version string, conditions []metav1.Condition) error {
	var patch struct {
		Metadata struct {
			ResourceVersion string `json:"resourceVersion"`
		} `json:"metadata"`
		Status struct {
			Conditions []metav1.Condition `json:"conditions"`
		} `json:"status"`
	}
	patch.Metadata.ResourceVersion, patch.Status.Conditions = version, conditions
	data, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, cache.RequestTimeout)
	defer cancel()
	_, err = r.addOns.Patch(ctx, v1alpha1.AddOnName, types.MergePatchType, data, metav1.PatchOptions{}, "status")
	return err
}
