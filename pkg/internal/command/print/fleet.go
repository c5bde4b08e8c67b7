package print

import (
	"cmp"
	"path"
	"strings"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/command/status"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

// maxGaps keeps the status on one screen. The JSON has them all.
const maxGaps = 5

// Status writes the fleet at a glance.
func (p *Page) Status(s status.Status) {
	answer := cell{"No.", red}
	switch {
	case len(s.Incomplete) > 0:
		answer = cell{"Unknown.", yellow}
	case s.CanFailOver && s.Protected == 0:
		answer = cell{"Nothing is protected.", yellow}
	case s.CanFailOver:
		answer = cell{"Yes.", green}
	}
	p.cells(plain("Can I fail over again? "), answer,
		plain(" %d of %s ready; %d cleaned up lately.", s.Ready, phrase.Count(s.Protected, "protected workload"), s.Cleaned))
	if len(s.Groups) > 0 {
		p.groups(s.Groups)
	}
	if len(s.NotPeerReady) > 0 {
		p.heading("Held back by Ramen, with no clean-up open; read the DRPlacementControl's conditions")
		p.Line("  %s", few(s.NotPeerReady, 3))
	}
	if len(s.NotCovered) > 0 {
		p.heading("Not covered")
	}
	for _, gap := range s.NotCovered[:min(len(s.NotCovered), maxGaps)] {
		p.Line("  %s %s: %s", gap.Kind, few(gap.Names, 3), gap.Why)
	}
	if more := len(s.NotCovered) - maxGaps; more > 0 {
		p.Line("  and %d more; -o yaml lists all", more)
	}
	p.section("Incomplete: this is not the whole picture", s.Incomplete)
	if len(s.Groups) > 0 {
		p.heading("Next")
		p.command("explain", s.Groups[0].Cleanups[0])
		for _, group := range s.Groups {
			if group.Phase == v1alpha1.PhaseNeedsApproval {
				p.command("approve", "--cluster", group.Cluster, "--reason", group.Reason)
				break
			}
		}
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

// Explanation writes all about one clean-up.
func (p *Page) Explanation(e status.Explanation) {
	p.cells(cell{e.Namespace + "/" + e.Name, bold}, plain(" is "), verdictCell(cmp.Or(e.Phase, "new")))
	var rows [][]cell
	for _, row := range [][2]string{
		{"Old copy", e.Application + " on " + e.Cluster}, {"Home", e.Home}, {"ApplicationSet", e.ApplicationSet},
		{"DRPlacementControl", e.DRPlacementControl}, {"Evidence", e.Evidence},
		{"Method", strings.TrimSuffix(string(e.Method)+". "+e.MethodReason, ". ")}, {"Approved by", e.ApprovedBy},
	} {
		if row[1] != "" {
			rows = append(rows, header(row[0]+":", row[1]))
		}
	}
	for _, note := range e.Notes {
		rows = append(rows, header("Note:", note))
	}
	p.table("  ", rows)
	if len(e.Checks) > 0 {
		p.checks(e.Checks)
	}
	switch {
	case !e.Previewed && !e.Phase.Finished():
		p.heading("No preview yet: it is taken once nothing is Blocked or Waiting.")
	case e.Phase == v1alpha1.PhaseCleaned:
		p.objects("Deleted from", e.Cluster, e.Resources, e.Retained)
	case e.Previewed && e.Phase != v1alpha1.PhaseWithdrawn:
		p.objects("Will be deleted from", e.Cluster, e.Resources, e.Retained)
	}
	p.next(e)
}

func (p *Page) checks(checks []status.Check) {
	p.heading("Checks")
	rows := make([][]cell, len(checks))
	for i, check := range checks {
		result := verdictCell(v1alpha1.Phase(check.Result))
		if check.Result == status.Passed || check.Result == status.Approved {
			result.colour = green
		}
		rows[i] = []cell{result, {text: check.Reason}, {text: check.Message}}
	}
	p.table("  ", rows)
}

func (p *Page) objects(fate, cluster string, toDelete, retained []kube.Ref) {
	p.heading("%s %s, with all that these objects own", fate, cluster)
	p.list("  ", toDelete)
	if len(retained) > 0 {
		p.heading("Stays")
		p.list("  ", retained)
	}
}

func (p *Page) next(e status.Explanation) {
	switch {
	case e.Phase.Finished():
		p.heading("Next: see whether you can fail over again")
		p.command("status")
	case e.Phase == v1alpha1.PhaseNeedsApproval:
		p.heading("Next: if all of that may go")
		p.command("approve", e.Name, "-n", e.Namespace)
	case e.Phase == v1alpha1.PhaseReady:
		p.heading("Next: the manager is in report mode; once it runs with --mode=automatic, look again")
		p.command("explain", e.Name, "-n", e.Namespace)
	default:
		p.heading("Next: do what is said above, if anything; the clean-up goes on by itself. To look again")
		p.command("explain", e.Name, "-n", e.Namespace)
	}
}

// Approval writes just what an approval of this clean-up would cover: its digest is of these reasons and objects.
func (p *Page) Approval(cleanup *v1alpha1.FailoverCleanup) {
	p.heading("%s: %s on %s", kube.Key(cleanup), cleanup.Spec.Application, cleanup.Spec.Cluster)
	for _, reason := range cleanup.Status.Reasons {
		p.cells(plain("  "), cell{reason.Reason, yellow}, plain(": %s", reason.Message))
	}
	p.objects("Will be deleted from", cleanup.Spec.Cluster, cleanup.Status.Preview.Resources, cleanup.Status.Preview.Retained)
}
