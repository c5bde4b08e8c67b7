// Package history lists the deletions that a hub's FailoverCleanups record, for people and for auditors.
package history

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

// History is the JSON of the history command. Its keys are a promise to users.
type History struct {
	// Deletions has the oldest first.
	Deletions []Deletion `json:"deletions"`
}

// Deletion is one record, with the clean-up that it belongs to.
type Deletion struct {
	Time time.Time `json:"time"`
	// Cleanup and DRPlacementControl are namespace/name.
	Cleanup            string                `json:"cleanup"`
	DRPlacementControl string                `json:"drPlacementControl"`
	Kind               v1alpha1.WorkloadKind `json:"kind"`
	Cluster            string                `json:"cluster"`
	Application        string                `json:"application"`
	Method             v1alpha1.Method       `json:"method"`
	Outcome            string                `json:"outcome"`
	// Reasons is what needed approval. With none, every check passed.
	Reasons    []v1alpha1.Reason `json:"reasons"`
	ApprovedBy string            `json:"approvedBy"`
	ApprovedAt time.Time         `json:"approvedAt,omitzero"`
	Note       string            `json:"note"`
	// StandingApproval names the reasons that the DRPC's annotation approved.
	StandingApproval []string                  `json:"standingApproval"`
	Objects          []v1alpha1.RecordedObject `json:"objects"`
	// Kept is left out where nothing was to be kept.
	Kept *v1alpha1.Kept `json:"kept,omitempty"`
}

// The outcomes of a deletion. A record is written before it, and so says only what was to go.
const (
	// Cleaned is when the agent has seen the old copy gone.
	Cleaned  = "Cleaned"
	UnderWay = "UnderWay"
	// Unconfirmed is when it was stopped, or the clean-up is held again: some of the objects may be left.
	Unconfirmed = "Unconfirmed"
)

// Filter narrows a history. A field that is left empty allows all.
type Filter struct {
	Namespace, Cluster string
	Since, Until       time.Time
}

// Allows reports whether a record passes.
func (f Filter) Allows(namespace, cluster string, at time.Time) bool {
	inPlace := cmp.Or(f.Namespace, namespace) == namespace && cmp.Or(f.Cluster, cluster) == cluster
	return inPlace && !at.Before(f.Since) && (f.Until.IsZero() || at.Before(f.Until))
}

// Of gives the deletions of these clean-ups.
func Of(cleanups []*v1alpha1.FailoverCleanup, filter Filter) History {
	h := History{Deletions: []Deletion{}}
	for _, cleanup := range kube.ByKey(cleanups) {
		records := recordsOf(cleanup)
		for i, record := range records {
			if filter.Allows(cleanup.Namespace, cleanup.Spec.Cluster, record.Time.Time) {
				h.Deletions = append(h.Deletions, deletionOf(cleanup, record, i == len(records)-1))
			}
		}
	}
	slices.SortStableFunc(h.Deletions, func(a, b Deletion) int { return a.Time.Compare(b.Time) })
	return h
}

// recordsOf makes do with the last preview for a deletion by the first release, which kept no records.
func recordsOf(cleanup *v1alpha1.FailoverCleanup) []v1alpha1.Record {
	status := cleanup.Status
	if len(status.History) > 0 || status.DeletionStartedAt == nil {
		return status.History
	}
	record := v1alpha1.Record{Time: *status.DeletionStartedAt, Method: status.Method}
	record.Reasons = kube.Filter(status.Reasons, func(r v1alpha1.Reason) bool { return r.Verdict == v1alpha1.PhaseNeedsApproval })
	if approval := cleanup.Spec.Approval; approval != nil && approval.Digest == status.Digest {
		record.Approval = approval
	}
	if status.Preview != nil {
		for _, resource := range status.Preview.Resources {
			record.Objects = append(record.Objects, v1alpha1.RecordedObject{Resource: resource})
		}
	}
	return []v1alpha1.Record{record}
}

func deletionOf(cleanup *v1alpha1.FailoverCleanup, record v1alpha1.Record, isLast bool) Deletion {
	spec := cleanup.Spec
	d := Deletion{
		Time: record.Time.UTC(), Cleanup: kube.Key(cleanup), DRPlacementControl: spec.DRPlacementControl,
		Kind: cmp.Or(spec.Kind, v1alpha1.KindApplicationSet), Cluster: spec.Cluster, Application: spec.Application,
		Method: record.Method, Outcome: Unconfirmed, Kept: record.Kept,
		Reasons:          append([]v1alpha1.Reason{}, record.Reasons...),
		StandingApproval: append([]string{}, record.StandingApproval...),
		Objects:          append([]v1alpha1.RecordedObject{}, record.Objects...),
	}
	switch phase := cleanup.Status.Phase; {
	case phase == v1alpha1.PhaseCleaned:
		d.Outcome = Cleaned
	case phase == v1alpha1.PhaseDeleting && isLast:
		d.Outcome = UnderWay
	}
	if approval := record.Approval; approval != nil {
		if d.ApprovedBy, d.Note = cmp.Or(approval.By, judge.Unnamed), approval.Note; approval.At != nil {
			d.ApprovedAt = approval.At.UTC()
		}
	}
	return d
}

// ReasonNames gives the names of the reasons that were approved.
func (d Deletion) ReasonNames() []string {
	names := make([]string, len(d.Reasons))
	for i, reason := range d.Reasons {
		names[i] = reason.Reason
	}
	return names
}

// SnapshotOf gives what was kept of a PVC, or nothing.
func (d Deletion) SnapshotOf(pvc types.UID) v1alpha1.KeptVolume {
	for _, volume := range ptr.Deref(d.Kept, v1alpha1.Kept{}).Volumes {
		if volume.UID == pvc && volume.Result == v1alpha1.ResultKept {
			return volume
		}
	}
	return v1alpha1.KeptVolume{}
}
