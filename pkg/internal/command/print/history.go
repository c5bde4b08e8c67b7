package print

import (
	"cmp"
	"strings"
	"time"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/command/history"
)

// History writes a row for each deletion, and then its objects.
func (p *Page) History(h history.History) {
	if len(h.Deletions) == 0 {
		p.Line("No deletion is on record.")
		return
	}
	rows := [][]cell{header("TIME", "CLUSTER", "APPLICATION", "KIND", "METHOD", "OUTCOME", "OBJECTS", "APPROVED BY", "REASONS")}
	for _, d := range h.Deletions {
		rows = append(rows, []cell{
			{text: d.Time.Format(time.RFC3339)}, {text: d.Cluster}, {text: d.Application}, {text: string(d.Kind)}, {text: string(d.Method)}, {text: d.Outcome},
			plain("%d", len(d.Objects)), {text: cmp.Or(d.ApprovedBy, "-")}, {text: cmp.Or(strings.Join(d.ReasonNames(), ","), "-")},
		})
	}
	p.table("", rows)
	for _, d := range h.Deletions {
		p.heading("%s at %s", d.Cleanup, d.Time.Format(time.RFC3339))
		if d.Note != "" {
			p.Line("  Note: %s", d.Note)
		}
		for _, o := range d.Objects {
			p.Line("  %s%s", o.Resource, prefixed(", volume ", o.Volume))
		}
		p.kept(d.Cluster, d.DRPlacementControl, d.Kept)
	}
}
