package answers

import (
	"testing"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
)

func TestOnlyAnOrderWithNothingToTellGoesUnanswered(t *testing.T) {
	pending := &v1alpha1.OrderStatus{State: v1alpha1.OrderPending}
	for name, c := range map[string]struct {
		answer   v1alpha1.Inventory
		withheld bool
	}{
		"just taken":      {v1alpha1.Inventory{Order: pending}, true},
		"no order":        {v1alpha1.Inventory{}, false},
		"a blind agent":   {v1alpha1.Inventory{Order: pending, Problem: "blind"}, false},
		"unable to start": {v1alpha1.Inventory{Order: &v1alpha1.OrderStatus{State: v1alpha1.OrderPending, Message: "forbidden"}}, false},
		"stopped":         {v1alpha1.Inventory{Order: &v1alpha1.OrderStatus{State: v1alpha1.OrderStopped}}, false},
	} {
		if isAboutToChange(c.answer) != c.withheld {
			t.Errorf("%s: withheld is not %t", name, c.withheld)
		}
	}
}

func TestOnlyAnAnswerOnWhichADeletionMayStartWaitsForTheVRG(t *testing.T) {
	q := &Question{generation: 2, answered: 1}
	if q.Spec.Probe = 1; !q.awaitsVerdict() {
		t.Error("a preview's answer is not confirmed")
	}
	if q.Spec.Order = (&v1alpha1.Order{}); q.awaitsVerdict() {
		t.Error("the answer to an order waits for a VRG whose status the deletion keeps changing")
	}
}
