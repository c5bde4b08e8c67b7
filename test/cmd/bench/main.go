// Command bench measures the add-on on the sandbox's real programs, and prints each figure beside its baseline
// from the same run. It reads memory and CPU time from /proc, so it needs Linux.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
)

type sizes struct {
	rounds, rejoins, rejoining, prompts, flood int
	clusters, restarts                         int
	settled                                    time.Duration
}

var (
	short = sizes{rounds: 7, rejoins: 1, rejoining: 40, prompts: 20, clusters: 500, restarts: 2, settled: 20 * time.Second}
	full  = sizes{rounds: 15, rejoins: 2, rejoining: 200, prompts: 100, flood: 2000, clusters: 3500, restarts: 4, settled: 5 * time.Minute}
)

type bench struct {
	scenario.Fleet
	sizes
}

// section is a part of the benchmark. Each of its steps gets a sandbox of its own, so that none pays for what another left.
type section struct {
	name  string
	steps []func(bench)
}

func sections(size sizes) []section {
	all := []section{
		{"one", []func(bench){bench.oneWorkload}}, {"delivered", []func(bench){bench.delivered}}, {"rejoin", rejoinSteps(size.rejoins)},
		{"agent", []func(bench){bench.agent}}, {"fleet", []func(bench){bench.fleet}},
	}
	if size == full {
		all = append(all, section{"waits", []func(bench){bench.waits}}, section{"flood", []func(bench){bench.floodOfOrphans}})
	}
	return all
}

func main() {
	fullSize := flag.Bool("full", false, "use the full sizes, which takes about an hour on two cores")
	only := flag.String("only", ".", "run only the sections that match: one, delivered, rejoin, agent, fleet, waits, flood")
	informer := flag.String("informer", "", "internal: be the plain informer, on this kubeconfig")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	chosen, err := regexp.Compile(*only)
	switch {
	case *informer != "":
		err = plainInformers(ctx, *informer)
	case err == nil:
		err = run(ctx, map[bool]sizes{false: short, true: full}[*fullSize], chosen)
	}
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, size sizes, chosen *regexp.Regexp) error {
	matching := slices.DeleteFunc(sections(size), func(s section) bool { return !chosen.MatchString(s.name) })
	if len(matching) == 0 {
		return fmt.Errorf("-only %s matches no section; waits and flood need -full", chosen)
	}
	fmt.Printf("%d cores, shared by every program.\n%-62s %-14s %-14s %s\n", runtime.NumCPU(), "", "OURS", "BASELINE", "GOAL")
	for _, section := range matching {
		for _, step := range section.steps {
			err := sandbox.Temporary(ctx, func(s *sandbox.Sandbox) bool {
				return scenario.Play(ctx, func(t scenario.T) { step(bench{scenario.Fleet{T: t, Sandbox: s}, size}) })
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// figure prints a row. A baseline of nil is left blank.
func figure(what string, ours, baseline any, goal string, met bool) {
	show := func(value any) string {
		switch value := value.(type) {
		case nil:
			return ""
		case time.Duration:
			return value.Round(map[bool]time.Duration{true: 10 * time.Microsecond, false: time.Millisecond}[value < 100*time.Millisecond]).String()
		}
		return fmt.Sprint(value)
	}
	if goal != "" {
		goal += map[bool]string{true: ": met", false: ": MISSED"}[met]
	}
	fmt.Printf("%-62s %-14s %-14s %s\n", what, show(ours), show(baseline), goal)
}

func percentile(samples []time.Duration, percent int) time.Duration {
	sorted := slices.Sorted(slices.Values(samples))
	return sorted[(len(sorted)*percent+99)/100-1]
}

// each calls work for 0 to n-1, a few at a time.
func (b bench) each(n, atOnce int, work func(int) error) {
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i := range n {
		group.Go(func() error { return work(i) })
	}
	b.Must(group.Wait())
}
