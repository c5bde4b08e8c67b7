package cleanup

import (
	"time"

	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
)

const (
	// maxPreviews lets one pass of the agent answer several, and is small so that none goes stale in the queue.
	maxPreviews     = 8
	previewPatience = 10 * time.Second
	// maxAdoptions counts from the comparison on, which is where Argo CD works hard. More at once are no faster on
	// a busy hub, and delay all else that Argo CD has to do.
	maxAdoptions     = 2
	adoptionPatience = 2 * time.Second
	// maxDecisions holds whatever the delay, because Ramen can do nothing for a workload while ours exists.
	maxDecisions = 4
)

// turns spaces a mass clean-up.
type turns struct{ previews, adoptions, decisions *turnstile }

func newTurns(clock clock.PassiveClock, wake func(client.ObjectKey)) turns {
	return turns{
		previews:  newTurnstile(clock, maxPreviews, previewPatience, wake),
		adoptions: newTurnstile(clock, maxAdoptions, adoptionPatience, wake),
		decisions: newTurnstile(clock, maxDecisions, 0, wake),
	}
}

func (t turns) enterAdoption(who client.ObjectKey) bool {
	return t.adoptions.enter(who) && t.decisions.enter(who)
}

// settle gives up the turns that a clean-up no longer needs. One whose step fails gives up all, so that it delays no other.
func (t turns) settle(p *pass, err error) {
	var phase v1alpha1.Phase
	if p.Cleanup != nil {
		phase = p.Cleanup.Status.Phase
	}
	failing := err != nil && (!isPassing(err) || p.clock.Since(p.failingSince) >= stepTimeout)
	if failing || phase != v1alpha1.PhasePreviewing && !p.queued {
		t.previews.leave(p.Key)
	}
	if failing || phase != v1alpha1.PhaseAdopting && !p.queued {
		t.adoptions.leave(p.Key)
	}
	if failing || phase != v1alpha1.PhaseAdopting && !p.queued && !p.methods[v1alpha1.MethodPlacementDecision].InPlace(&p.Job) {
		t.decisions.leave(p.Key)
	}
}
