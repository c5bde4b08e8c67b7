package process

import (
	"strconv"
	"testing"
)

func TestNoPortIsTakenFromABlockThatAnotherSandboxHolds(t *testing.T) {
	taken, _ := strconv.Atoi(FreePort())
	// The listener stays, as another process's would.
	first := taken - taken%portsInBlock
	defer func(held interface{ Close() error }) { _ = held.Close() }(reservations[first])
	delete(reservations, first)
	nextPort = first
	if port, _ := strconv.Atoi(FreePort()); port/portsInBlock == first/portsInBlock {
		t.Errorf("port %d is in the block of %d", port, first)
	}
}
