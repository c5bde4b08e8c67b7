package audit

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
)

// Hub is the name of every hub among the clusters.
const Hub = "hub"

// Finding is a deletion that breaks a rule.
type Finding struct {
	Cluster, Kind, Namespace, Name string
	// By is who deleted it, and Deployer the Application, Subscription or release that its marks name.
	By, Deployer string
	Problem      string

	id string
}

func (f Finding) String() string {
	return fmt.Sprintf("deletion audit: %s %s on %s, deleted by %s, %s", f.Kind, strings.TrimPrefix(f.Namespace+"/"+f.Name, "/"), f.Cluster, f.By, f.Problem)
}

// Audit follows the logs of one sandbox.
type Audit struct {
	mutex    sync.Mutex
	logs     []*logFile
	requests []*request
	taken    map[string]bool
	// byHand has the time from which the scenario answers for each of these Applications of the hub.
	byHand map[string]time.Time
}

// New gives an Audit with no logs yet.
func New() *Audit { return &Audit{taken: map[string]bool{}, byHand: map[string]time.Time{}} }

// Follow adds the log of an API server, unless it has it already.
func (a *Audit) Follow(cluster, path string) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if !slices.ContainsFunc(a.logs, func(l *logFile) bool { return l.path == path }) {
		a.logs = append(a.logs, &logFile{path: path, cluster: cluster})
	}
}

// OrderedByHand says that the scenario is about to have the ApplicationSet delete this Application, though the
// manager may have made it.
func (a *Audit) OrderedByHand(application string) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.byHand[application] = time.Now()
}

// Take gives the findings that are of concern, each only once.
func (a *Audit) Take(concerns func(Finding) bool) ([]Finding, error) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	findings, err := a.open(concerns)
	if len(findings) > 0 && err == nil {
		// A request is logged when it has been answered, which can be a moment after its effects are.
		time.Sleep(500 * time.Millisecond)
		findings, err = a.open(concerns)
	}
	for _, finding := range findings {
		a.taken[finding.id] = true
	}
	return findings, err
}

func (a *Audit) open(concerns func(Finding) bool) (findings []Finding, err error) {
	for _, log := range a.logs {
		more, readErr := log.readOn()
		a.requests, err = append(a.requests, more...), errors.Join(err, readErr)
	}
	slices.SortStableFunc(a.requests, func(x, y *request) int { return x.RequestReceivedTimestamp.Compare(y.RequestReceivedTimestamp) })
	books := newLedger(a.byHand)
	for _, r := range a.requests {
		books.enter(r)
	}
	return slices.DeleteFunc(books.findings, func(f Finding) bool { return a.taken[f.id] || !concerns(f) }), err
}
