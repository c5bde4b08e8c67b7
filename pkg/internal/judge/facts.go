package judge

import (
	"time"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/lists"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/report"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/workload"
)

// Facts is all that a verdict rests on.
type Facts struct {
	*workload.Workload
	Kind Kind
	// Report is the agent's word in the add-on's status.
	Report report.Report
	// OldCopy and HomeCopy are the agents' inventories.
	OldCopy, HomeCopy Answer
	// Listing is what the tool that would delete has listed. It is nil until there is a preview.
	Listing *lists.List
	// Neighbours gives those of the objects that another Application on the hub lists for the old cluster.
	Neighbours func([]kube.Ref) []v1alpha1.SharedObject
	// HasWork reports whether this hub has a ManifestWork of a name for the old cluster.
	HasWork func(name string) bool
	Backups []*ocm.BackupSchedule
	// Offline is set for scan, which judges no add-on, and a cluster only if it has the ManagedCluster.
	Offline bool

	// Cleanup names the FailoverCleanup, if there is one.
	Cleanup string
	// Deletions counts how often this old copy was deleted before, and Deleted holds the records.
	Deletions int
	Deleted   []v1alpha1.Record
	// Recorded counts the objects in this FailoverCleanup's own records.
	Recorded int
	// Fallback is what an earlier step showed that rules out a decision.
	Fallback string
	// StepFailure quotes a step of our own that kept failing, until it is due again.
	// Refused is set when that was admission refusing a delete.
	StepFailure string
	Refused     bool
	// ListedBefore is what the last preview would have deleted.
	ListedBefore []kube.Ref

	// KeepData is the manager's setting, and Keeping the clean-up's KeepRequest, if it has one.
	KeepData time.Duration
	Keeping  *v1alpha1.KeepRequest

	Manual            bool
	AlwaysApplication bool
}

// OnlyLeftPVCs reports an old copy of which the deploying tool has deleted all that it will.
func (f *Facts) OnlyLeftPVCs() bool {
	return f.OldCopy.Known() && lists.HasOnlyLeftPVCs(f.OldCopy.Inventory)
}

// StartsAtFinalSync reports a relocation that cannot wait for the demotion, since VolSync's final sync comes first and
// needs the pods gone.
func (f *Facts) StartsAtFinalSync() bool {
	return f.Moving && f.OldCopy.Known() && f.OldCopy.Group != nil && f.OldCopy.Group.Role == v1alpha1.RoleFinalSync && len(f.OldCopy.Group.VolSync) > 0
}

// Answer is one agent's inventory.
type Answer struct {
	// Asked is false where there is no agent to ask.
	Asked bool
	// Inventory is the latest answer, or nil.
	*v1alpha1.Inventory
	// Current is set when it answers the latest question.
	Current bool
}

// AnswerIn reads a WorkloadInventory, which may be nil, that should hold the question with this probe.
func AnswerIn(inventory *v1alpha1.WorkloadInventory, question v1alpha1.Question, probe int64) Answer {
	answer := Answer{Asked: true}
	if inventory == nil || inventory.Status.ObservedGeneration == 0 {
		return answer
	}
	answer.Inventory = &inventory.Status
	answer.Current = inventory.Status.ObservedGeneration == inventory.Generation && inventory.Spec.Probe == probe &&
		equality.Semantic.DeepEqual(inventory.Spec.Question, question)
	return answer
}

// Known reports whether the answer's lists are whole.
func (a Answer) Known() bool { return a.Inventory != nil && a.Problem == "" && !a.isTooLarge() }

func (a Answer) isTooLarge() bool {
	return a.Inventory != nil && (a.TooLarge || len(a.Objects) > v1alpha1.MaxInventoryObjects)
}

// With gives the objects that have a mark.
func (a Answer) With(mark v1alpha1.Mark) []v1alpha1.FoundObject {
	if !a.Known() {
		return nil
	}
	return kube.Filter(a.Objects, func(o v1alpha1.FoundObject) bool { return o.Has(mark) })
}
