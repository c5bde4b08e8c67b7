// Package roster works out which workloads have departed from which clusters, and is the format in which the hub
// tells an agent.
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

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
)

const (
	// Version is the roster format that this release writes and reads.
	Version = 1

	plainKey      = "roster.json"
	compressedKey = "roster.json.gz"
	// A ConfigMap holds 1 MiB. A roster stays readable with kubectl for as long as it fits.
	maxPlainBytes = 900 << 10
	maxBytes      = 32 << 20
	idDigits      = 16
)

// Roster lists the workloads that have departed from one cluster.
type Roster struct {
	Version int `json:"version"`
	// Tracking says how each Argo CD, by its namespace, marks its objects.
	Tracking  map[string]argocd.Tracking `json:"tracking"`
	Workloads []Entry                    `json:"workloads"`
}

// Entry is one departed workload.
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
	// Probe is a number for the agent to repeat.
	Probe int64 `json:"probe,omitempty"`
}

var idPattern = regexp.MustCompile(fmt.Sprintf(`^[0-9a-f]{%d}$`, idDigits))

// New gives an empty roster.
func New() *Roster {
	return &Roster{Version: Version, Tracking: map[string]argocd.Tracking{}, Workloads: []Entry{}}
}

// Entry is the workload as a roster lists it.
func (w *Workload) Entry() Entry {
	entry := Entry{ID: w.ID, Application: w.InstanceName(), ArgoCD: w.ArgoCD, Namespace: w.Namespace(), VolumeGroup: w.VolumeGroup()}
	if start := w.DRPC.Status.ActionStartTime; start != nil {
		entry.ActionStart = start.UTC()
	}
	return entry
}

// Add lists a workload, with the tracking of its Argo CD.
func (r *Roster) Add(entry Entry, tracking argocd.Tracking) {
	r.Tracking[entry.ArgoCD] = tracking
	r.Workloads = append(r.Workloads, entry)
}

// LabelKeys gives the tracking labels in use, in order.
func (r *Roster) LabelKeys() []string {
	var keys []string
	for _, tracking := range r.Tracking {
		keys = append(keys, tracking.LabelKey)
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// Encode puts the roster in a ConfigMap. The same roster always gives the same bytes.
func (r *Roster) Encode(into *corev1.ConfigMap) error {
	slices.SortFunc(r.Workloads, func(a, b Entry) int {
		return cmp.Or(cmp.Compare(a.Application, b.Application), cmp.Compare(a.ID, b.ID))
	})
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
	for _, entry := range r.Workloads {
		if _, tracked := r.Tracking[entry.ArgoCD]; !tracked || entry.Application == "" || !idPattern.MatchString(entry.ID) || seen[entry.ID] {
			return nil, fmt.Errorf("the roster's entry %.40q is incomplete or listed twice", entry.ID)
		}
		seen[entry.ID] = true
	}
	return &r, nil
}
