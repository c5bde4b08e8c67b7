package print

import (
	"cmp"
	"strings"
	"time"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/command/check"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/kept"
)

// Check writes what a move of each workload would come to, and with all its lists too.
func (p *Page) Check(result *check.Result, all bool) {
	ready := 0
	rows := [][]cell{header("DRPLACEMENTCONTROL", "KIND", "HOME", "VERDICT")}
	for _, w := range result.Workloads {
		rows = append(rows, []cell{{text: w.DRPlacementControl}, {text: string(w.Kind)}, {text: w.Home}, verdictCell(w.Verdict)})
		if w.Verdict == v1alpha1.PhaseReady {
			ready++
		}
	}
	answer := cell{"Yes.", green}
	if !result.AllReady() {
		answer = cell{"No.", red}
	} else if len(result.Incomplete) > 0 {
		answer = cell{"Unknown.", yellow}
	}
	p.cells(plain("Would every old copy pass its checks? "), answer, plain(" %d of %s would be Ready.", ready, phrase.Count(len(result.Workloads), "checked workload")))
	if len(result.Workloads) > 0 {
		p.Line("")
		p.table("", rows)
	}
	for _, w := range result.Workloads {
		if len(w.Reasons) > 0 || all {
			p.heading("After a move of %s away from %s, its clean-up would say (this copy is live: delete nothing now)", w.DRPlacementControl, w.Home)
		}
		for _, reason := range w.Reasons {
			p.Line("  %s: %s", reason.Reason, reason.Message)
		}
		if all {
			p.Line("  Would be deleted: %s.", cmp.Or(strings.Join(phrase.Strings(w.Resources), ", "), "nothing"))
			p.Line("  Would stay: %s.", cmp.Or(strings.Join(phrase.Strings(w.Retained), ", "), "nothing"))
			p.Line("  Would be kept: %s.", keptInWords(w))
		}
	}
	p.section("Warnings", result.Warnings)
	p.section("Incomplete: this is not the whole picture", result.Incomplete)
}

func keptInWords(w check.Workload) string {
	var parts []string
	if len(w.Kept.PVCs) > 0 {
		parts = append(parts, "a snapshot of "+strings.Join(phrase.Strings(w.Kept.PVCs), ", "))
	}
	if w.Kept.Manifests {
		parts = append(parts, "the manifests")
	}
	if len(parts) == 0 {
		return "nothing"
	}
	return strings.Join(parts, " and ") + ", for " + kept.InWords(time.Duration(w.Kept.Seconds)*time.Second)
}
