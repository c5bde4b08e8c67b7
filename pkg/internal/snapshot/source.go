// Package snapshot holds a hub or a managed cluster in memory, as read once from files or from an API server.
package snapshot

import (
	"context"
	"io"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/snapshot/load"
)

// Source is somewhere to read objects from.
type Source interface {
	// Read gives what could not be read, where the rest could. needs lists a hub's kinds, and is nil for all kinds.
	Read(ctx context.Context, into load.Reader, needs []Need) (unreadable []string, err error)
}

// Path is a file or a folder.
type Path string

// Read implements Source.
func (p Path) Read(ctx context.Context, into load.Reader, _ []Need) ([]string, error) {
	return nil, into.Path(ctx, string(p))
}

// Stream is standard input.
type Stream struct{ In io.Reader }

// Read implements Source.
func (s Stream) Read(ctx context.Context, into load.Reader, _ []Need) ([]string, error) {
	return nil, into.Stream(ctx, "standard input", s.In)
}

// Counted is a Source that calls Count for each object.
type Counted struct {
	Source
	Count func()
}

// Read implements Source.
func (c Counted) Read(ctx context.Context, into load.Reader, needs []Need) ([]string, error) {
	visit := into.Visit
	into.Visit = func(o *load.Object) error {
		c.Count()
		return visit(o)
	}
	return c.Source.Read(ctx, into, needs)
}

// read gives what makes the result incomplete.
func read(ctx context.Context, source Source, into load.Reader, needs []Need) (problems []string, err error) {
	empty := true
	problems, err = Counted{source, func() { empty = false }}.Read(ctx, into, needs)
	if _, live := unwrap(source).(Live); empty && !live {
		problems = append(problems, "it holds no Kubernetes objects")
	}
	return problems, err
}

func unwrap(source Source) Source {
	if counted, ok := source.(Counted); ok {
		return counted.Source
	}
	return source
}
