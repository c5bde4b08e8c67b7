package reports

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/cluster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/report"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/roster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

// surveyMoves says how far each open move has come here. earlier is this agent's own last word: the time at which pods
// stopped is known only to one that saw them.
func surveyMoves(c *cluster.Cluster, open []roster.OpenMove, earlier map[string]report.Move, reported []metav1.Condition, now time.Time) map[string]report.Move {
	moves := make(map[string]report.Move, len(open))
	for _, move := range open {
		vrg := c.VRG(move.VRG)
		word, last := wordOn(c.PodsUnder(vrg)), earlier[move.ID]
		if onHub := report.MoveIn(reported, move.ID); !last.Known() && onHub.Pods == report.Stopped {
			last = onHub
		}
		switch {
		case word.Pods != report.NoPods, !last.Known(), last.Pods == report.NoPods:
		case last.Pods == report.Stopped:
			word = last
		default:
			word = report.Move{Pods: report.Stopped, Since: ptr.To(metav1.Unix(now.Unix(), 0))}
		}
		word.VRG = ramen.StageOf(vrg)
		word.PVCsLeft = word.HasNoPods() && word.VRG.IsSecondary() && c.HasPVCsToDelete(vrg)
		moves[move.ID] = word
	}
	return moves
}

func wordOn(pods []*cluster.Object) report.Move {
	word := report.Move{Pods: report.NoPods}
	if len(pods) > 0 {
		word.Pods = report.Present
	}
	for _, pod := range pods {
		if since := cluster.BodyOf[cluster.Volumes](pod).ReadySince; since != 0 && !pod.Terminating && (word.Since == nil || since < word.Since.Unix()) {
			word = report.Move{Pods: report.Running, Since: ptr.To(metav1.Unix(since, 0))}
		}
	}
	return word
}
