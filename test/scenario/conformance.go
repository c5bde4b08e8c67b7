package scenario

import (
	"fmt"
	"os"

	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

// NewestRamen gives the real Ramen's version, or else the newer that the stand-in plays.
func (f Fleet) NewestRamen() standin.RamenVersion {
	versions := f.RamenVersions()
	return versions[len(versions)-1]
}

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
		fmt.Printf("%s is left out with %s: %s.\n", f.Name(), variable, reason)
		f.Skipf("%s", reason)
	}
}
