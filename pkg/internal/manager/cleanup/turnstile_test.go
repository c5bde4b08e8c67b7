package cleanup

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub"
)

func TestTheTurnstileLetsFewThroughWakesTheNextAndForgetsTheStuck(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var woken []string
		gate := newTurnstile(2, time.Second, func(r reconcile.Request) { woken = append(woken, r.Name) })
		enter := func(name string) bool { return gate.enter(hub.Request("", name)) }
		if got := []bool{enter("a"), enter("b"), enter("c"), enter("d"), enter("a")}; !slices.Equal(got, []bool{true, true, false, false, true}) {
			t.Fatalf("entered: %v", got)
		}
		gate.leave(hub.Request("", "a"))
		// One that was woken and no longer wants its turn passes it on.
		gate.leave(hub.Request("", "c"))
		if !slices.Equal(woken, []string{"c", "d"}) || !enter("d") || enter("e") {
			t.Fatalf("woken: %v", woken)
		}
		if time.Sleep(time.Second); !enter("e") {
			t.Error("those that are stuck still count")
		}
	})
}
