package keeper

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	dynamicfake "k8s.io/client-go/dynamic/fake"
	metadatafake "k8s.io/client-go/metadata/fake"
	clienttesting "k8s.io/client-go/testing"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/yaml"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/agent/cache"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/cluster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/kept"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/csi"
)

const (
	boundPVC = `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: shop, uid: data}, spec: {volumeName: pv}}`
	volume   = `{apiVersion: v1, kind: PersistentVolume, metadata: {name: pv}, spec: {csi: {driver: rbd}}}`
)

func class(name, driver string, isDefault bool) string {
	annotations := "{}"
	if isDefault {
		annotations = "{" + csi.DefaultClassAnnotation + ": 'true'}"
	}
	return "{apiVersion: snapshot.storage.k8s.io/v1, kind: VolumeSnapshotClass, driver: " + driver + ", metadata: {name: " + name + ", annotations: " + annotations + "}}"
}

// site is a cluster with no controller on it, and one request for a snapshot of its PVC. It implements Cache.
type site struct {
	*Keeper
	t       *testing.T
	api     *dynamicfake.FakeDynamicClient
	deletes *metadatafake.FakeMetadataClient
	clock   *clocktesting.FakePassiveClock
	request *v1alpha1.KeepRequest
	created int
}

func newSite(t *testing.T, manifests ...string) *site {
	s := &site{t: t, clock: clocktesting.NewFakePassiveClock(time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC))}
	var objects []runtime.Object
	for _, manifest := range manifests {
		o := &unstructured.Unstructured{}
		s.must(yaml.Unmarshal([]byte(manifest), o))
		objects = append(objects, o)
	}
	s.api = dynamicfake.NewSimpleDynamicClientWithCustomListKinds(runtime.NewScheme(), map[schema.GroupVersionResource]string{
		pvcs: "PersistentVolumeClaimList", volumes: "PersistentVolumeList", csi.Classes: "VolumeSnapshotClassList", csi.Snapshots: "VolumeSnapshotList",
	}, objects...)
	s.api.PrependReactor("create", "*", func(action clienttesting.Action) (bool, runtime.Object, error) {
		o := action.(clienttesting.CreateAction).GetObject().(*unstructured.Unstructured)
		o.SetCreationTimestamp(metav1.NewTime(s.clock.Now()))
		o.SetUID(types.UID(o.GetName()))
		s.created++
		return false, nil, nil
	})
	s.deletes = metadatafake.NewSimpleMetadataClient(metadatafake.NewTestScheme())
	s.deletes.PrependReactor("delete", "*", func(action clienttesting.Action) (bool, runtime.Object, error) {
		return true, nil, s.api.Tracker().Delete(action.GetResource(), action.GetNamespace(), action.(clienttesting.DeleteAction).GetName())
	})
	s.request = &v1alpha1.KeepRequest{ObjectMeta: metav1.ObjectMeta{Generation: 1}, Spec: v1alpha1.KeepRequestSpec{
		Episode: "abc", AskedAt: metav1.NewTime(s.clock.Now()), For: metav1.Duration{Duration: time.Hour}, Timeout: metav1.Duration{Duration: 5 * time.Minute},
		PVCs: []v1alpha1.Target{pvcTarget("shop/data", "data")},
	}}
	s.restart()
	return s
}

func (s *site) restart() {
	s.Keeper = New(nil, &cache.Clients{Dynamic: s.api, Metadata: s.deletes}, s, func() {})
	s.Keeper.clock = s.clock
}

func (*site) Whole() *cluster.Cluster { return nil }

func (*site) ResourceOf(schema.GroupKind) (schema.GroupVersionResource, bool) { return pvcs, true }

func (s *site) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *site) fail(verb string, resource schema.GroupVersionResource, err error) {
	s.api.PrependReactor(verb, resource.Resource, func(clienttesting.Action) (bool, runtime.Object, error) { return true, nil, err })
}

func (s *site) loseTheCRDs() {
	s.fail("list", csi.Snapshots, apierrors.NewNotFound(csi.Snapshots.GroupResource(), ""))
	s.fail("list", csi.Classes, apierrors.NewNotFound(csi.Classes.GroupResource(), ""))
}

// after lets time pass, and then serves the request a few times. It gives the answer that the hub would have.
func (s *site) after(span time.Duration) v1alpha1.KeepRequestStatus {
	s.clock.SetTime(s.clock.Now().Add(span))
	for range 4 {
		stock := s.takeStock(s.t.Context())
		if status, whole := stock.serve(s.t.Context(), s.request); whole {
			s.request.Status = status
		}
		holdings := stock.discard(s.t.Context())
		s.holdings.Store(&holdings)
	}
	return s.request.Status
}

func (s *site) snapshots() []unstructured.Unstructured {
	list, err := s.api.Resource(csi.Snapshots).List(s.t.Context(), metav1.ListOptions{})
	s.must(err)
	return list.Items
}

// storageSays sets the status of each of our snapshots.
func (s *site) storageSays(status csi.SnapshotStatus) {
	for _, snapshot := range s.snapshots() {
		if kept.IsOurs(&snapshot) {
			patch, err := json.Marshal(map[string]csi.SnapshotStatus{"status": status})
			s.must(err)
			_, err = s.api.Resource(csi.Snapshots).Namespace("shop").Patch(s.t.Context(), snapshot.GetName(), types.MergePatchType, patch, metav1.PatchOptions{})
			s.must(err)
		}
	}
}

func isMissed(answer v1alpha1.KeepRequestStatus, why string) bool {
	return answer.Done && len(answer.Volumes) == 1 && answer.Volumes[0].Result == v1alpha1.ResultMissed && strings.Contains(answer.Volumes[0].Why, why)
}
