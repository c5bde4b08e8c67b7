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
	Read(ctx context.Context, into load.Reader, needs []Need) (problems []string, err error)
}

// Path is a file or a folder.
type Path string

// Read implements Source.
func (p Path) Read(ctx context.Context, into load.Reader, _ []Need) ([]string, error) {
	return readSaved(into, func(into load.Reader) ([]string, error) { return into.Path(ctx, string(p)) })
}

// Stream is standard input.
type Stream struct{ In io.Reader }

// Read implements Source.
func (s Stream) Read(ctx context.Context, into load.Reader, _ []Need) ([]string, error) {
	return readSaved(into, func(into load.Reader) ([]string, error) { return into.Stream(ctx, "standard input", s.In) })
}

func readSaved(into load.Reader, read func(load.Reader) ([]string, error)) ([]string, error) {
	empty := true
	problems, err := read(seeing(into, func(*load.Object) error { empty = false; return nil }))
	if empty {
		problems = append(problems, "it holds no Kubernetes objects")
	}
	return problems, err
}

// Watched is a Source whose reading is followed. Either function may be nil.
type Watched struct {
	Source
	// See gets each object first.
	See  func(*load.Object) error
	Note func(string)
}

// Read implements Source.
func (w Watched) Read(ctx context.Context, into load.Reader, needs []Need) ([]string, error) {
	if w.See != nil {
		into = seeing(into, w.See)
	}
	if w.Note != nil {
		into.Note = w.Note
	}
	return w.Source.Read(ctx, into, needs)
}

func seeing(into load.Reader, see func(*load.Object) error) load.Reader {
	visit := into.Visit
	into.Visit = func(o *load.Object) error {
		if err := see(o); err != nil {
			return err
		}
		return visit(o)
	}
	return into
}
