package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	addonclient "open-cluster-management.io/api/client/addon/clientset/versioned/typed/addon/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/agent/answers"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/agent/cache"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/agent/keeper"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/agent/orders"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/agent/reports"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/report"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/roster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
)

// session is the time with one hub.
type session struct {
	*agent
	rosters     coreclient.ConfigMapInterface
	addOns      addonclient.ManagedClusterAddOnInterface
	inventories dynamic.ResourceInterface
	roster      *cache.Store[decodedRoster]
	status      *cache.Store[addOnStatus]
	questions   *cache.Store[answers.Question]
	reporter    *reports.Reporter
	answerer    *answers.Answerer
	keeper      *keeper.Keeper
}

type decodedRoster struct {
	*roster.Roster
	err error
}

type addOnStatus struct {
	version    string
	conditions []metav1.Condition
	// disabled is set while the add-on is being deleted.
	disabled bool
}

func newSession(a *agent, hub *rest.Config, name string) (*session, error) {
	core, coreErr := coreclient.NewForConfig(hub)
	addOns, addOnErr := addonclient.NewForConfig(hub)
	untyped, dynamicErr := dynamic.NewForConfig(hub)
	if err := errors.Join(coreErr, addOnErr, dynamicErr); err != nil {
		return nil, fmt.Errorf("connecting to the hub: %w", err)
	}
	return &session{
		agent: a, rosters: core.ConfigMaps(name), addOns: addOns.ManagedClusterAddOns(name),
		keeper:      keeper.New(untyped.Resource(v1alpha1.GroupVersion.WithResource("keeprequests")).Namespace(name), a.clients, a.cache, a.wake.Send),
		inventories: untyped.Resource(v1alpha1.GroupVersion.WithResource("workloadinventories")).Namespace(name),
		roster:      cache.NewStore[decodedRoster](a.wake.Send), status: cache.NewStore[addOnStatus](a.wake.Send), questions: cache.NewStore[answers.Question](a.wake.Send),
	}, nil
}

func (s *session) run(ctx context.Context) {
	go s.roster.Keep(ctx, func(ctx context.Context) error {
		return cache.Follow(ctx, s.roster, s.rosters, "metadata.name="+v1alpha1.RosterName, func(o runtime.Object) (*decodedRoster, error) {
			list, err := roster.Decode(o.(*corev1.ConfigMap))
			return &decodedRoster{Roster: list, err: err}, nil
		})
	})
	go s.status.Keep(ctx, func(ctx context.Context) error {
		return cache.Follow(ctx, s.status, s.addOns, "metadata.name="+v1alpha1.AddOnName, func(o runtime.Object) (*addOnStatus, error) {
			addOn := o.(*ocm.AddOn)
			return &addOnStatus{version: addOn.ResourceVersion, conditions: addOn.Status.Conditions, disabled: addOn.DeletionTimestamp != nil}, nil
		})
	})
	go s.questions.Keep(ctx, func(ctx context.Context) error {
		return cache.Follow(ctx, s.questions, s.inventories, "", answers.Trim)
	})
	go s.keeper.Run(ctx)
	s.reporter, s.answerer = reports.New(ctx, s.addOns, s.clients), answers.New(s.inventories, s.executor, s.wake.Send)

	var pace pacer
	// Degraded depends on the time alone, so a pass also comes unasked.
	s.wake.Serve(ctx, 15*time.Second, func() time.Duration {
		began := time.Now()
		err := s.pass(ctx)
		pause := pace.after(began, time.Now())
		if err == nil || ctx.Err() != nil {
			return pause
		}
		if s.wake.Send(); apierrors.IsConflict(err) || errors.Is(err, cache.ErrBehind) {
			return pause
		}
		log.FromContext(ctx).Error(err, "Reporting to the hub")
		return time.Second
	})
}

// reachHub asks the hub itself, since a watch can be dead in silence.
func (s *session) reachHub(ctx context.Context) error {
	_, err := s.addOns.Get(ctx, v1alpha1.AddOnName, metav1.GetOptions{})
	return err
}

// pass looks at the cluster once, and brings the inventories and the add-on's status up to date.
func (s *session) pass(ctx context.Context) error {
	statuses, statusErr := s.status.Read()
	questions, questionsErr := s.questions.Read()
	current := ptr.Deref(cmp.Or(statuses...), addOnStatus{})
	// A stop must land whatever else is still being listed.
	if questionsErr == nil {
		s.executor.Take(assignmentsIn(questions), current.disabled)
	}
	list, seen, syncing := s.readRoster()
	if syncing || errors.Is(statusErr, cache.ErrSyncing) || errors.Is(questionsErr, cache.ErrSyncing) {
		return nil
	}
	w, view := s.cache.WatchFor(s.allQuestions(list, questions)), cache.View{}
	if w != nil {
		if view = w.View(); view.Syncing && view.Problem() == "" {
			return nil
		}
	}
	if seen.Blind == "" {
		seen = s.reporter.Survey(view, list, current.conditions)
	}
	seen.Resources, seen.Underived, seen.Holdings = view.Resources, list.Gaps, s.keeper.Holdings()
	s.setProblem(cmp.Or(seen.Problem(), statusErr))
	var writes errgroup.Group
	if conditions, changed := report.Merge(current.conditions, seen, time.Now()); changed && len(statuses) > 0 {
		writes.Go(func() error { return s.reporter.Write(ctx, current.version, conditions) })
	}
	return errors.Join(s.answerer.Answer(ctx, w, view, questions, s.reporter.Annotated()), writes.Wait())
}

// readRoster gives the roster, or an empty one and in seen why.
func (s *session) readRoster() (list *roster.Roster, seen report.Cluster, syncing bool) {
	switch rosters, err := s.roster.Read(); {
	case errors.Is(err, cache.ErrSyncing):
		syncing = true
	case err != nil:
		seen = report.Cluster{Blind: "The roster cannot be read from the hub: " + cache.StableMessage(err) + ".", BlindReason: report.RosterUnreadable}
	case len(rosters) == 0:
		seen = report.Cluster{Blind: "The hub has no roster for this cluster. Check that the manager runs.", BlindReason: report.RosterMissing}
	case rosters[0].err != nil:
		seen = report.Cluster{Blind: "Upgrade the agent or restart the manager: " + rosters[0].err.Error() + ".", BlindReason: report.RosterUnreadable}
	default:
		return rosters[0].Roster, seen, false
	}
	return roster.New(), seen, syncing
}

func (s *session) allQuestions(list *roster.Roster, questions []*answers.Question) []v1alpha1.Question {
	listed := append(list.All(), list.Staying...)
	all := make([]v1alpha1.Question, 0, len(listed)+len(questions))
	if len(list.Moves) > 0 {
		// A move needs the VRGs, the PVCs and their pods, which any question brings.
		all = append(all, v1alpha1.Question{})
	}
	for _, entry := range listed {
		all = append(all, entry.Question)
	}
	for _, q := range questions {
		all = append(all, q.Spec.Question)
	}
	return append(all, s.executor.Questions()...)
}

func assignmentsIn(questions []*answers.Question) []orders.Assignment {
	assignments := make([]orders.Assignment, len(questions))
	for i, q := range questions {
		assignments[i] = q.Assignment
	}
	return assignments
}
