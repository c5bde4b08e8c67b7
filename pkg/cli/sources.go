package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/command/print"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/snapshot"
)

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
	if print.IsTerminal(s.progress.out) {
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
