package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	addonclient "open-cluster-management.io/api/client/addon/clientset/versioned/typed/addon/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/orphans"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/report"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/roster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
)

// reporter is one session with one hub.
type reporter struct {
	*agent
	rosters     coreclient.ConfigMapInterface
	addOns      addonclient.ManagedClusterAddOnInterface
	inventories dynamic.ResourceInterface
	roster      *mirror[decodedRoster]
	status      *mirror[addOnStatus]
	questions   *mirror[question]
	records     *recorder
	// annotated names the Applications whose last report had Annotated.
	annotated map[string]bool
	settling  settling
	sent      map[types.UID]written
}

type decodedRoster struct {
	*roster.Roster
	err error
}

type addOnStatus struct {
	version    string
	conditions []metav1.Condition
}

func newReporter(a *agent, hub *rest.Config, name string) (*reporter, error) {
	core, coreErr := coreclient.NewForConfig(hub)
	addOns, addOnErr := addonclient.NewForConfig(hub)
	untyped, dynamicErr := dynamic.NewForConfig(hub)
	if err := errors.Join(coreErr, addOnErr, dynamicErr); err != nil {
		return nil, fmt.Errorf("connecting to the hub: %w", err)
	}
	return &reporter{
		agent: a, rosters: core.ConfigMaps(name), addOns: addOns.ManagedClusterAddOns(name),
		inventories: untyped.Resource(v1alpha1.GroupVersion.WithResource("workloadinventories")).Namespace(name),
		roster:      newMirror[decodedRoster](a.wake.send), status: newMirror[addOnStatus](a.wake.send), questions: newMirror[question](a.wake.send),
		records: newRecorder(a.lookout.local),
	}, nil
}

func (r *reporter) run(ctx context.Context) {
	go r.roster.keep(ctx, func(ctx context.Context) error {
		return follow(ctx, r.roster, r.rosters, "metadata.name="+v1alpha1.RosterName, func(o runtime.Object) (*decodedRoster, error) {
			list, err := roster.Decode(o.(*corev1.ConfigMap))
			return &decodedRoster{Roster: list, err: err}, nil
		})
	})
	go r.status.keep(ctx, func(ctx context.Context) error {
		return follow(ctx, r.status, r.addOns, "metadata.name="+v1alpha1.AddOnName, func(o runtime.Object) (*addOnStatus, error) {
			return &addOnStatus{version: o.(*ocm.AddOn).ResourceVersion, conditions: o.(*ocm.AddOn).Status.Conditions}, nil
		})
	})
	go r.questions.keep(ctx, func(ctx context.Context) error { return follow(ctx, r.questions, r.inventories, "", trimInventory) })
	go r.records.run(ctx)

	var pace pacer
	// Degraded depends on the time alone, so a pass also comes unasked.
	r.wake.serve(ctx, 15*time.Second, func() time.Duration {
		began := time.Now()
		err := r.pass(ctx)
		pause := pace.after(began, time.Now())
		if err == nil || ctx.Err() != nil {
			return pause
		}
		if r.wake.send(); apierrors.IsConflict(err) || errors.Is(err, errBehind) {
			return pause
		}
		log.FromContext(ctx).Error(err, "Reporting to the hub")
		return time.Second
	})
}

// pass looks at the cluster once, and brings the inventories and the add-on's status up to date.
func (r *reporter) pass(ctx context.Context) error {
	statuses, statusErr := r.status.read()
	listed, seen, syncing := r.readRoster()
	questions, questionsErr := r.questions.read()
	if syncing || errors.Is(statusErr, errSyncing) || errors.Is(questionsErr, errSyncing) {
		return nil
	}
	if questionsErr == nil {
		r.executor.take(questions)
	}
	current := ptr.Deref(cmp.Or(statuses...), addOnStatus{})
	w, s := r.lookout.watchFor(r.allQuestions(listed, questions)), sight{}
	if w != nil {
		if s = w.look(); s.syncing && s.blind() == "" {
			return nil
		}
	}
	if seen.Blind == "" {
		seen = r.survey(s, listed, current.conditions)
	}
	if seen.Blind != "" {
		r.setBlind(errors.New(seen.Blind))
	} else {
		r.setBlind(statusErr)
	}
	var writes errgroup.Group
	if conditions, changed := report.Merge(current.conditions, seen, time.Now()); changed && len(statuses) > 0 {
		writes.Go(func() error { return r.write(ctx, current.version, conditions) })
	}
	return errors.Join(r.answer(ctx, w, s, r.replies(s, questions)), writes.Wait())
}

// readRoster gives the roster's workloads, or in seen why there is none.
func (r *reporter) readRoster() (listed []roster.Listed, seen report.Cluster, syncing bool) {
	switch rosters, err := r.roster.read(); {
	case errors.Is(err, errSyncing):
		return nil, seen, true
	case err != nil:
		seen = report.Cluster{Blind: "The roster cannot be read from the hub: " + stable(err) + ".", BlindReason: report.RosterUnreadable}
	case len(rosters) == 0:
		seen = report.Cluster{Blind: "The hub has no roster for this cluster. Check that the manager runs.", BlindReason: report.RosterMissing}
	case rosters[0].err != nil:
		seen = report.Cluster{Blind: "Upgrade the agent or restart the manager: " + rosters[0].err.Error() + ".", BlindReason: report.RosterUnreadable}
	default:
		listed = rosters[0].All()
	}
	return listed, seen, false
}

func (r *reporter) allQuestions(listed []roster.Listed, questions []*question) []v1alpha1.Question {
	all := make([]v1alpha1.Question, 0, len(listed)+len(questions))
	for _, entry := range listed {
		all = append(all, entry.Question)
	}
	for _, q := range questions {
		all = append(all, q.spec.Question)
	}
	for _, j := range r.executor.open() {
		all = append(all, j.question)
	}
	return all
}

// survey looks for each workload on the roster.
func (r *reporter) survey(s sight, listed []roster.Listed, reported []metav1.Condition) report.Cluster {
	if len(listed) == 0 {
		r.records.want(nil, false)
		return report.Cluster{}
	}
	if blind := s.blind(); blind != "" {
		return report.Cluster{Blind: blind, BlindReason: report.KindUnreadable}
	}
	seen, onHub, annotated := report.Cluster{Absent: s.absent}, report.AnnotatedIDs(reported), map[string]bool{}
	found := make([]slimFinding, 0, len(listed))
	stillSettling, earlier := settling{}, r.records.lastLists()
	for _, entry := range listed {
		wasAnnotated := onHub[entry.ID] || r.annotated[entry.Application]
		finding := orphans.Finding{Listed: entry, Report: report.Report{Annotated: wasAnnotated}}
		if finding.Inventory.Problem = s.blindTo(entry.Question); finding.Inventory.Problem == "" {
			finding = orphans.Find(s.Cluster, entry, wasAnnotated)
		}
		if r.settling.hides(finding, time.Now(), stillSettling) {
			finding = orphans.Finding{Listed: entry, Report: report.Report{Annotated: finding.Report.Annotated}}
		}
		seen.Unseen, annotated[entry.Application] = cmp.Or(seen.Unseen, finding.Inventory.Problem), finding.Report.Annotated
		found = append(found, slim(finding, earlier[entry.ID]))
		seen.Workloads = append(seen.Workloads, report.Workload{ID: entry.ID, Application: entry.Application, Pinned: entry.Pinned, Report: finding.Report})
	}
	r.annotated, r.settling = annotated, stillSettling
	r.records.want(found, true)
	return seen
}

// write replaces the conditions of the version that was read, so that it cannot undo anyone else's change.
func (r *reporter) write(ctx context.Context, version string, conditions []metav1.Condition) error {
	var patch struct {
		Metadata struct {
			ResourceVersion string `json:"resourceVersion"`
		} `json:"metadata"`
		Status struct {
			Conditions []metav1.Condition `json:"conditions"`
		} `json:"status"`
	}
	patch.Metadata.ResourceVersion, patch.Status.Conditions = version, conditions
	data, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	_, err = r.addOns.Patch(ctx, v1alpha1.AddOnName, types.MergePatchType, data, metav1.PatchOptions{}, "status")
	return err
}
