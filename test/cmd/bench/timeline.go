package main

import (
	"sync"
	"time"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"

	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
)

// timeline notes, from watches, when each thing first happened, so that no figure includes a poll.
type timeline struct {
	bench
	moments sync.Map
}

type moment struct {
	once sync.Once
	at   time.Time
	done chan struct{}
}

func (t *timeline) moment(name string) *moment {
	m, _ := t.moments.LoadOrStore(name, &moment{done: make(chan struct{})})
	return m.(*moment)
}

func (t *timeline) note(name string, happened bool) {
	if m := t.moment(name); happened {
		m.once.Do(func() {
			m.at = time.Now()
			close(m.done)
		})
	}
}

// when waits for a moment.
func (t *timeline) when(name string) time.Time {
	select {
	case <-t.moment(name).done:
	case <-t.Context().Done():
		t.Fatalf("interrupted")
	case <-time.After(20 * time.Minute):
		t.Fatalf("waited in vain for %s", name)
	}
	return t.moment(name).at
}

// gone waits until a workload's Deployment and PVC have both left east.
func (t *timeline) gone(w *scenario.Workload) time.Time {
	deployment, pvc := t.when("gone "+w.Name), t.when("gone "+w.Name+"-data")
	return deployment.Add(max(0, pvc.Sub(deployment)))
}

func (b bench) timeline() *timeline {
	t := &timeline{bench: b}
	scenario.Observe(b.Fleet, b.East, &appsv1.Deployment{}, func(o *appsv1.Deployment, gone bool) { t.note("gone "+o.Name, gone) })
	scenario.Observe(b.Fleet, b.East, &corev1.PersistentVolumeClaim{}, func(o *corev1.PersistentVolumeClaim, gone bool) { t.note("gone "+o.Name, gone) })
	scenario.Observe(b.Fleet, b.East, &ramenv1.VolumeReplicationGroup{}, func(o *ramenv1.VolumeReplicationGroup, _ bool) {
		t.note("demoted "+o.Name, o.Spec.ReplicationState == ramenv1.Secondary && o.Status.ObservedGeneration == o.Generation)
	})
	scenario.Observe(b.Fleet, b.Hub, &clusterv1beta1.PlacementDecision{}, func(o *clusterv1beta1.PlacementDecision, gone bool) {
		t.note("created "+o.Name, true)
		t.note("decided "+o.Name, len(o.Status.Decisions) > 0)
		t.note("deleted "+o.Name, gone)
	})
	sets := &metav1.PartialObjectMetadata{}
	sets.SetGroupVersionKind(scenario.ApplicationSetKind)
	scenario.Observe(b.Fleet, b.Hub, sets, func(o *metav1.PartialObjectMetadata, _ bool) {
		t.note("refreshed "+o.Name, o.Annotations["argocd.argoproj.io/application-set-refresh"] != "")
	})
	t.followApplications(b.Hub)
	return t
}

func (t *timeline) followApplications(c *sandbox.Cluster) {
	scenario.Observe(t.Fleet, c, scenario.App(""), func(o *unstructured.Unstructured, _ bool) {
		health, _, _ := unstructured.NestedString(o.Object, "status", "health", "status")
		t.note("created "+o.GetName(), true)
		t.note("healthy "+o.GetName(), health == "Healthy")
	})
}
