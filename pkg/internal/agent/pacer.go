package agent

import "time"

const (
	minPause = 20 * time.Millisecond
	maxPause = 10 * time.Second
	// reportWithin leaves the watches their share of the second in which a change is to be reported.
	reportWithin = 850 * time.Millisecond
	// calmAfter is how long nothing must have changed for a burst to be over.
	calmAfter = 250 * time.Millisecond
)

// pacer spaces the session's passes, since a long status is costly for the hub to take in.
type pacer struct {
	pause time.Duration
	ends  time.Time
}

// after gives the pause to follow a pass. It starts at the time that the pass took, and doubles while changes keep
// coming. A change that just missed a pass waits for two passes and the pause, which bounds it; but a hub that is
// too slow for that still gets a rest.
func (p *pacer) after(began, ended time.Time) time.Duration {
	if began.Sub(p.ends) > calmAfter {
		p.pause = 0
	}
	pass := ended.Sub(began)
	p.pause = max(minPause, min(max(pass, 2*p.pause), 8*pass, reportWithin-2*pass), min(pass/2, maxPause))
	p.ends = ended.Add(p.pause)
	return p.pause
}
