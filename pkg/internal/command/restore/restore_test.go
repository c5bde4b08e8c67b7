package restore

import (
	"fmt"
	"strings"
	"testing"
	"time"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/kept"
)

func snapshotOf(t *testing.T, drpc, pvc string, ready bool) client.Object {
	source := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: pvc, Labels: map[string]string{"app": "shop"}}}
	snapshot, err := kept.NewSnapshot(&v1alpha1.KeepRequestSpec{DRPlacementControl: drpc, Episode: "abc"}, kept.Name(drpc, pvc), source, "rbd", time.Time{})
	snapshot.Status.ReadyToUse = ptr.To(ready)
	fields, conversionErr := runtime.DefaultUnstructuredConverter.ToUnstructured(snapshot)
	if err != nil || conversionErr != nil {
		t.Fatal(err, conversionErr)
	}
	return &unstructured.Unstructured{Object: fields}
}

func clusterWith(t *testing.T, objects ...client.Object) client.Client {
	scheme := runtime.NewScheme()
	if err := ramenv1.AddToScheme(scheme); err != nil {
		t.Fatal(err)
	}
	return fake.NewClientBuilder().WithScheme(scheme).WithObjects(objects...).Build()
}

func TestARestoredPVCHasANewNameAndOnlyOurLabelAndWarnsOfAVRGThatWouldSelectIt(t *testing.T) {
	for warns, selector := range map[bool]metav1.LabelSelector{false: {MatchLabels: map[string]string{"app": "shop"}}, true: {}} {
		vrg := &ramenv1.VolumeReplicationGroup{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "shop"}, Spec: ramenv1.VolumeReplicationGroupSpec{PVCSelector: selector}}
		cluster := clusterWith(t, vrg, snapshotOf(t, "ops/shop", strings.Repeat("d", 253), true), snapshotOf(t, "ops/shop", "late", false), snapshotOf(t, "ops/wiki", "pages", true))
		plan, err := Volumes(t.Context(), cluster, "", "shop")
		if err != nil || len(plan.Objects) != 1 {
			t.Fatalf("got %+v, %v", plan, err)
		}
		pvc, notes := plan.Objects[0], fmt.Sprint(plan.Notes)
		if len(validation.IsDNS1123Subdomain(pvc.GetName())) > 0 || !strings.HasSuffix(pvc.GetName(), "-restored") || len(pvc.GetLabels()) != 1 || pvc.GetLabels()[v1alpha1.RestoredFromLabel] == "" {
			t.Errorf("the PVC is %v", pvc)
		}
		if strings.Contains(notes, "would select") != warns || !strings.Contains(notes, "is left out") {
			t.Errorf("with the selector %v, the notes are %s", selector, notes)
		}
	}
}

func TestANameThatFitsNoWorkloadOrSeveralIsRefused(t *testing.T) {
	cluster := clusterWith(t, snapshotOf(t, "a/shop", "data", true), snapshotOf(t, "b/shop", "data", true))
	for name, want := range map[string]string{"shop": "could be a/shop, b/shop", "wiki": "keeps no snapshots"} {
		if _, err := Volumes(t.Context(), cluster, "", name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", name, err)
		}
	}
}
