package scan

import (
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/cluster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/orphans"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/report"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/roster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/workload"
)

// checkWorkloads judges the workloads that have departed from one cluster.
func (s *scanner) checkWorkloads(name string, workloads []*workload.Workload) {
	if s.clusters[name] == nil {
		s.Notes = append(s.Notes, fmt.Sprintf("%s may hold orphans of %s, and was not scanned; add --cluster %s.",
			name, phrase.Count(len(workloads), "workload"), phrase.Shell(name+"=SRC")))
		return
	}
	for _, w := range workloads {
		if facts := FactsOf(s.hub, w, s.clusters); facts.Report.State == report.Orphaned {
			s.Workloads = append(s.Workloads, describe(w, judge.Workload(facts)))
		}
	}
}

// FactsOf plays both agents' part on clusters that were read once. The old one must be among them.
func FactsOf(hub orphans.Hub, w *workload.Workload, clusters map[string]*cluster.Cluster) judge.Facts {
	facts := orphans.Gather(hub, w)
	facts.Offline = true
	if home := clusters[w.Home.Name]; home != nil {
		finding := orphans.Find(home, roster.Listed{Question: w.HomeQuestion}, false)
		facts.HomeCopy = judge.Answer{Asked: true, Inventory: ptr.To(finding.Answer())}
		orphans.AskForHomesClaims(w, facts.HomeCopy.Inventory)
	}
	finding := orphans.Find(clusters[w.Old.Name], w.Listed(), false)
	facts.Report, facts.OldCopy = finding.Report, judge.Answer{Asked: true, Inventory: ptr.To(finding.Answer())}
	return facts
}

func describe(w *workload.Workload, verdict judge.Verdict) Workload {
	found := Workload{
		Cluster: w.Old.Name, Kind: w.Kind(), Application: w.Application, DRPlacementControl: kube.Key(w.DRPC),
		Verdict: verdict.Phase, Method: verdict.Method, Resources: judge.Refs(verdict.Plan.Delete), Retained: verdict.Plan.Stay,
	}
	if w.ApplicationSet != "" {
		found.ApplicationSet = w.Namespace + "/" + w.ApplicationSet
	}
	for _, reason := range slices.Concat(verdict.Reasons, verdict.Notes) {
		found.Reasons = append(found.Reasons, Reason{Reason: reason.Reason, Message: reason.Message})
	}
	return found
}
