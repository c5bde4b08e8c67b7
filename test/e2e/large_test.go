//go:build soak

package e2e

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/test/kube"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
)

// So many deletes take longer than the manager's deadline for a step.
func TestAnAgentThatDeletes1500ObjectsIsNotTakenForSilent(t *testing.T) {
	f := fleet(t)
	f.StopManagers()
	f.RunManager(nil, "--step-timeout=5s")
	var settings strings.Builder
	for i := range 1500 {
		fmt.Fprintf(&settings, "\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: setting-%d, namespace: NS, labels: {app: NAME}}}", i)
	}
	s := approvedDiscovered
	s.Name, s.InGit, s.Deployment = unique("large"), settings.String(), "metadata: {labels: {app: NAME}}"
	s.DRPC = "{" + approvedAhead + ", spec: {kubeObjectProtection: {kubeObjectSelector: {matchLabels: {app: NAME}}}}}"
	w := f.Stranded(s)
	var failure atomic.Pointer[v1alpha1.StepFailure]
	scenario.Observe(f, f.Hub, &v1alpha1.FailoverCleanup{}, func(c *v1alpha1.FailoverCleanup, _ bool) {
		if c.Spec.Application == w.Name && c.Status.Failure != nil {
			failure.Store(c.Status.Failure)
		}
	})
	// At about ten deletes a second, the whole takes longer than one wait allows.
	w.Release()
	f.Eventually("the agent is about halfway", func() error {
		return want(!f.Exists(f.East, kube.Named(&corev1.ConfigMap{}, w.Namespace, "setting-299")), "it is not")
	})
	history := w.AwaitCleaned(v1alpha1.MethodAgent).Status.History
	f.Must(want(failure.Load() == nil && len(history) == 1 && len(history[0].Objects) == 1502, "it has %d records, and failed with %+v", len(history), failure.Load()))
}
