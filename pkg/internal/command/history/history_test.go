package history

import (
	"encoding/csv"
	"slices"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
)

const fleet = `
- metadata: {name: shop, namespace: gitops}
  spec: {kind: Discovered, cluster: east}
  status:
    phase: Deleting
    history:
    - {time: '2026-03-01T10:00:00.000000Z', objects: [{kind: Deployment, name: web, uid: u1}, {kind: PersistentVolumeClaim, name: data, volume: pv1}]}
    - {time: '2026-03-03T10:00:00.000000Z', approval: {by: ann, note: ticket 7}, reasons: [{reason: ManualMode}]}
- metadata: {name: first-release, namespace: other}
  spec: {cluster: west, approval: {by: bob, digest: d}}
  status: {phase: Cleaned, digest: d, deletionStartedAt: '2026-03-02T10:00:00.000000Z', preview: {resources: [{kind: Service, name: web}]}}
- metadata: {name: nothing-deleted, namespace: gitops}
  spec: {cluster: east}
  status: {phase: Cleaned, preview: {resources: [{kind: Service, name: web}]}}
`

func historyOf(t *testing.T, filter Filter) History {
	t.Helper()
	var cleanups []*v1alpha1.FailoverCleanup
	if err := yaml.UnmarshalStrict([]byte(fleet), &cleanups); err != nil {
		t.Fatal(err)
	}
	return Of(cleanups, filter)
}

func TestDeletionsAreListedInOrderAndFiltered(t *testing.T) {
	const first, second, third = "gitops/shop Discovered Unconfirmed ", "other/first-release ApplicationSet Cleaned bob", "gitops/shop Discovered UnderWay ann"
	noon := time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)
	for filter, want := range map[Filter][]string{
		{}:                             {first, second, third},
		{Cluster: "east"}:              {first, third},
		{Namespace: "other"}:           {second},
		{Since: noon}:                  {third},
		{Until: noon}:                  {first, second},
		{Cluster: "west", Since: noon}: nil,
	} {
		var got []string
		for _, d := range historyOf(t, filter).Deletions {
			got = append(got, strings.Join([]string{d.Cleanup, string(d.Kind), d.Outcome, d.ApprovedBy}, " "))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%+v gave %q", filter, got)
		}
	}
}

func rowsOf(t *testing.T, h History) [][]string {
	t.Helper()
	var out strings.Builder
	if err := h.WriteCSV(&out); err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(strings.NewReader(out.String())).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

func TestTheCSVHasARowForEachObject(t *testing.T) {
	rows := rowsOf(t, historyOf(t, Filter{}))
	cell := func(row int, column string) string { return rows[row][slices.Index(rows[0], column)] }
	if len(rows) != 5 || cell(1, "objectUID") != "u1" || cell(2, "volume") != "pv1" || cell(3, "objectKind") != "Service" || cell(4, "note") != "ticket 7" {
		t.Errorf("got %q", rows)
	}
}

func TestANameOrANoteNeverBecomesAFormula(t *testing.T) {
	for text, want := range map[string]string{
		"=1+1": "'=1+1", "+1": "'+1", "-1": "'-1", "@SUM(A1)": "'@SUM(A1)", "  =1": "'  =1", "＝1": "'＝1",
		"\t=1": `\t=1`, "a\r\n=1": `a\r\n=1`, "a;=1": "a;'=1", `a-b, "c"=d`: `a-b, "c"=d`,
	} {
		object := v1alpha1.RecordedObject{Resource: v1alpha1.Resource{Name: text}}
		rows := rowsOf(t, History{Deletions: []Deletion{{Note: text, ApprovedBy: text, Objects: []v1alpha1.RecordedObject{object}}}})
		for _, column := range []string{"note", "approvedBy", "objectName"} {
			if got := rows[1][slices.Index(rows[0], column)]; got != want {
				t.Errorf("%q in %s became %q", text, column, got)
			}
		}
	}
}
