package orders

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestNoDeleteFollowsTheOneThatWasOnItsWay(t *testing.T) {
	for name, row := range map[string]struct {
		happen func(*rig)
		says   string
	}{
		"the VRG turns primary": {(*rig).promote, "ledger-drpc is not secondary"},
		"it does so, and no watch tells": {func(r *rig) {
			r.muteWatches()
			r.promote()
			time.AfterFunc(time.Second, func() { r.endWatches(vrgs) })
		}, "ledger-drpc is not secondary"},
		"another VRG takes the PVCs": {func(r *rig) {
			r.add(otherPrimaryVRG)
			time.Sleep(time.Millisecond)
		}, "ops/other is not secondary"},
		"the order is taken back": {func(r *rig) { r.executor.Take(nil, false) }, "took the order back"},
		"the add-on is disabled":  {func(r *rig) { r.executor.Take([]Assignment{r.assignment}, true) }, "took the order back"},
	} {
		inBubble(t, name, func(t *testing.T) {
			r := discoveredRig(t, 200)
			r.onRequest(func(call request) error {
				if call.verb == "delete" && call.name == "pvc-1" {
					row.happen(r)
				}
				return nil
			})
			r.run().expect(stopped, row.says, "ledger", "ledger-data", "pvc-0", "pvc-1")
		})
	}
}

func TestACascadeIsHaltedWhateverTheAgentCannotRead(t *testing.T) {
	for _, unreadable := range []string{"nothing", "ingresses", "customresourcedefinitions", applications, pvcs} {
		for says, happen := range map[string]func(*rig){
			"is not secondary":    (*rig).promote,
			"took the order back": func(r *rig) { r.amend(stop) },
		} {
			inBubble(t, unreadable+", "+says, func(t *testing.T) {
				r := pullRig(t).run()
				r.blind(unreadable)
				if r.expect(started, "", "shop-east"); !r.cascades() {
					t.Fatal("it halts for no reason")
				}
				happen(r)
				r.expectHalted(says)
			})
		}
	}
}

func TestACascadeIsHaltedWhenItsVRGCannotBeRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := pullRig(t).run()
		r.blind(vrgs)
		r.expectHalted("cannot tell whether the VRG is still secondary")
	})
}

func TestACascadeIsHaltedByAGuardThatAppearsOnTheWay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := pullRig(t).run()
		r.merge(pvcs, "shop-data", confirm)
		r.expectHalted("now marked Delete=confirm")
	})
}

func TestAStopThatCrossesTheDeleteHaltsWhatTheCacheDoesNotShowYet(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := pullRig(t)
		r.onRequest(func(call request) error {
			if call.verb == "delete" {
				r.muteWatches()
				r.executor.Take(nil, false)
			}
			return nil
		})
		r.run().expectHalted("took the order back")
	})
}

func TestAHaltThatFailsIsTriedAgainEvenIfItsCauseHasPassed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := pullRig(t).run()
		r.onRequest(func(call request) error {
			if call.verb == "patch" {
				return errForbidden
			}
			return nil
		})
		r.promote()
		r.expect(started, "halting the deletion of Application openshift-gitops/shop-east", "shop-east")
		r.patchVRG("spec: {replicationState: secondary}")
		r.before.Store(nil)
		r.expectHalted("is not secondary")
	})
}

func TestAnAgentThatRestartsWithNoHubStillHaltsItsCascade(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := pullRig(t).run()
		r.crash()
		r.boot()
		if time.Sleep(time.Minute); !r.cascades() {
			t.Fatal("it halts for no reason")
		}
		r.promote()
		r.expectHalted("is not secondary")
		if left := r.get("configmaps", journalName); strings.Contains(fmt.Sprint(left), "shop-east") || len(left.GetOwnerReferences()) == 0 {
			t.Errorf("the journal is left as %v", left)
		}
	})
}

func TestNoCascadeBeginsThatIsNotInTheJournal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := pullRig(t)
		r.onRequest(func(call request) error {
			if call.verb == "post" {
				return errForbidden
			}
			return nil
		})
		r.run().expect(pending, "writing ConfigMap agent/"+journalName)
	})
}
