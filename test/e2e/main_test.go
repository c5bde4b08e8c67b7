// Package e2e tests the built binary on the sandbox's real programs. Tests that change the hub as a whole run one
// after another; the others then run side by side, each with workloads of its own.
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
	"github.com/failover-cleanup/failover-cleanup/test/programs"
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

	optOut   = `metadata: {annotations: {cleanup.open-cluster-management.io/skip: "true"}}`
	noOptOut = `metadata: {annotations: {cleanup.open-cluster-management.io/skip: null}}`
)

type spec = scenario.Spec

var (
	want = scenario.Want
	soak = flag.Bool("soak", false, "run the races and the crash sweep at their full counts")

	conformance = flag.Bool("conformance", false, "fail unless OCM and Ramen are real")
	raceProduct = flag.Bool("race-product", false, "build the manager and the agent with the race detector, and fail on what it finds")

	shared *sandbox.Sandbox
	serial atomic.Int64
)

func TestMain(m *testing.M) {
	// Scenarios mostly wait, so more of them fit than there are cores.
	if err := flag.Set("test.parallel", "6"); err != nil {
		panic(err)
	}
	if flag.Parse(); *conformance && (os.Getenv("OCM_ASSETS") == "" || os.Getenv("RAMEN_ASSETS") == "") {
		fmt.Fprint(os.Stderr, needsAssets)
		os.Exit(1)
	}
	if *raceProduct {
		sandbox.BuildProduct = programs.ProductWithRaceDetector
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := sandbox.Temporary(ctx, func(s *sandbox.Sandbox) bool {
		shared = s
		code := make(chan int, 1)
		go func() { code <- m.Run() }()
		select {
		case c := <-code:
			return c == 0 && (!*raceProduct || noDataRace(s))
		case <-ctx.Done():
			return false
		}
	})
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

// fleetAsItIs gives the sandbox, and waits for no agent or manager.
func fleetAsItIs(t *testing.T) scenario.Fleet { return scenario.Fleet{T: t, Sandbox: shared} }

// fleet gives the sandbox with the add-on enabled on both clusters.
func fleet(t *testing.T) scenario.Fleet {
	t.Helper()
	f := fleetAsItIs(t)
	f.Enable(f.East, f.West)
	return f
}

// beside is fleet for a test that runs side by side with others.
func beside(t *testing.T) scenario.Fleet {
	t.Helper()
	t.Parallel()
	return fleet(t)
}

// plantsOrphans leaves a test out on real Ramen. Its subtests would each be, and it would then seem to have passed.
func plantsOrphans(t *testing.T) {
	t.Helper()
	fleetAsItIs(t).NeedsRamenStandIn("it plants the state that a disaster leaves")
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

func exactly(n float64) func(float64) bool { return func(value float64) bool { return value == n } }
func atLeast(n float64) func(float64) bool { return func(value float64) bool { return value >= n } }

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
