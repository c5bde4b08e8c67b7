package history

import (
	"encoding/csv"
	"io"
	"regexp"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
)

// WriteCSV writes a row for each object of each deletion.
func (h History) WriteCSV(out io.Writer) error {
	rows := [][]string{{
		"time", "cleanup", "drPlacementControl", "kind", "cluster", "application", "method", "outcome", "reasons", "approvedBy", "approvedAt", "note",
		"standingApproval", "objectGroup", "objectKind", "objectNamespace", "objectName", "objectUID", "volume", "snapshot", "keptUntil",
	}}
	for _, d := range h.Deletions {
		objects := d.Objects
		if len(objects) == 0 {
			objects = []v1alpha1.RecordedObject{{}}
		}
		for _, o := range objects {
			snapshot := d.SnapshotOf(o.UID)
			rows = append(rows, AsText(
				Timestamp(d.Time), d.Cleanup, d.DRPlacementControl, string(d.Kind), d.Cluster, d.Application, string(d.Method), d.Outcome,
				strings.Join(d.ReasonNames(), " "), d.ApprovedBy, Timestamp(d.ApprovedAt), d.Note,
				strings.Join(d.StandingApproval, " "), o.Group, o.Kind, o.Namespace, o.Name, string(o.UID), o.Volume,
				snapshot.Snapshot, Timestamp(ptr.Deref(snapshot.Until, metav1.Time{}).UTC()),
			))
		}
	}
	return csv.NewWriter(out).WriteAll(rows)
}

// Timestamp is empty for a time that is not known.
func Timestamp(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return at.Format(time.RFC3339)
}

// formula matches where a spreadsheet would see one begin. In many locales it splits a row at semicolons, quoted or not.
var formula = regexp.MustCompile(`(^|;)([ "]*[=+\-@＝＋－＠])`)

// AsText puts an apostrophe before each formula, and escapes control codes and line breaks.
func AsText(cells ...string) []string {
	for i, cell := range cells {
		cells[i] = formula.ReplaceAllString(phrase.Plain(cell), "$1'$2")
	}
	return cells
}
