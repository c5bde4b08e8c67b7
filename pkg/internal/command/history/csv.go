package history

import (
	"encoding/csv"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
)

// WriteCSV writes a row for each object of each deletion.
func (h History) WriteCSV(out io.Writer) error {
	rows := [][]string{{
		"time", "cleanup", "drPlacementControl", "kind", "cluster", "application", "method", "outcome", "reasons", "approvedBy", "approvedAt", "note",
		"standingApproval", "objectGroup", "objectKind", "objectNamespace", "objectName", "objectUID", "volume",
	}}
	for _, d := range h.Deletions {
		objects := d.Objects
		if len(objects) == 0 {
			objects = []v1alpha1.RecordedObject{{}}
		}
		for _, o := range objects {
			rows = append(rows, asText(
				timestamp(d.Time), d.Cleanup, d.DRPlacementControl, string(d.Kind), d.Cluster, d.Application, string(d.Method), d.Outcome,
				strings.Join(d.ReasonNames(), " "), d.ApprovedBy, timestamp(d.ApprovedAt), d.Note,
				strings.Join(d.StandingApproval, " "), o.Group, o.Kind, o.Namespace, o.Name, string(o.UID), o.Volume,
			))
		}
	}
	return csv.NewWriter(out).WriteAll(rows)
}

func timestamp(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return at.Format(time.RFC3339)
}

// formula matches where a spreadsheet would see one begin. In many locales it splits a row at semicolons, quoted or not.
var formula = regexp.MustCompile(`(^|;)([ "]*[=+\-@＝＋－＠])`)

// asText puts an apostrophe before each formula, and escapes control codes and line breaks.
func asText(cells ...string) []string {
	for i, cell := range cells {
		cells[i] = formula.ReplaceAllString(phrase.Plain(cell), "$1'$2")
	}
	return cells
}
