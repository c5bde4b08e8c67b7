package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/present"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/scan"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/snapshot"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/text"
)

func scanCommand(kube connection) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "scan --hub SRC [--cluster NAME=SRC]...",
		Short: "Diagnose a hub and its clusters, live or saved; needs nothing installed",
		Long: `Find orphaned workloads, ApplicationSets that wait for a refresh, and policy copies that Argo CD
would prune. It needs nothing installed and changes nothing.

SRC is context:NAME from the kubeconfig, - for standard input, or a file or folder of YAML or JSON,
as from kubectl get, must-gather or ramenctl. NAME is the cluster's name on the hub.

It exits with 0 for no findings, 1 for some, and 2 for an error or incomplete input.`,
		Example: `  failover-cleanup scan --hub context:hub --cluster east=context:east --cluster west=context:west
  failover-cleanup scan --hub must-gather/hub --cluster east=must-gather/east -o json`,
		Args: cobra.NoArgs,
	}
	hubFlag := cmd.Flags().String("hub", "", "where to read the hub (default: the kubeconfig's context)")
	clusterFlags := cmd.Flags().StringArray("cluster", nil, "a managed cluster and where to read it, as NAME=SRC; repeat it")
	out := outputFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		sources := &sources{kube: kube, in: cmd.InOrStdin(), progress: progress{out: cmd.ErrOrStderr(), last: time.Now()}}
		hub, clusters, err := sources.parse(*hubFlag, *clusterFlags)
		if err != nil {
			return err
		}
		result, err := scan.Run(cmd.Context(), hub, clusters)
		if sources.progress.clear(); err != nil {
			return err
		}
		page := kube.page(cmd)
		if err := out.write(result, page, func() { page.Scan(result) }); err != nil {
			return err
		}
		if !out.forPeople() {
			for _, note := range result.Notes {
				cmd.PrintErrln("note: " + text.Plain(note))
			}
		}
		return scanExit(result)
	}
	return cmd
}

func scanExit(result *scan.Result) error {
	switch {
	case len(result.Incomplete) > 0:
		return exitCode(exitError)
	case result.HasFindings():
		return exitCode(exitFindings)
	}
	return nil
}

// sources turns scan's flags into things to read.
type sources struct {
	kube     connection
	in       io.Reader
	progress progress
}

func (s *sources) parse(hubFlag string, clusterFlags []string) (snapshot.Source, map[string]snapshot.Source, error) {
	if hubFlag == "" {
		hubFlag = "context:" + *s.kube.flags.Context
	}
	hub, err := s.one(hubFlag)
	if err != nil {
		return nil, nil, fmt.Errorf("--hub: %w", err)
	}
	clusters := map[string]snapshot.Source{}
	for _, flag := range clusterFlags {
		name, where, _ := strings.Cut(flag, "=")
		switch {
		case name == "" || where == "" || where == "context:":
			return nil, nil, fmt.Errorf("--cluster is %q: write NAME=SRC, such as east=context:east or east=east.yaml", flag)
		case clusters[name] != nil:
			return nil, nil, fmt.Errorf("--cluster names %s twice: put its files in one folder", name)
		}
		if clusters[name], err = s.one(where); err != nil {
			return nil, nil, fmt.Errorf("--cluster %s: %w", name, err)
		}
	}
	return hub, clusters, nil
}

func (s *sources) one(where string) (snapshot.Source, error) {
	var source snapshot.Source = snapshot.Path(where)
	if name, live := strings.CutPrefix(where, "context:"); live {
		config, err := s.kube.configFor(name)
		if err != nil {
			return nil, err
		}
		source = snapshot.Live{Config: config}
	} else if where == "-" {
		if s.in == nil {
			return nil, errors.New("only one source can be standard input")
		}
		source, s.in = snapshot.Stream{In: s.in}, nil
	}
	if present.IsTerminal(s.progress.out) {
		source = snapshot.Counted{Source: source, Count: s.progress.count}
	}
	return source, nil
}

// progress shows a count on a terminal, once reading has taken a while.
type progress struct {
	out     io.Writer
	objects int
	last    time.Time
	shown   bool
}

func (p *progress) count() {
	if p.objects++; time.Since(p.last) > 500*time.Millisecond {
		p.last, p.shown = time.Now(), true
		_, _ = fmt.Fprintf(p.out, "\rRead %d objects…", p.objects)
	}
}

func (p *progress) clear() {
	if p.shown {
		_, _ = io.WriteString(p.out, "\r\x1b[K")
	}
}
