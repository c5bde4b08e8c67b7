package load

import (
	"cmp"
	"context"
	"runtime"

	"golang.org/x/sync/errgroup"
)

// entry is a document, an item, or one end of a list.
type entry struct {
	head
	role  role
	whole []byte
	line  int
}

type role int

const (
	object role = iota
	listBegins
	listEnds
)

// parser parses one piece of a file.
type parser func() ([]entry, error)

// parseInOrder parses pieces on all cores, and hands their entries on in order. It holds only a few at a time.
func parseInOrder(ctx context.Context, cut func(submit func(parser) error) error, take func(*entry) error) error {
	group, ctx := errgroup.WithContext(ctx)
	pending := make(chan chan parser, 2*runtime.GOMAXPROCS(0))
	submit := func(parse parser) error {
		done := make(chan parser, 1)
		select {
		case pending <- done:
		case <-ctx.Done():
			return ctx.Err()
		}
		go func() {
			entries, err := parse()
			done <- func() ([]entry, error) { return entries, err }
		}()
		return nil
	}
	group.Go(func() error {
		defer close(pending)
		// An error takes its turn, so that the first in the file is the one reported.
		if err := cut(submit); err != nil {
			return submit(func() ([]entry, error) { return nil, err })
		}
		return nil
	})
	group.Go(func() error {
		for done := range pending {
			entries, err := (<-done)()
			for i := 0; i < len(entries) && err == nil; i++ {
				err = take(&entries[i])
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	return group.Wait()
}

// assembler turns a file's entries into objects.
type assembler struct {
	Reader
	file  string
	lists []*openList
	// found is set by an object, or by a list that says that there are none.
	found bool
}

type openList struct {
	head
	// untyped are the items that wait for the list's kind, which may come after them.
	untyped []*entry
}

func (a *assembler) take(e *entry) error {
	switch {
	case e.role == listBegins:
		a.lists = append(a.lists, &openList{head: e.head})
		return nil
	case e.role == listEnds:
		return a.endList(e)
	case len(a.lists) > 0:
		list := a.lists[len(a.lists)-1]
		if e.inherit(&list.head); !e.typed() && list.Kind == "" {
			list.untyped = append(list.untyped, e)
			return nil
		}
	}
	return a.emit(e)
}

func (a *assembler) endList(end *entry) error {
	list := a.lists[len(a.lists)-1]
	a.lists = a.lists[:len(a.lists)-1]
	end.APIVersion, end.Kind = cmp.Or(end.APIVersion, list.APIVersion), cmp.Or(end.Kind, list.Kind)
	end.Metadata.Continue = cmp.Or(end.Metadata.Continue, list.Metadata.Continue)
	a.found = a.found || end.typed()
	// With a name it is an object that happens to have items.
	err := a.emit(end)
	for i := 0; i < len(list.untyped) && err == nil; i++ {
		list.untyped[i].inherit(&end.head)
		err = a.emit(list.untyped[i])
	}
	return err
}

func (a *assembler) emit(e *entry) error {
	if err := e.check(); err != nil {
		return at(a.file, e.line, err)
	}
	if e.Metadata.Name == "" {
		return nil
	}
	kind := e.GroupVersionKind()
	o := &Object{Kind: kind.GroupKind(), Version: kind.Version, Meta: e.Metadata.ObjectMeta, File: a.file, Line: e.line}
	if a.found = true; a.needsWhole(&e.head) {
		o.JSON = e.whole
	}
	return a.Visit(o)
}
