// Package moves lists a hub's failovers and relocations with their recovery times, for people and for auditors.
package moves

import (
	"cmp"
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/command/history"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

// List is the JSON of the moves command. Its keys are a promise to users.
type List struct {
	// Moves has the oldest first.
	Moves []Move `json:"moves"`
}

// Move is one WorkloadMove. A time that nobody saw is left out, and so is each span that rests on it.
type Move struct {
	// Name and DRPlacementControl are namespace/name.
	Name               string             `json:"name"`
	DRPlacementControl string             `json:"drPlacementControl"`
	Action             string             `json:"action"`
	From               string             `json:"from"`
	To                 string             `json:"to"`
	Phase              v1alpha1.MovePhase `json:"phase"`
	AskedAt            time.Time          `json:"askedAt,omitzero"`
	OldStoppedAt       time.Time          `json:"oldStoppedAt,omitzero"`
	NewRunningAt       time.Time          `json:"newRunningAt,omitzero"`
	PeerReadyAt        time.Time          `json:"peerReadyAt,omitzero"`
	// SecondsToRunning and SecondsToPeerReady count from AskedAt. DowntimeSeconds is a relocation's, from OldStoppedAt to NewRunningAt.
	SecondsToRunning   *int64                `json:"secondsToRunning,omitempty"`
	SecondsToPeerReady *int64                `json:"secondsToPeerReady,omitempty"`
	DowntimeSeconds    *int64                `json:"downtimeSeconds,omitempty"`
	WaitingFor         string                `json:"waitingFor"`
	Cleanups           []string              `json:"cleanups"`
	Volumes            []v1alpha1.KeptVolume `json:"volumes"`

	// sortedAt is the earliest time that is known of the move.
	sortedAt time.Time
}

// Of gives the moves that pass a filter, and if a name is given only those of that name or of that DRPC. The filter's
// cluster may be either end.
func Of(records []*v1alpha1.WorkloadMove, name string, filter history.Filter) List {
	list := List{Moves: []Move{}}
	for _, record := range kube.ByKey(records) {
		m := moveOf(record)
		isNamed := name == "" || slices.Contains([]string{record.Name, m.Name, record.Spec.DRPlacementControl, m.DRPlacementControl}, name)
		if isNamed && (filter.Allows(record.Namespace, m.From, m.sortedAt) || filter.Allows(record.Namespace, m.To, m.sortedAt)) {
			list.Moves = append(list.Moves, m)
		}
	}
	slices.SortStableFunc(list.Moves, func(a, b Move) int { return a.sortedAt.Compare(b.sortedAt) })
	return list
}

func moveOf(record *v1alpha1.WorkloadMove) Move {
	spec, status := record.Spec, record.Status
	m := Move{
		Name: kube.Key(record), DRPlacementControl: record.Namespace + "/" + spec.DRPlacementControl, Action: spec.Action, From: spec.From, To: spec.To,
		Phase: cmp.Or(status.Phase, v1alpha1.MoveMoving), WaitingFor: status.WaitingFor,
		AskedAt: timeOf(status.AskedAt), OldStoppedAt: timeOf(status.OldStoppedAt), NewRunningAt: timeOf(status.NewRunningAt), PeerReadyAt: timeOf(status.PeerReadyAt),
		Cleanups: append([]string{}, status.Cleanups...), Volumes: append([]v1alpha1.KeptVolume{}, status.Volumes...),
	}
	m.SecondsToRunning, m.SecondsToPeerReady = secondsBetween(m.AskedAt, m.NewRunningAt), secondsBetween(m.AskedAt, m.PeerReadyAt)
	// A failover's downtime began with the disaster, whose time nobody here knows.
	if spec.Action == "Relocate" {
		m.DowntimeSeconds = secondsBetween(m.OldStoppedAt, m.NewRunningAt)
	}
	m.sortedAt = cmp.Or(m.AskedAt, m.NewRunningAt, m.PeerReadyAt, timeOf(status.EndedAt), record.CreationTimestamp.UTC())
	return m
}

func timeOf(t *metav1.Time) time.Time {
	if t == nil {
		return time.Time{}
	}
	return t.UTC()
}

func secondsBetween(from, to time.Time) *int64 {
	if from.IsZero() || to.IsZero() || to.Before(from) {
		return nil
	}
	seconds := int64(to.Sub(from) / time.Second)
	return &seconds
}

// WriteCSV writes a row for each move.
func (l List) WriteCSV(out io.Writer) error {
	rows := [][]string{{
		"name", "drPlacementControl", "action", "from", "to", "phase", "askedAt", "oldStoppedAt", "newRunningAt", "peerReadyAt",
		"secondsToRunning", "secondsToPeerReady", "downtimeSeconds", "waitingFor", "cleanups", "keptPVCs", "missedPVCs",
	}}
	for _, m := range l.Moves {
		rows = append(rows, history.AsText(
			m.Name, m.DRPlacementControl, m.Action, m.From, m.To, string(m.Phase),
			history.Timestamp(m.AskedAt), history.Timestamp(m.OldStoppedAt), history.Timestamp(m.NewRunningAt), history.Timestamp(m.PeerReadyAt),
			number(m.SecondsToRunning), number(m.SecondsToPeerReady), number(m.DowntimeSeconds), m.WaitingFor, strings.Join(m.Cleanups, " "),
			m.pvcs(v1alpha1.ResultKept), m.pvcs(v1alpha1.ResultMissed),
		))
	}
	return csv.NewWriter(out).WriteAll(rows)
}

func number(n *int64) string {
	if n == nil {
		return ""
	}
	return strconv.FormatInt(*n, 10)
}

func (m Move) pvcs(result v1alpha1.KeepResult) string {
	var names []string
	for _, volume := range m.Volumes {
		if volume.Result == result {
			names = append(names, volume.Namespace+"/"+volume.PVC)
		}
	}
	return strings.Join(names, " ")
}
