package print

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/command/status"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/orphans"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/snapshot"
)

func draw(t *testing.T, what func(*Page)) string {
	t.Helper()
	var out strings.Builder
	page := NewPage(&out)
	page.Program = "printf '%s\\n'"
	if what(page); page.Flush() != nil {
		t.Fatal("the page was not written")
	}
	return out.String()
}

func TestSixtyWorkloadsFitOnOneScreen(t *testing.T) {
	var objects strings.Builder
	for i := range 60 {
		rule, cluster := orphans.Reasons()[i%6*7], []string{"east", "west"}[i/30]
		fmt.Fprintf(&objects, `---
{apiVersion: cleanup.open-cluster-management.io/v1alpha1, kind: FailoverCleanup, metadata: {name: shop%[1]d-east-abcdef, namespace: gitops},
  spec: {cluster: %[2]s, drPlacementControl: gitops/shop%[1]d}, status: {phase: %[3]s, reasons: [{reason: %[4]s, verdict: %[3]s}]}}
---
{apiVersion: ramendr.openshift.io/v1alpha1, kind: DRPlacementControl, metadata: {name: shop%[1]d, namespace: gitops}, spec: {protectedNamespaces: [a]}}
`, i, cluster, rule.Verdict, rule.Reason)
	}
	hub, err := snapshot.ReadHub(t.Context(), snapshot.Stream{In: strings.NewReader(objects.String())}, index.Workloads|index.Cleanups)
	if err != nil {
		t.Fatal(err)
	}
	screen := draw(t, func(p *Page) { p.Status(status.Of(hub.View(), nil, "")) })
	if strings.Count(screen, "\n") > 24 || !strings.Contains(screen, "No. 0 of 60") || !strings.Contains(screen, "and 57 more: its DRPolicy") {
		t.Error(screen)
	}
}

func TestASuggestedCommandIsSafeToPaste(t *testing.T) {
	const name = "a'; echo $(id) `id` #"
	page := draw(t, func(p *Page) {
		p.Explanation(status.Explanation{Name: name, Namespace: "n", Phase: v1alpha1.PhaseNeedsApproval, Evidence: "\x1b[2J\nfake line"}, true)
	})
	lines := strings.Split(page, "\n")
	words, err := exec.CommandContext(t.Context(), "sh", "-c", lines[3]).Output()
	if string(words) != "approve\n"+name+"\n-n\nn\n" || err != nil || strings.Contains(page, "\x1b") || strings.Contains(page, "\nfake") {
		t.Errorf("the shell made %q (%v) of:\n%s", words, err, page)
	}
}
