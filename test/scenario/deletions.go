package scenario

import (
	"strings"

	"github.com/failover-cleanup/failover-cleanup/test/audit"
)

// AuditDeletions fails the scenario for each deletion, of any workload's, that nothing accounts for.
func (f Fleet) AuditDeletions() {
	f.Helper()
	f.report(func(audit.Finding) bool { return true })
}

// auditOwnDeletions is for a workload among others. What no workload takes for its own is found when the run ends.
func (w *Workload) auditOwnDeletions() {
	w.Helper()
	w.report(func(finding audit.Finding) bool {
		return finding.Namespace == w.Namespace || strings.Contains(finding.Namespace+" "+finding.Name+" "+finding.Deployer, w.Name)
	})
}

func (f Fleet) report(concerns func(audit.Finding) bool) {
	f.Helper()
	findings, err := f.Audit.Take(concerns)
	if err != nil {
		f.Errorf("deletion audit: %v", err)
	}
	for _, finding := range findings {
		f.Errorf("%s", finding)
	}
}
