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
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/lists"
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
			verdict, judged := c.drill(live, afterwards, &result.Kept)
			if !judged {
				return result, false
			}
			result.Kind, ok = cmp.Or(result.Kind, live.Kind()), true
			result.add(verdict)
		}
	}
	return result, ok
}

func (w *Workload) add(verdict judge.Verdict) {
	w.Resources = append([]kube.Ref{}, kube.Sorted(append(w.Resources, verdict.Plan.Refs()...))...)
	w.Retained = append([]kube.Ref{}, kube.Sorted(append(w.Retained, verdict.Plan.Stay...))...)
	for _, reason := range verdict.Reasons {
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
func (c *checker) drill(live *workload.Workload, afterwards []*workload.Workload, kept *Kept) (verdict judge.Verdict, ok bool) {
	name, home := live.Home.Name, c.in.Clusters[live.Home.Name]
	at := slices.IndexFunc(afterwards, func(w *workload.Workload) bool {
		return w.Kind() == live.Kind() && w.ApplicationSet == live.ApplicationSet && w.Question.Application == live.HomeQuestion.Application
	})
	if lacking := append(c.in.MissingVRG(name, live.HomeQuestion), c.in.MissingOwners(name, live.HomeQuestion)...); len(lacking) > 0 {
		c.in.Lacks("cluster "+name, lacking...)
		return verdict, false
	}
	present := scan.FactsOf(c.in.Hub, live, map[string]*cluster.Cluster{name: home, live.Old.Name: cluster.New(slices.Values([]*cluster.Object{}), nil)})
	liveCopy := present.Kind.LiveCopy(&present)
	if at < 0 || liveCopy.Absent != "" || present.HomeCopy.Known() && !slices.ContainsFunc(present.HomeCopy.Objects, isDeployed) {
		c.in.Lacks("DRPlacementControl "+kube.Key(live.DRPC), fmt.Sprintf("no live copy of %s was found on its home, %s", live.HomeQuestion.Application, name))
		return verdict, false
	}
	orphan := afterwards[at]
	facts := scan.FactsOf(c.in.Hub, orphan, map[string]*cluster.Cluster{name: home})
	facts.Kind, facts.HomeCopy, facts.Manual = knownLiveCopy{Kind: facts.Kind, live: liveCopy}, present.HomeCopy, c.settings.mode == "manual"
	demote(facts.OldCopy.Inventory)
	loseTheHub(&facts)
	if deployer := facts.OldCopy.Deployer; deployer != nil && len(deployer.Works) > 0 {
		c.evictable.Insert(name, live.Old.Name)
	}
	c.warnAbout(live, &present, liveCopy)
	facts.KeepData = c.settings.keepData
	if verdict = judge.Workload(facts); !verdict.Keep.IsNothing() {
		var pvcs []kube.Ref
		pvcs, facts.Keeping = c.settings.storage[name].foresee(home, verdict.Keep)
		*kept = Kept{PVCs: kube.Sorted(append(kept.PVCs, pvcs...)), Manifests: len(verdict.Keep.Objects) > 0, Seconds: int64(verdict.Keep.For.Seconds())}
		verdict = judge.Workload(facts)
	}
	verdict.Reasons = slices.Concat(foreseeable(verdict), inARelocation(facts), afterTheTool(facts), afterRamen(facts))
	return verdict, true
}

func isDeployed(o v1alpha1.FoundObject) bool { return !o.Has(v1alpha1.MarkLeft) }

// inARelocation gives the reasons that only a relocation has.
func inARelocation(f judge.Facts) []v1alpha1.Reason {
	if !f.Kind.Traits().Restored || !f.OldCopy.Known() || f.OldCopy.Group == nil {
		return nil
	}
	moving := *f.Workload
	f.Workload, moving.Moving, f.OldCopy.Inventory = &moving, true, f.OldCopy.DeepCopy()
	if len(f.OldCopy.Group.VolSync) > 0 {
		f.OldCopy.Group.Role = v1alpha1.RoleFinalSync
	}
	return only(judge.Workload(f), judge.OnlyRunningCopy, judge.CaptureStillToCome)
}

// afterRamen gives the reason of a copy that Ramen does not wait for. With VolSync, older Ramen completes while that runs.
func afterRamen(f judge.Facts) []v1alpha1.Reason {
	if !f.Kind.Traits().Restored || !f.OldCopy.Known() || !ramen.CompletesBesideOldCopy(f.OldCopy.Group) {
		return nil
	}
	completed := *f.Workload
	f.Workload, completed.DRPC = &completed, ramen.AsCompleted(f.DRPC)
	return only(judge.Workload(f), judge.RamenHasFinished)
}

// afterTheTool gives the reason of a protected PVC that is marked to be kept, and that Ramen would then wait for.
func afterTheTool(f judge.Facts) []v1alpha1.Reason {
	kept := kube.Filter(f.OldCopy.With(v1alpha1.MarkLeft), lists.Marked(v1alpha1.MarkKept))
	if len(kept) == 0 {
		return nil
	}
	f.OldCopy.Inventory = &v1alpha1.Inventory{Objects: kept, Group: f.OldCopy.Group, OrderVersion: f.OldCopy.OrderVersion}
	return only(judge.Workload(f), judge.DeletionGuarded)
}

func only(verdict judge.Verdict, reasons ...string) []v1alpha1.Reason {
	return kube.Filter(verdict.Reasons, func(r v1alpha1.Reason) bool { return slices.Contains(reasons, r.Reason) })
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
