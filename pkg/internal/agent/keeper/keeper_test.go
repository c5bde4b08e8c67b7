package keeper

import (
	"errors"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	metadatafake "k8s.io/client-go/metadata/fake"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/utils/ptr"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/kept"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/csi"
)

var ready = csi.SnapshotStatus{ReadyToUse: ptr.To(true)}

func TestAPVCIsKeptOnlyOnceItsSnapshotIsReadyAndNoRetryTakesASecond(t *testing.T) {
	s := newSite(t, boundPVC, volume, class("other", "cephfs", true), class("plain", "rbd", false), class("chosen", "rbd", true))
	for range 3 {
		if s.restart(); s.after(30 * time.Second).Done {
			t.Fatalf("with no ready snapshot the answer is %+v", s.request.Status)
		}
	}
	s.storageSays(ready)
	s.request.Generation++
	s.request.Spec.AskedAt.Time = s.request.Spec.AskedAt.Add(time.Minute)
	answer := s.after(0)
	snapshot, err := typed[csi.Snapshot](&s.snapshots()[0])
	if err != nil || !answer.Done || answer.Volumes[0].Result != v1alpha1.ResultKept || s.created != 1 || snapshot.Spec.Class != "chosen" || len(snapshot.OwnerReferences) > 0 {
		t.Errorf("%d snapshots gave %+v; the first is %+v (%v)", s.created, answer, snapshot, err)
	}
}

func TestAMissNamesItsCause(t *testing.T) {
	forbidden := apierrors.NewForbidden(csi.Snapshots.GroupResource(), "", errors.New("exceeded quota"))
	only := class("only", "rbd", false)
	for why, row := range map[string]struct {
		objects []string
		prepare func(*site)
	}{
		"has no VolumeSnapshotClass":            {objects: []string{boundPVC, volume, class("other", "cephfs", true)}},
		"several default VolumeSnapshotClasses": {objects: []string{boundPVC, volume, class("a", "rbd", true), class("b", "rbd", true)}},
		"and no default":                        {objects: []string{boundPVC, volume, class("a", "rbd", false), class("b", "rbd", false)}},
		"no CSI driver":                         {objects: []string{boundPVC, only}},
		"deleted before":                        {objects: []string{strings.Replace(boundPVC, "uid: data", "uid: later", 1), volume, only}},
		"already terminating":                   {objects: []string{strings.Replace(boundPVC, "uid: data", "uid: data, deletionTimestamp: '2026-03-01T11:00:00Z'", 1), volume, only}},
		"no VolumeSnapshot CRDs":                {objects: []string{boundPVC, volume}, prepare: (*site).loseTheCRDs},
		"exceeded quota":                        {objects: []string{boundPVC, volume, only}, prepare: func(s *site) { s.fail("create", csi.Snapshots, forbidden) }},
	} {
		s := newSite(t, row.objects...)
		if row.prepare != nil {
			row.prepare(s)
		}
		if answer := s.after(0); !isMissed(answer, why) || s.created > 0 {
			t.Errorf("want a miss with %q and no snapshot; got %+v", why, answer)
		}
	}
}

func TestAFailureThatMayPassIsNoAnswer(t *testing.T) {
	s := newSite(t, boundPVC, volume, class("only", "rbd", false))
	s.fail("list", csi.Snapshots, apierrors.NewServiceUnavailable("later"))
	if answer := s.after(time.Hour); answer.Done || s.created > 0 {
		t.Errorf("%d snapshots were taken, and the answer is %+v", s.created, answer)
	}
}

func TestASnapshotThatDoesNotBecomeReadyIsDeletedBeforeTheAnswerAndNotTakenAgain(t *testing.T) {
	for why, status := range map[string]csi.SnapshotStatus{"not ready after 5m": {}, "the pool is full": {Error: &csi.SnapshotError{Message: "the pool is full"}}} {
		s := newSite(t, boundPVC, volume, class("only", "rbd", false))
		s.after(0)
		if s.storageSays(status); s.after(time.Second).Done {
			t.Errorf("it gave up at once: %+v", s.request.Status)
		}
		s.after(5 * time.Minute)
		if answer := s.after(time.Hour); !isMissed(answer, why) || len(s.snapshots()) > 0 || s.created != 1 {
			t.Errorf("want a miss with %q; got %+v, with %d of %d snapshots left", why, answer, len(s.snapshots()), s.created)
		}
	}
}

func TestTheAnswerWaitsForAFailedSnapshotThatStillHoldsItsPVC(t *testing.T) {
	s := newSite(t, boundPVC, volume, class("only", "rbd", false))
	s.after(0)
	s.storageSays(csi.SnapshotStatus{})
	s.metadata.(*metadatafake.FakeMetadataClient).PrependReactor("delete", "*", func(clienttesting.Action) (bool, runtime.Object, error) { return true, nil, nil })
	if answer := s.after(time.Hour); answer.Done || len(answer.Volumes) != 1 || !answer.Volumes[0].Failed {
		t.Errorf("beside %d snapshots, the answer is %+v", len(s.snapshots()), answer)
	}
}

func TestOnlyOurOwnSnapshotsExpireAndOnlyOnTime(t *testing.T) {
	theirs := `{apiVersion: snapshot.storage.k8s.io/v1, kind: VolumeSnapshot, metadata: {name: theirs, namespace: shop,
  labels: {` + v1alpha1.KeptLabel + `: abc}, annotations: {` + v1alpha1.ExpiresAnnotation + `: '2020-01-01T00:00:00Z'}}}`
	s := newSite(t, boundPVC, volume, class("only", "rbd", false), theirs)
	s.after(0)
	s.storageSays(ready)
	s.request.Spec.PVCs = nil
	s.restart()
	if s.after(time.Hour - time.Second); len(s.snapshots()) != 2 || s.Holdings().Snapshots != 1 {
		t.Fatalf("before the expiry there are %d snapshots, and the agent says %+v", len(s.snapshots()), s.Holdings())
	}
	if s.after(time.Second); len(s.snapshots()) != 1 || s.snapshots()[0].GetName() != "theirs" {
		t.Errorf("after the expiry there are %v", s.snapshots())
	}
}

func TestManifestsAreSavedWholeOrNotAtAll(t *testing.T) {
	for size, isSaved := range map[int]bool{10: true, maxManifestBytes: false} {
		s := newSite(t, strings.Replace(boundPVC, "uid: data", "uid: data, annotations: {a: "+strings.Repeat("x", size)+"}", 1))
		s.request.Spec.Objects, s.request.Spec.PVCs = s.request.Spec.PVCs, nil
		answer := s.after(0)
		_, err := s.api.Tracker().Get(kept.SavedCopies, "", answer.Manifests.Name)
		if !answer.Done || (err == nil) != isSaved || strings.Contains(answer.Manifests.Why, "MiB") == isSaved {
			t.Errorf("%d bytes gave %+v (%v)", size, answer.Manifests, err)
		}
	}
}
