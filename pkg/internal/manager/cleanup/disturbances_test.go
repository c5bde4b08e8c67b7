package cleanup

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

var optsOut = drpc(func(d *ramen.DRPC) { metav1.SetMetaDataAnnotation(&d.ObjectMeta, v1alpha1.SkipAnnotation, "true") })

func (f *fleet) ramensDecision() *ocm.Decision {
	return kube.Filter(f.decisions(), func(d *ocm.Decision) bool { return !isOurs(d) })[0].DeepCopy()
}

func failsBack(f *fleet) {
	f.homeMoves = true
	drpc(func(d *ramen.DRPC) { d.Spec.FailoverCluster, d.Generation = "east", d.Generation+1 })(f.story)
	decision := f.ramensDecision()
	decision.Status.Decisions[0].ClusterName = "east"
	f.must(f.Status().Update(f.t.Context(), decision))
}

// stops are the disturbances after which whatever is left of the old copy must stay.
var stops = map[string]func(*fleet){
	"a failback":             failsBack,
	"an opt-out":             func(f *fleet) { optsOut(f.story) },
	"a primary VRG":          func(f *fleet) { vrgTurnsPrimary(f.story) },
	"a deleted DRPC":         func(f *fleet) { f.must(f.Delete(f.t.Context(), f.drpc())) },
	"a deleted DRPolicy":     func(f *fleet) { f.must(f.Delete(f.t.Context(), f.objects().reading().Policy("regional").DeepCopy())) },
	"a disabled add-on":      func(f *fleet) { f.must(f.Delete(f.t.Context(), f.objects().reading().AddOn("east").DeepCopy())) },
	"a deleted clean-up":     func(f *fleet) { cleanupIsDeleted(f.story) },
	"one deleted with force": cleanupIsForcedOut,
}

func cleanupIsForcedOut(f *fleet) {
	edit(f.story, f.cleanup(), func(c *v1alpha1.FailoverCleanup) { c.Finalizers = nil })
	cleanupIsDeleted(f.story)
}

// atEachMoment runs a test once for each moment of a flow before the old copy is gone. The test says what happens then.
func (fl flow) atEachMoment(t *testing.T, name string, test func(t *testing.T, start func(*testing.T, func(*fleet)) *fleet)) {
	var phases []v1alpha1.Phase
	undisturbed := fl.start(t)
	undisturbed.moment = func() {
		if !undisturbed.deleted {
			phases = append(phases, undisturbed.cleanup().Status.Phase)
		}
	}
	fl.finish(undisturbed)
	for at, phase := range phases {
		t.Run(fmt.Sprintf("%s at moment %d, in phase %q", name, at, phase), func(t *testing.T) {
			test(t, func(t *testing.T, happen func(*fleet)) *fleet {
				f, count := fl.start(t), 0
				f.moment = func() {
					if count++; count == at+1 {
						happen(f)
					}
				}
				return f
			})
		})
	}
}

func TestAStopAtAnyMomentSparesTheOldCopyAndLeavesNothing(t *testing.T) {
	forEach(t, deletingFlows, func(t *testing.T, fl flow) {
		for name, stop := range stops {
			fl.atEachMoment(t, name, func(t *testing.T, start func(*testing.T, func(*fleet)) *fleet) {
				f := start(t, stop)
				f.run(longEnough)
				f.checkSpared()
			})
		}
	})
}

func TestAnUninstallAtAnyMomentSparesTheOldCopyAndLeavesNothing(t *testing.T) {
	forEach(t, deletingFlows, func(t *testing.T, fl flow) {
		fl.atEachMoment(t, "an uninstall", func(t *testing.T, start func(*testing.T, func(*fleet)) *fleet) {
			synctest.Test(t, func(t *testing.T) {
				f := start(t, func(f *fleet) { f.crashed, f.uninstalled = true, true })
				for f.managerReacts(); !f.uninstalled; f.managerReacts() {
					f.someoneActs()
				}
				f.must(f.uninstall())
				f.run(longEnough)
				f.checkSpared()
				if len(f.cleanup().Finalizers) > 0 {
					t.Error("the FailoverCleanup keeps its finalizer")
				}
			})
		})
	})
}

// uninstall must run in a synctest bubble, whose clock it sets to the story's.
func (f *fleet) uninstall() error {
	time.Sleep(time.Until(f.clock.Now()))
	f.uninstalled = true
	done, state := make(chan error, 1), f.objects()
	go func() { done <- UndoAll(f.t.Context(), f, state) }()
	for {
		if synctest.Wait(); len(done) > 0 {
			return <-done
		}
		f.someoneActs()
		time.Sleep(retrySoon)
	}
}

// Without the hold, Argo CD would see our decision alone, and delete the live copy.
func TestRamensDecisionMayBeDeletedAtAnyMoment(t *testing.T) {
	byDecisionFlow.atEachMoment(t, "it goes", func(t *testing.T, start func(*testing.T, func(*fleet)) *fleet) {
		f := start(t, func(f *fleet) { f.must(f.Delete(t.Context(), f.ramensDecision())) })
		if f.run(longEnough); len(f.decisions()) > 0 {
			t.Errorf("decision %s is left", f.decisions()[0].Name)
		}
	})
}

func TestACleanUpGoesOnWhenItsInventoryIsDeletedAtAnyMoment(t *testing.T) {
	forEach(t, deletingFlows, func(t *testing.T, fl flow) {
		fl.atEachMoment(t, "it goes", func(t *testing.T, start func(*testing.T, func(*fleet)) *fleet) {
			fl.finish(start(t, func(f *fleet) {
				if inventory := f.objects().reading().Inventory("east", f.cleanup()); inventory != nil {
					f.must(f.Delete(t.Context(), inventory.DeepCopy()))
				}
			}))
		})
	})
}
