package print

import (
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/command/moves"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
)

// timelineWidth is the length of the bar that reaches a move's last known time.
const timelineWidth = 30

// Moves draws each move as a timeline.
func (p *Page) Moves(list moves.List) {
	if len(list.Moves) == 0 {
		p.Line("No move is on record.")
	}
	for _, m := range list.Moves {
		p.heading("%s: %s from %s to %s, %s", m.DRPlacementControl, m.Action, m.From, m.To, m.Phase)
		p.table("  ", timeline(m))
		if m.DowntimeSeconds != nil {
			p.Line("  It ran nowhere for %s.", time.Duration(*m.DowntimeSeconds)*time.Second)
		}
		if m.WaitingFor != "" {
			p.Line("  Waiting: %s", m.WaitingFor)
		}
		if len(m.Cleanups) > 0 {
			p.Line("  Clean-ups: %s", strings.Join(m.Cleanups, ", "))
		}
		p.kept(m.From, m.DRPlacementControl, &v1alpha1.Kept{Volumes: m.Volumes})
	}
}

type moment struct {
	what string
	at   time.Time
}

// timeline counts from the first time that is known, and lists the others last.
func timeline(m moves.Move) (rows [][]cell) {
	var known, unknown []moment
	for _, next := range []moment{{"asked for", m.AskedAt}, {"stopped on " + m.From, m.OldStoppedAt}, {"running on " + m.To, m.NewRunningAt}, {"PeerReady", m.PeerReadyAt}} {
		if next.at.IsZero() {
			unknown = append(unknown, next)
		} else {
			known = append(known, next)
		}
	}
	slices.SortStableFunc(known, func(a, b moment) int { return a.at.Compare(b.at) })
	for i, next := range known {
		since, whole := next.at.Sub(known[0].at), max(known[len(known)-1].at.Sub(known[0].at), time.Second)
		when := "+" + since.String()
		if i == 0 {
			when = next.at.Format(time.RFC3339)
		}
		rows = append(rows, header(next.what, strings.Repeat("=", int(timelineWidth*since.Seconds()/whole.Seconds()))+"|", when))
	}
	word := "not seen"
	if m.Phase == v1alpha1.MoveMoving {
		word = "not seen yet"
	}
	for _, next := range unknown {
		rows = append(rows, header(next.what, "", word))
	}
	return rows
}

// kept says what can be brought back from a cluster, and how. It may be given nil.
func (p *Page) kept(cluster, drpc string, kept *v1alpha1.Kept) {
	if kept == nil {
		return
	}
	var flags [][]string
	for _, v := range kept.Volumes {
		if v.Result != v1alpha1.ResultKept {
			p.Line("  PVC %s/%s: missed, since %s.", v.Namespace, v.PVC, strings.TrimRight(v.Why, "."))
			continue
		}
		p.Line("  PVC %s/%s: kept in VolumeSnapshot %s%s.", v.Namespace, v.PVC, v.Snapshot, until(v.Until))
		flags = [][]string{nil}
	}
	switch saved := kept.Manifests; {
	case saved == nil:
	case saved.Why != "":
		p.Line("  The manifests were not saved: %s.", saved.Why)
	default:
		p.Line("  The manifests are kept in SavedCopy %s%s.", saved.Name, until(saved.Until))
		flags = append(flags, []string{"--manifests"})
	}
	for _, more := range flags {
		p.Line("  To bring that back: %s", strings.Join(append([]string{p.Program, "restore", phrase.Shell(drpc), "--context", phrase.Shell(cluster)}, more...), " "))
	}
}

func until(expiry *metav1.Time) string {
	if expiry == nil {
		return ""
	}
	return fmt.Sprint(" until ", expiry.UTC().Format(time.RFC3339))
}
