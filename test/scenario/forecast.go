package scenario

import (
	"encoding/json"
	"slices"
	"sync"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
)

// Forecast is what the command check says of one workload.
type Forecast struct {
	DRPlacementControl string
	Kind               v1alpha1.WorkloadKind
	Verdict            v1alpha1.Phase
	Reasons            []v1alpha1.Reason
	// Warnings are those about the fleet.
	Warnings []string
}

// Forecast waits until AllAreProtected, when check is run once for all who share the disaster.
func (w *Workload) Forecast() Forecast {
	w.Helper()
	w.Until(AllAreProtected)
	stage := w.seat.stage
	stage.mutex.Lock()
	if stage.forecast == nil {
		stage.forecast = sync.OnceValue(func() Output {
			return w.Command("", "check", "-o", "json", "--hub", "context:hub", "--cluster", "east=context:east", "--cluster", "west=context:west")
		})
	}
	check := stage.forecast
	stage.mutex.Unlock()

	var result struct {
		Workloads []Forecast
		Warnings  []string
	}
	out := check()
	w.Must(Want(json.Unmarshal([]byte(out.Stdout), &result) == nil, "check said %+v", out))
	at := slices.IndexFunc(result.Workloads, func(f Forecast) bool { return f.DRPlacementControl == w.HubNamespace()+"/"+w.Name })
	w.Must(Want(at >= 0, "check said nothing of %s: %+v", w.Name, out))
	result.Workloads[at].Warnings = result.Warnings
	return result.Workloads[at]
}

// ReasonNames gives the sorted names of the reasons, without the notes.
func ReasonNames(reasons []v1alpha1.Reason) (names []string) {
	for _, reason := range reasons {
		if reason.Verdict != "" {
			names = append(names, reason.Reason)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Names gives the sorted names of the foreseen reasons.
func (f Forecast) Names() (names []string) {
	for _, reason := range f.Reasons {
		names = append(names, reason.Reason)
	}
	slices.Sort(names)
	return names
}
