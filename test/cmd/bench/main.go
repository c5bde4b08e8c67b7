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
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
)

type sizes struct {
	// rounds is for what takes a second, and longRounds for what takes minutes.
	rounds, longRounds        int
	rejoining, newSets, flood int
	clusters, protected       int
	// phases is how many workloads of each kind are moved, and many how many fail over at once.
	phases, many int
	settled      time.Duration
}

var (
	short = sizes{rounds: 7, longRounds: 3, rejoining: 40, newSets: 10, clusters: 500, protected: 60, phases: 3, many: 30, settled: 20 * time.Second}
	full  = sizes{rounds: 15, longRounds: 3, rejoining: 200, newSets: 40, flood: 2000, clusters: 3500, protected: 600, phases: 5, many: 100, settled: 2 * time.Minute}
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

// served gives the parts whose CRDs a section needs.
func (s section) served() []*sandbox.Part {
	return map[string][]*sandbox.Part{"moves": {sandbox.PullModel, sandbox.Subscriptions}, "keeping": {sandbox.PullModel, sandbox.Snapshots}}[s.name]
}

var ways = flag.String("ways", "ours,floor,stock", "the ways of section moves; with fewer than three, no goal is judged")

func sections(size sizes) []section {
	all := []section{
		{"one", []func(bench){bench.oneWorkload}}, {"delivered", []func(bench){bench.delivered}},
		{"rejoin", rejoinSteps(size.longRounds, bareRunbook, byDefault)}, {"pull", rejoinSteps(size.longRounds, byScript, byAgent)},
		{"disaster", []func(bench){bench.disaster}}, {"commands", []func(bench){bench.commands}},
		{"keeping", []func(bench){bench.keeping}}, {"moves", movesSteps(strings.Split(*ways, ","))}, {"many", manySteps()},
		{"agent", []func(bench){bench.agent}}, {"fleet", []func(bench){bench.fleet}},
	}
	if size == full {
		all = append(all, section{"waits", []func(bench){bench.waits}}, section{"flood", []func(bench){bench.floodOfOrphans}})
	}
	return all
}

func main() {
	fullSize := flag.Bool("full", false, "use the full sizes, which takes several hours on two cores")
	only := flag.String("only", ".", "run only the sections that match: one, delivered, rejoin, pull, disaster, commands, keeping, moves, many, agent, fleet, waits, flood")
	informer := flag.String("informer", "", "internal: be the plain informer, on this kubeconfig")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	chosen, err := regexp.Compile(*only)
	switch {
	case *informer != "":
		err = plainInformers(ctx, *informer)
	case err == nil && *fullSize:
		err = run(ctx, full, chosen)
	case err == nil:
		err = run(ctx, short, chosen)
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
			err := sandbox.Temporary(ctx, sandbox.Options{Served: section.served()}, func(s *sandbox.Sandbox) bool {
				return scenario.Play(ctx, func(t scenario.T) { step(bench{scenario.Fleet{T: t, Sandbox: s}, size}) })
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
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
