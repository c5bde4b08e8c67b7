package orphans

import (
	"fmt"
	"maps"
	"strings"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/kind"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/lists"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/report"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

// obstaclesOf gives what the add-on's status says stands in a clean-up's way. It is for people and for Policies:
// the verdict rests on the inventory.
func obstaclesOf(f *Finding, going []v1alpha1.FoundObject) map[string]string {
	about := func(one, many string, matches func(v1alpha1.FoundObject) bool) string {
		return phrase.About(lists.Refs(kube.Filter(going, matches)), one, many)
	}
	start := f.Listed.ActionStart
	seen := map[string]string{
		report.DeletionGuarded: about("is marked Delete=confirm.", "are marked Delete=confirm.",
			func(o v1alpha1.FoundObject) bool { return o.Has(v1alpha1.MarkConfirm) }),
		report.NewerThanFailover: about("was created after the failover began.", "were created after the failover began.", func(o v1alpha1.FoundObject) bool {
			return !start.IsZero() && o.Created != nil && o.Created.Unix() > start.Unix() && !lists.GoesWithAnother(o)
		}),
		report.SharedResource: about("would be deleted, with all that is in it.", "would be deleted, with all that is in them.",
			func(o v1alpha1.FoundObject) bool { return kube.KindOf(o.Resource) == kube.Namespace }),
		report.UnreplicatedVolume: about("is not replicated, so this is its only copy.", "are not replicated, so these are their only copies.",
			func(o v1alpha1.FoundObject) bool {
				// The home's VRG may know more, so this names only what is sure.
				isPlain := !o.Has(v1alpha1.MarkReplication) && !o.Has(v1alpha1.MarkUnread) && !o.Has(v1alpha1.MarkAwaited)
				return lists.IsPVC(o) && len(o.Groups) == 0 && isPlain && f.Inventory.Group != nil
			}),
		report.PullModel:               f.beyondReach(),
		report.Terminating:             Terminating(f.Inventory.Objects),
		report.VolumeGroupNotSecondary: f.notSecondary(going),
	}
	maps.DeleteFunc(seen, func(_, sentence string) bool { return sentence == "" })
	for name, sentence := range seen {
		seen[name] = phrase.Plain(sentence)
	}
	if len(seen) == 0 {
		return nil
	}
	return seen
}

func (f *Finding) beyondReach() string {
	deployer := f.Inventory.Deployer
	if deployer == nil || kind.Named(f.Listed.Kind).Traits().Delivered && len(deployer.Works) > 0 && deployer.Listed {
		return ""
	}
	return fmt.Sprintf("The local %s still manages the old copy.", deployer.Resource)
}

// Terminating names the objects that are being deleted, with the finalizers that hold them.
func Terminating(objects []v1alpha1.FoundObject) string {
	var waits []string
	for _, o := range objects {
		if o.Has(v1alpha1.MarkTerminating) && !o.Has(v1alpha1.MarkOwnerUnknown) {
			waits = append(waits, fmt.Sprintf("%s (finalizer %s)", o.Resource, strings.Join(o.Finalizers, " and ")))
		}
	}
	if len(waits) == 0 {
		return ""
	}
	return "Terminating: " + phrase.List(waits) + "."
}

func (f *Finding) notSecondary(going []v1alpha1.FoundObject) string {
	if f.Inventory.Group == nil {
		return fmt.Sprintf("VolumeReplicationGroup %s is missing.", f.Listed.VolumeGroup)
	}
	vrgs := []v1alpha1.GroupRole{f.Inventory.Group.GroupRole}
	for _, o := range going {
		vrgs = append(vrgs, o.Groups...)
	}
	for _, vrg := range vrgs {
		switch vrg.Role {
		case v1alpha1.RolePrimary:
			return fmt.Sprintf(`VolumeReplicationGroup %s is "primary" in its spec.`, vrg.Name)
		case v1alpha1.RoleDemoting:
			return fmt.Sprintf("VolumeReplicationGroup %s is secondary in its spec, but Ramen has not acted on that yet.", vrg.Name)
		}
	}
	return ""
}
