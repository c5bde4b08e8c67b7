package report

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/kept"
)

// The types of the conditions in which an agent tells of the snapshots that it keeps. Each message holds namespace/name, for each snapshot.
const (
	dataKept     = "DataKept"
	snapshotsDue = "SnapshotsDue"
)

const (
	holdingsReason = "Snapshots:%d,Bytes:%d"
	// MaxSnapshotNames keeps a message within what a condition holds.
	MaxSnapshotNames = 100
)

// Holdings is the snapshots that a cluster keeps.
type Holdings struct {
	Snapshots, Bytes int64
	// Names has the first of them. Due has the first of those that have expired or failed, and that the agent asks to delete.
	Names, Due []types.NamespacedName
}

func (h Holdings) conditions() (conditions []metav1.Condition) {
	if h.Snapshots > 0 {
		conditions = append(conditions, metav1.Condition{
			Type: dataKept, Status: metav1.ConditionTrue, Reason: fmt.Sprintf(holdingsReason, h.Snapshots, h.Bytes), Message: join(h.Names),
		})
	}
	if len(h.Due) > 0 {
		conditions = append(conditions, metav1.Condition{Type: snapshotsDue, Status: metav1.ConditionTrue, Reason: "ExpiredOrFailed", Message: join(h.Due)})
	}
	return conditions
}

func join(names []types.NamespacedName) string {
	var words []string
	for _, name := range names[:min(len(names), MaxSnapshotNames)] {
		words = append(words, name.String())
	}
	return strings.Join(words, " ")
}

// HoldingsIn reads them from a status. It takes only names that an agent gives its own snapshots, since the right to delete is lent for Due.
func HoldingsIn(conditions []metav1.Condition) (h Holdings) {
	if condition := meta.FindStatusCondition(conditions, dataKept); condition != nil {
		// A reason in another form counts as no snapshots.
		_, _ = fmt.Sscanf(condition.Reason, holdingsReason, &h.Snapshots, &h.Bytes)
		h.Names = split(condition.Message)
	}
	if condition := meta.FindStatusCondition(conditions, snapshotsDue); condition != nil {
		h.Due = split(condition.Message)
	}
	return h
}

func split(message string) (names []types.NamespacedName) {
	for word := range strings.FieldsSeq(message) {
		if namespace, name, _ := strings.Cut(word, "/"); kept.IsOurName(name) && len(validation.IsDNS1123Label(namespace)) == 0 {
			names = append(names, types.NamespacedName{Namespace: namespace, Name: name})
		}
	}
	return names
}
