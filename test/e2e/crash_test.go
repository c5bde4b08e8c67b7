package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

// flow is one way through a clean-up.
type flow struct {
	name string
	spec spec
	// meddle is called after each write that took effect.
	meddle func(*scenario.Workload, *scenario.Write)
	ended  func(*v1alpha1.FailoverCleanup) bool
	check  func(*scenario.Workload)
}

func isCleaned(c *v1alpha1.FailoverCleanup) bool {
	return c.Status.Phase == v1alpha1.PhaseCleaned && len(c.Finalizers) == 0
}

func fillsOurDecision(write *scenario.Write) bool {
	return write.Is(http.MethodPut, "/placementdecisions/")
}

var flows = []flow{
	{name: "by decision", ended: isCleaned, check: func(w *scenario.Workload) { w.AwaitCleaned("") }},
	{name: "by Application", spec: spec{Set: onlyByApplication}, ended: isCleaned, check: func(w *scenario.Workload) { w.AwaitCleaned(byApplication) }},
	{name: "of a discovered application", spec: spec{Discovered: true, DRPC: approvedAhead}, ended: isCleaned, check: func(w *scenario.Workload) { w.AwaitCleaned(v1alpha1.MethodAgent) }},
	{
		name: "in an abort",
		meddle: func(w *scenario.Workload, write *scenario.Write) {
			if fillsOurDecision(write) {
				w.Merge(w.Hub, scenario.Set(w.Name), optOut)
			}
		},
		ended: func(c *v1alpha1.FailoverCleanup) bool { return c.Status.Phase == blocked },
		check: func(w *scenario.Workload) { w.Held(blocked, "OptedOut") },
	},
}

// run takes a workload through the flow, and kills the manager after each write that crashAfter picks by its number.
// It gives how many writes and crashes there were.
func (fl flow) run(t *testing.T, crashAfter func(write int) bool) (writes, crashes int) {
	fl.spec.Name = unique("crash")
	f, w := aloneWith(t, fl.spec)
	f.StopManagers()
	proxy := f.NewProxy()
	w.Demote().AwaitDemoted()

	var mutex sync.Mutex
	var manager *standin.Container
	proxy.Intercept(func(write *scenario.Write) {
		mutex.Lock()
		defer mutex.Unlock()
		if manager.Exited() || !write.Pass() || !write.About(w.Name) {
			return
		}
		if fl.meddle != nil {
			fl.meddle(w, write)
		}
		if writes++; crashAfter(writes) {
			crashes++
			manager.Kill()
		}
	})
	f.Eventually("the flow has ended", func() error {
		mutex.Lock()
		defer mutex.Unlock()
		if manager == nil || manager.Exited() {
			w.CheckInvariants()
			manager = f.RunManager(proxy.Config)
		}
		cleanups := w.Cleanups()
		return want(len(cleanups) == 1 && fl.ended(&cleanups[0]), "it is at %+v", cleanups)
	})
	proxy.PassAll()
	if manager.Exited() {
		manager = f.RunManager(proxy.Config)
	}
	fl.check(w)
	manager.Kill()
	return writes, crashes
}

// The manager is killed after every write of one clean-up. The soak does that in each flow, and also gives each write
// a clean-up of its own, which then runs on undisturbed. The state machine's own tests sweep them all on a fake hub.
func TestCrashes(t *testing.T) {
	inTurn(t)
	for _, fl := range flows[:rounds(1, len(flows))] {
		t.Run(fl.name, func(t *testing.T) {
			writes, crashes := fl.run(t, func(int) bool { return true })
			if t.Logf("killed after each of %d writes", crashes); writes < 8 {
				t.Errorf("the proxy saw only %d writes of the clean-up", writes)
			}
		})
		for n, reached := 1, soak && !shared.RealRamen(); reached; n++ {
			reached = false
			t.Run(fmt.Sprintf("%s/after write %d", fl.name, n), func(t *testing.T) {
				_, crashes := fl.run(t, func(write int) bool { return write == n })
				reached = crashes > 0
			})
		}
	}
}

// Each write meets each fault once before it is let through.
func TestWritesThatFailOrLoseTheirReply(t *testing.T) {
	inTurn(t)
	faults := []func(*scenario.Write){
		func(w *scenario.Write) { w.Refuse(http.StatusConflict) },
		func(w *scenario.Write) { w.Refuse(http.StatusTooManyRequests) },
		func(w *scenario.Write) { w.Refuse(http.StatusInternalServerError) },
	}
	for _, fl := range flows[:rounds(1, len(flows))] {
		t.Run(fl.name, func(t *testing.T) {
			fl.spec.Name = unique("fault")
			f, w := aloneWith(t, fl.spec)
			f.StopManagers()
			proxy := f.NewProxy()
			f.RunManager(proxy.Config)
			w.Await(waiting, "VolumeGroupNotSecondary")
			var attempts sync.Map
			var lost atomic.Int64
			proxy.Intercept(func(write *scenario.Write) {
				counter, _ := attempts.LoadOrStore(write.Method+write.Path, new(atomic.Int64))
				switch n := int(counter.(*atomic.Int64).Add(1)) - 1; {
				case !write.About(w.Name):
					write.Pass()
				case n < len(faults):
					faults[n](write)
				case write.Pass():
					if fl.meddle != nil {
						fl.meddle(w, write)
					}
					if (n-len(faults))%2 == 0 {
						lost.Add(1)
						write.LoseReply()
					}
				}
			})
			w.Demote().Eventually("the flow has ended", func() error {
				cleanups := w.Cleanups()
				return want(len(cleanups) == 1 && fl.ended(&cleanups[0]), "it is at %+v", cleanups)
			})
			fl.check(w)
			w.Must(want(lost.Load() > 3, "only %d replies were lost", lost.Load()))
		})
	}
}

// The points at which a clean-up is in each active phase, as the write that the manager has just made.
var (
	inPreviewing = func(w *scenario.Write) bool { return w.Is(http.MethodPost, "/applications") }
	inAdopting   = fillsOurDecision
	// beforeDeleting is the last moment at which nothing has been deleted.
	beforeDeleting = func(w *scenario.Write) bool {
		return w.Is(http.MethodPut, "/failovercleanups/") && strings.Contains(w.Body, `"phase":"Deleting"`)
	}
	phases = map[string]func(*scenario.Write) bool{"Previewing": inPreviewing, "Adopting": inAdopting, "Deleting": beforeDeleting}
)

// at runs act once, just after the workload's first write that matches and before the manager hears the reply.
func at(proxy *scenario.Proxy, w *scenario.Workload, matches func(*scenario.Write) bool, act func()) (done <-chan struct{}) {
	var once sync.Once
	acted := make(chan struct{})
	proxy.Intercept(func(write *scenario.Write) {
		if write.Pass() && write.About(w.Name) && matches(write) {
			once.Do(func() {
				defer close(acted)
				act()
			})
		}
	})
	return acted
}

func TestEndingACleanUpInAnyPhaseLeavesNothingAndDeletesNothing(t *testing.T) {
	inTurn(t)
	for how, end := range map[string]func(*scenario.Workload){
		"deleting it": func(w *scenario.Workload) { w.Delete(w.Hub, &w.Cleanups()[0]) },
		"deleting it without its finalizer": func(w *scenario.Workload) {
			w.Merge(w.Hub, &w.Cleanups()[0], "metadata: {finalizers: null}")
			w.Delete(w.Hub, &w.Cleanups()[0])
		},
		"disabling the add-on": func(w *scenario.Workload) { w.Disable(w.East) },
	} {
		for phase, point := range phases {
			// The state machine's own tests sweep them all. In Adopting there is most to take back.
			if !soak && phase != "Adopting" {
				continue
			}
			t.Run(how+" in "+phase, func(t *testing.T) {
				f, w := aloneWith(t, spec{Name: unique("end")})
				f.StopManagers()
				proxy := f.NewProxy()
				manager := f.RunManager(proxy.Config)
				crashed := at(proxy, w, point, manager.Kill)
				w.Demote()
				await(f, "the manager has stopped in "+phase, crashed)
				first := w.Cleanups()[0].UID
				end(w)

				// In automatic mode a new FailoverCleanup would follow, and rightly delete.
				f.RunManager(nil, "--mode=manual")
				f.Eventually("the clean-up has ended", func() error {
					open := slices.ContainsFunc(w.Cleanups(), func(c v1alpha1.FailoverCleanup) bool {
						return c.UID == first && len(c.Finalizers) > 0 || c.Status.Phase != withdrawn && c.Status.Phase != needsApproval
					})
					return errors.Join(want(!open, "it is %+v", w.Cleanups()), w.NothingOfOurs())
				})
				f.Throughout(300*time.Millisecond, "nothing is deleted", func() error {
					return errors.Join(w.Intact(f.East), want(!w.Seen.Cascaded(), "a cascade began"))
				})
				f.Enable(f.East)
			})
		}
	}
}

// A pass that read our decision before it went would make the Application anew, and the next would cascade.
func TestAnAbortKeepsTheNameTakenUntilTheApplicationSetHasRunAgain(t *testing.T) {
	f, w := aloneWith(t, spec{Name: unique("late")})
	f.StopManagers()
	proxy, controller := f.NewProxy(), f.Hub.Process(sandbox.ApplicationSetController)
	f.RunManager(proxy.Config)
	withdrawing := make(chan struct{})
	t.Cleanup(func() { controller.Signal(syscall.SIGCONT) })
	freeze := sync.OnceFunc(func() {
		controller.Signal(syscall.SIGSTOP)
		close(withdrawing)
	})
	proxy.Intercept(func(write *scenario.Write) {
		if write.Is(http.MethodDelete, "/placementdecisions/"+w.Name) {
			freeze()
		}
		if write.Pass() && write.About(w.Name) && fillsOurDecision(write) {
			w.Merge(w.Hub, scenario.Set(w.Name), optOut)
		}
	})
	w.Demote()
	await(f, "the abort withdraws our decision", withdrawing)
	f.Throughout(time.Second, "the name stays taken", func() error { return want(w.Application(w.Old()) != nil, "the Application is gone") })
	controller.Signal(syscall.SIGCONT)
	w.Held(blocked, "OptedOut")
}
