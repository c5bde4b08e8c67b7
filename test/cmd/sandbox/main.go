// Command sandbox starts and stops the local fleet, and plays the demo. The Makefile calls it.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/failover-cleanup/failover-cleanup/test/programs"
	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
)

func main() {
	commands := map[string]func(context.Context) error{
		"up": up, "down": down, "serve": serve, "demo": demo, "build": build, "controller-gen": printControllerGen,
	}
	err := errors.New("usage: sandbox up|down|demo|build|controller-gen")
	if len(os.Args) == 2 && commands[os.Args[1]] != nil {
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
		err = commands[os.Args[1]](ctx)
		stop()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func build(ctx context.Context) error {
	return programs.Build(ctx, slices.Concat(programs.Core, programs.Optional)...)
}

func printControllerGen(ctx context.Context) error {
	path, err := programs.ControllerGen.Path(ctx)
	fmt.Println(path)
	return err
}

func demo(ctx context.Context) error {
	part := func(variable string) string {
		if os.Getenv(variable) == "" {
			return "a stand-in"
		}
		return "real, from " + variable
	}
	fmt.Println("Starting a hub and the clusters east and west. Kubernetes, Argo CD and the policy programs are real.")
	fmt.Printf("OCM is %s. Ramen is %s. The kubelet and storage are stand-ins.\n", part("OCM_ASSETS"), part("RAMEN_ASSETS"))
	return sandbox.Temporary(ctx, sandbox.Options{ArgoCDResync: scenario.ArgoCDResync, Served: []*sandbox.Part{sandbox.Snapshots}}, func(s *sandbox.Sandbox) bool {
		act := func(title string, play func(scenario.Fleet)) bool {
			fmt.Printf("\n%s\n", title)
			return scenario.Play(ctx, func(t scenario.T) {
				f := scenario.Fleet{T: t, Sandbox: s}
				t.Cleanup(f.AuditDeletions)
				play(f)
			})
		}
		return act("1. Orphans after a failover", func(f scenario.Fleet) { scenario.Story(f, "shop") }) &&
			act("2. The pull model", func(f scenario.Fleet) { scenario.PullAct(f, "cart") }) &&
			act("3. A discovered application", func(f scenario.Fleet) { scenario.DiscoveredAct(f, "ledger") }) &&
			act("4. One relocation without the add-on's help, and one with it", func(f scenario.Fleet) { scenario.HastenAct(f, "slow", "quick") }) &&
			act("5. The write that a failover lost", func(f scenario.Fleet) { scenario.KeepAct(f, "orders") }) &&
			act("6. Compliance", func(f scenario.Fleet) { scenario.ComplianceAct(f, "till") }) &&
			act("7. The three-minute wait", func(f scenario.Fleet) { scenario.RefreshAct(f, "news") }) &&
			act("8. The policy prune loop", func(f scenario.Fleet) {
				f.Must(f.StartPropagator(ctx))
				scenario.PolicyAct(f, "common")
			})
	})
}
