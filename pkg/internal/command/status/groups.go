package status

import (
	"cmp"
	"slices"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/orphans"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

// Group is clean-ups that stand at the same point.
type Group struct {
	Cluster string         `json:"cluster"`
	Phase   v1alpha1.Phase `json:"phase"`
	Reason  string         `json:"reason"`
	Remedy  string         `json:"remedy"`
	// Cleanups holds namespace/name.
	Cleanups []string `json:"cleanups"`
	// FirstReasons are all the reasons of the first, which an approval must name.
	FirstReasons []string `json:"-"`
}

func urgency(phase v1alpha1.Phase) int {
	return -slices.Index([]v1alpha1.Phase{v1alpha1.PhaseReady, v1alpha1.PhaseWaiting, v1alpha1.PhaseNeedsApproval, v1alpha1.PhaseBlocked}, phase)
}

func (s *Status) count(cleanup *v1alpha1.FailoverCleanup) {
	status := cleanup.Status
	if status.Phase == v1alpha1.PhaseCleaned {
		s.Cleaned++
	}
	if status.Phase.Finished() {
		return
	}
	group := Group{Cluster: cleanup.Spec.Cluster, Phase: cmp.Or(status.Phase, v1alpha1.PhaseWaiting)}
	// A clean-up under way keeps the reasons that were approved, which hold nothing back.
	shown := kube.Filter(status.Reasons, func(r v1alpha1.Reason) bool { return r.Verdict == "" })
	if !status.Phase.Active() {
		shown = append(holding(status.Reasons), shown...)
	}
	if len(shown) > 0 {
		group.Reason = shown[0].Reason
	}
	group.Remedy = remedy(status.Phase, group.Reason)
	for _, reason := range holding(status.Reasons) {
		group.FirstReasons = append(group.FirstReasons, reason.Reason)
	}
	at := slices.IndexFunc(s.Groups, func(g Group) bool {
		return g.Cluster == group.Cluster && g.Phase == group.Phase && g.Reason == group.Reason
	})
	if at < 0 {
		at, s.Groups = len(s.Groups), append(s.Groups, group)
	}
	s.Groups[at].Cleanups = append(s.Groups[at].Cleanups, kube.Key(cleanup))
}

// holding leaves out the notes, which hold nothing back.
func holding(reasons []v1alpha1.Reason) []v1alpha1.Reason {
	return kube.Filter(reasons, func(r v1alpha1.Reason) bool { return r.Verdict != "" })
}

func remedy(phase v1alpha1.Phase, reason string) string {
	for _, rule := range orphans.Reasons() {
		if rule.Reason == reason {
			return rule.Remedy
		}
	}
	switch {
	case reason == judge.NotRestored:
		return "Apply the missing objects on the home"
	case phase == "":
		return "If this lasts, check that the manager runs"
	case phase == v1alpha1.PhaseReady && reason != judge.Queued:
		return "Take the manager out of report mode"
	case reason != "" && reason != judge.Queued:
		return "See what it waits for"
	}
	return "Nothing; it goes on by itself"
}
