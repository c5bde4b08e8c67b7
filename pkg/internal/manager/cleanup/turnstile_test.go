package cleanup

import (
	"slices"
	"testing"
	"time"

	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestATurnstileLetsAFewThroughAndWakesTheNext(t *testing.T) {
	var woken []string
	now := clocktesting.NewFakePassiveClock(time.Now())
	gate := newTurnstile(now, 2, time.Minute, func(who client.ObjectKey) { woken = append(woken, who.Name) })
	enter := func(name string) bool { return gate.enter(client.ObjectKey{Name: name}) }
	if !enter("a") || !enter("b") || enter("c") || enter("d") || !enter("a") {
		t.Fatal("it did not let just the first two in")
	}
	if gate.leave(client.ObjectKey{Name: "a"}); !slices.Equal(woken, []string{"c"}) || !enter("c") || enter("d") {
		t.Fatalf("one left, and it woke %v", woken)
	}
	if now.SetTime(now.Now().Add(time.Minute)); !enter("d") {
		t.Error("those that are stuck still count")
	}
}
