package orders

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// storm is one order amid events that come in any sequence.
type storm struct {
	*rig
	hub    *fakeHub
	random *rand.Rand
	// log holds the events so far.
	log []string

	agentIsDown, hubIsLost, stopping bool
	// primary is set once the VRG is, and promoteIn counts down the agent's requests until it turns so.
	primary   atomic.Bool
	promoteIn atomic.Int64
}

type event struct {
	name   string
	happen func(*storm)
}

var events = []event{
	{"the manager stops the order", func(s *storm) { s.stopping = true }},
	{"the add-on is disabled", func(s *storm) {
		if addOn := s.hub.job.View.AddOn("east"); addOn != nil {
			s.stopping = true
			s.must(s.hub.client.Delete(s.t.Context(), addOn))
		}
	}},
	{"the agent crashes or returns", func(s *storm) {
		if s.agentIsDown = !s.agentIsDown; s.agentIsDown {
			s.crash()
		} else {
			s.boot()
		}
	}},
	{"the hub is lost or returns", func(s *storm) { s.hubIsLost = !s.hubIsLost }},
	{"a kind becomes unreadable", func(s *storm) {
		resources := []string{"ingresses", "customresourcedefinitions", applications, pvcs, vrgs}
		resource := resources[s.random.IntN(len(resources))]
		s.log = append(s.log, resource)
		s.blind(resource)
	}},
	{"all kinds are readable again", func(s *storm) { s.unreadable.Clear() }},
	{"the VRG turns primary", (*storm).turnPrimary},
	{"it will, between two requests", func(s *storm) { s.promoteIn.Store(1 + s.random.Int64N(8)) }},
	{"a second passes", func(s *storm) { s.pass(time.Second) }},
	{"75 s pass", func(s *storm) { s.pass(75 * time.Second) }},
}

func (s *storm) turnPrimary() {
	if !s.primary.Swap(true) {
		s.merge(vrgs, "", "spec: {replicationState: primary}")
	}
}

// serve lets a delete through under a primary VRG only if that turned so while this very request was on its way.
func (s *storm) serve(call request) error {
	if call.verb == "delete" && s.primary.Load() {
		s.t.Errorf("%s is deleted under a primary VRG", call.name)
	}
	if call.name != "" && s.promoteIn.Add(-1) == 0 {
		s.turnPrimary()
	}
	return s.hub.authorize(call)
}

// pass gives the manager, OCM and the agent's session their turns in the span.
func (s *storm) pass(span time.Duration) {
	const turns = 5
	for range turns {
		if s.stopping {
			_ = s.hub.method.Undo(s.t.Context(), s.hub.job)
		} else {
			_, _ = s.hub.method.Progress(s.t.Context(), s.hub.job)
		}
		if s.hub.grant(); !s.hubIsLost {
			s.hub.applyGrant()
		}
		switch {
		case s.agentIsDown:
		case s.hubIsLost || s.hub.job.View.AddOn("east") == nil:
			s.cache.WatchFor(s.executor.Questions())
		default:
			s.hub.talk()
		}
		time.Sleep(span / turns)
		synctest.Wait()
		s.checkSomebodyCanHalt()
	}
}

func (s *storm) checkSomebodyCanHalt() {
	if !s.cascades() {
		return
	}
	switch {
	case s.hub.job.View.AddOn("east") == nil:
		s.t.Fatal("a cascade goes on, and the add-on is gone")
	case s.hub.inventory().Spec.Order == nil:
		s.t.Fatal("a cascade goes on, and the order is gone")
	case !s.hub.lends(request{verb: "patch", resource: applications, name: "shop-east"}):
		s.t.Fatal("a cascade goes on, and the right to halt it is gone")
	}
}

func (s *storm) play() {
	s.onRequest(s.serve)
	s.boot()
	if s.random.IntN(3) == 0 {
		s.promoteIn.Store(1 + s.random.Int64N(30))
	}
	// Most storms find the deletion under way.
	if s.random.IntN(4) > 0 {
		s.pass(time.Second)
	}
	for range 2 + s.random.IntN(6) {
		next := events[s.random.IntN(len(events))]
		s.log = append(s.log, next.name)
		if next.happen(s); s.random.IntN(2) == 0 {
			s.pass(100 * time.Millisecond)
		}
	}
	if s.agentIsDown {
		s.agentIsDown = false
		s.boot()
	}
	s.promoteIn.Store(0)
	s.pass(20 * time.Second)
	if mustHalt := s.primary.Load() || s.stopping && !s.hubIsLost; mustHalt && s.cascades() {
		s.t.Error("the cascade goes on")
	}
}

func TestInAnySequenceOfEventsNoDeleteFollowsAPrimaryVRGAndEveryCascadeCanBeHalted(t *testing.T) {
	deletedIn := 0
	for seed := range uint64(150) {
		inBubble(t, fmt.Sprint("seed ", seed), func(t *testing.T) {
			s := &storm{rig: pullRig(t), random: rand.New(rand.NewPCG(seed, 0))}
			if seed%3 == 0 {
				s.rig = discoveredRig(t, 12)
			}
			s.hub = newFakeHub(s.rig)
			defer func() {
				if t.Failed() {
					t.Log(strings.Join(s.log, "; "))
				}
			}()
			s.play()
			deletedIn += min(len(s.deletions()), 1)
		})
	}
	if deletedIn < 75 {
		t.Errorf("only %d storms met a deletion", deletedIn)
	}
}
