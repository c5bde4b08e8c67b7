package scenario

import "os"

// NeedsRamenStandIn leaves the scenario out when Ramen is real. The reason says what it freezes or fakes.
func (f Fleet) NeedsRamenStandIn(reason string) {
	f.Helper()
	f.leaveOut("RAMEN_ASSETS", reason)
}

// NeedsOCMStandIn leaves the scenario out when OCM is real. The reason says what it freezes or fakes.
func (f Fleet) NeedsOCMStandIn(reason string) {
	f.Helper()
	f.leaveOut("OCM_ASSETS", reason)
}

// leaveOut has `make conformance` print the test's name with the reason.
func (f Fleet) leaveOut(variable, reason string) {
	f.Helper()
	if os.Getenv(variable) != "" {
		f.Skipf("Left out with %s: %s", variable, reason)
	}
}
