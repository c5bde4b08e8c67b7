package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/command/print"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/snapshot"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/snapshot/load"
)

// sources turns the flags --hub and --cluster into things to read.
type sources struct {
	hub      string
	clusters []string
	kube     connection
	in       io.Reader
	progress progress
	// notes name the broken files that do not make the result incomplete.
	notes []string
}

func sourceFlags(cmd *cobra.Command, kube connection) *sources {
	s := &sources{kube: kube}
	cmd.Flags().StringVar(&s.hub, "hub", "", "where to read the hub (default: the kubeconfig's context)")
	cmd.Flags().StringArrayVar(&s.clusters, "cluster", nil, "a managed cluster and where to read it, as NAME=SRC; repeat it")
	return s
}

func (s *sources) open(cmd *cobra.Command) (snapshot.Source, map[string]snapshot.Source, error) {
	s.in, s.progress = cmd.InOrStdin(), progress{out: cmd.ErrOrStderr(), last: time.Now()}
	hub, err := s.one(cmp.Or(s.hub, "context:"+*s.kube.flags.Context))
	if err != nil {
		return nil, nil, fmt.Errorf("--hub: %w", err)
	}
	clusters := map[string]snapshot.Source{}
	for _, flag := range s.clusters {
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
	watched := snapshot.Watched{Source: source, Note: func(note string) { s.notes = append(s.notes, note) }}
	if print.IsTerminal(s.progress.out) {
		watched.See = s.progress.count
	}
	return watched, nil
}

// progress shows a count on a terminal, once reading has taken a while.
type progress struct {
	out     io.Writer
	objects int
	last    time.Time
	shown   bool
}

func (p *progress) count(*load.Object) error {
	if p.objects++; time.Since(p.last) > 500*time.Millisecond {
		p.last, p.shown = time.Now(), true
		_, _ = fmt.Fprintf(p.out, "\rRead %d objects…", p.objects)
	}
	return nil
}

func (p *progress) clear() {
	if p.shown {
		_, _ = io.WriteString(p.out, "\r\x1b[K")
	}
}
