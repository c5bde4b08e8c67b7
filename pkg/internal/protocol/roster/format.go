// Package roster is the format in which the hub tells an agent which workloads have departed from its cluster.
package roster

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
)

const (
	// Version is the roster format that this release writes and reads.
	Version = 1
	// IDDigits is the length of a workload's id.
	IDDigits = 16

	plainKey      = "roster.json"
	compressedKey = "roster.json.gz"
	// A ConfigMap holds 1 MiB. A roster stays readable with kubectl for as long as it fits.
	maxPlainBytes = 900 << 10
	maxBytes      = 32 << 20
)

// Roster lists the workloads that have departed from one cluster.
type Roster struct {
	Version int `json:"version"`
	// Tracking says how each Argo CD, by its namespace, marks its objects.
	Tracking map[string]argocd.Tracking `json:"tracking"`
	// Workloads are those of kind ApplicationSet.
	Workloads []Entry `json:"workloads"`
	// Others are those of all other kinds. An agent of the first release passes over this key, and so says nothing of them.
	Others []Listed `json:"others,omitempty"`
	// Staying are the workloads that Ramen is moving away, and that have not departed yet. The agent only says what Ramen waits for.
	Staying []Listed `json:"staying,omitempty"`
	// Moves are the open moves from or to this cluster. The agent says how far each has come.
	Moves []OpenMove `json:"moves,omitempty"`
	// Kinds are the learnt kinds, as Kind.group, that the agent is given for this roster and its inventories.
	Kinds []string `json:"kinds,omitempty"`
	// Gaps are the first few DRPCs that may have an old copy on this cluster, and whose workloads the hub cannot name.
	Gaps []Gap `json:"gaps,omitempty"`
}

// OpenMove is a move that has not ended.
type OpenMove struct {
	ID string `json:"id"`
	// VRG is the workload's VolumeReplicationGroup, as namespace/name.
	VRG string `json:"vrg"`
}

// Gap is a protected workload whose orphans cannot be looked for.
type Gap struct {
	// DRPC is namespace/name.
	DRPC    string `json:"drpc"`
	Message string `json:"message"`
}

// Entry is one departed workload of kind ApplicationSet.
type Entry struct {
	// ID changes with the DRPC's UID and generation, so that an old report matches nothing.
	ID string `json:"id"`
	// Application is the name that the old copy is tracked by.
	Application string `json:"application"`
	// ArgoCD is a key of the roster's Tracking.
	ArgoCD      string    `json:"argocd"`
	Namespace   string    `json:"namespace"`
	VolumeGroup string    `json:"volumeGroup"`
	ActionStart time.Time `json:"actionStart,omitzero"`
	// Pinned keeps the entry while its FailoverCleanup is open, and asks the agent to say when it is gone.
	Pinned bool `json:"pinned,omitempty"`
	Move
	// MoveTarget, Kinds, Siblings and Claims are the Question's.
	MoveTarget bool     `json:"moveTarget,omitempty"`
	Kinds      []string `json:"kinds,omitempty"`
	Siblings   []string `json:"siblings,omitempty"`
	Claims     []string `json:"claims,omitempty"`
}

// Move says how far the workload's move has come, and so what of it counts as an orphan.
type Move struct {
	// RamenWaits is set while the old copy's PVCs may keep Ramen from ending the move.
	RamenWaits bool `json:"ramenWaits,omitempty"`
	// ToolIsDeleting is set while the hub's Argo CD deletes the copy by itself.
	ToolIsDeleting bool `json:"toolIsDeleting,omitempty"`
	// Relocating is set while the copy is the only one, and rightly stays until its VRG is demoted.
	Relocating bool `json:"relocating,omitempty"`
}

// Listed is one departed workload of any kind. Its fields mean what an Entry's do.
type Listed struct {
	ID string `json:"id"`
	v1alpha1.Question
	ActionStart time.Time `json:"actionStart,omitzero"`
	Pinned      bool      `json:"pinned,omitempty"`
	Move
}

var idPattern = regexp.MustCompile(fmt.Sprintf(`^[0-9a-f]{%d}$`, IDDigits))

// New gives an empty roster.
func New() *Roster {
	return &Roster{Version: Version, Tracking: map[string]argocd.Tracking{}, Workloads: []Entry{}}
}

// Add lists a workload.
func (r *Roster) Add(w Listed) {
	r.Learn(w.Kinds)
	if w.Kind != v1alpha1.KindApplicationSet {
		r.Others = append(r.Others, w)
		return
	}
	r.Tracking[w.DeployerNamespace] = argocd.Tracking(w.Tracking)
	r.Workloads = append(r.Workloads, Entry{
		ID: w.ID, Application: w.Application, ArgoCD: w.DeployerNamespace, Namespace: w.Namespaces[0], VolumeGroup: w.VolumeGroup,
		ActionStart: w.ActionStart, Pinned: w.Pinned, Move: w.Move, MoveTarget: w.MoveTarget, Kinds: w.Kinds, Siblings: w.Siblings, Claims: w.Claims,
	})
}

// maxGaps keeps a roster short when a whole fleet's DRPolicy is gone.
const maxGaps = 10

// SetGaps keeps the first few, in order.
func (r *Roster) SetGaps(gaps []Gap) {
	slices.SortFunc(gaps, func(a, b Gap) int { return cmp.Or(cmp.Compare(a.DRPC, b.DRPC), cmp.Compare(a.Message, b.Message)) })
	r.Gaps = nil
	for _, gap := range gaps[:min(len(gaps), maxGaps)] {
		r.Gaps = append(r.Gaps, Gap{DRPC: gap.DRPC, Message: phrase.Clip(gap.Message, 1000)})
	}
}

// Learn adds to the roster's kinds.
func (r *Roster) Learn(kinds []string) {
	if len(kinds) > 0 {
		r.Kinds = sets.List(sets.New(r.Kinds...).Insert(kinds...))
	}
}

// All gives the workloads of every kind.
func (r *Roster) All() []Listed {
	all := make([]Listed, 0, len(r.Workloads)+len(r.Others))
	for _, e := range r.Workloads {
		all = append(all, Listed{ID: e.ID, ActionStart: e.ActionStart, Pinned: e.Pinned, Move: e.Move, Question: v1alpha1.Question{
			Kind: v1alpha1.KindApplicationSet, Application: e.Application, DeployerNamespace: e.ArgoCD, Namespaces: []string{e.Namespace},
			VolumeGroup: e.VolumeGroup, Tracking: v1alpha1.Tracking(r.Tracking[e.ArgoCD]), MoveTarget: e.MoveTarget, Kinds: e.Kinds,
			Siblings: e.Siblings, Claims: e.Claims,
		}})
	}
	return append(all, r.Others...)
}

// Encode puts the roster in a ConfigMap. The same roster always gives the same bytes.
func (r *Roster) Encode(into *corev1.ConfigMap) error {
	slices.SortFunc(r.Workloads, func(a, b Entry) int {
		return cmp.Or(cmp.Compare(a.Application, b.Application), cmp.Compare(a.ID, b.ID))
	})
	for _, listed := range [][]Listed{r.Others, r.Staying} {
		slices.SortFunc(listed, func(a, b Listed) int { return cmp.Compare(a.ID, b.ID) })
	}
	slices.SortFunc(r.Moves, func(a, b OpenMove) int { return cmp.Compare(a.ID, b.ID) })
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	if len(data) <= maxPlainBytes {
		into.Data, into.BinaryData = map[string]string{plainKey: string(data)}, nil
		return nil
	}
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err = writer.Write(data)
	err = errors.Join(err, writer.Close())
	into.Data, into.BinaryData = nil, map[string][]byte{compressedKey: packed.Bytes()}
	return err
}

// Decode reads a roster. One that is not understood is an error, never an empty list.
func Decode(from *corev1.ConfigMap) (*Roster, error) {
	data := []byte(from.Data[plainKey])
	if packed, ok := from.BinaryData[compressedKey]; ok {
		reader, err := gzip.NewReader(bytes.NewReader(packed))
		if err == nil {
			data, err = io.ReadAll(io.LimitReader(reader, maxBytes))
		}
		if err != nil {
			return nil, fmt.Errorf("the roster cannot be unpacked: %w", err)
		}
	}
	var r Roster
	err := json.Unmarshal(data, &r)
	switch {
	case r.Version != Version && (err == nil || r.Version != 0):
		return nil, fmt.Errorf("the roster has format version %d, and this agent reads version %d", r.Version, Version)
	case err != nil:
		return nil, fmt.Errorf("the roster cannot be parsed: %w", err)
	}
	seen := map[string]bool{}
	for _, entry := range append(r.All(), r.Staying...) {
		_, tracked := r.Tracking[entry.DeployerNamespace]
		lacksTracking := !tracked && entry.Kind == v1alpha1.KindApplicationSet && entry.Tracking.LabelKey == ""
		if lacksTracking || entry.Application == "" || !idPattern.MatchString(entry.ID) || seen[entry.ID] {
			return nil, fmt.Errorf("the roster's entry %.40q is incomplete or listed twice", entry.ID)
		}
		seen[entry.ID] = true
	}
	r.Moves = slices.DeleteFunc(r.Moves, func(m OpenMove) bool { return !idPattern.MatchString(m.ID) })
	return &r, nil
}
