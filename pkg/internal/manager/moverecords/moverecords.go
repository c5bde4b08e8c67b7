// Package moverecords keeps a WorkloadMove for each failover and relocation, and has the old copy's snapshots taken after a failover.
package moverecords

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/moves"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/manager/metrics"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/workload"
)

// Options are the manager's flags that bear on the records.
type Options struct {
	// Expiry is how long a record that has ended is kept.
	Expiry time.Duration
	// KeepData is how long snapshots are kept, and SnapshotTimeout how long one has to become ready. ReportOnly takes none.
	KeepData, SnapshotTimeout time.Duration
	ReportOnly                bool
}

const (
	// wordingDelay is how long a new wait must last to be written down. Most are over sooner.
	wordingDelay = 3 * time.Second
	// soon follows a conflict, after which the cache is about to change anyway.
	soon = 100 * time.Millisecond
)

type reconciler struct {
	Options
	client  client.Client
	read    func(context.Context) hub.Reading
	live    client.Reader
	clock   clock.PassiveClock
	witness witness
	// unwritten holds, for a record whose status lacks only a new wait, the time since when it does.
	unwritten sync.Map
}

// pass is one reconciliation of one DRPC's records.
type pass struct {
	*reconciler
	view hub.Reading
	key  string
	drpc *ramen.DRPC
	move *moves.Move
	hub.Requeue
}

// Reconcile takes a DRPC's name. The DRPC may be gone.
func (r *reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	p := &pass{reconciler: r, view: r.read(ctx), key: req.String()}
	p.drpc = p.view.DRPC(p.key)
	p.move = moves.Of(p.view, p.drpc)
	records := p.view.MovesOf(p.key)
	if err := p.view.Err(); err != nil {
		return reconcile.Result{}, err
	}
	err := p.dropSpentRequests(ctx)
	for i, record := range records {
		err = errors.Join(err, p.follow(ctx, record, i == len(records)-1))
	}
	if err == nil && p.move != nil && p.move.NeedsRecord(r.clock.Now().Add(-r.Expiry)) {
		err = r.client.Create(ctx, p.move.NewRecord(records))
	}
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err) {
		return reconcile.Result{RequeueAfter: soon}, nil
	}
	if err != nil {
		return reconcile.Result{}, fmt.Errorf("keeping the WorkloadMoves of %s: %w", p.key, err)
	}
	return p.Result(), nil
}

func (p *pass) follow(ctx context.Context, record *v1alpha1.WorkloadMove, isLatest bool) error {
	switch {
	case record.Status.Phase.Ended():
		return p.retire(ctx, record)
	case !isLatest || !moves.Describes(record, p.drpc):
		status := *record.Status.DeepCopy()
		moves.End(&status, v1alpha1.MoveSuperseded, p.clock.Now())
		return p.write(ctx, record, status)
	case p.move == nil:
		// The hub cannot tell the clusters for now, which is not the end of the move.
		p.WakeIn(time.Minute)
		return nil
	}
	request, err := p.askForSnapshots(ctx)
	seen := p.witness.of(p.key)
	status := p.move.Status(p.view, moves.Seen{Now: p.clock.Now(), AskedAt: seen.askedAt, PeerReadyAt: seen.peerReadyAt, Snapshots: request})
	if left := moves.Patience - p.clock.Since(p.move.PatientSince(&status)); left > 0 && ramen.HasEnded(p.drpc) {
		p.WakeIn(left)
	}
	if p.canWait(record, status) {
		return err
	}
	return errors.Join(err, p.write(ctx, record, status))
}

// canWait spares the hub a write for each of the short waits of a move that goes well. Times and clean-ups can be told later too.
func (p *pass) canWait(record *v1alpha1.WorkloadMove, status v1alpha1.WorkloadMoveStatus) bool {
	if equality.Semantic.DeepEqual(status, record.Status) {
		p.unwritten.Delete(record.UID)
		return true
	}
	if status.Phase != record.Status.Phase || status.VolumesSettled != record.Status.VolumesSettled {
		return false
	}
	since, _ := p.unwritten.LoadOrStore(record.UID, p.clock.Now())
	left := wordingDelay - p.clock.Since(since.(time.Time))
	if left > 0 {
		p.WakeIn(left)
	}
	return left > 0
}

func (p *pass) write(ctx context.Context, record *v1alpha1.WorkloadMove, status v1alpha1.WorkloadMoveStatus) error {
	changed := record.DeepCopy()
	changed.Status = status
	if err := p.client.Status().Update(ctx, changed); err != nil {
		return err
	}
	if p.unwritten.Delete(record.UID); status.Phase == v1alpha1.MoveFinished && record.Spec.FinalStatus == nil {
		metrics.ObserveMove(changed)
	}
	return nil
}

// retire readies a record that has ended for hub backups, and deletes one that has expired.
func (p *pass) retire(ctx context.Context, record *v1alpha1.WorkloadMove) error {
	ended := record.CreationTimestamp
	if record.Status.EndedAt != nil {
		ended = *record.Status.EndedAt
	}
	left := p.Expiry - p.clock.Since(ended.Time)
	if left <= 0 {
		return client.IgnoreNotFound(p.client.Delete(ctx, record.DeepCopy(), client.Preconditions{UID: &record.UID}))
	}
	p.WakeIn(left)
	if record.Spec.FinalStatus == nil {
		changed := record.DeepCopy()
		changed.Spec.FinalStatus = record.Status.DeepCopy()
		delete(changed.Labels, ocm.NoBackupLabel)
		return p.client.Patch(ctx, changed, client.MergeFrom(record))
	}
	if !ocm.Restored(record) {
		return nil
	}
	// The cache shows a restored record with its status, which the API server may still lack.
	stored, err := hub.Fetch[v1alpha1.WorkloadMove](ctx, p.live, record.Namespace, record.Name)
	if stored == nil || !workload.RestoreMoveStatus(stored) {
		return err
	}
	return p.write(ctx, stored, stored.Status)
}

// askForSnapshots gives the open move's KeepRequest, if it needs one. The agent finds it as soon as its cluster is back.
func (p *pass) askForSnapshots(ctx context.Context) (*v1alpha1.KeepRequest, error) {
	record, keepFor := p.move.Record, p.move.KeepFor(p.view, p.KeepData)
	if keepFor == 0 || p.ReportOnly || record.Status.VolumesSettled {
		return nil, nil
	}
	name := workload.InventoryName(record.Namespace, record.Name)
	if request := index.Get[*v1alpha1.KeepRequest](p.view, p.move.Old.Name, name); request != nil || ramen.HasEnded(p.drpc) {
		return request, nil
	}
	request := &v1alpha1.KeepRequest{ObjectMeta: hub.OwnedByAddOn(p.view.AddOn(p.move.Old.Name), name), Spec: v1alpha1.KeepRequestSpec{
		DRPlacementControl: p.key, Record: record.Name, Episode: workload.Episode(p.drpc), AskedAt: metav1.NewTime(p.clock.Now()),
		For: metav1.Duration{Duration: keepFor}, Timeout: metav1.Duration{Duration: p.SnapshotTimeout}, VRG: p.move.VRG, Racing: true,
		Protected: p.move.ProtectedPVCs(),
	}}
	return request, client.IgnoreAlreadyExists(p.client.Create(ctx, request))
}

// dropSpentRequests deletes the moves' KeepRequests whose answer is on record, or is no longer wanted.
func (p *pass) dropSpentRequests(ctx context.Context) (err error) {
	for _, request := range index.Find[*v1alpha1.KeepRequest](p.view, index.DRPC(p.key)) {
		isWanted := p.move != nil && p.move.IsOpen() && p.move.Record.Name == request.Spec.Record && p.move.AwaitsSnapshots(p.view, p.KeepData)
		if !isWanted && len(index.Holders(request)) == 0 {
			if problem := client.IgnoreNotFound(p.client.Delete(ctx, request.DeepCopy())); problem != nil {
				err = errors.Join(err, fmt.Errorf("deleting KeepRequest %s: %w", kube.Key(request), problem))
			}
		}
	}
	return err
}
