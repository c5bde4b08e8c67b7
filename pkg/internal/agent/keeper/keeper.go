// Package keeper takes the snapshots and saves the manifests that the hub asks for, and deletes them when they expire.
// It goes by what is on its cluster, so that neither a restart nor a new hub has it take a snapshot twice or forget one.
package keeper

import (
	"context"
	"encoding/json"
	"errors"
	"sync/atomic"
	"time"

	"gomodules.xyz/jsonpatch/v2"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/agent/cache"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/agent/wake"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/cluster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/report"
)

const (
	// The keeper polls, since it has nothing to do for months on end: quickly while a deletion waits for it, now and
	// then while a cause may be mended, and at rest only for what has expired.
	busyInterval, retryInterval, restInterval = 150 * time.Millisecond, 10 * time.Second, time.Minute
	passTimeout                               = 2 * time.Minute
)

// Cache is what the keeper needs of the agent's cache.
type Cache interface {
	// Whole is nil while the cache does not show all of the cluster.
	Whole() *cluster.Cluster
	ResourceOf(schema.GroupKind) (schema.GroupVersionResource, bool)
}

// Keeper serves one session with one hub.
type Keeper struct {
	hub      dynamic.ResourceInterface
	cluster  dynamic.Interface
	metadata metadata.Interface
	watched  Cache
	clock    clock.PassiveClock
	requests *cache.Store[v1alpha1.KeepRequest]
	wake     wake.Signal
	// changed is called when the holdings have.
	changed  func()
	holdings atomic.Pointer[report.Holdings]
	// failingSince has, for each snapshot with an error, when that was first seen.
	failingSince map[types.UID]time.Time
	// inTime holds the snapshots that were seen to be taken before a resync could have begun.
	inTime sets.Set[types.UID]
	// firstDue is since when snapshots have been due with none deleted, as while the hub has not lent the right.
	firstDue time.Time
}

// New gives a Keeper for the KeepRequests in a cluster's namespace on the hub.
func New(requests dynamic.ResourceInterface, clients *cache.Clients, watched Cache, changed func()) *Keeper {
	k := &Keeper{hub: requests, cluster: clients.Dynamic, metadata: clients.Metadata, watched: watched, clock: clock.RealClock{}, wake: wake.New(), changed: changed}
	k.inTime = sets.New[types.UID]()
	k.requests = cache.NewStore[v1alpha1.KeepRequest](k.wake.Send)
	return k
}

// Holdings is nil until the snapshots have been listed.
func (k *Keeper) Holdings() *report.Holdings { return k.holdings.Load() }

// Run works until ctx ends.
func (k *Keeper) Run(ctx context.Context) {
	go k.requests.Keep(ctx, func(ctx context.Context) error {
		return cache.Follow(ctx, k.requests, k.hub, "", func(o runtime.Object) (*v1alpha1.KeepRequest, error) {
			request, err := typed[v1alpha1.KeepRequest](o.(*unstructured.Unstructured))
			request.ManagedFields = nil
			return &request, err
		})
	})
	for next := restInterval; ; {
		select {
		case <-ctx.Done():
			return
		case <-k.wake:
		case <-time.After(next):
		}
		requests, err := k.requests.Read()
		// Without the requests, a snapshot that is under way would pass for abandoned.
		if err == nil {
			next, err = k.pass(ctx, requests)
		}
		if err != nil && !errors.Is(err, cache.ErrSyncing) && ctx.Err() == nil {
			log.FromContext(ctx).Error(err, "Keeping data")
			next = min(next, time.Second)
		}
	}
}

// pass serves every request once, deletes what is due, and gives the time until the next.
func (k *Keeper) pass(ctx context.Context, requests []*v1alpha1.KeepRequest) (next time.Duration, err error) {
	ctx, cancel := context.WithTimeout(ctx, passTimeout)
	defer cancel()
	if len(requests) == 0 {
		k.inTime.Clear()
	}
	s := k.takeStock(ctx)
	for _, request := range requests {
		if status, whole := s.serve(ctx, request); whole && !equality.Semantic.DeepEqual(status, request.Status) {
			err = errors.Join(err, k.answer(ctx, request, status))
		}
	}
	err = errors.Join(err, s.expireCopies(ctx))
	if s.unlisted != nil {
		return s.next, err
	}
	holdings := s.discard(ctx)
	if last := k.holdings.Swap(&holdings); !equality.Semantic.DeepEqual(last, &holdings) {
		k.changed()
	}
	return s.next, err
}

// answer holds only for the version that was read, so that a late answer never replaces a newer one.
func (k *Keeper) answer(ctx context.Context, request *v1alpha1.KeepRequest, status v1alpha1.KeepRequestStatus) error {
	patch, err := json.Marshal([]jsonpatch.Operation{
		jsonpatch.NewOperation("replace", "/metadata/resourceVersion", request.ResourceVersion), jsonpatch.NewOperation("add", "/status", status),
	})
	if err == nil {
		_, err = k.hub.Patch(ctx, request.Name, types.JSONPatchType, patch, metav1.PatchOptions{}, "status")
	}
	if apierrors.IsConflict(err) {
		return nil
	}
	return client.IgnoreNotFound(err)
}

func typed[T any](o *unstructured.Unstructured) (value T, err error) {
	err = runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, &value)
	return value, err
}
