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

// leaveOut has `make conformance` print the test's name with the reason. Outside a test it is an error.
func (f Fleet) leaveOut(variable, reason string) {
	f.Helper()
	if os.Getenv(variable) == "" {
		return
	}
	if test, ok := f.T.(interface{ Skipf(string, ...any) }); ok {
		test.Skipf("left out with %s: %s", variable, reason)
	}
	f.Fatalf("this cannot run with %s: %s", variable, reason)
}
