package cleanup

import (
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/orphans"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/kind"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/report"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/roster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/removal"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/removal/methods"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/snapshot"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

const day = 24 * time.Hour

// story is one clean-up on east, in which a test plays everyone but the manager, one step at a time.
type story struct {
	*fakeHub
	manager *reconciler
	events  *record.FakeRecorder
	key     client.ObjectKey
	id      string
	// oldCopy and homeCopy are what the agents on east and west answer.
	oldCopy, homeCopy v1alpha1.Inventory
	// due is when the manager asked to be woken.
	due time.Time
	// commits counts the manager's writes that start a deletion, and refused lists the writes that admission refuses.
	commits int
	refused []string
	// snapshots counts the requests that had the agent take them. It cannot for the reason in cannotKeep, or yet with keepsSlowly.
	snapshots   int
	cannotKeep  string
	keepsSlowly bool
}

// step is something that happens on the hub.
type step func(*story)

// newStory is about shop-east, a workload of the push model.
func newStory(t *testing.T) *story { return newStoryOf(t, "runbook") }

// newStoryOf is about the workload of a case in which every check passes.
func newStoryOf(t *testing.T, caseName string) *story {
	s := &story{fakeHub: newFakeHub(t, caseName), events: record.NewFakeRecorder(1000)}
	s.admit = s.watchWrite
	workloads, _ := orphans.Derive(s.objects().reading(), s.drpc())
	w := workloads[0]
	cleanup := New(w.Namespace, w.CleanupSpec(), nil)
	s.key, s.id = client.ObjectKeyFromObject(cleanup), cleanup.Spec.WorkloadID
	s.must(s.Create(t.Context(), cleanup))
	s.oldCopy = s.enableOn(caseName, "east", w.Question)
	if kind.Named(w.Kind()).Traits().NeedsHome {
		s.homeCopy = s.enableOn(caseName, "west", w.HomeQuestion)
	}
	s.report(report.Orphaned)
	s.manager = &reconciler{Options: Options{Expiry: 7 * day, RecordExpiry: 90 * day, Deadlines: defaults}}
	managerRestarts(s)
	return s
}

// enableOn enables the add-on on one of the case's clusters, and gives what its agent would answer.
func (s *story) enableOn(caseName, site string, q v1alpha1.Question) v1alpha1.Inventory {
	s.must(s.Create(s.t.Context(), &ocm.AddOn{ObjectMeta: metav1.ObjectMeta{Namespace: site, Name: v1alpha1.AddOnName}}))
	held, _, err := snapshot.ReadCluster(s.t.Context(), caseFile(caseName, site), orphans.InterestIn(q))
	s.must(err)
	found := orphans.Locate(held, roster.Listed{Question: q, Pinned: true}, false)
	return found.Answer()
}

func (s *story) drpc() *ramen.DRPC { return index.All[*ramen.DRPC](s.objects())[0].DeepCopy() }

// watchWrite holds in every story that a deletion is on record, and announced, before it starts.
func (s *story) watchWrite(write string, o client.Object) error {
	if slices.Contains(s.refused, write) {
		return apierrors.NewForbidden(schema.GroupResource{}, o.GetName(), errRefused)
	}
	app := s.application()
	if app == nil || !argocd.Cascades(app.Finalizers) || write != "delete Application" && write != "delete PlacementDecision" {
		return nil
	}
	s.commits++
	if c := s.cleanup(); c == nil || c.Status.Phase != v1alpha1.PhaseDeleting || len(c.Status.History) == 0 || !s.announced("Deleting") {
		s.t.Errorf("%q starts a deletion that is not on record or has no Event: %+v", write, c)
	}
	return nil
}

func (s *story) announced(reason string) (found bool) {
	for range len(s.events.Events) {
		event := <-s.events.Events
		s.events.Events <- event
		found = found || strings.Fields(event)[1] == reason
	}
	return found
}

// play lets the manager react to each step until it has no more to write.
func (s *story) play(steps ...step) {
	for _, next := range steps {
		next(s)
		s.reconcile()
	}
}

func (s *story) reconcile() {
	for range 20 {
		before := s.writes
		result, err := s.manager.Reconcile(s.t.Context(), reconcile.Request{NamespacedName: s.key})
		s.must(err)
		if s.due = (time.Time{}); result.RequeueAfter > 0 {
			s.due = s.clock.Now().Add(result.RequeueAfter)
		}
		if last, _ := s.manager.memos.Load(reconcile.Request{NamespacedName: s.key}); s.writes == before || last != nil && !last.(memo).failingSince.IsZero() {
			return
		}
	}
	s.t.Fatalf("the manager writes without end: %+v", s.cleanup())
}

// wait wakes the manager only when it asked to be, so a deadline that it forgets to ask for is missed.
func (s *story) wait(span time.Duration) {
	end := s.clock.Now().Add(span)
	for !s.due.IsZero() && !s.due.After(end) {
		s.clock.SetTime(s.due)
		s.reconcile()
	}
	s.clock.SetTime(end)
}

// get gives a copy of an object in the clean-up's namespace, or nil.
func get[T any, P interface {
	*T
	client.Object
}](s *story, name string) P {
	if o := index.Get[P](s.objects(), s.key.Namespace, name); o != nil {
		return o.DeepCopyObject().(P)
	}
	return nil
}

func edit[T client.Object](s *story, o T, change func(T)) {
	change(o)
	s.must(s.Update(s.t.Context(), o))
}

func (s *story) cleanup() *v1alpha1.FailoverCleanup {
	return get[v1alpha1.FailoverCleanup](s, s.key.Name)
}
func (s *story) application() *argocd.Application { return get[argocd.Application](s, "shop-east") }
func (s *story) set() *argocd.ApplicationSet      { return get[argocd.ApplicationSet](s, "shop") }

func (s *story) report(state report.State) {
	edit(s, s.objects().reading().AddOn("east").DeepCopy(), func(a *ocm.AddOn) { a.Status.Conditions = report.Report{State: state}.Conditions(s.id) })
}

// inPlace names what the clean-up has on the hub, but for its inventory.
func (s *story) inPlace() string {
	var names []string
	if s.application() != nil {
		names = append(names, "application")
	}
	if get[ocm.Decision](s, "shop-placement-decision-2") != nil {
		names = append(names, "decision")
	}
	if len(index.Holders(get[ocm.Decision](s, "shop-placement-decision-1"))) > 0 {
		names = append(names, "hold")
	}
	return strings.Join(names, " ")
}

func (s *story) isStalled() bool {
	return meta.IsStatusConditionTrue(s.cleanup().Status.Conditions, v1alpha1.ConditionStalled)
}

func nothing(*story) {}

func managerRestarts(s *story) {
	s.manager = &reconciler{Options: s.manager.Options, client: s.asManager(), store: s.fakeHub, clock: s.clock, events: s.events}
	s.manager.methods = methods.New(removal.Hub{Client: s.manager.client, Live: s}, s.manager.decisionWithdrawn)
	s.must(s.manager.start(s.t.Context(), func(client.ObjectKey) {}))
}

// agentAnswers has both agents answer, if they have anything new to say.
func agentAnswers(s *story) { s.answer() }

func (s *story) answer() (news bool) {
	for _, asked := range s.objects().reading().Inventories(s.key) {
		inventory := asked.DeepCopy()
		if inventory.Status = *s.oldCopy.DeepCopy(); inventory.Spec.Live {
			inventory.Status = *s.homeCopy.DeepCopy()
		}
		inventory.Status.ObservedGeneration, inventory.Status.Kinds = inventory.Generation, inventory.Spec.Kinds
		if !equality.Semantic.DeepEqual(inventory.Status, asked.Status) {
			s.must(s.Status().Update(s.t.Context(), inventory))
			news = true
		}
	}
	return s.keep() || news
}

func agentSees(change func(*v1alpha1.Inventory)) step {
	return func(s *story) {
		change(&s.oldCopy)
		agentAnswers(s)
	}
}

func agentReportsGone(s *story) {
	s.report(report.Gone)
	agentSees(func(i *v1alpha1.Inventory) { i.Objects, i.Deployer = nil, nil })(s)
}

func argoCompares(status string) step {
	return func(s *story) {
		edit(s, s.application(), func(app *argocd.Application) {
			app.Status = argocd.ApplicationStatus{}
			app.Status.Sync.Status, app.Status.Sync.ComparedTo.Sources = status, app.Spec.Sources
			for _, o := range s.oldCopy.Objects {
				app.Status.Resources = append(app.Status.Resources, argocd.ResourceStatus{Ref: o.Resource})
			}
		})
	}
}

func setAdopts(s *story) {
	edit(s, s.application(), func(app *argocd.Application) {
		app.Spec.Source, app.Spec.Sources = get[argocd.Application](s, "shop-west").Spec.Source, nil
		app.Finalizers, app.Labels, app.Annotations = []string{argocd.CascadeFinalizer}, nil, nil
		for i := range app.OwnerReferences {
			app.OwnerReferences[i].Controller = ptr.To(false)
		}
		app.OwnerReferences = append(app.OwnerReferences, *metav1.NewControllerRef(s.set(), argocd.GroupVersion.WithKind("ApplicationSet")))
	})
}

func setRefuses(s *story) {
	edit(s, s.set(), func(set *argocd.ApplicationSet) {
		set.Status.Conditions = []argocd.Condition{{Type: "ErrorOccurred", Status: "True",
			Message: "Object " + s.key.Namespace + "/shop-east is already owned by another FailoverCleanup controller"}}
	})
}

func setPasses(s *story) {
	edit(s, s.set(), func(set *argocd.ApplicationSet) { set.Annotations, set.Status.Conditions = nil, nil })
}

func setDeletes(s *story) { s.must(s.Delete(s.t.Context(), s.application())) }

func cascadeEnds(s *story) {
	edit(s, s.application(), func(app *argocd.Application) { app.Finalizers = nil })
}

func approves(s *story) {
	edit(s, s.cleanup(), func(c *v1alpha1.FailoverCleanup) { c.Spec.Approval = &v1alpha1.Approval{Digest: c.Status.Digest} })
}

func cleanupIsDeleted(s *story) { s.must(s.Delete(s.t.Context(), s.cleanup())) }

func drpc(change func(*ramen.DRPC)) step {
	return func(s *story) { edit(s, s.drpc(), change) }
}

func refuse(writes ...string) step { return func(s *story) { s.refused = writes } }

func options(change func(*Options)) step { return func(s *story) { change(&s.manager.Options) } }

func after(span time.Duration) step { return func(s *story) { s.wait(span) } }
