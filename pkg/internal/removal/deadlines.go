package removal

import "time"

// Deadlines says how long a clean-up waits for each step. Each counts only while a manager runs.
type Deadlines struct {
	// Step is how long a read or write of ours may hang, or keep failing.
	Step time.Duration
	// FirstAnswer is how long a new clean-up waits for the agents before it spends a write on saying so.
	FirstAnswer time.Duration
	// Preview is how long the tool and the agents have to give their lists.
	Preview time.Duration
	// Comparison is how long Argo CD has to compare the old copy with its source.
	Comparison time.Duration
	// ApplicationSet is how long the ApplicationSet has to adopt, and later to delete.
	ApplicationSet time.Duration
	// Abort is how long Ramen is kept waiting for an ApplicationSet controller that says nothing. Our decision then
	// goes, but the Application's name stays taken until that controller is heard from.
	Abort time.Duration
	// Stalled is how long a deletion may take before the status says what it waits for.
	Stalled time.Duration
	// Confirmation is how long the agent has to agree that the old copy is gone.
	Confirmation time.Duration
	// Snapshot is how long a snapshot has to become ready.
	Snapshot time.Duration
}

// DefaultDeadlines gives the defaults of the manager's flags.
func DefaultDeadlines() Deadlines {
	return Deadlines{
		Step:           15 * time.Second,
		FirstAnswer:    5 * time.Second,
		Preview:        30 * time.Second,
		Comparison:     30 * time.Second,
		ApplicationSet: 15 * time.Second,
		Abort:          10 * time.Second,
		Stalled:        30 * time.Second,
		Confirmation:   15 * time.Second,
		Snapshot:       5 * time.Minute,
	}
}
