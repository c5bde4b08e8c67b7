package cleanup

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/lists"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/workload"
)

// This file is what a clean-up says of the move once its deletion has ended, or was cut short.

const (
	awaitingRestore = "AwaitingRestore"
	leftByTool      = "LeftByTool"
	pvcKept         = "PVCKept"
)

// keptPVCs gives the protected PVCs that are still on the old cluster because of a mark.
func (p *pass) keptPVCs() []kube.Ref {
	return lists.Refs(kube.Filter(p.Facts.OldCopy.With(v1alpha1.MarkKept), func(o v1alpha1.FoundObject) bool {
		isProtected := slices.ContainsFunc(o.Groups, func(vrg v1alpha1.GroupRole) bool { return vrg.Name == p.Facts.Question.VolumeGroup })
		return isProtected && !o.Has(v1alpha1.MarkReplication) && !o.Has(v1alpha1.MarkTerminating)
	}))
}

// strays gives the ConfigMaps that have the marks of a local deployer which never listed them, as a copy of one of its own has.
func (p *pass) strays() []kube.Ref {
	unlisted := kube.Set(ptr.Deref(p.Cleanup.Status.Preview, v1alpha1.Preview{}).Unlisted)
	return lists.Refs(kube.Filter(p.Facts.OldCopy.With(v1alpha1.MarkEvidence), func(o v1alpha1.FoundObject) bool {
		return p.Facts.Kind.Traits().Delivered && unlisted[o.Resource] && o.By == nil && kube.KindOf(o.Resource) == kube.ConfigMap
	}))
}

func (p *pass) noteWhatIsLeft() {
	if strays := p.strays(); len(strays) > 0 {
		p.note(leftByTool, fmt.Sprintf("On %s, %s the workload's marks, but its tool did not list or delete that. Ramen does not wait for it.",
			p.Facts.Old.Name, phrase.About(strays, "has", "have")))
	}
	if kept := p.keptPVCs(); len(kept) > 0 {
		p.note(pvcKept, fmt.Sprintf("On %s, %s. Ramen may not finish the move while a PVC that it protects is there.",
			p.Facts.Old.Name, phrase.About(kept, "was kept", "were kept")))
	}
	if missing := p.notRestored(); len(missing) > 0 {
		p.note(judge.NotRestored, fmt.Sprintf("%s did not come back on %s, and that was acknowledged.", phrase.List(missing), p.Facts.Home.Name))
	}
}

// notRestored gives the pod owners that a relocation deleted, and that the home's agent does not find.
func (p *pass) notRestored() (missing []kube.Ref) {
	if !p.Facts.Kind.Traits().Restored {
		return nil
	}
	var atHome map[kube.Ref]bool
	if p.Facts.HomeCopy.Known() {
		atHome = kube.Set(lists.Refs(p.Facts.HomeCopy.Objects))
	}
	for _, record := range p.Cleanup.Status.History {
		for _, o := range record.Objects {
			if record.Relocation && o.RunsPods && !atHome[o.Resource] {
				missing = append(missing, o.Resource)
			}
		}
	}
	return kube.Sorted(missing)
}

// awaitRestore keeps a clean-up open until the workload that it deleted is back at home. Ramen says Completed either way.
func (p *pass) awaitRestore() (waits bool) {
	missing := p.notRestored()
	if len(missing) == 0 || p.Cleanup.Annotations[v1alpha1.AcknowledgedAnnotation] != "" {
		return false
	}
	p.enter(v1alpha1.PhaseWaiting)
	p.Cleanup.Status.Reasons = nil
	p.WakeIn(lookAgain)
	home := p.Facts.Home.Name
	if ramen.Unsettled(p.Facts.DRPC) == "" && p.Facts.HomeCopy.Known() {
		if p.completedSince = cmp.Or(p.completedSince, p.Now()); p.Await(p.completedSince, p.Deadlines.Confirmation) {
			p.note(judge.NotRestored, fmt.Sprintf("Ramen has relocated the workload, but %s was deleted on %s and is not on %s. %s "+
				"If it is not wanted, run %s.", phrase.List(missing), p.Facts.Old.Name, home, p.howToRestore(), workload.Acknowledge(p.Cleanup)))
			return true
		}
	}
	p.note(awaitingRestore, fmt.Sprintf("The old copy is gone. The clean-up ends when Ramen has restored %s on %s.", phrase.List(missing), home))
	return true
}

func (p *pass) howToRestore() string {
	if kept := p.Record().Kept; kept == nil || kept.Manifests == nil || kept.Manifests.Name == "" {
		return "Apply its manifests there."
	}
	return fmt.Sprintf("To bring it back from the saved manifests, run `failover-cleanup restore %s --context %s --manifests --apply --to-context %s`.",
		phrase.Shell(p.Key.Name), phrase.Shell(p.Facts.Old.Name), phrase.Shell(p.Facts.Home.Name))
}

// calledOff names the danger of a relocation that ended while PVCs that we had deleted were still held. It is empty if there is none.
func (p *pass) calledOff() string {
	inventory := p.View.Inventory(p.Cleanup.Spec.Cluster, p.Cleanup)
	if !p.Record().Relocation || inventory == nil || p.Cleanup.Status.Deletions > 0 {
		return ""
	}
	if p.Facts != nil && ramen.RelocatesAwayFrom(p.Facts.DRPC, p.Cleanup.Spec.Cluster) {
		return ""
	}
	found := map[types.UID]v1alpha1.FoundObject{}
	for _, o := range inventory.Status.Objects {
		found[o.UID] = o
	}
	var terminating, deleted []kube.Ref
	for _, o := range p.Record().Objects {
		switch now, isThere := found[o.UID]; {
		case isThere && lists.IsPVC(now) && now.Has(v1alpha1.MarkTerminating):
			terminating = append(terminating, o.Resource)
		case o.UID != "" && (!isThere || now.Has(v1alpha1.MarkTerminating)):
			deleted = append(deleted, o.Resource)
		}
	}
	if len(terminating)+len(deleted) == 0 || inventory.Status.Problem != "" && p.Cleanup.Status.DeletionStartedAt == nil {
		return ""
	}
	message := "The relocation was called off after the deletion on " + inventory.Namespace + " had begun. Nothing more is deleted."
	if len(terminating) > 0 {
		message += " " + phrase.About(terminating, "is terminating.", "are terminating.") + " If the VRG there becomes primary again, or is deleted, " +
			"Ramen drops such a PVC's replica too, and its data is lost. Finish the relocation, or save the data first."
	}
	if len(deleted) > 0 {
		message += " Already deleted: " + phrase.List(deleted) + "."
	}
	return message + " When you have dealt with this, run " + workload.Acknowledge(p.Cleanup) + "."
}
