package print

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/command/status"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
)

// maxListed keeps the status on one screen. The JSON has them all.
const maxListed = 5

// Status writes the fleet at a glance.
func (p *Page) Status(s status.Status) {
	p.answer(s)
	if len(s.Groups) > 0 {
		p.groups(s.Groups)
	}
	if len(s.Obstacles) > 0 {
		p.heading("Cannot fail over, with no clean-up open")
	}
	for _, o := range s.Obstacles[:min(len(s.Obstacles), maxListed)] {
		p.cells(plain("  "), cell{string(o.Cause), red}, plain(": %s", o.Message))
		if len(o.DRPlacementControls) > 0 {
			p.Line("    %s: %s", phrase.Count(len(o.DRPlacementControls), "workload"), few(o.DRPlacementControls, 3))
		}
	}
	p.more(len(s.Obstacles))
	if len(s.NotCovered) > 0 {
		p.heading("Not covered")
	}
	for _, gap := range s.NotCovered[:min(len(s.NotCovered), maxListed)] {
		p.Line("  %s %s: %s", gap.Kind, few(gap.Names, 3), gap.Why)
	}
	p.more(len(s.NotCovered))
	var kept []string
	for _, k := range s.Kept {
		kept = append(kept, fmt.Sprintf("%s: %s, of %s in all", k.Cluster, phrase.Count(int(k.Snapshots), "snapshot"), resource.NewQuantity(k.Bytes, resource.BinarySI)))
	}
	p.section("Kept from old copies", kept)
	p.notSeen(s.NotSeen)
	p.section("Incomplete: this is not the whole picture", s.Incomplete)
	if len(s.Groups) > 0 {
		p.heading("Next")
		var scope []string
		if len(s.NotSeen) > 0 {
			scope = []string{"-n", path.Dir(s.Groups[0].Cleanups[0])}
		}
		p.command(append([]string{"explain", s.Groups[0].Cleanups[0]}, scope...)...)
		for _, group := range s.Groups {
			if group.Phase == v1alpha1.PhaseNeedsApproval {
				p.command(append([]string{"approve", "--cluster", group.Cluster, "--reason", strings.Join(group.FirstReasons, ",")}, scope...)...)
				break
			}
		}
	}
}

func (p *Page) answer(s status.Status) {
	answer := cell{"No.", red}
	switch {
	case len(s.Incomplete) > 0:
		answer = cell{"Unknown.", yellow}
	case s.CanFailOver:
		answer = cell{"Yes.", green}
	case s.IsClear():
		answer = cell{"Yes, as far as this namespace shows.", yellow}
	case s.Protected+len(s.Groups)+len(s.Obstacles) == 0:
		answer = cell{"Nothing is protected.", yellow}
	}
	p.cells(plain("Can I fail over again? "), answer,
		plain(" %d of %s ready; %d cleaned up lately.", s.Ready, phrase.Count(s.Protected, "protected workload"), s.Cleaned))
}

// Progress gives in one line what a status waits for.
func Progress(s status.Status) string {
	parts := []string{fmt.Sprintf("%d of %d ready", s.Ready, s.Protected)}
	for _, g := range s.Groups {
		parts = append(parts, strings.TrimSuffix(fmt.Sprintf("%d %s on %s (%s)", len(g.Cleanups), g.Phase, g.Cluster, g.Reason), " ()"))
	}
	counts := map[string]int{}
	for _, o := range s.Obstacles {
		counts[string(o.Cause)] += max(1, len(o.DRPlacementControls))
	}
	for _, cause := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%d %s", counts[cause], cause))
	}
	return phrase.Plain(few(append(parts, s.Incomplete...), 6))
}

func (p *Page) more(count int) {
	if count > maxListed {
		p.Line("  and %d more; -o yaml lists all", count-maxListed)
	}
}

func (p *Page) groups(groups []status.Group) {
	rows := [][]cell{header("CLUSTER", "PHASE", "REASON", "COUNT", "FIRST", "WHAT TO DO")}
	for _, g := range groups {
		rows = append(rows, []cell{
			{text: g.Cluster}, verdictCell(g.Phase), {text: cmp.Or(g.Reason, "-")}, plain("%d", len(g.Cleanups)), {text: path.Base(g.Cleanups[0])}, {text: g.Remedy},
		})
	}
	p.Line("")
	p.table("", rows)
}
