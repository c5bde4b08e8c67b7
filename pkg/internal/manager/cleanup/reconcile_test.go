package cleanup

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/removal"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

var (
	errRefused = errors.New("admission refuses it")
	defaults   = removal.DefaultDeadlines()

	argoLists, argoFindsSynced = argoCompares("OutOfSync"), argoCompares("Synced")

	manual        = options(func(o *Options) { o.Manual = true })
	byApplication = options(func(o *Options) { o.AlwaysApplication = true })

	vrgTurnsPrimary   = agentSees(func(i *v1alpha1.Inventory) { i.Group.Role = v1alpha1.RolePrimary })
	vrgTurnsSecondary = agentSees(func(i *v1alpha1.Inventory) { i.Group.Role = v1alpha1.RoleSecondary })
	objectIsReplaced  = agentSees(func(i *v1alpha1.Inventory) { i.Objects[0].UID = "second" })

	// Each of these leads to the moment that it names.
	previewing = steps(nothing, agentAnswers)
	previewed  = then(previewing, agentAnswers, argoLists)
	decided    = then(previewed, argoFindsSynced)
	committed  = then(decided, setAdopts)
	cascading  = then(committed, setDeletes)
	cleaned    = then(cascading, cascadeEnds, agentReportsGone)

	cascadingByApplication = then(steps(byApplication), previewed...)
	awaitingApproval       = then(steps(manual), previewed...)
	takenBack              = then(decided, vrgTurnsPrimary)
)

func steps(all ...step) []step               { return all }
func then(first []step, more ...step) []step { return slices.Concat(first, more) }

// outcome is where a story stands. reason is any one of the status's, and an empty phase means that the FailoverCleanup is gone.
type outcome struct {
	phase, reason, inPlace string
	commits                int
}

func (s *story) expect(want outcome) {
	s.t.Helper()
	got, c := outcome{inPlace: s.inPlace(), commits: s.commits}, s.cleanup()
	var status v1alpha1.FailoverCleanupStatus
	if c != nil {
		status = c.Status
		got.phase, got.reason = string(status.Phase), status.Summary
		if want.reason != "" && slices.Contains(strings.Split(got.reason, ","), want.reason) {
			got.reason = want.reason
		}
		if status.ObservedGeneration != c.Generation || meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionComplete) != status.Phase.Finished() {
			s.t.Errorf("the conditions are behind: %+v", status)
		}
	}
	if got != want {
		s.t.Fatalf("got %+v, want %+v\nreasons: %v\nfallback: %s", got, want, status.Reasons, status.Fallback)
	}
}

const everything = "application decision hold"

func TestEachStepLeadsToItsPhase(t *testing.T) {
	addOnGoes := func(s *story) { s.must(s.Delete(s.t.Context(), s.objects().reading().AddOn("east"))) }
	drpcGoes := func(s *story) { s.must(s.Delete(s.t.Context(), get[ramen.DRPC](s, "shop-drpc"))) }
	placementGoes := func(s *story) { s.must(s.Delete(s.t.Context(), get[ocm.Placement](s, "shop-placement"))) }
	liveCopyGoes := func(s *story) { s.must(s.Delete(s.t.Context(), get[argocd.Application](s, "shop-west"))) }
	failback := drpc(func(d *ramen.DRPC) { d.Spec.FailoverCluster = "east" })
	ramenChoosesEast := func(s *story) {
		decision := get[ocm.Decision](s, "shop-placement-decision-1")
		decision.Status.Decisions[0].ClusterName = "east"
		s.must(s.Status().Update(s.t.Context(), decision))
	}
	for name, row := range map[string]struct {
		steps []step
		want  outcome
	}{
		"no answer for a while":              {steps(nothing, after(defaults.FirstAnswer)), outcome{"Waiting", "ClusterUnavailable", "", 0}},
		"an answer starts the preview":       {previewing, outcome{"Previewing", "", "application", 0}},
		"a list with a stale answer":         {then(previewing, argoLists), outcome{"Previewing", "", "application", 0}},
		"two lists start the comparison":     {previewed, outcome{"Adopting", "", "application", 0}},
		"a synced copy gets a decision":      {decided, outcome{"Adopting", "", everything, 0}},
		"adoption withdraws the decision":    {committed, outcome{"Deleting", "", "application", 1}},
		"a cascade's end is not enough":      {then(cascading, cascadeEnds), outcome{"Deleting", "", "", 1}},
		"the agent's word is not enough":     {then(cascading, agentReportsGone), outcome{"Deleting", "", "application", 1}},
		"both make it clean":                 {cleaned, outcome{"Cleaned", "", "", 1}},
		"method Application has no adoption": {cascadingByApplication, outcome{"Deleting", "", "application", 1}},
		"and ends the same way":              {then(cascadingByApplication, cascadeEnds, agentReportsGone), outcome{"Cleaned", "", "", 1}},

		"manual mode asks":              {awaitingApproval, outcome{"NeedsApproval", "ManualMode", "", 0}},
		"an approval previews again":    {then(awaitingApproval, approves), outcome{"Previewing", "ManualMode", "application", 0}},
		"and then deletes":              {then(awaitingApproval, approves, agentAnswers, argoLists, argoFindsSynced, setAdopts), outcome{"Deleting", "ManualMode", "application", 1}},
		"unless an object is another":   {then(awaitingApproval, approves, objectIsReplaced, argoLists), outcome{"NeedsApproval", "ManualMode", "", 0}},
		"report mode stops at the list": {then(steps(options(func(o *Options) { o.ReportOnly = true })), previewed...), outcome{"Ready", "", "", 0}},

		"a primary VRG holds":              {steps(nothing, vrgTurnsPrimary), outcome{"Waiting", "VolumeGroupNotSecondary", "", 0}},
		"until it is secondary":            {steps(nothing, vrgTurnsPrimary, vrgTurnsSecondary), outcome{"Previewing", "", "application", 0}},
		"it ends a preview":                {then(previewing, vrgTurnsPrimary), outcome{"Waiting", "VolumeGroupNotSecondary", "", 0}},
		"it ends a comparison":             {then(previewed, vrgTurnsPrimary), outcome{"Waiting", "VolumeGroupNotSecondary", "", 0}},
		"it stops a cascade":               {then(cascading, vrgTurnsPrimary), outcome{"Waiting", "VolumeGroupNotSecondary", "", 1}},
		"as does a lost live copy":         {then(cascadingByApplication, liveCopyGoes), outcome{"Waiting", "NoLiveCopy", "", 1}},
		"an oversized answer does nothing": {steps(nothing, agentSees(func(i *v1alpha1.Inventory) { i.TooLarge = true })), outcome{"Blocked", "TooLarge", "", 0}},

		"gone by other hands":      {then(previewing, agentReportsGone), outcome{"Withdrawn", "AlreadyGone", "", 0}},
		"the DRPC goes":            {then(previewed, drpcGoes), outcome{"Withdrawn", "MovedOn", "", 0}},
		"the add-on is disabled":   {then(previewed, addOnGoes), outcome{"Withdrawn", "AddOnDisabled", "", 0}},
		"a failback is asked for":  {then(cascading, failback), outcome{"Blocked", "MoveAskedTooSoon", "", 1}},
		"Ramen chooses east again": {then(cascadingByApplication, ramenChoosesEast), outcome{"Withdrawn", "HomeMovingBack", "", 1}},
		"cannot tell is not final": {then(previewed, placementGoes), outcome{"Waiting", "WorkloadUnknown", "", 0}},
		"deleted in a preview":     {then(previewing, cleanupIsDeleted), outcome{}},
		"deleted in a cascade":     {then(cascading, cleanupIsDeleted), outcome{commits: 1}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newStory(t)
			s.play(row.steps...)
			s.expect(row.want)
		})
	}
}

func TestEachDeadlinePassesOnTimeAndNoSooner(t *testing.T) {
	argoListsASecret := func(s *story) {
		argoLists(s)
		edit(s, s.application(), func(app *argocd.Application) {
			app.Status.Resources = append(app.Status.Resources, argocd.ResourceStatus{Ref: v1alpha1.Resource{Kind: "Secret", Namespace: "shop", Name: "key"}})
		})
	}
	again := func(inPlace string) outcome { return outcome{"Previewing", "", inPlace, 0} }
	for name, row := range map[string]struct {
		steps         []step
		limit         time.Duration
		before, after outcome
		fallback      string
	}{
		"Argo CD gives no list":    {then(previewing, agentAnswers), 30 * time.Second, again("application"), outcome{"Waiting", "PreviewFailed", "", 0}, ""},
		"the agent confirms none":  {then(previewing, argoLists), 30 * time.Second, again("application"), outcome{"Waiting", "PreviewFailed", "", 0}, ""},
		"Argo CD does not compare": {previewed, 30 * time.Second, outcome{"Adopting", "", "application", 0}, again("application"), "could not compare"},
		"the set does not adopt":   {decided, 15 * time.Second, outcome{"Adopting", "", everything, 0}, again(everything), "did not adopt"},
		"the set does not delete": {committed, 15 * time.Second, outcome{"Deleting", "", "application", 1},
			outcome{"Previewing", "", "application", 1}, "did not delete"},
		"a cascade is slow": {cascading, 30 * time.Second, outcome{"Deleting", "", "application", 1}, outcome{"Deleting", "DeletionStalled", "application", 1}, ""},
		"the agent still sees it": {then(cascading, cascadeEnds), 15 * time.Second, outcome{"Deleting", "", "", 1},
			outcome{"Previewing", "", "application", 1}, ""},
		"our decision is refused": {then(previewed, refuse("create PlacementDecision"), argoFindsSynced), 15 * time.Second,
			outcome{"Adopting", "", "application hold", 0}, again("application"), "admission refuses"},
		"its status is refused": {then(previewed, refuse("status PlacementDecision"), argoFindsSynced), 15 * time.Second,
			outcome{"Adopting", "", everything, 0}, again("application"), "admission refuses"},
		"the preview is refused": {then(steps(refuse("create Application")), previewing...), 15 * time.Second, again(""), outcome{"Waiting", "StepFailed", "", 0}, ""},
		"the inventory is refused": {steps(refuse("create WorkloadInventory")), 15 * time.Second,
			outcome{"Waiting", "ClusterUnavailable", "", 0}, outcome{"Waiting", "StepFailed", "", 0}, ""},
		"a reason that only Argo CD sees is looked at again": {then(previewing, agentAnswers, argoListsASecret), lookAgain,
			outcome{"NeedsApproval", "NotInLiveCopy", "", 0}, again("application"), ""},
		"a record that deleted nothing expires": {then(previewing, agentReportsGone), 7 * day, outcome{"Withdrawn", "AlreadyGone", "", 0}, outcome{}, ""},
		"one that deleted is kept for longer":   {cleaned, 90 * day, outcome{"Cleaned", "", "", 1}, outcome{commits: 1}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newStory(t)
			s.play(row.steps...)
			s.wait(row.limit - time.Second)
			s.expect(row.before)
			s.wait(time.Second + retrySoon)
			s.expect(row.after)
			if c := s.cleanup(); c != nil && (!strings.Contains(c.Status.Fallback, row.fallback) || row.fallback == "" && c.Status.Fallback != "") {
				t.Errorf("the fallback is %q, want %q", c.Status.Fallback, row.fallback)
			}
		})
	}
}

func TestNoDeadlineCountsTheTimeWithoutAManager(t *testing.T) {
	s := newStory(t)
	s.play(decided...)
	s.clock.SetTime(s.clock.Now().Add(time.Hour))
	s.play(managerRestarts, setAdopts)
	s.expect(outcome{"Deleting", "", "application", 1})
}

func TestAFailedStepFreesItsTurns(t *testing.T) {
	for failed, story := range map[string][]step{
		"the preview":  then(steps(refuse("create Application")), previewing...),
		"the decision": then(previewed, refuse("create PlacementDecision"), argoFindsSynced),
	} {
		s := newStory(t)
		s.play(story...)
		turns := s.manager.turns
		for name, gate := range map[string]*turnstile{"previews": turns.previews, "starts": turns.starts, "decisions": turns.decisions} {
			if len(gate.inside) > 0 {
				t.Errorf("%s failed, and it keeps a turn among the %s", failed, name)
			}
		}
	}
}

func TestAFailedStepIsToldAndTriedAgain(t *testing.T) {
	s := newStory(t)
	s.play(then(steps(refuse("create Application")), previewing...)...)
	if s.wait(20 * time.Second); !s.isStalled() || !s.announced("StepFailed") {
		t.Error("nobody is told")
	}
	refuse()(s)
	s.wait(lookAgain / 8)
	s.expect(outcome{"Previewing", "", "application", 0})
}

func TestAnAbortDeletesNothingWhateverTheApplicationSetDoes(t *testing.T) {
	aborting, rests := outcome{"Adopting", "", everything, 0}, outcome{"Waiting", "VolumeGroupNotSecondary", "", 0}
	nameTaken := outcome{"Adopting", "", "application", 0}
	for name, row := range map[string]struct {
		steps []step
		want  outcome
	}{
		"the decision stays until the set has seen us": {then(takenBack, after(9*time.Second)), aborting},
		"a late adoption is taken back too":            {then(takenBack, after(9*time.Second), setAdopts, after(4*time.Second)), aborting},
		"its refusal frees Ramen":                      {then(takenBack, setRefuses, after(time.Second)), nameTaken},
		"and its next pass the name":                   {then(takenBack, setRefuses, after(time.Second), setPasses), rests},
		"its silence frees Ramen":                      {then(takenBack, after(14*time.Second)), nameTaken},
		"but never the name":                           {then(takenBack, after(10*time.Minute)), outcome{"Waiting", "StepFailed", "application", 0}},
		"until it runs again":                          {then(takenBack, after(10*time.Minute), setPasses, after(lookAgain)), rests},
		"a new manager goes on with it":                {then(takenBack, managerRestarts, setRefuses, after(time.Second), managerRestarts, setPasses), rests},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newStory(t)
			s.play(row.steps...)
			s.expect(row.want)
			if app := s.application(); app != nil && len(app.Finalizers) > 0 {
				t.Errorf("the Application is left with %v", app.Finalizers)
			}
		})
	}
}

func TestTheCommitIsJudgedOnFreshReads(t *testing.T) {
	s := newStory(t)
	s.play(decided...)
	setAdopts(s)
	s.stale = s.objects()
	vrgTurnsPrimary(s)
	s.reconcile()
	if history := s.cleanup().Status.History; s.commits > 0 || len(history) > 0 {
		t.Errorf("%d deletions began on the cache's word, and the record is %v", s.commits, history)
	}
}

func TestASecondDeletionLeavesTheFirstOnRecord(t *testing.T) {
	s := newStory(t)
	first := s.oldCopy.Objects[0].UID
	s.play(then(cascadingByApplication, cascadeEnds, objectIsReplaced)...)
	s.wait(defaults.Confirmation)
	s.play(agentAnswers, argoLists, cascadeEnds, agentReportsGone)
	s.expect(outcome{"Cleaned", "", "", 2})
	if history := s.cleanup().Status.History; len(history) != 2 || history[0].Objects[0].UID != first || history[1].Objects[0].UID != "second" {
		t.Errorf("the history is %+v", history)
	}
}

func TestNothingIsDeletedWhileTheRecordCannotBeWritten(t *testing.T) {
	s := newStory(t)
	s.play(then(decided, refuse("status FailoverCleanup"), setAdopts)...)
	s.wait(time.Minute)
	if s.commits > 0 {
		t.Error("a deletion began")
	}
}

func TestACleanUpThatRestsWritesNothing(t *testing.T) {
	s := newStory(t)
	s.play(nothing, vrgTurnsPrimary)
	before := s.writes
	if s.wait(10 * time.Minute); s.writes != before || s.due.IsZero() {
		t.Errorf("it made %d writes, and looks again at %v", s.writes-before, s.due)
	}
}

func TestACleanUpOfTheFirstReleaseGetsItsKind(t *testing.T) {
	s := newStory(t)
	edit(s, s.cleanup(), func(c *v1alpha1.FailoverCleanup) { c.Spec.Kind = "" })
	if s.play(cleaned...); s.cleanup().Spec.Kind != v1alpha1.KindApplicationSet {
		t.Errorf("its kind is %q", s.cleanup().Spec.Kind)
	}
	s.expect(outcome{"Cleaned", "", "", 1})
}
