package standin

import (
	"context"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
)

// Labels on a pod.
const (
	// NeverReady keeps it from becoming ready.
	NeverReady = "standin.test/never-ready"
	// SlowToStop has it ignore the request to stop, and so stay for its whole grace period.
	SlowToStop = "standin.test/slow-to-stop"
)

const nodeName = "standin"

// Kubelet is a stand-in for the scheduler and the kubelet. Pods run, and stop, at once.
// A pod of the add-on's image really runs, as a Container.
type Kubelet struct {
	API *kube.API
	// Binary gives the program that stands for the add-on's image. Dir gets its files and logs.
	Binary func() string
	Dir    string

	mutex sync.Mutex
	pods  map[key]*runningPod
}

type runningPod struct {
	stop      context.CancelFunc
	stopped   chan struct{}
	container *Container
}

// Start runs the stand-in until ctx ends.
func (k *Kubelet) Start(ctx context.Context) {
	k.pods = map[key]*runningPod{}
	loop(ctx, "kubelet", func(_ context.Context, name key) error { return k.syncPod(ctx, name) }, on(k.API, &corev1.Pod{}, itself))
}

// Containers gives the add-on's containers that run now.
func (k *Kubelet) Containers() []*Container {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	var containers []*Container
	for _, pod := range k.pods {
		if pod.container != nil && !pod.container.Exited() {
			containers = append(containers, pod.container)
		}
	}
	return containers
}

func (k *Kubelet) syncPod(ctx context.Context, name key) error {
	var pod corev1.Pod
	err := k.API.Cache.Get(ctx, name, &pod)
	switch {
	case apierrors.IsNotFound(err):
		k.stop(name)
		return nil
	case err != nil:
		return err
	case pod.DeletionTimestamp != nil && pod.Labels[SlowToStop] != "" && time.Until(pod.DeletionTimestamp.Time) > 0:
		// A pod's deletion time is the end of its grace period.
		time.AfterFunc(time.Until(pod.DeletionTimestamp.Time), func() { k.endGrace(ctx, &pod) })
		return nil
	case pod.DeletionTimestamp != nil:
		k.stop(name)
		return client.IgnoreNotFound(k.API.Delete(ctx, &pod, client.GracePeriodSeconds(0)))
	case pod.Spec.NodeName == "":
		binding := &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: pod.Name}, Target: corev1.ObjectReference{Kind: "Node", Name: nodeName}}
		return k.API.SubResource("binding").Create(ctx, &pod, binding)
	case strings.Contains(pod.Spec.Containers[0].Image, "failover-cleanup"):
		k.run(ctx, &pod)
		return nil
	case pod.Spec.RestartPolicy == corev1.RestartPolicyNever:
		return k.report(ctx, &pod, corev1.PodSucceeded, false)
	}
	return k.report(ctx, &pod, corev1.PodRunning, pod.Labels[NeverReady] == "")
}

func (k *Kubelet) endGrace(ctx context.Context, pod *corev1.Pod) {
	err := k.API.Delete(ctx, pod, client.GracePeriodSeconds(0), client.Preconditions{UID: &pod.UID})
	if client.IgnoreNotFound(err) != nil && ctx.Err() == nil {
		log.Log.Error(err, "A pod has outlived its grace period", "pod", pod.Name)
	}
}

func (k *Kubelet) report(ctx context.Context, pod *corev1.Pod, phase corev1.PodPhase, ready bool) error {
	status := corev1.ConditionFalse
	if ready {
		status = corev1.ConditionTrue
	}
	if pod.Status.Phase == phase && pod.Status.Conditions[0].Status == status {
		return nil
	}
	patch := client.MergeFrom(pod.DeepCopy())
	pod.Status.Phase, pod.Status.Conditions = phase, []corev1.PodCondition{{Type: corev1.PodReady, Status: status, LastTransitionTime: metav1.Now()}}
	return client.IgnoreNotFound(k.API.Status().Patch(ctx, pod, patch))
}

func (k *Kubelet) stop(name key) {
	k.mutex.Lock()
	pod := k.pods[name]
	k.mutex.Unlock()
	if pod != nil {
		pod.stop()
		<-pod.stopped
		k.mutex.Lock()
		delete(k.pods, name)
		k.mutex.Unlock()
	}
}

func (k *Kubelet) run(ctx context.Context, pod *corev1.Pod) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	name := client.ObjectKeyFromObject(pod)
	if k.pods[name] != nil {
		return
	}
	ctx, stop := context.WithCancel(ctx)
	running := &runningPod{stop: stop, stopped: make(chan struct{})}
	k.pods[name] = running
	go func() {
		defer close(running.stopped)
		var container *Container
		for tick := time.Tick(250 * time.Millisecond); ctx.Err() == nil; <-tick {
			if container = k.tend(ctx, pod, container); container != nil {
				k.mutex.Lock()
				running.container = container
				k.mutex.Unlock()
			}
		}
		if container != nil {
			container.Stop()
		}
	}()
}

// tend starts the pod's container, or starts it again, keeps its Secrets current, and probes it.
func (k *Kubelet) tend(ctx context.Context, pod *corev1.Pod, container *Container) *Container {
	if container == nil || container.Exited() {
		started, err := StartContainer(ctx, Launch{API: k.API, Pod: pod, Binary: k.Binary(), Dir: k.Dir})
		if err != nil {
			log.Log.V(1).Info("The pod cannot start yet", "pod", pod.Name, "why", err)
		}
		return started
	}
	if err := container.mountSecrets(ctx); err != nil {
		log.Log.V(1).Info("A Secret cannot be mounted", "pod", pod.Name, "why", err)
	}
	if current := pod.DeepCopy(); k.report(ctx, current, corev1.PodRunning, container.Ready(ctx)) == nil {
		pod.Status = current.Status
	}
	return container
}
