package reports

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/metadata"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/agent/cache"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/agent/wake"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/orphans"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/report"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/roster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

const (
	// digestAnnotation lets the agent compare an OrphanedWorkload by its metadata.
	digestAnnotation = v1alpha1.GroupName + "/digest"
	fieldManager     = v1alpha1.AddOnName + "-agent"
	// maxListed keeps an OrphanedWorkload under the API server's limit on an object's size.
	maxListed = 2000
	// recordPause spares the cluster the states that a clean-up passes through in a moment.
	recordPause = time.Second
)

// recorder keeps one OrphanedWorkload for each orphaned workload. It runs apart, so that thousands of writes delay no report.
type recorder struct {
	client metadata.ResourceInterface
	wake   wake.Signal
	wanted atomic.Pointer[wanted]
}

type wanted struct {
	found []slimFinding
	// watch is false while the roster is empty.
	watch bool
}

// recorded is what is known of an OrphanedWorkload that exists.
type recorded struct{ name, digest string }

func newRecorder(cluster *cache.Clients) *recorder {
	return &recorder{client: cluster.Metadata.Resource(v1alpha1.GroupVersion.WithResource("orphanedworkloads")), wake: wake.New()}
}

func (r *recorder) want(found []slimFinding, watch bool) {
	r.wanted.Store(&wanted{found, watch})
	r.wake.Send()
}

// lastLists gives, by workload id, what was last found to delete.
func (r *recorder) lastLists() map[string][]kube.Ref {
	byID := map[string][]kube.Ref{}
	for _, f := range ptr.Deref(r.wanted.Load(), wanted{}).found {
		byID[f.Listed.ID] = f.toDelete
	}
	return byID
}

// slimFinding is what a record needs of a finding. An agent keeps one for each of thousands of workloads.
type slimFinding struct {
	Listed             roster.Listed
	Report             report.Report
	toDelete, retained []kube.Ref
}

// slim shares a list that has not changed, since the recorder may be some passes behind.
func slim(f orphans.Finding, earlier []kube.Ref) slimFinding {
	kept := slimFinding{Listed: f.Listed, Report: f.Report, toDelete: f.List.Refs(), retained: f.List.Stay}
	if slices.Equal(kept.toDelete, earlier) {
		kept.toDelete = earlier
	}
	return kept
}

func (r *recorder) run(ctx context.Context) {
	var existing *cache.Store[recorded]
	stop, cleared := func() {}, false
	defer func() { stop() }()
	r.wake.Serve(ctx, time.Hour, func() time.Duration {
		var err error
		switch want := r.wanted.Load(); {
		case want == nil:
		case want.watch:
			if existing == nil {
				existing, stop = r.startStore(ctx)
			}
			cleared, err = false, r.sync(ctx, existing, want.found)
		case !cleared:
			stop()
			err = r.client.DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{})
			existing, cleared = nil, err == nil
		}
		if err != nil && ctx.Err() == nil {
			log.FromContext(ctx).Error(err, "Keeping the OrphanedWorkloads")
			r.wake.Send()
		}
		return recordPause
	})
}

func (r *recorder) startStore(ctx context.Context) (*cache.Store[recorded], context.CancelFunc) {
	ctx, stop := context.WithCancel(ctx)
	existing := cache.NewStore[recorded](r.wake.Send)
	go existing.Keep(ctx, func(ctx context.Context) error {
		return cache.Follow(ctx, existing, r.client, "", func(o runtime.Object) (*recorded, error) {
			return &recorded{cache.MetadataOf(o).Name, cache.MetadataOf(o).Annotations[digestAnnotation]}, nil
		})
	})
	return existing, stop
}

func (r *recorder) sync(ctx context.Context, existing *cache.Store[recorded], found []slimFinding) error {
	records, err := existing.Read()
	if err != nil {
		if errors.Is(err, cache.ErrSyncing) {
			return nil
		}
		return err
	}
	stale, taken := map[string]string{}, map[string]bool{}
	for _, known := range records {
		stale[known.name] = known.digest
	}
	for _, finding := range found {
		if finding.Report.State != report.Orphaned {
			continue
		}
		workload, digest := orphanedWorkload(finding, taken)
		if stale[workload.Name] != digest {
			err = errors.Join(err, r.apply(ctx, workload))
		}
		delete(stale, workload.Name)
	}
	for name := range stale {
		err = errors.Join(err, client.IgnoreNotFound(r.client.Delete(ctx, name, metav1.DeleteOptions{})))
	}
	return err
}

func (r *recorder) apply(ctx context.Context, workload *v1alpha1.OrphanedWorkload) error {
	data, err := json.Marshal(workload)
	if err == nil {
		_, err = r.client.Patch(ctx, workload.Name, types.ApplyPatchType, data, metav1.PatchOptions{FieldManager: fieldManager, Force: ptr.To(true)})
	}
	return err
}

// orphanedWorkload is named after the Application, since the name is all that a Policy's message shows.
func orphanedWorkload(f slimFinding, taken map[string]bool) (workload *v1alpha1.OrphanedWorkload, digest string) {
	name := strings.ReplaceAll(f.Listed.Application, "_", ".")
	if taken[name] || len(validation.IsDNS1123Subdomain(name)) > 0 {
		name = f.Listed.ID
	}
	taken[name] = true
	toDelete, retained := f.toDelete[:min(len(f.toDelete), maxListed)], f.retained[:min(len(f.retained), maxListed)]
	status := v1alpha1.OrphanedWorkloadStatus{
		Application: f.Listed.Application, Namespace: cmp.Or(f.Listed.Namespaces...), Kind: f.Listed.Kind, WorkloadID: f.Listed.ID,
		Reason: f.Report.Reason(), Message: f.Report.Message, Resources: toDelete, Retained: retained,
		Omitted: int32(len(f.toDelete) - len(toDelete) + len(f.retained) - len(retained)), //nolint:gosec // No cluster has two billion objects.
	}
	// A struct of strings always marshals.
	content, _ := json.Marshal(status)
	digest = phrase.Digest(16, string(content))
	return &v1alpha1.OrphanedWorkload{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: "OrphanedWorkload"},
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{digestAnnotation: digest}},
		Status:     status,
	}, digest
}
