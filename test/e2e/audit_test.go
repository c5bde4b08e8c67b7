package e2e

import (
	"fmt"
	"testing"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
)

// The scenario itself looks at nothing but the clean-up's end. The deletion audit sees the CRD go.
func TestAGitSubscriptionThatShipsACRD(t *testing.T) {
	f := fleet(t)
	f.Use(sandbox.Subscriptions)
	subscriptionDeletesItsCRD.Play(f, func(f scenario.Fleet) {
		name := unique("ships")
		w := f.Stranded(spec{Name: name, Subscribed: &subscribed{}, InGit: sandbox.BareCRD(name+".example.com", "v1", "Widget", "widgets")})
		contains(t, fmt.Sprint(w.Cleanups()[0].Status.Preview.Retained), "widgets."+name)
		w.Release().AwaitCleanup("Cleaned", isCleaned)
		w.Eventually("the Subscription agent has finished", func() error {
			return want(!w.Exists(w.East, kube.Untyped(scenario.SubscriptionStatusKind, w.Namespace, w.Name)), "its list is still there")
		})
	})
}
