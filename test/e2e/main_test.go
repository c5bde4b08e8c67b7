// Package e2e tests the built binary on the sandbox's real programs. Most tests run side by side in one sandbox, each
// with workloads of its own, and share one disaster. Those that change the hub as a whole take turns in other sandboxes.
package e2e

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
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

	optOut     = `metadata: {annotations: {cleanup.open-cluster-management.io/skip: "true"}}`
	manualMode = scenario.ManualMode
	noOptOut   = `metadata: {annotations: {cleanup.open-cluster-management.io/skip: null}}`
)

type spec = scenario.Spec

var (
	want = scenario.Want
	// soak is set by the build tag of that name. The sweeps and the races then run at their full counts.
	soak bool

	conformance = flag.Bool("conformance", false, "fail unless OCM and Ramen are real")
	raceProduct = flag.Bool("race-product", false, "build the manager and the agent with the race detector, and fail on what it finds")

	// shared is the first sandbox. All have the same programs, so it answers for them which Ramen runs.
	shared *sandbox.Sandbox
	serial atomic.Int64
)

func TestMain(m *testing.M) {
	// The stage says how many scenarios act at once. All must have begun, to share its disaster.
	if err := flag.Set("test.parallel", "1000"); err != nil {
		panic(err)
	}
	if flag.Parse(); *conformance && (os.Getenv("OCM_ASSETS") == "" || os.Getenv("RAMEN_ASSETS") == "") {
		fmt.Fprint(os.Stderr, needsAssets)
		os.Exit(1)
	}
	if err := leaveOutVariants(); err != nil {
		panic(err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := lanes.start(ctx)
	if err == nil {
		code := make(chan int, 1)
		go func() { code <- m.Run() }()
		select {
		case c := <-code:
			err = lanes.finish(c == 0)
		case <-ctx.Done():
			err = lanes.finish(false)
		}
	} else {
		err = errors.Join(err, lanes.finish(false))
	}
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

const needsAssets = `Conformance runs on real programs, from folders that you supply. Set both of:
  OCM_ASSETS    the programs registration, work, addon and placement of open-cluster-management-io/ocm, and its manifests/
  RAMEN_ASSETS  the operator of RamenDR/ramen, and its CRDs
docs/testing.md has their layout.
`

// noDataRace reads the logs of the add-on's pods.
func noDataRace(s *sandbox.Sandbox) bool {
	logs, err := filepath.Glob(filepath.Join(s.Dir, "*", "failover-cleanup-*.log"))
	if err == nil && len(logs) == 0 {
		err = errors.New("no pod of the add-on has a log")
	}
	for _, log := range logs {
		data, readErr := os.ReadFile(log)
		_, race, found := strings.Cut(string(data), "WARNING: DATA RACE")
		err = errors.Join(err, readErr, want(!found, "%s has a data race:%.4000s", log, race))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	return err == nil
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

func isOne(value float64) bool             { return value == 1 }
func atLeast(n float64) func(float64) bool { return func(value float64) bool { return value >= n } }

func messages(cleanup *v1alpha1.FailoverCleanup) string { return fmt.Sprint(cleanup.Status.Reasons) }

// tracked is the YAML of an object on east that carries the old copy's tracking annotation. No sync prunes it, but a cascade takes it.
func tracked(kind, namespace, name string) string {
	return fmt.Sprintf("\n---\n{apiVersion: v1, kind: %s, metadata: {name: %s, namespace: %s, annotations: {argocd.argoproj.io/tracking-id: 'NAME-east:/%s:NS/%s', "+
		"argocd.argoproj.io/sync-options: Prune=false}}}\n",
		kind, name, namespace, kind, name)
}

const keep = "argocd.argoproj.io/sync-options: Delete=false"

func mergePatch(patch string) client.Patch {
	return client.RawPatch(types.MergePatchType, []byte(patch))
}
