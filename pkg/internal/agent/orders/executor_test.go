package orders

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
)

const (
	pending, started = v1alpha1.OrderPending, v1alpha1.OrderStarted
	done, stopped    = v1alpha1.OrderDone, v1alpha1.OrderStopped

	confirm = "metadata: {annotations: {argocd.argoproj.io/sync-options: Delete=confirm}}"
)

func tracked(annotations string) string {
	return "{apiVersion: v1, kind: ConfigMap, metadata: {namespace: shop, name: new, " +
		"annotations: {argocd.argoproj.io/tracking-id: 'shop-east:/ConfigMap:shop/new', " + annotations + "}}}"
}

func (r *rig) remove(resource, name string) {
	r.merge(resource, name, "metadata: {deletionTimestamp: '2026-01-01T00:00:00Z', finalizers: null}")
}

const otherPrimaryVRG = `{apiVersion: ramendr.openshift.io/v1alpha1, kind: VolumeReplicationGroup, metadata: {namespace: ops, name: other},
  spec: {replicationState: primary, protectedNamespaces: [shop, ledger], pvcSelector: {}}}`

func TestTheAgentObjectsOnTheSpot(t *testing.T) {
	for says, change := range map[string]func(*rig){
		"took the order back":             func(r *rig) { r.amend(stop) },
		"lapsed before it could begin":    func(*rig) { time.Sleep(2 * time.Minute) },
		"shop/shop-drpc is missing":       func(r *rig) { r.remove(vrgs, "shop-drpc") },
		"shop/shop-drpc is not secondary": (*rig).promote,
		"ops/other is not secondary":      func(r *rig) { r.add(otherPrimaryVRG) },
		"ConfigMap shop/new would go too": func(r *rig) { r.add(tracked("")) },
		"now marked Delete=confirm":       func(r *rig) { r.merge(pvcs, "shop-data", confirm) },
		"now lacks the finalizer":         func(r *rig) { r.merge(applications, "shop-east", "metadata: {finalizers: null}") },
		"now has the sync option Delete=false, and lacks": func(r *rig) {
			r.amend(func(o *v1alpha1.Order) {
				o.Guard = "lacks the finalizer " + argocd.CascadeFinalizer + ", so its objects were meant to outlive it"
			})
			r.merge(applications, "shop-east", "{metadata: {finalizers: null}, spec: {syncPolicy: {syncOptions: [Delete=false]}}}")
		},
	} {
		inBubble(t, says, func(t *testing.T) {
			r := pullRig(t)
			change(r)
			before := r.get(applications, "shop-east").GetResourceVersion()
			if r.run().expect(stopped, says); r.get(applications, "shop-east").GetResourceVersion() != before {
				t.Error("the Application was changed")
			}
		})
	}
}

func TestTheAgentGoesOnWithWhatWasApproved(t *testing.T) {
	for name, change := range map[string]func(*rig){
		"nothing has changed":     func(*rig) {},
		"a newcomer that is kept": func(r *rig) { r.add(tracked("argocd.argoproj.io/sync-options: Delete=false")) },
		"a missing VRG": func(r *rig) {
			r.remove(vrgs, "shop-drpc")
			r.amend(func(o *v1alpha1.Order) { o.GroupGone = true })
		},
		"Delete=confirm": func(r *rig) {
			r.merge(pvcs, "shop-data", confirm)
			r.amend(func(o *v1alpha1.Order) { o.Confirmed = []types.UID{r.target(pvcs, "shop-data").UID} })
		},
		"a sync option": func(r *rig) {
			r.merge(applications, "shop-east", "spec: {syncPolicy: {syncOptions: [Delete=false]}}")
			r.amend(func(o *v1alpha1.Order) { o.Guard = "has the sync option Delete=false" })
		},
	} {
		inBubble(t, name, func(t *testing.T) {
			r := pullRig(t)
			change(r)
			r.run().expect(started, "", "shop-east")
			if _, consents := r.get(applications, "shop-east").GetAnnotations()[argocd.DeletionApprovedAnnotation]; consents != (name == "Delete=confirm") {
				t.Errorf("the Application has the consent: %t", consents)
			}
			// Neither older Ramen's deleting the VRG nor a lapse ends a cascade.
			r.remove(vrgs, "shop-drpc")
			time.Sleep(2 * time.Minute)
			r.expect(started, "lapsed", "shop-east")
			r.remove(applications, "shop-east")
			r.expect(done, "", "shop-east")
		})
	}
}

func TestAnAgentDeletesNothingWhileItCannotReadAKind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := pullRig(t)
		r.blind("ingresses")
		r.run().expect(pending, "")
		r.unreadable.Clear()
		time.Sleep(15 * time.Second)
		r.expect(started, "", "shop-east")
	})
}

func TestALateRightIsUsedUntilTheOrderLapses(t *testing.T) {
	for _, late := range []time.Duration{20 * time.Second, time.Minute} {
		inBubble(t, late.String(), func(t *testing.T) {
			r, from := pullRig(t), time.Now().Add(late+time.Second)
			r.onRequest(func(call request) error {
				if call.verb == "delete" && time.Now().Before(from) {
					return errForbidden
				}
				return nil
			})
			r.run().expect(pending, "no right")
			if time.Sleep(late); late < time.Minute {
				r.expect(started, "", "shop-east")
			} else {
				r.expect(stopped, "lapsed before it could begin: deleting Application")
			}
		})
	}
}

func TestAnOrderForAFinalSyncWaitsOutTheDemotion(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := discoveredRig(t, 0)
		r.amend(func(o *v1alpha1.Order) { o.FinalSync = true })
		r.patchVRG("status: {observedGeneration: 1}")
		r.run().expect(pending, "has not acted on the demotion")
		r.patchVRG("status: {observedGeneration: 2}")
		r.expect(done, "", "ledger", "ledger-data")
	})
}

func TestAFinalSyncCountsAsPrimaryUnlessTheOrderIsForIt(t *testing.T) {
	for _, ordered := range []bool{false, true} {
		inBubble(t, fmt.Sprint(ordered), func(t *testing.T) {
			r := discoveredRig(t, 0)
			r.amend(func(o *v1alpha1.Order) { o.FinalSync = ordered })
			r.patchVRG("{spec: {replicationState: primary, runFinalSync: true}, status: {observedGeneration: 3}}")
			if r.run(); !ordered {
				r.expect(stopped, "is not secondary")
				return
			}
			r.expect(started, "ledger-drpc is not secondary", "ledger")
			r.patchVRG("{spec: {replicationState: secondary}, status: {observedGeneration: 4}}")
			r.expect(done, "", "ledger", "ledger-data")
		})
	}
}

func TestPVCsWaitForTheirPods(t *testing.T) {
	const pod = `{apiVersion: v1, kind: Pod, metadata: {namespace: ledger, name: debug}, spec: {volumes: [{name: d, persistentVolumeClaim: {claimName: ledger-data}}]}}`
	for _, kept := range []bool{false, true} {
		inBubble(t, fmt.Sprint("marked to be kept meanwhile: ", kept), func(t *testing.T) {
			r := discoveredRig(t, 0)
			r.merge("deployments", "ledger", "metadata: {finalizers: [foregroundDeletion]}")
			r.add(pod)
			r.run().expect(started, "Pod ledger/debug uses it", "ledger")
			if kept {
				r.merge(pvcs, "ledger-data", "metadata: {annotations: {cleanup.open-cluster-management.io/skip: 'true'}}")
				synctest.Wait()
			}
			if r.remove("pods", "debug"); kept {
				r.expect(stopped, "ledger-data is now marked to be kept", "ledger")
			} else {
				r.expect(started, "", "ledger", "ledger-data")
			}
		})
	}
}

func TestNothingIsDeletedIfAdmissionRefusesAnyTarget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := discoveredRig(t, 0)
		r.onRequest(func(call request) error {
			if call.name == "ledger-data" {
				return apierrors.NewBadRequest(`admission webhook "guard.example.com" denied the request: it is precious`)
			}
			return nil
		})
		if r.run().expect(stopped, "it is precious"); !r.executor.StatusOf(r.assignment).Refused {
			t.Error("the status does not say that it was refused")
		}
	})
}

// Older Ramen deletes the VRG as soon as the pods are gone, which only an order that has not begun objects to.
func TestARestartedAgentKnowsByItsTargetsThatItHadBegun(t *testing.T) {
	inBubble(t, "the owner is gone", func(t *testing.T) {
		r := discoveredRig(t, 0)
		r.remove(vrgs, "ledger-drpc")
		r.remove("deployments", "ledger")
		r.run().expect(done, "", "ledger-data")
	})
	inBubble(t, "only the PVC is gone", func(t *testing.T) {
		r := discoveredRig(t, 0)
		r.remove(vrgs, "ledger-drpc")
		r.remove(pvcs, "ledger-data")
		r.run().expect(stopped, "is missing")
	})
}

func TestAnOrderThatHasEndedIsNotOpenedAgainByAReplay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := pullRig(t)
		r.add(tracked(""))
		r.run().remove("configmaps", "new")
		r.executor.Take(nil, false)
		r.hear()
		r.expect(stopped, "would go too")

		r.assignment.Status = r.executor.StatusOf(r.assignment)
		r.crash()
		r.run().expect(stopped, "would go too")

		time.Sleep(time.Minute)
		if r.executor.Take(nil, false); r.executor.StatusOf(r.assignment) != nil {
			t.Error("it is remembered past its deadline")
		}
	})
}

func TestTheHubHearsOfALongDeletionAtItsFirstDelete(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := discoveredRig(t, 3)
		r.amend(func(o *v1alpha1.Order) { o.Targets = o.Targets[2:] })
		r.onRequest(func(call request) error {
			if call.verb == "delete" && len(r.deletions()) > 0 && r.executor.StatusOf(r.assignment).State != started {
				t.Errorf("after %v it still says %+v", r.deletions(), r.executor.StatusOf(r.assignment))
			}
			return nil
		})
		r.run().expect(done, "", "pvc-0", "pvc-1", "pvc-2")
	})
}
