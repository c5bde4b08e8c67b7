package report

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

// workloadOf gives the roster id that a condition is about, if it is about one.
func workloadOf(conditionType string) (id string, ok bool) {
	for _, prefix := range []string{orphanPrefix, retainedPrefix, waitingPrefix, movingPrefix} {
		if id, ok = strings.CutPrefix(conditionType, prefix); ok {
			return id, true
		}
	}
	return "", false
}

// isAgents reports whether the agent writes conditions of this type.
func isAgents(conditionType string) bool {
	_, ok := workloadOf(conditionType)
	return ok || slices.Contains([]string{OrphansFound, Degraded, irregularPlurals, dataKept, snapshotsDue}, conditionType)
}

// Changed gives the ids whose reports differ between two versions of a status.
func Changed(before, after []metav1.Condition) []string {
	old := make(map[string]metav1.Condition, len(before))
	for _, condition := range before {
		old[condition.Type] = condition
	}
	var ids []string
	note := func(conditionType string) {
		if id, ok := workloadOf(conditionType); ok {
			ids = append(ids, id)
		}
	}
	for _, condition := range after {
		if !same(old[condition.Type], condition) {
			note(condition.Type)
		}
		delete(old, condition.Type)
	}
	for conditionType := range old {
		note(conditionType)
	}
	return ids
}

// WaitsDiffer reports whether two versions of a status differ in what Ramen waits for.
func WaitsDiffer(before, after []metav1.Condition) bool {
	isWait := func(condition metav1.Condition) bool { return strings.HasPrefix(condition.Type, waitingPrefix) }
	return !slices.EqualFunc(kube.Filter(before, isWait), kube.Filter(after, isWait), same)
}

// same compares two conditions but for their times.
func same(a, b metav1.Condition) bool {
	a.LastTransitionTime = b.LastTransitionTime
	return a == b
}

// OrphanedIDs gives the ids that a status reports as orphaned.
func OrphanedIDs(conditions []metav1.Condition) map[string]bool {
	ids := map[string]bool{}
	for _, condition := range conditions {
		if id, ok := strings.CutPrefix(condition.Type, orphanPrefix); ok && condition.Status == metav1.ConditionTrue {
			ids[id] = true
		}
	}
	return ids
}

// AnnotatedIDs gives the ids whose report in a status has Annotated.
func AnnotatedIDs(conditions []metav1.Condition) map[string]bool {
	ids := map[string]bool{}
	for i, condition := range conditions {
		if id, ok := strings.CutPrefix(condition.Type, retainedPrefix); ok {
			var r Report
			r.readRetained(&conditions[i])
			ids[id] = r.Annotated
		}
	}
	return ids
}
