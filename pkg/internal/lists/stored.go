package lists

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

// Preview gives the list as a FailoverCleanup's status shows it.
func (l *List) Preview() *v1alpha1.Preview {
	switch {
	case l.Error != "":
		return &v1alpha1.Preview{Error: phrase.Plain(l.Error)}
	case len(l.Delete)+len(l.Stay) > v1alpha1.MaxInventoryObjects:
		return &v1alpha1.Preview{Error: fmt.Sprintf("it lists more than %d objects", v1alpha1.MaxInventoryObjects)}
	}
	return &v1alpha1.Preview{Resources: l.Refs(), Retained: l.Stay, Unlisted: l.Unlisted, Confirm: l.Confirm()}
}

// OfToolIn gives back the tool's share of a preview.
func OfToolIn(preview *v1alpha1.Preview) *List {
	if preview.Error != "" {
		return &List{Error: preview.Error}
	}
	unlisted := kube.Set(preview.Unlisted)
	return OfTool(kube.Filter(slices.Concat(preview.Resources, preview.Retained), func(ref kube.Ref) bool { return !unlisted[ref] }), preview.Confirm)
}

// Recorded gives the objects to delete as a record holds them.
func (l *List) Recorded() (objects []v1alpha1.RecordedObject) {
	for _, o := range l.Delete {
		runsPods := o.Has(v1alpha1.MarkPodOwner) && !o.Has(v1alpha1.MarkFinished) && !GoesWithAnother(o)
		objects = append(objects, v1alpha1.RecordedObject{Resource: o.Resource, UID: o.UID, RunsPods: runsPods, Volume: o.Volume})
	}
	return objects
}

// UIDs gives those of the objects to delete, where the agent has seen them.
func (l *List) UIDs() (uids []types.UID) {
	for _, o := range l.Delete {
		if o.UID != "" {
			uids = append(uids, o.UID)
		}
	}
	return uids
}
