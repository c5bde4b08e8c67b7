// Package e2e tests the built binary on the sandbox's real programs. Tests that change the hub as a whole run one
// after another; the others then run side by side, each with workloads of its own.
package e2e

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
)

const (
	byDecision    = v1alpha1.MethodPlacementDecision
	byApplication = v1alpha1.MethodApplication

	blocked       = v1alpha1.PhaseBlocked
	waiting       = v1alpha1.PhaseWaiting
	needsApproval = v1alpha1.PhaseNeedsApproval
	withdrawn     = v1alpha1.PhaseWithdrawn

	gitops = scenario.GitOps
)

type spec = scenario.Spec

var (
	want = scenario.Want
	soak = flag.Bool("soak", false, "run the races and the crash sweep at their full counts")

	shared *sandbox.Sandbox
	serial atomic.Int64
)

func TestMain(m *testing.M) {
	// Scenarios mostly wait, so more of them fit than there are cores.
	if err := flag.Set("test.parallel", "6"); err != nil {
		panic(err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := sandbox.Temporary(ctx, func(s *sandbox.Sandbox) bool {
		shared = s
		code := make(chan int, 1)
		go func() { code <- m.Run() }()
		select {
		case c := <-code:
			return c == 0
		case <-ctx.Done():
			return false
		}
	})
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// fleet gives the sandbox with the add-on enabled on both clusters.
func fleet(t *testing.T) scenario.Fleet {
	t.Helper()
	f := scenario.Fleet{T: t, Sandbox: shared}
	f.Enable(f.East, f.West)
	return f
}

// beside is fleet for a test that runs side by side with others.
func beside(t *testing.T) scenario.Fleet {
	t.Helper()
	t.Parallel()
	return fleet(t)
}

// unique gives a name that no other workload's begins with.
func unique(stem string) string { return fmt.Sprintf("%s%03d", stem, serial.Add(1)) }

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func messages(cleanup *v1alpha1.FailoverCleanup) string { return fmt.Sprint(cleanup.Status.Reasons) }

// tracked is the YAML of an object on east that carries the old copy's tracking annotation.
func tracked(kind, namespace, name string) string {
	return fmt.Sprintf("\n---\n{apiVersion: v1, kind: %s, metadata: {name: %s, namespace: %s, annotations: {argocd.argoproj.io/tracking-id: 'NAME-east:/%s:NS/%s'}}}\n",
		kind, name, namespace, kind, name)
}

const keep = "argocd.argoproj.io/sync-options: Delete=false"

func mergePatch(patch string) client.Patch {
	return client.RawPatch(types.MergePatchType, []byte(patch))
}
