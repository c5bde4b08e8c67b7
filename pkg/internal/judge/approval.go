package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/report"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

// While the live copy is in doubt, the old one may be the way back.
func liveCopyUnhealthy(f *Facts) string {
	if f.Live == nil || f.Live.Healthy() {
		return ""
	}
	return fmt.Sprintf("Application %s on %s is %s, so you may still need the old copy. Mend the live copy, or run %s.",
		f.Live.Name, f.Home.Name, cmp.Or(f.Live.Status.Health.Status, "of unknown health"), f.approve())
}

// A cascade takes whatever carries the name, a bystander with a copied annotation too.
func notInLiveCopy(f *Facts) string {
	if f.Live == nil || f.Preview == nil {
		return ""
	}
	deployed := f.Live.Deploys()
	extra := f.toDelete(func(ref kube.Ref) bool {
		if old := f.Old.Application.Destination.Namespace; ref.Namespace == old && old != "" {
			ref.Namespace = f.Home.Application.Destination.Namespace
		}
		_, found := slices.BinarySearchFunc(deployed, ref, kube.Compare)
		return !found
	})
	if len(extra) == 0 {
		return ""
	}
	return fmt.Sprintf("Argo CD would delete on %s what %s does not deploy: %s. If it belongs to someone else, remove its tracking label "+
		"and annotation; if it may go, run %s.", f.Old.Name, f.Live.Name, phrase.List(extra), f.approve())
}

func unreplicatedVolume(f *Facts) string {
	return f.agentSees(report.UnreplicatedVolume, "Save what you need, then run "+f.approve()+".")
}

func newerThanFailover(f *Facts) string {
	return f.agentSees(report.NewerThanFailover, "Find out who created the newer objects; if they may go, run "+f.approve()+".")
}

func clusterScoped(f *Facts) string {
	wide := f.toDelete(func(ref kube.Ref) bool { return ref.Namespace == "" && kube.KindOf(ref) != kube.Namespace })
	if len(wide) == 0 {
		return ""
	}
	return fmt.Sprintf("Argo CD would delete %s, which all of %s may use. If nothing else there does, run %s.", phrase.List(wide), f.Old.Name, f.approve())
}

func deletionGuarded(f *Facts) string {
	var sentences []string
	if guard := f.Generator.DeletionGuard(); guard != "" {
		sentences = append(sentences, fmt.Sprintf("ApplicationSet %s %s.", kube.Key(f.Set()), guard))
	}
	if f.Preview != nil && len(f.Preview.Confirm) > 0 {
		sentences = append(sentences, fmt.Sprintf("Marked Delete=confirm on %s: %s.", f.Old.Name, phrase.List(kube.Sorted(f.Preview.Confirm))))
	} else if f.Report.Has(report.DeletionGuarded) {
		sentences = append(sentences, strings.TrimSpace(f.agentSees(report.DeletionGuarded, "")))
	}
	if len(sentences) == 0 {
		return ""
	}
	return strings.Join(sentences, " ") + " Ask the workload's owner; if the old copy may go, run " + f.approve() + "."
}

// Someone may have made it on purpose, to run the workload there.
func strayApplication(f *Facts) string {
	if f.Origin() != originStray {
		return ""
	}
	return fmt.Sprintf("Application %s deploys to %s, has no owner, and no hub restore brought it. Find out who made it; to delete it "+
		"with the old copy, run %s.", kube.Key(f.OldApplication), f.Old.Name, f.approve())
}

func synchronous(f *Facts) string {
	if !ramen.IsSynchronous(f.Policy) {
		return ""
	}
	return fmt.Sprintf("DRPolicy %s is Metro-DR, so %s and %s share their storage. Check that deleting the old claims leaves the volumes, then run %s.",
		f.Policy.Name, f.Old.Name, f.Home.Name, f.approve())
}

// Without a failover, nothing explains why a copy is there.
func noFailoverRecorded(f *Facts) string {
	if ramen.IsFailover(f.DRPC) {
		return ""
	}
	return fmt.Sprintf("DRPlacementControl %s records no failover, as after a restore from an older backup. Check that %s really has the live copy, then run %s.",
		kube.Key(f.DRPC), f.Home.Name, f.approve())
}

func manualMode(f *Facts) string {
	if !f.Manual {
		return ""
	}
	return "The manager runs with --mode=manual. Read the preview, then run " + f.approve() + "."
}
