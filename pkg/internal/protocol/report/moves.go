package report

import (
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

// movingPrefix and a move's id make the type of the condition in which an agent says how far that has come on its cluster.
const movingPrefix = "moving." + v1alpha1.GroupName + "/"

const wordSince, wordVRG, wordPVCsLeft = "Since:", "VRG:", "PVCsLeft"

// Pods says what the pods that use a workload's protected PVCs are doing. It is empty where no agent says.
type Pods string

// The states of the pods.
const (
	NoPods Pods = "NoPods"
	// Present is pods of which none is ready: they are starting, or stopping.
	Present Pods = "Present"
	Running Pods = "Running"
	// Stopped is NoPods from an agent that saw the last one go.
	Stopped Pods = "Stopped"
)

// Move is one agent's word on a move.
type Move struct {
	Pods Pods
	// Since is when the first pod was ready, or the last one gone.
	Since *metav1.Time
	VRG   ramen.Stage
	// PVCsLeft is set when the pods have gone from a secondary VRG, and nobody has deleted one of its PVCs yet.
	PVCsLeft bool
}

// Known reports whether an agent has spoken.
func (m Move) Known() bool { return m.Pods != "" }

// HasNoPods reports that the agent sees none.
func (m Move) HasNoPods() bool { return m.Pods == NoPods || m.Pods == Stopped }

func (m Move) condition(id string) metav1.Condition {
	words := []string{string(m.Pods)}
	if m.Since != nil {
		words = append(words, wordSince+strconv.FormatInt(m.Since.Unix(), 10))
	}
	if m.VRG != "" {
		words = append(words, wordVRG+string(m.VRG))
	}
	if m.PVCsLeft {
		words = append(words, wordPVCsLeft)
	}
	return metav1.Condition{Type: movingPrefix + id, Status: metav1.ConditionTrue, Reason: strings.Join(words, ","), Message: "A workload is being moved."}
}

// MoveIn reads the word on the move with this id.
func MoveIn(conditions []metav1.Condition, id string) (m Move) {
	condition := meta.FindStatusCondition(conditions, movingPrefix+id)
	if condition == nil {
		return m
	}
	words := strings.Split(condition.Reason, ",")
	m.Pods, m.PVCsLeft = Pods(words[0]), slices.Contains(words, wordPVCsLeft)
	for _, word := range words[1:] {
		if stage, ok := strings.CutPrefix(word, wordVRG); ok {
			m.VRG = ramen.Stage(stage)
		} else if seconds, err := strconv.ParseInt(strings.TrimPrefix(word, wordSince), 10, 64); err == nil {
			m.Since = ptr.To(metav1.Unix(seconds, 0))
		}
	}
	return m
}
