package judge

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/lists"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/kept"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/workload"
)

// Keep is what must be kept before a deletion starts.
type Keep struct {
	For           time.Duration
	PVCs, Objects []v1alpha1.Target
	// VRG, if set, adds all that it protects: the resync overwrites those volumes, whoever deletes their PVCs.
	VRG string
}

// IsNothing reports a deletion that need not wait.
func (k Keep) IsNothing() bool { return len(k.PVCs)+len(k.Objects) == 0 && k.VRG == "" }

// IsAskedBy reports whether a request, which may be nil, asks for just this.
func (k Keep) IsAskedBy(request *v1alpha1.KeepRequest) bool {
	if request == nil {
		return false
	}
	asked := request.Spec
	return asked.For.Duration == k.For && asked.VRG == k.VRG && slices.Equal(asked.PVCs, k.PVCs) && slices.Equal(asked.Objects, k.Objects)
}

// KeepFor is how long snapshots are kept, and 0 if none are.
func (f *Facts) KeepFor() time.Duration {
	// DataNotKept tells of an annotation that cannot be read.
	duration, _ := kept.Duration(f.DRPC.Annotations, f.KeepData)
	return duration
}

func (c *Case) toKeep() Keep {
	keep := Keep{For: c.KeepFor()}
	if keep.For > 0 {
		pvcs := kube.Filter(c.Plan.Delete, lists.IsPVC)
		if c.losesNoWrites() {
			pvcs = c.unreplicated()
		} else if c.OldCopy.Known() && c.OldCopy.Group != nil {
			keep.VRG = c.Question.VolumeGroup
		}
		keep.PVCs = targetsOf(pvcs)
	}
	if c.Kind.Traits().Restored {
		keep.Objects = targetsOf(kube.Filter(c.Plan.Delete, func(o v1alpha1.FoundObject) bool {
			return !lists.GoesWithAnother(o) && o.By == nil && !isVRG(o) && !o.Has(v1alpha1.MarkTerminating)
		}))
		if keep.For == 0 {
			keep.For = kept.ManifestsFor
		}
	}
	return keep
}

// losesNoWrites reports that the other cluster gets, or shares, all that was written to a replicated PVC.
func (c *Case) losesNoWrites() bool {
	if !c.OldCopy.Known() || c.OldCopy.Group == nil {
		return ramen.IsSynchronous(c.Policy)
	}
	return ramen.IsRelocation(c.DRPC) || ramen.IsSynchronous(c.Policy) || c.OldCopy.Group.Synchronous
}

// targetsOf leaves out what the agent has not seen, and so cannot keep.
func targetsOf(objects []v1alpha1.FoundObject) (targets []v1alpha1.Target) {
	for _, o := range objects {
		if o.UID != "" {
			targets = append(targets, v1alpha1.Target{Resource: o.Resource, UID: o.UID})
		}
	}
	return targets
}

// AwaitsKeeping reports a verdict whose deletion must wait for snapshots, or for manifests to be saved.
func (v Verdict) AwaitsKeeping() bool {
	return !v.Keep.IsNothing() && (!v.Keep.IsAskedBy(v.keeping) || v.keeping.Spec.Digest != v.Digest || !workload.IsAnswered(v.keeping))
}

// dataNotKept goes by the agent's last answer, so that an approval of it holds while the request is renewed.
func dataNotKept(c *Case) Result {
	const remedy = "%s To delete without that, run %s."
	if _, err := kept.Duration(c.DRPC.Annotations, c.KeepData); err != nil {
		return Fail(remedy, fmt.Sprintf("No snapshot is taken, since on DRPlacementControl %s %s.", kube.Key(c.DRPC), err), c.Approve())
	}
	keep := c.toKeep()
	if keep.IsNothing() {
		return Skip
	}
	if c.Keeping == nil {
		return Pass
	}
	answer := c.Keeping.Status
	sentences := missedVolumes(c.Old.Name, kube.Filter(answer.Volumes, func(volume v1alpha1.KeptVolume) bool {
		isAsked := keep.VRG != "" || slices.ContainsFunc(keep.PVCs, func(pvc v1alpha1.Target) bool { return pvc.UID == volume.UID })
		return volume.Result != v1alpha1.ResultKept && isAsked
	}))
	if answer.Manifests != nil && answer.Manifests.Why != "" && len(keep.Objects) > 0 {
		sentences = append(sentences, fmt.Sprintf("On %s, the manifests were not saved: %s.", c.Old.Name, answer.Manifests.Why))
	}
	if len(sentences) == 0 {
		return Pass
	}
	if slices.ContainsFunc(answer.Volumes, func(volume v1alpha1.KeptVolume) bool { return volume.Failed }) {
		sentences = append(sentences, fmt.Sprintf("To try again, run `kubectl delete keeprequest -n %s %s`.", phrase.Shell(c.Keeping.Namespace), phrase.Shell(c.Keeping.Name)))
	}
	return Fail(remedy, strings.Join(sentences, " "), c.Approve())
}

// missedVolumes gives a sentence for each cause.
func missedVolumes(cluster string, missed []v1alpha1.KeptVolume) (sentences []string) {
	var causes []string
	pvcs := map[string][]string{}
	for _, volume := range missed {
		if pvcs[volume.Why] == nil {
			causes = append(causes, volume.Why)
		}
		pvcs[volume.Why] = append(pvcs[volume.Why], volume.Namespace+"/"+volume.PVC)
	}
	for _, why := range causes {
		sentences = append(sentences, fmt.Sprintf("On %s, there is no snapshot of PVC %s: %s.", cluster, phrase.List(pvcs[why]), strings.TrimRight(why, ".")))
	}
	return sentences
}
