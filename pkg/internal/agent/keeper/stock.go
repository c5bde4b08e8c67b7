package keeper

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/cluster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/kept"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/report"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/csi"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

// abandonedAfter is the age at which an unready snapshot that no request awaits is deleted, since it holds its PVC.
// It leaves a new hub time to ask again.
const abandonedAfter = 5 * time.Minute

// stock is what one pass finds of ours on the cluster.
type stock struct {
	*Keeper
	now time.Time
	// snapshots means nothing if unlisted says why they could not be listed. With no CRD there are none.
	snapshots []*csi.Snapshot
	unlisted  error
	classes   func() ([]csi.Class, error)
	copies    func() ([]metav1.PartialObjectMetadata, error)
	view      func() *cluster.Cluster
	// awaited holds the unready snapshots that a request still waits for, and failed those that one has given up.
	awaited, failed sets.Set[string]
	next            time.Duration
}

var oursOnly = metav1.ListOptions{LabelSelector: v1alpha1.KeptLabel}

func (k *Keeper) takeStock(ctx context.Context) *stock {
	s := &stock{Keeper: k, now: k.clock.Now(), view: sync.OnceValue(k.watched.Whole), awaited: sets.New[string](), failed: sets.New[string](), next: restInterval}
	s.classes = sync.OnceValues(func() ([]csi.Class, error) { return list[csi.Class](ctx, k, csi.Classes, "", metav1.ListOptions{}) })
	s.copies = sync.OnceValues(func() ([]metav1.PartialObjectMetadata, error) {
		copies, err := k.metadata.Resource(kept.SavedCopies).List(ctx, oursOnly)
		if err != nil {
			return nil, err
		}
		return copies.Items, nil
	})
	all, err := list[csi.Snapshot](ctx, k, csi.Snapshots, "", oursOnly)
	s.unlisted = client.IgnoreNotFound(err)
	failingSince := map[types.UID]time.Time{}
	for i := range all {
		if snapshot := &all[i]; kept.IsOurs(snapshot) {
			if s.snapshots = append(s.snapshots, snapshot); snapshot.Status.Error != nil {
				failingSince[snapshot.UID] = cmp.Or(k.failingSince[snapshot.UID], s.now)
			}
		}
	}
	s.snapshots, k.failingSince = kube.ByKey(s.snapshots), failingSince
	return s
}

func (s *stock) wakeIn(delay time.Duration) { s.next = min(s.next, max(delay, busyInterval)) }

// list reads with the right to list, which is the only one that the agent has.
func list[T any](ctx context.Context, k *Keeper, resource schema.GroupVersionResource, namespace string, options metav1.ListOptions) ([]T, error) {
	found, err := k.cluster.Resource(resource).Namespace(namespace).List(ctx, options)
	if err != nil {
		return nil, err
	}
	items := make([]T, len(found.Items))
	for i := range items {
		if items[i], err = typed[T](&found.Items[i]); err != nil {
			return nil, err
		}
	}
	return items, nil
}

// get gives nil for an object that is absent.
func get[T any](ctx context.Context, k *Keeper, resource schema.GroupVersionResource, namespace, name string) (*T, error) {
	items, err := list[T](ctx, k, resource, namespace, metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", name).String()})
	if len(items) == 0 {
		return nil, err
	}
	return &items[0], nil
}

// create takes an object of that name for the one that an earlier try made.
func (k *Keeper) create(ctx context.Context, resource schema.GroupVersionResource, o metav1.Object) error {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(o)
	if err == nil {
		_, err = k.cluster.Resource(resource).Namespace(o.GetNamespace()).Create(ctx, &unstructured.Unstructured{Object: fields}, metav1.CreateOptions{})
	}
	return client.IgnoreAlreadyExists(err)
}

// isRefusal tells the API server's considered No, as from admission or a quota, from a failure that is worth another try.
func isRefusal(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsRequestEntityTooLargeError(err)
}

// hasExpired also asks for a pass at the time when it will have.
func (s *stock) hasExpired(o metav1.Object) bool {
	expiry := kept.Expiry(o)
	if expiry != nil && expiry.After(s.now) {
		s.wakeIn(expiry.Sub(s.now))
	}
	return expiry != nil && !expiry.After(s.now)
}

func (s *stock) isDue(snapshot *csi.Snapshot) bool {
	if s.hasExpired(snapshot) {
		return true
	}
	key := kube.Key(snapshot)
	return !snapshot.Ready() && !s.awaited.Has(key) && (s.failed.Has(key) || !wasCut(snapshot) && s.now.Sub(snapshot.CreationTimestamp.Time) > abandonedAfter)
}

// wasCut reports a snapshot that storage has taken. One that was ready can turn unready for a while, and still has its data.
func wasCut(snapshot *csi.Snapshot) bool { return snapshot.Status.CreationTime != nil }

// discard deletes the snapshots that are due, once the hub has lent the right, and counts the others.
func (s *stock) discard(ctx context.Context) (holdings report.Holdings) {
	lent := sets.New[types.NamespacedName]()
	if last := s.holdings.Load(); last != nil {
		lent.Insert(last.Due...)
	}
	for _, snapshot := range s.snapshots {
		switch name := (types.NamespacedName{Namespace: snapshot.Namespace, Name: snapshot.Name}); {
		case snapshot.DeletionTimestamp != nil:
		case s.isDue(snapshot):
			if holdings.Due = append(holdings.Due, name); lent.Has(name) && len(holdings.Due) <= report.MaxSnapshotNames {
				s.deleteSnapshot(ctx, snapshot)
			}
			s.firstDue = cmp.Or(s.firstDue, s.now)
			s.wakeIn(s.now.Sub(s.firstDue) / 4)
		case snapshot.Ready():
			holdings.Snapshots, holdings.Bytes, holdings.Names = holdings.Snapshots+1, holdings.Bytes+snapshot.Bytes(), append(holdings.Names, name)
		}
	}
	if len(holdings.Due) == 0 {
		s.firstDue = time.Time{}
	}
	return holdings
}

func (s *stock) deleteSnapshot(ctx context.Context, snapshot *csi.Snapshot) {
	// The version holds the delete to the very expiry that was read.
	options := metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &snapshot.UID, ResourceVersion: &snapshot.ResourceVersion}}
	switch err := s.metadata.Resource(csi.Snapshots).Namespace(snapshot.Namespace).Delete(ctx, snapshot.Name, options); {
	case err == nil:
		log.FromContext(ctx).WithName("audit").Info("Deleted a snapshot that had expired or failed", "snapshot", kube.Key(snapshot))
		s.firstDue = s.now
	case !apierrors.IsForbidden(err) && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err):
		log.FromContext(ctx).Error(err, "Deleting a snapshot", "snapshot", kube.Key(snapshot))
	}
}

func (s *stock) expireCopies(ctx context.Context) error {
	copies, err := s.copies()
	for _, saved := range copies {
		if kept.IsOurs(&saved) && s.hasExpired(&saved) {
			options := metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &saved.UID, ResourceVersion: &saved.ResourceVersion}}
			err = errors.Join(err, client.IgnoreNotFound(s.metadata.Resource(kept.SavedCopies).Delete(ctx, saved.Name, options)))
		}
	}
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("expiring the saved manifests: %w", err)
	}
	return nil
}
