package roster

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/snapshot"
)

func TestAWorkloadThatCannotBeDerivedIsAGapWhereverItMayHaveLeftACopy(t *testing.T) {
	text, err := os.ReadFile("../../../../test/cases/runbook/hub.yaml")
	if err != nil {
		t.Fatal(err)
	}
	noPolicy := []string{"kind: DRPolicy", "kind: Other"}
	for name, row := range map[string]struct {
		edits []string
		want  []string
	}{
		"all is there":                     {nil, nil},
		"no ApplicationSet":                {[]string{"\nkind: ApplicationSet", "\nkind: Other"}, []string{"east"}},
		"no DRPolicy":                      {noPolicy, []string{"east"}},
		"and only the home is still named": {append([]string{"preferredCluster: east", "preferredCluster: west"}, noPolicy...), []string{"east", "north"}},
	} {
		saved, err := snapshot.ReadHub(t.Context(), snapshot.Stream{In: strings.NewReader(strings.NewReplacer(row.edits...).Replace(string(text)))}, index.Workloads)
		view := hub.Reading{View: saved.View(), Err: func() error { return err }}
		var got []string
		for _, cluster := range []string{"east", "north", "west"} {
			if _, gaps := new(departures).from(view, cluster); len(gaps) > 0 {
				got = append(got, cluster)
			}
		}
		if err != nil || !slices.Equal(got, row.want) {
			t.Errorf("with %s, the gap is on %v, not %v: %v", name, got, row.want, err)
		}
	}
}
