package scan

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/cluster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/orphans"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/report"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/roster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/workload"
)

// inputIncomplete is a reason of scan's own, since a live agent sees all of its cluster or says that it cannot.
const inputIncomplete = "InputIncomplete"

func (s *scanner) checkWorkloads() {
	unscanned := map[string]int{}
	for _, w := range s.in.Workloads {
		switch {
		case s.in.Clusters[w.Old.Name] != nil:
			s.checkWorkload(w)
		case w.Departed:
			unscanned[w.Old.Name]++
		}
	}
	for name, count := range unscanned {
		s.Notes = append(s.Notes, fmt.Sprintf("%s may hold orphans of %s, and was not scanned; add --cluster %s, or its files.",
			name, phrase.Count(count, "workload"), phrase.Shell(name+"=context:"+name)))
	}
}

func (s *scanner) checkWorkload(w *workload.Workload) {
	var lacking []string
	awaited := ramen.AwaitsCleanup(w.DRPC) && !w.MoveAsked
	if awaited {
		lacking = s.in.MissingVRG(w.Old.Name, w.Question)
	}
	if w.Departed {
		lacking = append(lacking, s.in.MissingOwners(w.Old.Name, w.Question)...)
	}
	if s.in.Lacks("cluster "+w.Old.Name, lacking...); !w.Departed {
		return
	}
	facts := FactsOf(s.in.Hub, w, s.in.Clusters)
	if facts.Report.State != report.Orphaned {
		if awaited && len(lacking) == 0 {
			s.noOldCopy(w, facts.OldCopy.Inventory)
		}
		return
	}
	if s.in.Clusters[w.Home.Name] != nil {
		atHome := s.in.MissingOwners(w.Home.Name, w.HomeQuestion)
		s.in.Lacks("cluster "+w.Home.Name, atHome...)
		lacking = append(lacking, atHome...)
	}
	verdict := judge.Workload(facts)
	if len(lacking) > 0 && !verdict.Held() {
		verdict.Phase = v1alpha1.PhaseWaiting
		verdict.Reasons = append(verdict.Reasons, v1alpha1.Reason{Reason: inputIncomplete, Message: phrase.Plain(lacking[0]) + "."})
	}
	s.Workloads = append(s.Workloads, describe(w, verdict))
}

// noOldCopy says what Ramen may be waiting for, since it is nothing that we would delete.
func (s *scanner) noOldCopy(w *workload.Workload, old *v1alpha1.Inventory) {
	if old.Group != nil && old.Group.Role == v1alpha1.RolePrimary {
		s.in.Lacks("cluster "+w.Old.Name, fmt.Sprintf("it has no old copy of %s, yet VolumeReplicationGroup %s is primary; check that this is not %s's input",
			w.Application, old.Group.Name, w.Home.Name))
		return
	}
	waits := cmp.Or(phrase.Plain(s.in.Clusters[w.Old.Name].Waits(w.Question.VolumeGroup)),
		"Nothing is seen to hold it there; if this lasts, read its conditions.")
	s.Notes = append(s.Notes, fmt.Sprintf("DRPlacementControl %s waits for a clean-up, but no old copy of %s was found on %s. %s",
		kube.Key(w.DRPC), w.Application, w.Old.Name, waits))
}

// FactsOf plays both agents' part on clusters that were read once. The old one must be among them.
func FactsOf(hub orphans.Hub, w *workload.Workload, clusters map[string]*cluster.Cluster) judge.Facts {
	facts := orphans.Gather(hub, w)
	facts.Offline = true
	if home := clusters[w.Home.Name]; home != nil {
		finding := orphans.Find(home, roster.Listed{Question: w.HomeQuestion}, false)
		facts.HomeCopy = judge.Answer{Asked: true, Inventory: ptr.To(finding.Answer())}
		orphans.AskForHomesPVCs(w, facts.HomeCopy.Inventory)
	}
	finding := orphans.Find(clusters[w.Old.Name], w.Listed(), false)
	facts.Report, facts.OldCopy = finding.Report, judge.Answer{Asked: true, Inventory: ptr.To(finding.Answer())}
	return facts
}

func describe(w *workload.Workload, verdict judge.Verdict) Workload {
	found := Workload{
		Cluster: w.Old.Name, Kind: w.Kind(), Application: w.Application, DRPlacementControl: kube.Key(w.DRPC),
		Verdict: verdict.Phase, Method: verdict.Method, Resources: verdict.Plan.Refs(), Retained: verdict.Plan.Stay,
	}
	if w.ApplicationSet != "" {
		found.ApplicationSet = w.Namespace + "/" + w.ApplicationSet
	}
	for _, reason := range slices.Concat(verdict.Reasons, verdict.Notes) {
		found.Reasons = append(found.Reasons, Reason{Reason: reason.Reason, Message: reason.Message})
	}
	return found
}
