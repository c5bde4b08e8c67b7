package cleanup

import (
	"fmt"
	"slices"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// countWrites notes the manager's writes from now on.
func (s *story) countWrites() func(write string) int {
	counts := map[string]int{}
	s.admit = func(write string, o client.Object) error {
		counts[write]++
		return s.watchWrite(write, o)
	}
	return func(write string) int { return counts[write] }
}

func TestACleanUpWritesItsStatusOnlyWhenItHasNews(t *testing.T) {
	for name, row := range map[string]struct {
		steps  []step
		writes int
	}{
		"not while the first answer is due":     {steps(nothing), 0},
		"once for each phase and the cascade":   {cleaned, 5},
		"and one fewer by method Application":   {then(cascadingByApplication, cascadeEnds, agentReportsGone), 4},
		"not while it waits for its turn to go": {slices.Concat(steps(othersAreStarting), previewed), 1},
	} {
		s := newStory(t)
		count := s.countWrites()
		if s.play(row.steps...); count("status FailoverCleanup") != row.writes {
			t.Errorf("%s: it wrote %d times, not %d", name, count("status FailoverCleanup"), row.writes)
		}
	}
}

func othersAreStarting(s *story) {
	for i := range maxStarts {
		s.manager.turns.starts.enter(client.ObjectKey{Name: fmt.Sprint("other-", i)})
	}
}

func TestADeletionWaitsForItsTurnButNotForThoseThatAreStuck(t *testing.T) {
	s := newStory(t)
	s.play(then(steps(othersAreStarting), cascadingByApplication...)...)
	s.expect(outcome{"Previewing", "", "application", 0})
	s.wait(startPatience)
	s.expect(outcome{"Deleting", "", "application", 1})
}

func TestAQuestionIsNotAskedAgainWhileTheCacheMayLag(t *testing.T) {
	s := newStory(t)
	count := s.countWrites()
	s.stale = s.objects()
	if s.play(nothing, nothing); count("create WorkloadInventory") != 1 {
		t.Errorf("it was asked %d times at once", count("create WorkloadInventory"))
	}
	if s.wait(cacheLag); count("create WorkloadInventory") != 2 {
		t.Errorf("an inventory that stays away was asked for %d times", count("create WorkloadInventory"))
	}
}
