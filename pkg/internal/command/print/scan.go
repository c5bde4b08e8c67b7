package print

import (
	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/command/scan"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
)

// Scan writes the result of a scan.
func (p *Page) Scan(result *scan.Result) {
	if len(result.Workloads) > 0 {
		p.orphans(result.Workloads)
	}
	if len(result.StalledApplicationSets) > 0 {
		p.heading("ApplicationSets that wait for a refresh")
		for _, set := range result.StalledApplicationSets {
			p.Line("  %s has no Application for %s", set.ApplicationSet, few(set.Clusters, 6))
		}
	}
	if len(result.PolicyLoops) > 0 {
		p.heading("Policy copies that Argo CD would prune")
		for _, loop := range result.PolicyLoops {
			p.Line("  Application %s, in namespace %s: %s", loop.Application, loop.Cluster, few(loop.Policies, 6))
		}
	}
	if len(result.Unowned) > 0 {
		p.heading("Tracked by an Application that this hub does not know (perhaps another Argo CD's; no finding)")
		for _, unowned := range result.Unowned {
			p.Line("  %s on %s: %s", unowned.Application, unowned.Cluster, few(phrase.Strings(unowned.Resources), 3))
		}
	}
	p.section("Notes", result.Notes)
	p.section("Incomplete: this is not the whole picture", result.Incomplete)
	if !result.HasFindings() && len(result.Incomplete) == 0 {
		p.heading("No orphans, stalled ApplicationSets or policy loops in what was scanned.")
	}
}

func (p *Page) orphans(workloads []scan.Workload) {
	p.heading("Orphaned workloads")
	rows := [][]cell{header("CLUSTER", "APPLICATION", "VERDICT", "METHOD", "OBJECTS", "KIND")}
	for _, w := range workloads {
		rows = append(rows, []cell{
			{text: w.Cluster}, {text: w.Application}, verdictCell(w.Verdict), {text: string(w.Method)}, plain("%d", len(w.Resources)), {text: string(w.Kind)},
		})
	}
	p.table("  ", rows)
	for _, w := range workloads {
		p.heading("%s on %s, protected by %s", w.Application, w.Cluster, w.DRPlacementControl)
		for _, reason := range w.Reasons {
			p.Line("  %s: %s", reason.Reason, reason.Message)
		}
		if w.Verdict == v1alpha1.PhaseReady {
			p.Line("  Every check passes. With the add-on enabled on %s, this copy is removed.", w.Cluster)
		}
		if len(w.Resources) > 0 {
			p.Line("  Would be deleted: %s.", few(phrase.Strings(w.Resources), 8))
		}
		if len(w.Retained) > 0 {
			p.Line("  Would stay: %s.", few(phrase.Strings(w.Retained), 8))
		}
		p.unlisted(w.Kind, w.Cluster, w.Resources)
	}
}
