package cleanup

import (
	"fmt"
	"slices"
	"testing"
	"time"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/readiness"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/lists"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

func TestARelocationThatIsCalledOffNamesTheTerminatingPVCsOnlyIfThereAreAny(t *testing.T) {
	for name, callOff := range map[string]func(*fleet){
		"set back": func(f *fleet) {
			drpc(func(d *ramen.DRPC) { d.Spec.PreferredCluster, d.Generation = "east", d.Generation+1 })(f.story)
		},
		"deleted": stops["a deleted DRPC"],
	} {
		for _, hasBegun := range []bool{false, true} {
			t.Run(fmt.Sprint(name, ", begun: ", hasBegun), func(t *testing.T) {
				f := relocationFlow.start(t)
				f.cascadeIsSlow, f.grantIsLate = true, !hasBegun
				if f.run(time.Second); hasBegun {
					pvc := &f.oldCopy.Objects[slices.IndexFunc(f.oldCopy.Objects, lists.IsPVC)]
					pvc.Marks = append(pvc.Marks, v1alpha1.MarkTerminating)
				}
				callOff(f)
				f.grantIsLate = false
				f.run(longEnough)
				if f.checkSpared(); readiness.IsCalledOff(f.cleanup()) != hasBegun {
					t.Fatalf("it says %+v", f.cleanup().Status.Reasons)
				}
				if hasBegun {
					f.expectReason(judge.RelocationCalledOff, "PersistentVolumeClaim shop/shop-data is terminating")
				}
			})
		}
	}
}

func TestARelocationThatOutrunsItsCleanUpIsNotCalledOff(t *testing.T) {
	f := relocationFlow.start(t)
	f.cascadeIsSlow = true
	f.run(time.Second)
	drpc(func(d *ramen.DRPC) { metav1.SetMetaDataAnnotation(&d.ObjectMeta, v1alpha1.SkipAnnotation, "true") })(f.story)
	f.run(time.Second)
	f.oldCopy.Objects, f.oldCopy.Deployer = nil, nil
	agentReportsGone(f.story)
	f.run(longEnough)
	if cleanup := f.cleanup(); !cleanup.Status.Phase.Finished() || readiness.IsCalledOff(cleanup) {
		t.Fatalf("it is %s, and says %+v", cleanup.Status.Phase, cleanup.Status.Reasons)
	}
}

func TestADiscoveredRelocationEndsOnlyWhenItsPodOwnersAreBack(t *testing.T) {
	for name, mend := range map[string]func(*fleet, v1alpha1.FoundObject){
		"applied by hand": func(f *fleet, deployment v1alpha1.FoundObject) {
			f.homeCopy.Objects = append(f.homeCopy.Objects, deployment)
		},
		"acknowledged": func(f *fleet, _ v1alpha1.FoundObject) {
			edit(f.story, f.cleanup(), func(c *v1alpha1.FailoverCleanup) {
				c.Annotations = map[string]string{v1alpha1.AcknowledgedAnnotation: "true"}
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t, "discovered-relocation")
			deployment := kube.Filter(f.oldCopy.Objects, lists.Marked(v1alpha1.MarkEvidence))[0]
			f.run(time.Second)
			approves(f.story)
			f.run(time.Hour)
			f.expectReason(awaitingRestore, "Deployment ledger/ledger")

			drpc(func(d *ramen.DRPC) {
				d.Status.Phase, d.Status.Progression = ramenv1.Relocated, ramenv1.ProgressionCompleted
				meta.SetStatusCondition(&d.Status.Conditions, metav1.Condition{Type: ramenv1.ConditionAvailable, Status: metav1.ConditionTrue, ObservedGeneration: d.Generation})
			})(f.story)
			f.run(time.Minute)
			if f.expectReason(judge.NotRestored, "Deployment ledger/ledger"); !f.isStalled() {
				t.Error("it is not Stalled")
			}
			mend(f, deployment)
			f.run(time.Minute)
			f.checkCleaned()
		})
	}
}

func TestAShorterListTakesNoReasonAway(t *testing.T) {
	f := pullFlow.start(t)
	whole := f.oldCopy.Deployer.Resources
	f.oldCopy.Deployer.Resources = append(slices.Clone(whole), kube.Ref{Group: "rbac.authorization.k8s.io", Kind: "ClusterRole", Name: "reader"})
	f.run(time.Minute)
	f.oldCopy.Deployer.Resources = whole
	f.run(time.Hour)
	f.checkSpared()
	f.expectReason(judge.ClusterScopedResource, "ClusterRole reader")
}
