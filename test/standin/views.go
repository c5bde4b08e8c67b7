package standin

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/flowcontrol"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
)

const (
	// ACMViewInterval is how often ACM polls a view.
	ACMViewInterval = 30 * time.Second
	// ShortViewInterval keeps the tests quick.
	ShortViewInterval = time.Second

	// ACM leaves its client for the hub at client-go's default limit.
	acmWritesPerSecond, acmWriteBurst = 5, 10

	viewProcessing = "Processing"
)

// ViewKind is that of a ManagedClusterView.
var ViewKind = schema.FromAPIVersionAndKind("view.open-cluster-management.io/v1beta1", "ManagedClusterView")

// ViewInterval is how often views are polled: ShortViewInterval until it is set.
type ViewInterval struct{ nanoseconds, latest atomic.Int64 }

// Get gives the interval.
func (v *ViewInterval) Get() time.Duration {
	return cmp.Or(time.Duration(v.nanoseconds.Load()), ShortViewInterval)
}

// Set holds from each view's next poll.
func (v *ViewInterval) Set(interval time.Duration) { v.nanoseconds.Store(int64(interval)) }

// TakeLateness gives the longest that a poll has waited in the queue since the last call.
func (v *ViewInterval) TakeLateness() time.Duration { return time.Duration(v.latest.Swap(0)) }

func (v *ViewInterval) noteLateness(late time.Duration) {
	for seen := v.latest.Load(); int64(late) > seen && !v.latest.CompareAndSwap(seen, int64(late)); {
		seen = v.latest.Load()
	}
}

type viewStatus struct {
	Conditions []metav1.Condition         `json:"conditions"`
	Result     *unstructured.Unstructured `json:"result,omitempty"`
}

type view struct {
	Spec struct {
		Scope struct {
			APIGroup, Version, Kind, Namespace, Name string
			UpdateIntervalSeconds                    int
		}
	}
	Status viewStatus
}

// Views is a stand-in for ACM's agent that answers a cluster's ManagedClusterViews, through which real Ramen sees
// that cluster. Its last answers stay when it is cut off.
type Views struct {
	Hub, Cluster *kube.API
	// Name is the cluster's.
	Name     string
	Interval *ViewInterval

	writes flowcontrol.RateLimiter
	// due has the time of each view's next poll.
	due map[key]time.Time
}

// Start runs the stand-in until ctx ends. Like ACM's agent it has one worker, and any change of a view wakes it.
func (v *Views) Start(ctx context.Context) {
	v.due = map[key]time.Time{}
	loopWithWorkers(ctx, "views-"+v.Name, 1, v.poll, on(v.Hub, kube.Untyped(ViewKind, "", ""), inNamespace(v.Name)))
}

func (v *Views) poll(ctx context.Context, name key) error {
	var asked view
	o, err := readAs(ctx, v.Hub.Cache, ViewKind, name, &asked)
	if err != nil {
		return client.IgnoreNotFound(err)
	}
	interval := cmp.Or(time.Duration(asked.Spec.Scope.UpdateIntervalSeconds)*time.Second, v.Interval.Get())
	if due, polled := v.due[name]; polled {
		v.Interval.noteLateness(time.Since(due))
		delete(v.due, name)
	}
	// ACM counts the interval from the condition's last flip, not from its last read.
	if last := meta.FindStatusCondition(asked.Status.Conditions, viewProcessing); last != nil {
		if left := interval - time.Since(last.LastTransitionTime.Time); left > 0 {
			return again(left)
		}
	}
	changed, err := v.answer(ctx, &asked)
	if err != nil {
		return err
	}
	// ACM writes after every read. A write that changes nothing is spared here, but takes its turn.
	if err := v.awaitTurn(ctx); err != nil {
		return err
	}
	if changed {
		if err := v.Hub.Status().Patch(ctx, o, statusPatch(asked.Status)); err != nil {
			return client.IgnoreNotFound(err)
		}
	}
	v.due[name] = time.Now().Add(interval)
	return again(interval)
}

// answer leaves the last result in place when the object has gone, as ACM does.
func (v *Views) answer(ctx context.Context, asked *view) (changed bool, err error) {
	scope, status := asked.Spec.Scope, &asked.Status
	result := kube.Untyped(schema.GroupVersionKind{Group: scope.APIGroup, Version: scope.Version, Kind: scope.Kind}, scope.Namespace, scope.Name)
	found, err := exists(ctx, v.Cluster.Cache, result)
	if err != nil && !meta.IsNoMatchError(err) {
		return false, err
	}
	if !found {
		// Ramen knows an absent object by the end of the message.
		failed := conditionOf(viewProcessing, false, "GetResourceFailed", 0)
		failed.Message = "failed to get resource with err: " + scope.Name + " not found"
		return meta.SetStatusCondition(&status.Conditions, failed), nil
	}
	changed = status.Result == nil || status.Result.GetResourceVersion() != result.GetResourceVersion()
	status.Result = result
	return meta.SetStatusCondition(&status.Conditions, conditionOf(viewProcessing, true, "GetResourceProcessing", 0)) || changed, nil
}

// awaitTurn allows as many writes in an interval as ACM has in its own.
func (v *Views) awaitTurn(ctx context.Context) error {
	rate := float32(acmWritesPerSecond * ACMViewInterval.Seconds() / v.Interval.Get().Seconds())
	if v.writes == nil || v.writes.QPS() != rate {
		v.writes = flowcontrol.NewTokenBucketRateLimiter(rate, acmWriteBurst)
	}
	return v.writes.Wait(ctx)
}
