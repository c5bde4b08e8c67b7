// Package report is what an agent tells the hub, and how that is written as conditions of a ManagedClusterAddOn.
package report

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

// The types of the agent's conditions. The prefixes are followed by a roster id.
const (
	OrphansFound   = "OrphansFound"
	Degraded       = "Degraded"
	orphanPrefix   = "orphan." + v1alpha1.GroupName + "/"
	retainedPrefix = "retained." + v1alpha1.GroupName + "/"
	waitingPrefix  = "waiting." + v1alpha1.GroupName + "/"
)

// The obstacles that only the agent can see. All but Terminating are also reasons of a verdict.
const (
	DeletionGuarded         = "DeletionGuarded"
	NewerThanFailover       = "NewerThanFailover"
	PullModel               = "PullModel"
	SharedResource          = "SharedResource"
	Terminating             = "Terminating"
	UnreplicatedVolume      = "UnreplicatedVolume"
	VolumeGroupNotSecondary = "VolumeGroupNotSecondary"
)

// Obstacles lists them all, the most urgent first.
var Obstacles = []string{
	Terminating, PullModel, SharedResource, VolumeGroupNotSecondary, UnreplicatedVolume, NewerThanFailover, DeletionGuarded,
}

const (
	reasonOrphaned = "Orphaned"
	reasonGone     = "Gone"

	wordRetained  = "Retained"
	wordAnnotated = "Annotated"
	wordMore      = "More"
	wordKeep      = "Keep:"

	maxMessageBytes = 700
	maxKeepMarks    = 48
)

// State is what the agent says of a workload's old copy.
type State int

// The states. Silence proves nothing, so it is the zero value.
const (
	Unreported State = iota
	Orphaned
	Gone
)

// Report is the agent's word on one workload.
type Report struct {
	State State
	// Obstacles holds a sentence for each obstacle. On the hub each has the whole Message.
	Obstacles map[string]string
	Message   string
	// Waits names what Ramen waits for on the cluster, where that is no orphan.
	Waits string
	// Kept holds a Mark for each tracked object that a cascade leaves. A preview does not show these.
	Kept []string
	// MoreKept is set when Kept is not the whole list.
	MoreKept bool
	// Annotated remembers that the workload was tracked by annotation. Without it, the label-only objects that
	// a clean-up leaves would be taken for orphans as soon as the others are gone.
	Annotated bool
}

// Mark stands for an object in a condition's reason, which cannot hold names.
func Mark(ref kube.Ref) string {
	return phrase.Digest(12, ref.Group, ref.Kind, ref.Namespace, ref.Name)
}

// Has reports whether the agent sees an obstacle.
func (r Report) Has(obstacle string) bool {
	_, has := r.Obstacles[obstacle]
	return has
}

// Cleanable reports whether nothing that the agent sees holds the clean-up back.
func (r Report) Cleanable() bool {
	return r.State == Orphaned && (len(r.Obstacles) == 0 || len(r.Obstacles) == 1 && r.Has(Terminating))
}

// Reason is Orphaned, Gone, or the obstacles joined by commas.
func (r Report) Reason() string {
	if r.State == Gone {
		return reasonGone
	}
	names := make([]string, 0, len(r.Obstacles))
	for name := range r.Obstacles {
		names = append(names, name)
	}
	slices.Sort(names)
	return cmp.Or(strings.Join(names, ","), reasonOrphaned)
}

// Conditions writes the report on the workload with this id.
func (r Report) Conditions(id string) []metav1.Condition {
	var conditions []metav1.Condition
	if r.State != Unreported {
		status := metav1.ConditionTrue
		if r.State == Gone {
			status = metav1.ConditionFalse
		}
		conditions = append(conditions, metav1.Condition{
			Type: orphanPrefix + id, Status: status, Reason: r.Reason(),
			Message: phrase.Clip(r.Message, maxMessageBytes),
		})
	}
	if r.Waits != "" {
		conditions = append(conditions, metav1.Condition{
			Type: waitingPrefix + id, Status: metav1.ConditionTrue, Reason: "RamenWaits", Message: phrase.Clip(r.Waits, maxMessageBytes),
		})
	}
	if words := r.retainedWords(); len(words) > 1 {
		conditions = append(conditions, metav1.Condition{
			Type: retainedPrefix + id, Status: metav1.ConditionTrue, Reason: strings.Join(words, ","),
			Message: "Some objects of this workload are left in place by a clean-up.",
		})
	}
	return conditions
}

func (r Report) retainedWords() []string {
	words := []string{wordRetained}
	if r.Annotated {
		words = append(words, wordAnnotated)
	}
	if r.MoreKept || len(r.Kept) > maxKeepMarks {
		words = append(words, wordMore)
	}
	for _, mark := range r.Kept[:min(len(r.Kept), maxKeepMarks)] {
		words = append(words, wordKeep+mark)
	}
	return words
}

// Of reads the report on one workload.
func Of(conditions []metav1.Condition, id string) Report {
	var r Report
	orphanType, retainedType, waitingType := orphanPrefix+id, retainedPrefix+id, waitingPrefix+id
	for i := range conditions {
		switch conditions[i].Type {
		case orphanType:
			r.readOrphan(&conditions[i])
		case waitingType:
			r.Waits = phrase.Clip(phrase.Plain(conditions[i].Message), 2*maxMessageBytes)
		case retainedType:
			r.readRetained(&conditions[i])
		}
	}
	return r
}

func (r *Report) readOrphan(condition *metav1.Condition) {
	r.Message = phrase.Clip(phrase.Plain(condition.Message), 2*maxMessageBytes)
	switch {
	case condition.Status == metav1.ConditionFalse && condition.Reason == reasonGone:
		r.State = Gone
	case condition.Status == metav1.ConditionTrue:
		r.State = Orphaned
		if condition.Reason != reasonOrphaned {
			r.Obstacles = map[string]string{}
			for name := range strings.SplitSeq(condition.Reason, ",") {
				r.Obstacles[name] = r.Message
			}
		}
	}
}

func (r *Report) readRetained(condition *metav1.Condition) {
	for word := range strings.SplitSeq(condition.Reason, ",") {
		r.Annotated = r.Annotated || word == wordAnnotated
		r.MoreKept = r.MoreKept || word == wordMore
		if mark, ok := strings.CutPrefix(word, wordKeep); ok {
			r.Kept = append(r.Kept, mark)
		}
	}
}
