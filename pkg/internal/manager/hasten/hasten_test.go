package hasten

import (
	"testing"
	"time"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

type variant struct {
	name   string
	move   func(*testing.T) *fleet
	change func(*fleet)
}

func edited(pairs ...string) func(*fleet) { return func(f *fleet) { f.edit(pairs...) } }
func with(object string) func(*fleet)     { return func(f *fleet) { f.cached += "\n---\n" + object } }
func annotated(key, value string) func(*fleet) {
	return func(f *fleet) { f.annotateDRPC(key, value) }
}

// expect lets each variant rest for a minute, which outlasts every delay before a first nudge.
func expect(t *testing.T, kind string, isRight func(patches int) bool, variants ...variant) {
	for _, v := range variants {
		t.Run(v.name, func(t *testing.T) {
			f := v.move(t)
			if v.change(f); !isRight(f.rest(time.Minute).patches[kind]) {
				t.Errorf("the patches are %v", f.patches)
			}
		})
	}
}

func never(patches int) bool { return patches == 0 }
func once(patches int) bool  { return patches == 1 }

func underAPrimaryVRG(f *fleet) { f.atOld, f.inWork = "Running,VRG:Primary", vrg(ramenv1.Primary) }

// fromALostCluster needs no agent's word for a refresh, and so no record of the move.
func fromALostCluster(t *testing.T) *fleet {
	f := failingOver(t)
	underAPrimaryVRG(f)
	f.leaseAge = 3 * time.Minute
	return f
}

func TestAnApplicationSetIsRefreshedOnceWhenRamenHasLetGo(t *testing.T) {
	expect(t, "ApplicationSet", once,
		variant{"a failover", failingOver, func(*fleet) {}},
		variant{"a relocation's final sync", relocating, func(*fleet) {}},
		variant{"a relocation's demotion", relocating, func(f *fleet) { f.inWork = vrg(ramenv1.Secondary) }},
		variant{"a cluster that is away", fromALostCluster, func(*fleet) {}},
		variant{"no agent, and a view of the demotion", failingOver, func(f *fleet) { f.atOld, f.inView = "", vrg(ramenv1.Secondary) }},
		variant{"manual mode with the explicit flag", failingOver, func(f *fleet) { f.Manual, f.Insist = true, true }},
	)
}

func TestNoRefreshDeletesWhileAnyConditionIsUnmet(t *testing.T) {
	expect(t, "ApplicationSet", never,
		variant{"an empty decision with no relocation", relocating, edited("  action: Relocate\n", "", "phase: Relocating", "phase: Deployed")},
		variant{"an empty decision in a failover", failingOver, edited(decided, "decisions: []")},
		variant{"an empty decision before Ramen's order to stop", relocating, underAPrimaryVRG},
		variant{"an empty decision after a relocation", relocating, edited("phase: Relocating", "phase: Relocated")},
		variant{"a restored hub, whose DRPC has no status", relocating, edited("phase: Relocating", "phase: ''")},
		variant{"a status about an earlier action", relocating, edited("  generation: 2", "  generation: 3")},
		variant{"a failover that Ramen has not begun", failingOver, edited("  generation: 2", "  generation: 3")},
		variant{"a decision that retains the old cluster", failingOver, edited(decided, decided+"\n  - {clusterName: east, reason: RetainedForFailover}")},
		variant{"a paused DRPC", failingOver, edited("progression: Cleaning Up", "progression: Paused")},
		variant{"a deleted DRPC", fromALostCluster, edited("  name: shop-drpc\n", "  name: shop-drpc\n  deletionTimestamp: '2026-03-01T11:00:00Z'\n")},
		variant{"a test failover", fromALostCluster, edited("  action: Failover\n", "  action: Failover\n  dryRun: true\n")},
		variant{"a test failover being reverted", failingOver, annotated("drplacementcontrol.ramendr.openshift.io/test-failover-dryrun", "true")},
		variant{"a shared Placement", failingOver, with(`{apiVersion: ramendr.openshift.io/v1alpha1, kind: DRPlacementControl,
  metadata: {name: other, namespace: openshift-gitops}, spec: {placementRef: {kind: Placement, name: shop-placement}}}`)},
		variant{"a Placement that OCM schedules", failingOver, edited("experimental-scheduling-disable", "other")},
		variant{"a second decision", failingOver, with(`{apiVersion: cluster.open-cluster-management.io/v1beta1, kind: PlacementDecision,
  metadata: {name: shop-placement-decision-2, namespace: openshift-gitops, labels: {cluster.open-cluster-management.io/placement: shop-placement}}}`)},
		variant{"a second generator", failingOver, edited("  template:\n", "  - list: {elements: []}\n  template:\n")},
		variant{"another Application that would go", failingOver, with(`{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: shop-north, namespace: openshift-gitops,
  ownerReferences: [{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, controller: true, name: shop, uid: c6cbcd55-85f3-586b-a779-56b0875964c0}]}}`)},
		variant{"two hubs", failingOver, with(`{apiVersion: cluster.open-cluster-management.io/v1beta1, kind: BackupSchedule, metadata: {name: b, namespace: backup}, status: {phase: BackupCollision}}`)},
		variant{"the skip annotation", failingOver, annotated(v1alpha1.SkipAnnotation, "true")},
		variant{"manual mode", failingOver, func(f *fleet) { f.Manual = true }},
		variant{"manual mode on the DRPC", failingOver, annotated(v1alpha1.ModeAnnotation, "manual")},
		variant{"refreshes turned off", failingOver, func(f *fleet) { f.Refresh = false }},
		variant{"a live cluster whose VRG is primary", failingOver, func(f *fleet) { f.atOld = "Running,VRG:Primary" }},
		variant{"a demotion that Ramen has not seen", failingOver, func(f *fleet) { f.atOld = "Running,VRG:Demoting" }},
		variant{"a work that makes it primary again", failingOver, func(f *fleet) { f.inWork = vrg(ramenv1.Primary) }},
		variant{"no agent, and no view", failingOver, func(f *fleet) { f.atOld = "" }},
		variant{"snapshots that are still to be taken", failingOver, func(f *fleet) { f.KeepData = time.Hour }},
		variant{"a cache that lags behind the call-off", relocating, func(f *fleet) {
			stale := f.cached
			f.edit("decisions: []", "decisions: [{clusterName: east}]")
			f.cached, f.fresh = stale, f.cached
		}},
	)
}

func TestNoViewIsNudgedWhereItMustNotOrCannotHelp(t *testing.T) {
	expect(t, ocm.ViewKind.Kind, func(patches int) bool { return patches > 0 }, variant{"a relocation", relocating, func(*fleet) {}})
	expect(t, ocm.ViewKind.Kind, once, variant{"a VRG that waits for its pods", failingOver, func(*fleet) {}})
	expect(t, ocm.ViewKind.Kind, never,
		variant{"a failover whose demotion has not arrived", failingOver, underAPrimaryVRG},
		variant{"clusters that are not Available", relocating, edited("ManagedClusterConditionAvailable, status: 'True'", "ManagedClusterConditionAvailable, status: Unknown")},
		variant{"a move that has ended", failingOver, edited("progression: Cleaning Up", "progression: Completed", "PeerReady, status: 'False'", "PeerReady, status: 'True'")},
		variant{"the skip annotation", relocating, annotated(v1alpha1.SkipAnnotation, "true")},
		variant{"snapshots that are still to be taken", failingOver, func(f *fleet) { f.KeepData = time.Hour }},
	)
}

func TestTheOldVRGIsWokenOnlyOnceItsPodsHaveGoneAndRamenAsksForTheDemotion(t *testing.T) {
	f := failingOver(t)
	f.atOld = "Stopped,VRG:Secondary"
	work, err := hub.Fetch[ocm.Work](t.Context(), f.rest(time.Minute).api, "east", ramen.WorkOf(vrgKey))
	if woken := ramen.VRGIn(work); err != nil || woken.Annotations[nudgeAnnotation] == "" || !ramen.IsAskedToDemote(woken) {
		t.Errorf("the work has %+v (%v)", woken, err)
	}
	expect(t, "ManifestWork", never,
		variant{"a pod that runs", failingOver, func(*fleet) {}},
		variant{"a VRG that has let go", failingOver, func(f *fleet) { f.atOld = "Stopped,VRG:Demoted" }},
		variant{"a work that makes it primary again", failingOver, func(f *fleet) { f.atOld, f.inWork = "Stopped,VRG:Secondary", vrg(ramenv1.Primary) }},
	)
}

func TestAFailoverIsNotHastenedPastTheCleanUpOfItsLeftPVCs(t *testing.T) {
	for kind, word := range map[string]string{"ManifestWork": "Stopped,VRG:Secondary,PVCsLeft", ocm.ViewKind.Kind: "Stopped,VRG:Demoted,PVCsLeft"} {
		patchesIn := func(move func(*testing.T) *fleet, span time.Duration) int {
			f := move(t)
			f.atOld, f.inWork = word, vrg(ramenv1.Secondary)
			return f.rest(span).patches[kind]
		}
		early, late, inRelocation := patchesIn(failingOver, cleanupPatience), patchesIn(failingOver, time.Minute), patchesIn(relocating, cleanupPatience)
		if early > 0 || late == 0 || inRelocation == 0 {
			t.Errorf("at %s, the %s got %d patches at first, %d in a minute, and %d in a relocation", word, kind, early, late, inRelocation)
		}
	}
}

func TestRamensHubIsWokenThroughTheHomesWorkOnceTheOldVRGHasGone(t *testing.T) {
	withNoOldVRG := func(t *testing.T) *fleet {
		f := failingOver(t)
		f.atOld, f.inWork, f.inHomesWork = "Stopped", nil, vrg(ramenv1.Primary)
		return f
	}
	work, err := hub.Fetch[ocm.Work](t.Context(), withNoOldVRG(t).rest(time.Minute).api, "west", ramen.WorkOf(vrgKey))
	if woken := ramen.VRGIn(work); err != nil || woken.Annotations[nudgeAnnotation] == "" || ramen.IsAskedToStop(woken) {
		t.Errorf("the home's work has %+v (%v)", woken, err)
	}
	if patches := withNoOldVRG(t).rest(hubPatience).patches; patches["ManifestWork"] > 0 {
		t.Errorf("before Ramen has had its time, the patches are %v", patches)
	}
	expect(t, "ManifestWork", never,
		variant{"an old VRG that is still there", withNoOldVRG, func(f *fleet) { f.atOld = "Stopped,VRG:Demoted" }},
		variant{"no agent", withNoOldVRG, func(f *fleet) { f.atOld = "" }},
		variant{"a home that Ramen is demoting", withNoOldVRG, func(f *fleet) { f.inHomesWork = vrg(ramenv1.Secondary) }},
	)
}

func TestAMoveThatRestsCostsNoWriteAfterItsFirstMinutes(t *testing.T) {
	for _, word := range []string{"Running,VRG:FinalSync", "Stopped,VRG:Secondary", "Stopped,VRG:Demoted"} {
		writesIn := func(span time.Duration) (writes int) {
			f := relocating(t)
			f.atOld, f.inWork = word, vrg(ramenv1.Secondary)
			for _, count := range f.rest(span).patches {
				writes += count
			}
			return writes
		}
		if early, whole := writesIn(5*time.Minute), writesIn(time.Hour); early < 10 || whole != early || whole > 40 {
			t.Errorf("at %s, five minutes cost %d writes, and an hour %d", word, early, whole)
		}
	}
}

func TestNudgesLeaveTheViewControllerRoomForItsOwnPolls(t *testing.T) {
	for _, views := range []int{1, 100, 1000} {
		var b budgets
		var last time.Time
		const nudges = 1000
		now := time.Unix(1e9, 0)
		for range nudges {
			last = b.reserve("east", views, now)
		}
		rate, ownPolls := (nudges-nudgeBurst)/last.Sub(now).Seconds(), float64(views)/ocm.ViewInterval.Seconds()
		if rate*writesPerNudge > max(ocm.ViewWritesPerSecond-ownPolls, minNudgeRate*writesPerNudge)+0.001 || b.reserve("west", views, now).After(now) {
			t.Errorf("with %d views, east gets %.2f nudges a second, or west waits for those", views, rate)
		}
	}
}
