package report

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/roster"
)

// Why an agent cannot see.
const (
	RosterMissing    = "RosterMissing"
	RosterUnreadable = "RosterUnreadable"
	KindUnreadable   = "KindUnreadable"
	WorkloadUnknown  = "WorkloadUnknown"
)

const (
	maxWorkloads = 500
	// maxStatusBytes counts, besides each condition's text, what JSON and the API server's managed fields add to it.
	maxStatusBytes    = 440 << 10
	conditionOverhead = 330
	degradedAfter     = 5 * time.Minute
)

// Cluster is all that an agent has to say.
type Cluster struct {
	// Blind says what the agent cannot see, and what to do. Workloads then means nothing.
	Blind, BlindReason string
	Workloads          []Workload
	// Absent names the resources that the cluster does not have.
	Absent []string
	// Unseen says which workloads the agent cannot look for, and why, though it sees the rest.
	Unseen string
	// Underived holds the DRPCs that may have an old copy here, and whose workloads the hub cannot name.
	Underived []roster.Gap
	// Resources holds the resource of each custom kind that the agent looks in.
	Resources map[schema.GroupKind]string
	// Moves has the word on each open move, by its id.
	Moves map[string]Move
	// Holdings is nil while the agent has not listed its snapshots. What the hub has then stands.
	Holdings *Holdings
}

// unknown says why an orphan could go unseen, if one could.
func (c Cluster) unknown() (reason, message string) {
	switch {
	case c.Blind != "":
		reason, message = c.BlindReason, c.Blind
	case c.Unseen != "":
		reason, message = KindUnreadable, c.Unseen
	case len(c.Underived) > 0:
		reason = WorkloadUnknown
		message = fmt.Sprintf("The hub cannot tell the workload of DRPlacementControl %s: %s. Mend that; `failover-cleanup status` lists all such.",
			c.Underived[0].DRPC, c.Underived[0].Message)
	}
	return reason, phrase.Clip(phrase.Plain(message), 2000)
}

// Problem is nil when the agent would see every orphan.
func (c Cluster) Problem() error {
	if _, message := c.unknown(); message != "" {
		return errors.New(message)
	}
	return nil
}

// Workload is the report on one roster entry.
type Workload struct {
	ID, Application string
	Pinned          bool
	Report
}

// Merge gives the conditions with the agent's own replaced, and everyone else's as they are.
func Merge(current []metav1.Condition, seen Cluster, now time.Time) (merged []metav1.Condition, changed bool) {
	before := map[string]metav1.Condition{}
	for _, condition := range current {
		if isAgents(condition.Type) {
			before[condition.Type] = condition
		} else {
			merged = append(merged, condition)
		}
	}
	stamp := func(condition metav1.Condition) metav1.Condition {
		old, existed := before[condition.Type]
		if condition.LastTransitionTime = old.LastTransitionTime; !existed || old.Status != condition.Status {
			condition.LastTransitionTime = metav1.NewTime(now.Truncate(time.Second))
		}
		changed = changed || !same(old, condition)
		return condition
	}
	var workloads []metav1.Condition
	oldest := now
	for _, condition := range seen.workloadConditions(current) {
		condition = stamp(condition)
		workloads = append(workloads, condition)
		if strings.HasPrefix(condition.Type, orphanPrefix) && condition.Status == metav1.ConditionTrue && condition.LastTransitionTime.Time.Before(oldest) {
			oldest = condition.LastTransitionTime.Time
		}
	}
	merged = append(merged, stamp(seen.orphansFound()), stamp(seen.degraded(now.Sub(oldest))))
	if plurals, needed := seen.pluralsCondition(); needed {
		merged = append(merged, stamp(plurals))
	}
	for _, condition := range ptr.Deref(seen.Holdings, HoldingsIn(current)).conditions() {
		merged = append(merged, stamp(condition))
	}
	merged = append(merged, workloads...)
	return merged, changed || len(merged) != len(current)
}

// rank puts first what an open clean-up waits for, then what can be cleaned, so that all are cleaned in turn.
func (w Workload) rank() int {
	return slices.Index([]bool{w.State == Gone, w.Pinned && w.Cleanable(), w.Cleanable(), w.Pinned, w.State == Orphaned, true}, true)
}

func (c Cluster) workloadConditions(current []metav1.Condition) []metav1.Condition {
	var conditions []metav1.Condition
	if c.Blind != "" {
		for _, condition := range current {
			if strings.HasPrefix(condition.Type, orphanPrefix) {
				condition.Status, condition.Reason, condition.Message = metav1.ConditionUnknown, c.BlindReason, "See OrphansFound."
			}
			if _, ok := workloadOf(condition.Type); ok && !strings.HasPrefix(condition.Type, waitingPrefix) && !strings.HasPrefix(condition.Type, movingPrefix) {
				conditions = append(conditions, condition)
			}
		}
		return conditions
	}
	ranked := slices.Clone(c.Workloads)
	slices.SortFunc(ranked, func(a, b Workload) int { return cmp.Or(cmp.Compare(a.rank(), b.rank()), cmp.Compare(a.ID, b.ID)) })
	size := 0
	for _, w := range ranked[:min(len(ranked), maxWorkloads)] {
		next := w.Conditions(w.ID)
		for _, condition := range next {
			size += sizeOf(condition)
		}
		if size > maxStatusBytes {
			break
		}
		conditions = append(conditions, next...)
	}
	for _, id := range slices.Sorted(maps.Keys(c.Moves)) {
		condition := c.Moves[id].condition(id)
		if size += sizeOf(condition); size > maxStatusBytes {
			break
		}
		conditions = append(conditions, condition)
	}
	slices.SortFunc(conditions, func(a, b metav1.Condition) int { return cmp.Compare(a.Type, b.Type) })
	return conditions
}

func sizeOf(condition metav1.Condition) int {
	return conditionOverhead + len(condition.Type) + len(condition.Reason) + len(condition.Message)
}

func (c Cluster) orphans() []string {
	var names []string
	for _, w := range c.Workloads {
		if w.State == Orphaned {
			names = append(names, phrase.Plain(w.Application))
		}
	}
	slices.Sort(names)
	return names
}

func (c Cluster) orphansFound() metav1.Condition {
	condition := metav1.Condition{Type: OrphansFound, Status: metav1.ConditionFalse, Reason: "NoOrphans", Message: "No orphaned workloads."}
	if orphans := c.orphans(); c.Blind == "" && len(orphans) > 0 {
		condition.Status, condition.Reason = metav1.ConditionTrue, OrphansFound
		condition.Message = fmt.Sprintf("%s: %s.", phrase.Count(len(orphans), "orphaned workload"), phrase.List(orphans))
	} else if reason, message := c.unknown(); message != "" {
		condition.Status, condition.Reason, condition.Message = metav1.ConditionUnknown, reason, message
	}
	if len(c.Absent) > 0 {
		condition.Message += " Not installed here, and watched once they are: " + strings.Join(c.Absent, ", ") + "."
	}
	return condition
}

// degraded is the only condition whose message the ACM console shows.
func (c Cluster) degraded(stood time.Duration) metav1.Condition {
	reason, message := c.unknown()
	switch orphans := c.orphans(); {
	case message != "":
		return metav1.Condition{Type: Degraded, Status: metav1.ConditionTrue, Reason: reason, Message: "Orphans would go unseen. " + message}
	case stood >= degradedAfter:
		return metav1.Condition{Type: Degraded, Status: metav1.ConditionTrue, Reason: "OrphansRemain", Message: fmt.Sprintf(
			"A failover left %s here (%s), which cannot fail over again until the old copy is gone. Run `failover-cleanup status` on the hub.",
			phrase.Count(len(orphans), "workload"), phrase.List(orphans))}
	}
	return metav1.Condition{Type: Degraded, Status: metav1.ConditionFalse, Reason: "AsExpected", Message: "The agent can see, and no orphan has stood for long."}
}
