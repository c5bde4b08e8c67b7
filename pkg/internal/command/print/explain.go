package print

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/command/history"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/command/status"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

// Explanation writes the cause and the next command first, and then the rest. With all it lists every check.
func (p *Page) Explanation(e status.Explanation, all bool) {
	p.cells(cell{e.Namespace + "/" + e.Name, bold}, plain(" is "), verdictCell(cmp.Or(e.Phase, "new")), plain("%s", prefixed(" since ", when(e.PhaseSince))))
	p.reasons(e.Causes)
	for _, note := range e.Notes {
		p.Line("  Note: %s", note)
	}
	p.next(e)
	switch {
	case e.Previewed && e.Phase == v1alpha1.PhaseCleaned:
		p.objects("Deleted from", e.Cluster, e.Resources, e.Retained)
		p.unlisted(e.Kind, e.Cluster, e.Resources)
	case e.Previewed:
		p.objects("Will be deleted from", e.Cluster, e.Resources, e.Retained)
		p.unlisted(e.Kind, e.Cluster, e.Resources)
	case !e.Phase.Finished():
		p.heading("No preview yet: it is taken once nothing is Blocked or Waiting.")
	}
	p.heading("Details")
	p.fields([][2]string{
		{"Old copy", e.Application + " on " + e.Cluster}, {"Kind", string(e.Kind)}, {"Home", e.Home}, {"ApplicationSet", e.ApplicationSet},
		{"DRPlacementControl", e.DRPlacementControl}, {"Evidence", e.Evidence},
		{"Method", strings.TrimSuffix(string(e.Method)+". "+e.MethodReason, ". ")}, {"Approved by", e.ApprovedBy},
		{"Opened", when(e.OpenedAt)}, {"Previewed", when(e.PreviewedAt)},
	}, e.Deletions)
	if len(e.Checks) > 0 {
		p.checks(e.Checks, all)
	}
	p.notSeen(e.NotSeen)
}

func when(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return fmt.Sprintf("%s (%s ago)", at.Format(time.RFC3339), duration.HumanDuration(max(0, time.Since(at))))
}

func prefixed(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}

func (p *Page) reasons(reasons []v1alpha1.Reason) {
	for _, reason := range reasons {
		p.cells(plain("  "), cell{reason.Reason, verdictCell(reason.Verdict).colour}, plain(": %s", reason.Message))
	}
}

// fields writes those that have a value, and a line for each deletion.
func (p *Page) fields(fields [][2]string, deletions []history.Deletion) {
	for _, d := range deletions {
		fields = append(fields, [2]string{"Deletion", fmt.Sprintf("%s, %s on %s, %s%s",
			when(d.Time), phrase.Count(len(d.Objects), "object"), d.Cluster, d.Outcome, prefixed(": ", d.Note))})
	}
	var rows [][]cell
	for _, field := range fields {
		if field[1] != "" {
			rows = append(rows, header(field[0]+":", field[1]))
		}
	}
	p.table("  ", rows)
	for _, d := range deletions {
		p.kept(d.Cluster, d.DRPlacementControl, d.Kept)
	}
}

// checks shows a check that did not fail by what it states, since its reason names the failure.
func (p *Page) checks(checks []status.Check, all bool) {
	words := map[string]cell{
		status.Passed: {"yes", green}, status.NotRun: {text: "not yet known"}, status.NotApplicable: {text: "does not apply"}, status.Approved: {"approved", green},
	}
	counts := map[string]int{}
	var rows [][]cell
	for _, check := range checks {
		counts[check.Result]++
		if check.Result == status.Approved {
			rows = append(rows, []cell{words[check.Result], {text: check.Reason}})
		} else if word, ok := words[check.Result]; ok {
			rows = append(rows, []cell{word, {text: check.Message}})
		}
	}
	summary := phrase.Count(counts[status.Passed], "check") + " passed"
	for _, result := range []string{status.Approved, status.NotRun} {
		if counts[result] > 0 {
			summary += fmt.Sprintf(", %d %s", counts[result], words[result].text)
		}
	}
	if !all {
		p.heading("%s; --all lists them.", summary)
		return
	}
	p.heading("%s", summary)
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

// unlisted says what of a discovered application is on neither list, since the agent cannot see it.
func (p *Page) unlisted(kind v1alpha1.WorkloadKind, cluster string, toDelete []kube.Ref) {
	if kind != v1alpha1.KindDiscovered {
		return
	}
	p.Line("  Secrets, RBAC, the Namespaces and all that is not listed stay, and are yours to remove. To see them:")
	namespaces := sets.New[string]()
	for _, ref := range toDelete {
		namespaces.Insert(ref.Namespace)
	}
	for _, namespace := range sets.List(namespaces.Delete("")) {
		p.Line("  kubectl get --context %s -n %s all,configmaps,secrets,persistentvolumeclaims,serviceaccounts,roles,rolebindings",
			phrase.Shell(cluster), phrase.Shell(namespace))
	}
}

func (p *Page) next(e status.Explanation) {
	switch {
	case e.Phase.Finished():
		p.heading("Next: see whether you can fail over again")
		p.command("status")
	case e.Phase == v1alpha1.PhaseNeedsApproval && e.ApprovedBy == "":
		p.heading("Next: if all that is listed below may go")
		p.command("approve", e.Name, "-n", e.Namespace)
	case e.Phase == v1alpha1.PhaseReady:
		p.heading("Next: if this stays Ready, the manager is in report mode. To have it ask for approval instead")
		p.command("install", "--mode", "manual", "--apply")
	case len(e.Causes) > 0:
		p.heading("Next: do what is said above; the clean-up then goes on by itself. To follow it")
		p.command("status", "--wait")
	default:
		p.heading("Next: the clean-up goes on by itself. To follow it")
		p.command("status", "--wait")
	}
}

// Protection writes about a DRPC that has no open clean-up.
func (p *Page) Protection(d status.Protection) {
	answer := cell{"cannot fail over", red}
	if d.CanFailOver {
		answer = cell{"can fail over", green}
	} else if d.Cause == "" {
		answer = cell{"Ramen says that it can fail over", yellow}
	}
	p.cells(cell{d.DRPlacementControl, bold}, plain(" has no open clean-up, and "), answer)
	if d.Cause != "" {
		p.Line("  %s: %s", d.Cause, d.Message)
	}
	for _, note := range d.Notes {
		p.Line("  Note: %s", note)
	}
	if d.Unseen {
		p.heading("Next: see what still uses its volumes, if %s is that cluster's context", d.Peer)
		p.command("scan", "--cluster", d.Peer+"=context:"+d.Peer)
	}
	p.heading("Details")
	p.fields([][2]string{{"Kind", string(d.Kind)}, {"Home", d.Home}, {"Peer", d.Peer}}, d.Deletions)
	p.notSeen(d.NotSeen)
}

// Approval writes just what an approval of this clean-up would cover: its digest is of these reasons and objects.
func (p *Page) Approval(cleanup *v1alpha1.FailoverCleanup) {
	p.heading("%s: %s on %s", kube.Key(cleanup), cleanup.Spec.Application, cleanup.Spec.Cluster)
	p.reasons(cleanup.Status.Reasons)
	p.objects("Will be deleted from", cleanup.Spec.Cluster, cleanup.Status.Preview.Resources, cleanup.Status.Preview.Retained)
	p.unlisted(cleanup.Spec.Kind, cleanup.Spec.Cluster, cleanup.Status.Preview.Resources)
}

func (p *Page) notSeen(what []string) {
	p.section("Not seen, for lack of rights outside this namespace", what)
}
