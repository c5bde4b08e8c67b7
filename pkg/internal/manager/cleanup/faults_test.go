package cleanup

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
)

var errCrashed = errors.New("the manager has crashed")

// longEnough outlasts every deadline, and the longest pause between two tries.
const longEnough = 5 * time.Minute

// flow is one way through a clean-up.
type flow struct {
	name, caseName string
	method         v1alpha1.Method
	// aborts has the VRG turn primary as soon as our decision names the old cluster.
	aborts bool
	// abandonsVRG has older Ramen give the VRG up in the middle of the deletion, which ends only once that is deleted too.
	abandonsVRG bool
	keepsData   bool
}

var (
	byDecisionFlow = flow{name: "by decision", caseName: "runbook", method: v1alpha1.MethodPlacementDecision}
	pullFlow       = flow{name: "pull model", caseName: "pull-model", method: v1alpha1.MethodAgent}
	relocationFlow = flow{name: "in a relocation", caseName: "pull-relocation-after-hub-switch", method: v1alpha1.MethodAgent}
	discoveredFlow = flow{name: "discovered", caseName: "discovered-approved-ahead", method: v1alpha1.MethodAgent}

	deletingFlows = []flow{
		byDecisionFlow,
		{name: "by Application", caseName: "runbook", method: v1alpha1.MethodApplication},
		{name: "with a PVC that Argo CD leaves", caseName: "replicated-claim-that-no-tool-tracks", method: v1alpha1.MethodPlacementDecision},
		pullFlow,
		discoveredFlow,
	}
	allFlows = append(slices.Clone(deletingFlows),
		flow{name: "in an abort", caseName: "runbook", aborts: true},
		flow{name: "with an abandoned VRG", caseName: "pull-model", method: v1alpha1.MethodAgent, abandonsVRG: true},
		flow{name: "with snapshots", caseName: "runbook", method: v1alpha1.MethodPlacementDecision, keepsData: true},
		relocationFlow)
)

func (fl flow) start(t *testing.T) *fleet {
	f := newFleet(t, fl.caseName)
	f.manager.AlwaysApplication = fl.method == v1alpha1.MethodApplication
	if f.abandonsVRG = fl.abandonsVRG; fl.keepsData {
		keepsData(f.story)
	}
	if fl.aborts {
		f.moment = func() {
			if ocm.Chosen("east", f.decisions()) {
				vrgTurnsPrimary(f.story)
			}
		}
	}
	return f
}

func (fl flow) finish(f *fleet) {
	f.t.Helper()
	if f.run(longEnough); f.oldCopy.Group.Role == v1alpha1.RolePrimary {
		f.checkSpared()
	} else {
		f.checkCleaned()
	}
}

// writes gives the manager's writes in an undisturbed run.
func (fl flow) writes(t *testing.T) []string {
	var writes []string
	f := fl.start(t)
	f.fault = func(write string, apply func() error) error {
		writes = append(writes, write)
		return apply()
	}
	fl.finish(f)
	if status := f.cleanup().Status; f.deleted == fl.aborts || !fl.aborts && status.Method != fl.method || len(writes) < 8 {
		t.Fatalf("it made the writes %v, and ended with %+v", writes, status)
	}
	return writes
}

func forEach(t *testing.T, flows []flow, test func(*testing.T, flow)) {
	for _, fl := range flows {
		t.Run(fl.name, func(t *testing.T) {
			t.Parallel()
			test(t, fl)
		})
	}
}

var faults = map[string]func(f *fleet, apply func() error) error{
	"a crash": func(f *fleet, apply func() error) error {
		err := apply()
		f.crashed = true
		return err
	},
	"a conflict": func(*fleet, func() error) error { return apierrors.NewConflict(schema.GroupResource{}, "", errRefused) },
	"an error":   func(*fleet, func() error) error { return apierrors.NewInternalError(errRefused) },
	"a lost reply": func(_ *fleet, apply func() error) error {
		return errors.Join(apply(), apierrors.NewTimeoutError("no reply", 0))
	},
}

func TestACleanUpEndsTheSameAfterAFaultAtAnyWrite(t *testing.T) {
	forEach(t, allFlows, func(t *testing.T, fl flow) {
		for at, write := range fl.writes(t) {
			for name, fault := range faults {
				t.Run(fmt.Sprintf("%s at write %d, %s", name, at, write), func(t *testing.T) {
					f, count := fl.start(t), 0
					f.fault = func(_ string, apply func() error) error {
						if count++; count == at+1 {
							return fault(f, apply)
						}
						return apply()
					}
					fl.finish(f)
				})
			}
		}
	})
}

func TestACleanUpEndsTheSameWhenTheManagerCrashesAfterEveryWrite(t *testing.T) {
	forEach(t, allFlows, func(t *testing.T, fl flow) {
		f, dryRunPassed := fl.start(t), false
		f.fault = func(write string, apply func() error) error {
			// A dry run changes nothing, so a manager that never gets past one never gets anywhere.
			if dryRunPassed = write == "create Application" && !dryRunPassed; dryRunPassed {
				return apply()
			}
			return faults["a crash"](f, apply)
		}
		fl.finish(f)
	})
}

func TestACleanUpEndsTheSameAfterAdmissionHasLongRefusedOneKindOfWrite(t *testing.T) {
	forEach(t, allFlows, func(t *testing.T, fl flow) {
		for _, refused := range slices.Compact(slices.Sorted(slices.Values(fl.writes(t)))) {
			t.Run(refused, func(t *testing.T) {
				f := fl.start(t)
				f.fault = func(write string, apply func() error) error {
					if write == refused {
						return apierrors.NewForbidden(schema.GroupResource{}, "", errRefused)
					}
					return apply()
				}
				f.run(time.Minute)
				f.fault = nil
				fl.finish(f)
			})
		}
	})
}

func TestNeitherANewManagerNorTimeMovesACleanUpThatRests(t *testing.T) {
	forEach(t, deletingFlows, func(t *testing.T, fl flow) {
		for phase, hold := range map[v1alpha1.Phase]step{
			v1alpha1.PhaseCleaned:       nothing,
			v1alpha1.PhaseNeedsApproval: manual,
			v1alpha1.PhaseReady:         options(func(o *Options) { o.ReportOnly = true }),
			v1alpha1.PhaseWaiting:       vrgTurnsPrimary,
			v1alpha1.PhaseBlocked:       optsOut,
		} {
			f := fl.start(t)
			hold(f.story)
			f.run(time.Minute)
			before := f.writes
			f.run(time.Hour)
			managerRestarts(f.story)
			f.run(time.Hour)
			if now := f.cleanup().Status.Phase; now != phase || f.writes != before || f.deleted != (phase == v1alpha1.PhaseCleaned) {
				t.Errorf("from %s it went to %s, with %d writes; deleted is %t", phase, now, f.writes-before, f.deleted)
			}
			f.checkNothingIsLeft()
		}
	})
}
