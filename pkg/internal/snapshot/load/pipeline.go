package load

import (
	"context"
	"runtime"

	"golang.org/x/sync/errgroup"
)

// piece is what a part of a file parsed to.
type piece struct {
	file    string
	entries []entry
	// partOfList is set for items whose list has not ended, so that its kind may be still to come.
	partOfList bool
	// list is set by the piece that ends such a list.
	list *head
	err  error
}

// pipeline parses pieces on all cores, and hands them on in order. It holds only a few at a time.
type pipeline struct {
	Reader
	ctx     context.Context
	pending chan chan piece
}

func (r Reader) run(ctx context.Context, produce func(*pipeline) error) error {
	group, ctx := errgroup.WithContext(ctx)
	p := &pipeline{Reader: r, ctx: ctx, pending: make(chan chan piece, 2*runtime.GOMAXPROCS(0))}
	group.Go(func() error {
		defer close(p.pending)
		// An error takes its turn, so that the first in the input is the one reported.
		if err := produce(p); err != nil {
			return p.submit(func() piece { return piece{err: err} })
		}
		return nil
	})
	group.Go(p.consume)
	return group.Wait()
}

func (p *pipeline) submit(parse func() piece) error {
	result := make(chan piece, 1)
	select {
	case p.pending <- result:
		go func() { result <- parse() }()
		return nil
	case <-p.ctx.Done():
		return p.ctx.Err()
	}
}

func (p *pipeline) consume() error {
	var untyped []entry
	for result := range p.pending {
		next := <-result
		if next.err != nil {
			return next.err
		}
		if next.list != nil {
			for i := range untyped {
				untyped[i].inherit(next.list)
			}
			next.entries, untyped = append(untyped, next.entries...), nil
		}
		for i := range next.entries {
			if next.partOfList && !next.entries[i].typed() {
				untyped = append(untyped, next.entries[i])
			} else if err := p.emit(next.file, &next.entries[i]); err != nil {
				return err
			}
		}
	}
	return nil
}
