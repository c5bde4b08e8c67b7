package cleanup

import (
	"time"

	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/removal"
)

const (
	// maxPreviews lets one pass of the agent answer several, and is small so that none goes stale in the queue, and
	// a new ApplicationSet does not wait behind them in Argo CD.
	maxPreviews     = 4
	previewPatience = 10 * time.Second
	// maxStarts counts from the judged preview to the commit, which is where the hub works hard. More at once are no
	// faster on a busy hub, and delay all else that it has to do.
	maxStarts     = 2
	startPatience = 2 * time.Second
	// maxDecisions holds whatever the delay, because Ramen can do nothing for a workload while ours exists.
	maxDecisions = 4
	// maxWaitingForDecision is how many may be ahead of a clean-up that is still to go by a decision.
	maxWaitingForDecision = 20
)

// turns spaces a mass clean-up.
type turns struct{ previews, starts, decisions *turnstile }

func newTurns(clock clock.PassiveClock, wake func(client.ObjectKey)) turns {
	return turns{
		previews:  newTurnstile(clock, maxPreviews, previewPatience, wake),
		starts:    newTurnstile(clock, maxStarts, startPatience, wake),
		decisions: newTurnstile(clock, maxDecisions, 0, wake),
	}
}

func (t turns) enterStart(who client.ObjectKey, method removal.Traits) bool {
	return t.starts.enter(who) && (!method.BlocksRamen || t.decisions.enter(who))
}

// isCrowded counts the previews' queue too, since that is where most wait for a decision.
func (t turns) isCrowded(who client.ObjectKey) bool {
	return t.previews.ahead(who)+t.starts.ahead(who)+t.decisions.ahead(who) > maxWaitingForDecision
}

// settle gives up the turns that a clean-up no longer needs. One whose step fails gives up all, so that it delays no other.
func (t turns) settle(p *pass, err error) {
	var phase v1alpha1.Phase
	if p.Cleanup != nil {
		phase = p.Cleanup.Status.Phase
	}
	failing := err != nil && (!isPassing(err) || p.clock.Since(p.failingSince) >= p.Deadlines.Step)
	if failing || phase != v1alpha1.PhasePreviewing && !p.queued {
		t.previews.leave(p.Key)
	}
	if failing || phase != v1alpha1.PhaseAdopting && !p.queued {
		t.starts.leave(p.Key)
	}
	if failing || phase != v1alpha1.PhaseAdopting && !p.queued && !p.methods.BlockingRamen().InPlace(&p.Job) {
		t.decisions.leave(p.Key)
	}
}
