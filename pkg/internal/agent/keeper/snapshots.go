package keeper

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/agent/cache"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/kept"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/csi"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

const (
	// recentEnough is how much older than a request a snapshot of the same move may be, and still serve it.
	recentEnough = time.Minute
	// errorPatience outlasts the conflicts that the snapshot controller also reports as errors.
	errorPatience = 10 * time.Second
)

var (
	pvcs    = corev1.SchemeGroupVersion.WithResource("persistentvolumeclaims")
	volumes = corev1.SchemeGroupVersion.WithResource("persistentvolumes")

	// errNotYet is a snapshot that is under way, and errNoData a PVC that never had a volume.
	errNotYet = errors.New("not ready yet")
	errNoData = errors.New("not bound")
)

// miss says why a PVC's data is not kept. Unless it has failed, it is tried again, since a person may mend the cause.
type miss struct {
	why    string
	failed bool
}

func (m miss) Error() string { return m.why }

// serve gives the answer to a request, which is whole once every PVC is kept or missed.
func (s *stock) serve(ctx context.Context, request *v1alpha1.KeepRequest) (status v1alpha1.KeepRequestStatus, whole bool) {
	if request.Spec.Racing && request.Status.Done {
		return request.Status, true
	}
	status = v1alpha1.KeepRequestStatus{ObservedGeneration: request.Generation, Done: true}
	targets, whole := s.targetsOf(request)
	for _, pvc := range targets {
		volume, err := s.keepVolume(ctx, request, pvc)
		switch {
		case errors.Is(err, errNoData):
		case err != nil:
			whole = false
		default:
			status.Volumes = append(status.Volumes, volume)
			status.Done = status.Done && (volume.Result == v1alpha1.ResultKept || !s.holds(request, pvc))
		}
	}
	if len(request.Spec.Objects) > 0 {
		var err error
		status.Manifests, err = s.saveManifests(ctx, request)
		whole = whole && err == nil
	}
	if !whole || !status.Done {
		s.wakeIn(min(s.now.Sub(request.Spec.AskedAt.Time)/10, time.Second))
	}
	return status, whole
}

// targetsOf remembers the PVCs of an earlier answer, which may have gone since.
func (s *stock) targetsOf(request *v1alpha1.KeepRequest) (targets []v1alpha1.Target, known bool) {
	targets = slices.Clone(request.Spec.PVCs)
	if request.Spec.VRG != "" {
		view := s.view()
		if view == nil {
			return nil, false
		}
		for _, volume := range request.Status.Volumes {
			targets = append(targets, pvcTarget(volume.Namespace+"/"+volume.PVC, volume.UID))
		}
		vrg := view.VRG(request.Spec.VRG)
		for _, pvc := range view.ProtectedBy(vrg) {
			if view.HoldsData(pvc) {
				targets = append(targets, v1alpha1.Target{Resource: pvc.Ref, UID: pvc.UID})
			}
		}
		if request.Spec.Racing {
			targets = append(targets, s.lostBy(request, vrg)...)
		}
	}
	slices.SortStableFunc(targets, func(a, b v1alpha1.Target) int { return kube.Compare(a.Resource, b.Resource) })
	targets = slices.CompactFunc(targets, func(a, b v1alpha1.Target) bool { return a.Resource == b.Resource })
	return targets[:min(len(targets), v1alpha1.MaxInventoryObjects)], true
}

// lostBy gives the PVCs that another program has deleted before the answer: by our own snapshots of them, or by name alone.
func (s *stock) lostBy(request *v1alpha1.KeepRequest, vrg *ramen.VRG) (lost []v1alpha1.Target) {
	for _, snapshot := range s.snapshots {
		if source, err := kept.SourceOf(snapshot); err == nil && snapshot.Labels[v1alpha1.KeptLabel] == request.Spec.Episode {
			lost = append(lost, pvcTarget(snapshot.Namespace+"/"+snapshot.Spec.Source.PVC, source.UID))
		}
	}
	names := slices.Clone(request.Spec.Protected)
	if vrg != nil {
		names = append(names, ramen.Protected(vrg)...)
	}
	for _, name := range names {
		lost = append(lost, pvcTarget(name, ""))
	}
	return lost
}

func pvcTarget(key string, uid types.UID) v1alpha1.Target {
	namespace, name, _ := strings.Cut(key, "/")
	return v1alpha1.Target{Resource: kube.Ref{Kind: kube.PVC.Kind, Namespace: namespace, Name: name}, UID: uid}
}

// snapshotsOf gives our snapshots of a PVC from this move, the latest first.
func (s *stock) snapshotsOf(request *v1alpha1.KeepRequest, pvc v1alpha1.Target) []*csi.Snapshot {
	own := kube.Filter(s.snapshots, func(snapshot *csi.Snapshot) bool {
		if snapshot.Namespace != pvc.Namespace || snapshot.Spec.Source.PVC != pvc.Name || snapshot.Labels[v1alpha1.KeptLabel] != request.Spec.Episode {
			return false
		}
		source, err := kept.SourceOf(snapshot)
		return err == nil && source.UID == pvc.UID
	})
	slices.SortStableFunc(own, func(a, b *csi.Snapshot) int { return b.CreationTimestamp.Compare(a.CreationTimestamp.Time) })
	return own
}

// holds reports whether an unready snapshot of ours still has its finalizer on the PVC.
func (s *stock) holds(request *v1alpha1.KeepRequest, pvc v1alpha1.Target) bool {
	return slices.ContainsFunc(s.snapshotsOf(request, pvc), func(snapshot *csi.Snapshot) bool { return !snapshot.Ready() })
}

func (s *stock) keepVolume(ctx context.Context, request *v1alpha1.KeepRequest, pvc v1alpha1.Target) (v1alpha1.KeptVolume, error) {
	volume := v1alpha1.KeptVolume{Namespace: pvc.Namespace, PVC: pvc.Name, UID: pvc.UID, Result: v1alpha1.ResultMissed}
	// The hub has the failure on record, so the snapshot may go without being taken again.
	if at := slices.IndexFunc(request.Status.Volumes, func(v v1alpha1.KeptVolume) bool { return v.UID == pvc.UID && v.Failed }); at >= 0 {
		for _, snapshot := range s.snapshotsOf(request, pvc) {
			s.failed.Insert(kube.Key(snapshot))
		}
		return request.Status.Volumes[at], nil
	}
	snapshot, err := s.snapshotOf(ctx, request, pvc)
	if missed := (miss{}); errors.As(err, &missed) {
		volume.Why, volume.Failed = phrase.Clip(phrase.Plain(missed.why), 1000), missed.failed
		s.wakeIn(retryInterval)
		return volume, nil
	}
	if err != nil {
		return volume, err
	}
	volume.Result, volume.Snapshot, volume.Bytes, volume.Until = v1alpha1.ResultKept, snapshot.Name, snapshot.Bytes(), kept.Expiry(snapshot)
	if request.Spec.Racing && !s.wasInTime(request, pvc, snapshot) {
		volume.Result, volume.Why = v1alpha1.ResultMissed, "the resync may have begun before the snapshot was taken"
	}
	return volume, nil
}

// wasInTime reports a snapshot that was seen to be taken while Ramen could not have touched the volume.
func (s *stock) wasInTime(request *v1alpha1.KeepRequest, pvc v1alpha1.Target, snapshot *csi.Snapshot) bool {
	if wasCut(snapshot) && !s.mayBeResynced(request, pvc) {
		s.inTime.Insert(snapshot.UID)
	}
	return s.inTime.Has(snapshot.UID)
}

// mayBeResynced reports a volume that Ramen is free to demote: no pod uses it, and its VRG is no longer primary.
func (s *stock) mayBeResynced(request *v1alpha1.KeepRequest, pvc v1alpha1.Target) bool {
	view := s.view()
	stage, o := ramen.StageOf(view.VRG(request.Spec.VRG)), view.Get(pvc.Resource)
	return stage != ramen.Primary && stage != ramen.Promoting && (o == nil || len(view.PodsOf(o)) == 0)
}

// snapshotOf gives a ready snapshot, a miss or errNotYet, and takes one if there is none.
func (s *stock) snapshotOf(ctx context.Context, request *v1alpha1.KeepRequest, target v1alpha1.Target) (*csi.Snapshot, error) {
	if s.unlisted != nil {
		return nil, refusedOr(s.unlisted, "the agent may not list VolumeSnapshots")
	}
	own := kube.Filter(s.snapshotsOf(request, target), func(snapshot *csi.Snapshot) bool { return snapshot.DeletionTimestamp == nil })
	name := kept.Name(string(target.UID), request.Spec.Episode, request.Spec.AskedAt.UTC().Format(time.RFC3339))
	if len(own) > 0 && (own[0].Name == name || request.Spec.AskedAt.Sub(own[0].CreationTimestamp.Time) < recentEnough) {
		return s.await(request, target, own[0])
	}
	pvc, err := get[corev1.PersistentVolumeClaim](ctx, s.Keeper, pvcs, target.Namespace, target.Name)
	isGone := pvc == nil || pvc.UID != target.UID
	switch {
	case err != nil:
		return nil, err
	case (isGone || pvc.DeletionTimestamp != nil) && len(own) > 0:
		return s.await(request, target, own[0])
	case isGone:
		return nil, miss{why: "it was deleted before a snapshot could be taken"}
	case pvc.Spec.VolumeName == "":
		return nil, errNoData
	case pvc.DeletionTimestamp != nil:
		return nil, miss{why: "it is already terminating"}
	case request.Spec.Racing && s.mayBeResynced(request, target):
		return nil, miss{why: "its pods had gone and its VRG was demoted, so the resync may have begun"}
	}
	return nil, cmp.Or(s.take(ctx, request, name, pvc), errNotYet)
}

func (s *stock) await(request *v1alpha1.KeepRequest, pvc v1alpha1.Target, snapshot *csi.Snapshot) (*csi.Snapshot, error) {
	if snapshot.Ready() {
		return snapshot, nil
	}
	if request.Spec.Racing {
		s.wasInTime(request, pvc, snapshot)
	}
	switch since, failing := s.failingSince[snapshot.UID]; {
	case failing && s.now.Sub(since) >= min(errorPatience, request.Spec.Timeout.Duration/2):
		return nil, miss{why: "its snapshot failed: " + snapshot.Status.Error.Message, failed: true}
	case s.now.Sub(snapshot.CreationTimestamp.Time) >= request.Spec.Timeout.Duration:
		return nil, miss{why: fmt.Sprintf("its snapshot was not ready after %s", request.Spec.Timeout.Duration), failed: true}
	}
	s.awaited.Insert(kube.Key(snapshot))
	return nil, errNotYet
}

func (s *stock) take(ctx context.Context, request *v1alpha1.KeepRequest, name string, pvc *corev1.PersistentVolumeClaim) error {
	classes, err := s.classes()
	if apierrors.IsNotFound(err) {
		return miss{why: csi.NotInstalled}
	}
	volume, volumeErr := get[corev1.PersistentVolume](ctx, s.Keeper, volumes, "", pvc.Spec.VolumeName)
	if err = cmp.Or(err, volumeErr); err != nil {
		return refusedOr(err, "the agent may not read its storage")
	}
	class, err := csi.ClassFor(csi.DriverOf(volume), classes)
	if err != nil {
		return miss{why: err.Error()}
	}
	snapshot, err := kept.NewSnapshot(&request.Spec, name, pvc, class, s.now)
	if err == nil {
		err = s.create(ctx, csi.Snapshots, snapshot)
	}
	if isRefusal(err) {
		// The name changes with each renewal, and a message that changed would make an approval lapse.
		return miss{why: "the cluster refused its snapshot: " + strings.ReplaceAll(cache.StableMessage(err), ` "`+name+`"`, "")}
	}
	return err
}

func refusedOr(err error, what string) error {
	if isRefusal(err) {
		return miss{why: what + ": " + cache.StableMessage(err)}
	}
	return err
}
