package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	addonclient "open-cluster-management.io/api/client/addon/clientset/versioned/typed/addon/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/orphans"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/report"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/roster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
)

// reporter is one session with one hub.
type reporter struct {
	cluster   *local
	rosters   coreclient.ConfigMapInterface
	addOns    addonclient.ManagedClusterAddOnInterface
	setBlind  func(error)
	wake      signal
	roster    *mirror[decodedRoster]
	status    *mirror[addOnStatus]
	inventory *inventory
	records   *recorder
	// annotated names the Applications whose last report had Annotated.
	annotated map[string]bool
}

type decodedRoster struct {
	*roster.Roster
	err error
}

type addOnStatus struct {
	version    string
	conditions []metav1.Condition
}

func newReporter(cluster *local, hub *rest.Config, name string, setBlind func(error)) (*reporter, error) {
	core, coreErr := coreclient.NewForConfig(hub)
	addOns, addOnErr := addonclient.NewForConfig(hub)
	if err := errors.Join(coreErr, addOnErr); err != nil {
		return nil, fmt.Errorf("connecting to the hub: %w", err)
	}
	wake := newSignal()
	return &reporter{
		cluster: cluster, rosters: core.ConfigMaps(name), addOns: addOns.ManagedClusterAddOns(name), setBlind: setBlind, wake: wake,
		roster: newMirror[decodedRoster](wake.send), status: newMirror[addOnStatus](wake.send), records: newRecorder(cluster),
	}, nil
}

func (r *reporter) run(ctx context.Context) {
	go r.roster.keep(ctx, func() error {
		return follow(ctx, r.roster, r.rosters, "metadata.name="+v1alpha1.RosterName, func(o runtime.Object) (*decodedRoster, error) {
			list, err := roster.Decode(o.(*corev1.ConfigMap))
			return &decodedRoster{list, err}, nil
		})
	})
	go r.status.keep(ctx, func() error {
		return follow(ctx, r.status, r.addOns, "metadata.name="+v1alpha1.AddOnName, func(o runtime.Object) (*addOnStatus, error) {
			return &addOnStatus{o.(*ocm.AddOn).ResourceVersion, o.(*ocm.AddOn).Status.Conditions}, nil
		})
	})
	go r.records.run(ctx)

	// Degraded depends on the time alone.
	tick := time.NewTicker(15 * time.Second)
	defer tick.Stop()
	var pace pacer
	for {
		select {
		case <-ctx.Done():
			return
		case <-r.wake:
		case <-tick.C:
		}
		began := time.Now()
		err := r.report(ctx)
		pause := pace.after(began, time.Now())
		if err != nil && ctx.Err() == nil {
			r.wake.send()
			if !apierrors.IsConflict(err) {
				log.FromContext(ctx).Error(err, "Reporting to the hub")
				pause = time.Second
			}
		}
		sleep(ctx, pause)
	}
}

func (r *reporter) report(ctx context.Context) error {
	statuses, statusErr := r.status.read()
	if errors.Is(statusErr, errSyncing) {
		return nil
	}
	var current addOnStatus
	if len(statuses) > 0 {
		current = *statuses[0]
	}
	seen, ready := r.observe(ctx, current.conditions)
	if !ready {
		return nil
	}
	if seen.Blind != "" {
		r.setBlind(errors.New(seen.Blind))
	} else {
		r.setBlind(statusErr)
	}
	conditions, changed := report.Merge(current.conditions, seen, time.Now())
	if len(statuses) == 0 || !changed {
		return nil
	}
	return r.write(ctx, current.version, conditions)
}

// observe is not ready while a first list is under way, since half a picture would say Gone.
func (r *reporter) observe(ctx context.Context, reported []metav1.Condition) (seen report.Cluster, ready bool) {
	rosters, err := r.roster.read()
	switch {
	case errors.Is(err, errSyncing):
		return seen, false
	case err != nil:
		return report.Cluster{Blind: "The roster cannot be read from the hub: " + stable(err) + ".", BlindReason: report.RosterUnreadable}, true
	case len(rosters) == 0:
		return report.Cluster{Blind: "The hub has no roster for this cluster. Check that the manager runs.", BlindReason: report.RosterMissing}, true
	case rosters[0].err != nil:
		return report.Cluster{Blind: "Upgrade the agent or restart the manager: " + rosters[0].err.Error() + ".", BlindReason: report.RosterUnreadable}, true
	}
	list := rosters[0].Roster
	r.watchFor(ctx, list)
	if r.inventory == nil {
		r.records.want(nil, false)
		return seen, true
	}
	sight := r.inventory.look()
	if len(sight.unreadable) > 0 {
		return report.Cluster{BlindReason: report.KindUnreadable,
			Blind: "The agent cannot read " + phrase.List(sight.unreadable) + ". Check its ClusterRole and the API server."}, true
	}
	if sight.syncing {
		return seen, false
	}
	found := r.find(list, sight.Cluster, reported)
	r.records.want(found, true)
	seen.Absent = sight.absent
	for _, finding := range found {
		seen.Workloads = append(seen.Workloads, report.Workload{
			ID: finding.Entry.ID, Application: finding.Entry.Application, Pinned: finding.Entry.Pinned, Report: finding.Report,
		})
	}
	return seen, true
}

// watchFor starts and stops the watches: with an empty roster the agent watches nothing.
func (r *reporter) watchFor(ctx context.Context, list *roster.Roster) {
	if r.inventory != nil && (len(list.Workloads) == 0 || !slices.Equal(r.inventory.labelKeys, list.LabelKeys())) {
		r.inventory.stop()
		r.inventory = nil
	}
	if r.inventory == nil && len(list.Workloads) > 0 {
		r.inventory = startInventory(ctx, r.cluster, list.LabelKeys(), r.wake.send)
	}
}

func (r *reporter) find(list *roster.Roster, cluster orphans.Cluster, reported []metav1.Condition) []orphans.Finding {
	onHub := report.AnnotatedIDs(reported)
	found := orphans.Find(list, cluster, func(entry roster.Entry) bool { return onHub[entry.ID] || r.annotated[entry.Application] })
	r.annotated = map[string]bool{}
	for _, finding := range found {
		if finding.Report.Annotated {
			r.annotated[finding.Entry.Application] = true
		}
	}
	return found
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
