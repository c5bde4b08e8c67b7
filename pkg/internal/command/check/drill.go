package check

import (
	"cmp"
	"fmt"
	"slices"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/cluster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/command/scan"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/orphans"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/kind/appset"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/workload"
)

// foresee gives the worst verdict of the DRPC's workloads, with the reasons of all. It is not ok if the input is too little.
func (c *checker) foresee(drpc *ramen.DRPC) (result Workload, ok bool) {
	// Reading the input has noted a DRPC whose workloads cannot be derived.
	protections, _ := orphans.Protections(c.in.Hub, drpc)
	result = Workload{DRPlacementControl: kube.Key(drpc), Home: ramen.Home(drpc), Verdict: v1alpha1.PhaseReady, Reasons: []scan.Reason{}}
	for _, p := range kube.Filter(protections, func(p workload.Protection) bool { return !p.MoveAsked }) {
		if c.in.Clusters[p.Home.Name] == nil {
			c.in.Lacks("cluster "+p.Home.Name, "it is a workload's home, and was not given; add --cluster "+phrase.Shell(p.Home.Name+"=context:"+p.Home.Name))
			return result, false
		}
		today, _ := orphans.DeriveFor(c.in.Hub, p)
		afterwards, _ := orphans.DeriveFor(c.in.Hub, failedOver(p))
		for _, live := range today {
			reasons, judged := c.drill(live, afterwards)
			if !judged {
				return result, false
			}
			result.Kind, ok = cmp.Or(result.Kind, live.Kind()), true
			result.add(reasons)
		}
	}
	return result, ok
}

func (w *Workload) add(reasons []v1alpha1.Reason) {
	for _, reason := range reasons {
		if next := (scan.Reason{Reason: reason.Reason, Message: reason.Message}); !slices.Contains(w.Reasons, next) {
			w.Verdict, w.Reasons = worse(w.Verdict, reason.Verdict), append(w.Reasons, next)
		}
	}
	slices.SortStableFunc(w.Reasons, func(a, b scan.Reason) int { return cmp.Compare(a.Reason, b.Reason) })
}

// failedOver gives the protection as it would be after a failover to the peer. Its decisions stay as they are.
func failedOver(p workload.Protection) workload.Protection {
	p.DRPC = p.DRPC.DeepCopy()
	p.DRPC.Spec.Action, p.DRPC.Spec.FailoverCluster = ramenv1.ActionFailover, p.Old.Name
	p.Home, p.Old = p.Old, p.Home
	return p
}

// drill judges the live copy as if it had been left behind, and as if the new home had just what the present one deploys.
func (c *checker) drill(live *workload.Workload, afterwards []*workload.Workload) (_ []v1alpha1.Reason, ok bool) {
	name, home := live.Home.Name, c.in.Clusters[live.Home.Name]
	at := slices.IndexFunc(afterwards, func(w *workload.Workload) bool {
		return w.Kind() == live.Kind() && w.ApplicationSet == live.ApplicationSet && w.Question.Application == live.HomeQuestion.Application
	})
	if lacking := append(c.in.MissingVRG(name, live.HomeQuestion), c.in.MissingOwners(name, live.HomeQuestion)...); len(lacking) > 0 {
		c.in.Lacks("cluster "+name, lacking...)
		return nil, false
	}
	present := scan.FactsOf(c.in.Hub, live, map[string]*cluster.Cluster{name: home, live.Old.Name: cluster.New(slices.Values([]*cluster.Object{}), nil)})
	liveCopy := present.Kind.LiveCopy(&present)
	if at < 0 || liveCopy.Absent != "" || present.HomeCopy.Known() && len(present.HomeCopy.Objects) == 0 {
		c.in.Lacks("DRPlacementControl "+kube.Key(live.DRPC), fmt.Sprintf("no live copy of %s was found on its home, %s", live.HomeQuestion.Application, name))
		return nil, false
	}
	orphan := afterwards[at]
	facts := scan.FactsOf(c.in.Hub, orphan, map[string]*cluster.Cluster{name: home})
	facts.Kind, facts.HomeCopy, facts.Manual = knownLiveCopy{Kind: facts.Kind, live: liveCopy}, present.HomeCopy, c.settings.mode == "manual"
	demote(facts.OldCopy.Inventory)
	loseTheHub(&facts)
	if deployer := facts.OldCopy.Deployer; deployer != nil && len(deployer.Works) > 0 {
		c.evictable.Insert(name, live.Old.Name)
	}
	return foreseeable(judge.Workload(facts)), true
}

// foreseeable leaves out what only the day itself can decide. Those rules have still run, and failed, so that no
// message takes it to be safe to offer a command that deletes the live copy.
func foreseeable(verdict judge.Verdict) []v1alpha1.Reason {
	rules := orphans.Reasons()
	return kube.Filter(slices.Concat(verdict.Reasons, verdict.Notes), func(reason v1alpha1.Reason) bool {
		return reason.Reason != judge.EvictionPending &&
			!slices.ContainsFunc(rules, func(rule judge.Rule) bool { return rule.Reason == reason.Reason && rule.Disaster })
	})
}

// knownLiveCopy is a kind that is told what the new home would have.
type knownLiveCopy struct {
	judge.Kind
	live judge.LiveCopy
}

func (k knownLiveCopy) LiveCopy(*judge.Facts) judge.LiveCopy { return k.live }

// demote does to the workload's own VRG what Ramen would. Another workload's VRG stays as it is.
func demote(old *v1alpha1.Inventory) {
	if old.Group == nil {
		return
	}
	old.Group.Role = v1alpha1.RoleSecondary
	for _, o := range old.Objects {
		for i := range o.Groups {
			if o.Groups[i].Name == old.Group.Name {
				o.Groups[i].Role = v1alpha1.RoleSecondary
			}
		}
	}
}

// loseTheHub takes the present Application to be gone, and the new home's to be like it.
func loseTheHub(f *judge.Facts) {
	if details, ok := f.Details.(*appset.Details); ok && details.Deployed {
		details.Live, details.OldApplication, details.Deployed = details.OldApplication, nil, false
	}
	// On the hub's own cluster that Application passes for a local one.
	if f.Workload.Kind() == v1alpha1.KindApplicationSet && ocm.IsHub(f.Old.Cluster) {
		f.OldCopy.Deployer = nil
	}
}
