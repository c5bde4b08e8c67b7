package kept

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func TestADurationIsReadInHoursOrDaysOrRefused(t *testing.T) {
	for text, want := range map[string]time.Duration{"168h": 7 * day, "7d": 7 * day, "\t90m\t\n": 90 * time.Minute, "0": 0, "0d": 0} {
		if got, err := ParseDuration(text); got != want || err != nil {
			t.Errorf("%q gave %s, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "7", "-1h", "-1d", "1.5d", "a week", "999999d", "true"} {
		if got, err := ParseDuration(text); err == nil {
			t.Errorf("%q gave %s", text, got)
		}
	}
}

func TestASavedObjectKeepsNothingThatTiesItToItsCluster(t *testing.T) {
	parse := func(text string) *unstructured.Unstructured {
		o := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte(text), o); err != nil {
			t.Fatal(err)
		}
		return o
	}
	for live, want := range map[string]string{
		`{apiVersion: v1, kind: PersistentVolumeClaim, spec: {volumeName: pv, storageClassName: rbd}, status: {phase: Bound}, metadata: {name: a, namespace: shop, uid: u,
  finalizers: [f], labels: {app: shop, ramendr.openshift.io/owner-name: shop}, annotations: {pv.kubernetes.io/bind-completed: 'yes'}}}`: `{apiVersion: v1,
  kind: PersistentVolumeClaim, metadata: {name: a, namespace: shop, labels: {app: shop}}, spec: {storageClassName: rbd}}`,
		`{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {clusterIP: 10.0.0.1, clusterIPs: [10.0.0.1]}}`: `{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {}}`,
		`{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {clusterIP: None, clusterIPs: [None]}}`:         `{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {clusterIP: None}}`,
		`{apiVersion: batch/v1, kind: Job, metadata: {name: a}, spec: {selector: {matchLabels: {controller-uid: u}},
  template: {metadata: {labels: {controller-uid: u, app: shop}}}}}`: `{apiVersion: batch/v1, kind: Job, metadata: {name: a}, spec: {template: {metadata: {labels: {app: shop}}}}}`,
	} {
		got := parse(live)
		MakePortable(got)
		if diff := cmp.Diff(parse(want), got); diff != "" {
			t.Error(diff)
		}
	}
}
