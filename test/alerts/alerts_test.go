// Package alerts tests the shipped alerts on Prometheus's own query engine.
package alerts

import (
	"encoding/json"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/failover-cleanup/failover-cleanup/test/programs"
)

type rule struct {
	Alert, Expr string
	Annotations map[string]string
	For         metav1.Duration
}

func shippedRules(t *testing.T) []rule {
	t.Helper()
	var file struct {
		Spec struct{ Groups []struct{ Rules []rule } }
	}
	data, err := os.ReadFile("../../manifests/monitoring/alerts.yaml")
	if err != nil {
		t.Fatal(err)
	}
	if err := yaml.Unmarshal(data, &file); err != nil {
		t.Fatal(err)
	}
	return file.Spec.Groups[0].Rules
}

// fires reports whether one series of the rule's result stands, with no gap, for as long as the rule asks.
func (r rule) fires(t *testing.T, series []string) bool {
	t.Helper()
	program, err := programs.PromQL.Path(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	out, err := exec.CommandContext(t.Context(), program, append([]string{r.Expr}, series...)...).CombinedOutput()
	var results []struct {
		Metric map[string]string
		Values [][2]json.Number
	}
	if err != nil || json.Unmarshal(out, &results) != nil {
		t.Fatalf("%s: %v: %s", r.Alert, err, out)
	}
	for _, result := range results {
		since, last := int64(0), int64(-2*60)
		for _, value := range result.Values {
			now, _ := value[0].Int64()
			if now-last > 60 {
				since = now
			}
			if last = now; time.Duration(now-since)*time.Second >= r.For.Duration {
				r.checkLabels(t, result.Metric)
				return true
			}
		}
	}
	return false
}

var quotedLabel = regexp.MustCompile(`\$labels\.(\w+)`)

func (r rule) checkLabels(t *testing.T, labels map[string]string) {
	t.Helper()
	for _, match := range quotedLabel.FindAllStringSubmatch(r.Annotations["summary"]+r.Annotations["description"], -1) {
		if labels[match[1]] == "" {
			t.Errorf("%s quotes the label %s, and fires with %v", r.Alert, match[1], labels)
		}
	}
}

func TestEachAlertFiresWhenItShouldAndOnlyThen(t *testing.T) {
	// A series is written as for promtool: a value each minute, and "a+bxn" for n more that rise by b.
	const (
		open     = "failover_cleanup_oldest_open_seconds"
		decision = "failover_cleanup_oldest_decision_seconds "
		blind    = "failover_cleanup_blind_agents "
		unable   = "failover_cleanup_workloads_unable_to_fail_over"
		cleanup  = `failover_cleanup_open_cleanup{namespace="shop",workload="shop",cleanup="shop-1",cluster="east",`
		move     = `failover_cleanup_open_move_runs_nowhere{namespace="shop",workload="shop",move="shop-move-1",cluster="west"} `
		idle     = open + " 0x60"
	)
	rules, fired := shippedRules(t), map[string]bool{}
	for name, c := range map[string]struct {
		series []string
		want   string
	}{
		"a fleet at rest":                         {series: []string{idle, decision + "0x60", blind + "0x60", unable + " 0x60"}},
		"a clean-up of ten minutes":               {series: []string{open + " 0+60x10 0x50"}},
		"a clean-up that stands":                  {[]string{open + " 0+60x60"}, "FailoverCleanupStuck"},
		"a short decision":                        {series: []string{idle, decision + "0 2 0x58"}},
		"a decision that stays":                   {[]string{idle, decision + "0+60x3 0x57"}, "FailoverCleanupDecisionLingers"},
		"an agent that restarts":                  {series: []string{idle, blind + "1x6 0 1x6 0x45"}},
		"an agent that stays blind":               {[]string{idle, blind + "0x10 1x50"}, "FailoverCleanupAgentBlind"},
		"another manager takes over":              {series: []string{open + `{pod="a"} 0x20 stale`, open + `{pod="b"} _x23 0x40`}},
		"no manager leads":                        {[]string{open + " 0x20 stale"}, "FailoverCleanupManagerDown"},
		"an ordinary failover":                    {series: []string{idle, unable + `{cluster="east",cause="NotPeerReady"} 3x10 stale`}},
		"a peer that stays away":                  {[]string{idle, unable + `{cluster="east",cause="PeerUnavailable"} 3x60`}, "FailoverCleanupCannotFailOver"},
		"a clean-up that waits for a restore":     {series: []string{idle, cleanup + `phase="Waiting",reason=""} 1x60`}},
		"a restore that lacks an object":          {[]string{idle, cleanup + `phase="Waiting",reason="NotRestored"} 1x5`}, "FailoverCleanupNotRestored"},
		"one that was acknowledged":               {series: []string{idle, `failover_cleanup_workloads{phase="Cleaned",reason="NotRestored"} 1x60`}},
		"a relocation that was called off":        {[]string{idle, `failover_cleanup_workloads{cluster="east",phase="Withdrawn",reason="RelocationCalledOff"} 1x5`}, "FailoverCleanupRelocationCalledOff"},
		"an approval that is needed for a minute": {[]string{idle, cleanup + `phase="NeedsApproval",reason="OnlyRunningCopy"} 1 stale`}, "FailoverCleanupNeedsApproval"},
		"a clean-up that needs none":              {series: []string{idle, cleanup + `phase="Deleting",reason=""} 1x5`}},
		"a relocation's downtime":                 {series: []string{idle, move + "0 1x3 0 stale"}},
		"a move that waits while it runs":         {series: []string{idle, move + "0x60"}},
		"a workload that runs nowhere":            {[]string{idle, move + "0 1x10"}, "FailoverCleanupWorkloadRunsNowhere"},
		"one cause after another": {[]string{
			idle, unable + `{cluster="east",cause="PeerUnavailable"} 3x9 stale`, unable + `{cluster="east",cause="CleanupOpen"} _x10 3x9 stale`,
		}, "FailoverCleanupCannotFailOver"},
	} {
		for _, r := range rules {
			if got := r.fires(t, c.series); got != (r.Alert == c.want) {
				t.Errorf("%s: whether %s fires is %t", name, r.Alert, got)
			}
		}
		fired[c.want] = true
	}
	if untested := slices.DeleteFunc(rules, func(r rule) bool { return fired[r.Alert] }); len(untested) > 0 {
		t.Errorf("no case makes these fire: %v", untested)
	}
}
