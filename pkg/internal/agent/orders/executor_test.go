package orders

import (
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/agent/cache"
)

var errForbidden = apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no right"))

func TestAnAgentDeletesNothingWhileItCannotReadAKind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newFakeCluster(t, "pull-model")
		var readable atomic.Bool
		c.admit = func(r request) error {
			if r.resource == "ingresses" && !readable.Load() {
				return errForbidden
			}
			return nil
		}
		from, err := cache.Connect(c.config(), nil)
		c.must(err)
		var e *Executor
		watched := cache.New(t.Context(), from, func() { e.Wake() })
		e = NewExecutor(watched, func() {})
		go e.Run(t.Context())

		asked := Assignment{Spec: v1alpha1.WorkloadInventorySpec{
			Question: v1alpha1.Question{
				Kind: v1alpha1.KindPullApplicationSet, Application: "shop-east", DeployerNamespace: "openshift-gitops",
				Namespaces: []string{"shop"}, VolumeGroup: "shop/shop-drpc",
			},
			Order: &v1alpha1.Order{
				ID: "1", Deadline: metav1.NewTime(time.Now().Add(time.Hour)),
				Judged: []types.UID{c.get("deployments", "shop").GetUID(), c.get("persistentvolumeclaims", "shop-data").GetUID()},
				Targets: []v1alpha1.Target{{
					Resource: v1alpha1.Resource{Group: "argoproj.io", Kind: "Application", Namespace: "openshift-gitops", Name: "shop-east"},
					UID:      c.get("applications", "shop-east").GetUID(),
				}},
			},
		}}
		watched.WatchFor([]v1alpha1.Question{asked.Spec.Question})
		e.Take([]Assignment{asked})
		if time.Sleep(time.Minute); len(c.deletions()) > 0 {
			t.Fatalf("it deleted %v", c.deletions())
		}
		readable.Store(true)
		if time.Sleep(time.Minute); !slices.Equal(c.deletions(), []string{"shop-east"}) {
			t.Errorf("once it could see, it deleted %v, and says %+v", c.deletions(), e.StatusOf(asked))
		}
	})
}
