package load

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// jsonSplitter cuts JSON into objects and the items of lists. It only matches brackets; the pieces are parsed apart.
type jsonSplitter struct {
	*pipeline
	file string
	in   *bufio.Reader
	line int

	batch      []entry
	batchBytes int
}

func (p *pipeline) json(file string, in *bufio.Reader) error {
	s := &jsonSplitter{pipeline: p, file: file, in: in, line: 1}
	for {
		next, err := s.peek()
		switch {
		case errors.Is(err, io.EOF):
			return s.flush(head{}, &head{})
		case err != nil:
			return s.broken(err)
		case next == '{':
			err = s.document()
		case next == '[':
			err = errors.Join(s.items(head{}), s.flush(head{}, &head{}))
		case next == '-' || next == '#' || next == 0xef || next == 0x1a:
			// YAML's separators and comments between JSON documents.
			return errors.Join(s.flush(head{}, &head{}), p.yaml(file, in, s.line))
		default:
			err = s.broken(fmt.Errorf("found %q where an object should begin", next))
		}
		if err != nil {
			return err
		}
	}
}

func (s *jsonSplitter) broken(err error) error {
	if errors.Is(err, io.EOF) {
		err = errors.New("the file ends in the middle of an object")
	}
	if !errors.Is(err, errTooDeep) && !errors.Is(err, errTooLarge) {
		err = fmt.Errorf("broken JSON: %w", err)
	}
	return at(s.file, s.line, err)
}

// peek gives the next byte that is no white space, and leaves it unread.
func (s *jsonSplitter) peek() (byte, error) {
	for {
		b, err := s.in.ReadByte()
		switch {
		case err != nil:
			return 0, err
		case b == '\n':
			s.line++
		case b != ' ' && b != '\t' && b != '\r':
			return b, s.in.UnreadByte()
		}
	}
}

// expect reads one of the given punctuation marks.
func (s *jsonSplitter) expect(marks string) (byte, error) {
	next, err := s.peek()
	if err == nil && bytes.IndexByte([]byte(marks), next) < 0 {
		err = fmt.Errorf("found %q where one of %q should be", next, marks)
	}
	if err != nil {
		return 0, s.broken(err)
	}
	return s.in.ReadByte()
}

// sequence reads from an opening bracket to its closing one, and calls element for each part between commas.
func (s *jsonSplitter) sequence(opening, closing string, element func() error) error {
	if _, err := s.expect(opening); err != nil {
		return err
	}
	if next, _ := s.peek(); next == closing[0] {
		_, err := s.expect(closing)
		return err
	}
	for {
		if err := element(); err != nil {
			return err
		}
		if mark, err := s.expect("," + closing); err != nil || mark != ',' {
			return err
		}
	}
}

// value appends the text of one value to out.
func (s *jsonSplitter) value(out []byte) ([]byte, error) {
	if _, err := s.peek(); err != nil {
		return nil, s.broken(err)
	}
	for depth, quoted, escaped := 0, false, false; ; {
		b, err := s.in.ReadByte()
		switch {
		case err != nil:
			return nil, s.broken(err)
		case len(out) > maxObjectBytes:
			return nil, s.broken(errTooLarge)
		case depth > maxDepth:
			return nil, s.broken(errTooDeep)
		case quoted && b == '\n':
			return nil, s.broken(errors.New("a string is not closed"))
		case quoted:
			quoted, escaped = escaped || b != '"', !escaped && b == '\\'
		case depth == 0 && (b == ',' || b == ':' || b == '}' || b == ']' || b == '\n'):
			return out, s.in.UnreadByte()
		case b == '"':
			quoted = true
		case b == '{' || b == '[':
			depth++
		case b == '}' || b == ']':
			depth--
		case b == '\n':
			s.line++
		}
		if out = append(out, b); depth == 0 && !quoted && (b == '"' || b == '}' || b == ']') {
			return out, nil
		}
	}
}

// document reads a top-level object. If it has items, those are taken out of it as they come.
func (s *jsonSplitter) document() error {
	e, isList := entry{line: s.line, whole: []byte("{")}, false
	// What is kept stands on its own lines, so that an error in it can be placed.
	written := s.line
	err := s.sequence("{", "}", func() (err error) {
		if _, err = s.peek(); err != nil {
			return s.broken(err)
		}
		start := len(e.whole)
		e.whole = append(comma(e.whole), newlines(s.line-written)...)
		if e.whole, err = s.value(e.whole); err != nil {
			return err
		}
		if _, err = s.expect(":"); err != nil {
			return err
		}
		keyLine := s.line
		if next, _ := s.peek(); next == '[' && bytes.HasSuffix(e.whole, []byte(`"items"`)) {
			e.whole, isList = e.whole[:start], true
			// An error in what came before is reported when the list ends.
			before, _ := readHead(append(bytes.Clone(e.whole), '}'))
			return s.items(before)
		}
		e.whole, err = s.value(append(append(e.whole, ':'), newlines(s.line-keyLine)...))
		written = s.line
		return err
	})
	if e.whole = append(e.whole, '}'); err != nil {
		return err
	}
	if !isList {
		return s.add(e, head{})
	}
	if e.head, err = readHead(e.whole); err == nil {
		err = e.checkList()
	}
	if err != nil {
		return jsonError(s.file, &e, err)
	}
	return s.flush(e.head, &e.head)
}

func newlines(count int) []byte { return bytes.Repeat([]byte("\n"), min(count, 1<<20)) }

func (s *jsonSplitter) items(list head) error {
	if err := s.flush(head{}, &head{}); err != nil {
		return err
	}
	return s.sequence("[", "]", func() error {
		if _, err := s.peek(); err != nil {
			return s.broken(err)
		}
		e := entry{line: s.line}
		var err error
		if e.whole, err = s.value(nil); err != nil {
			return err
		}
		return s.add(e, list)
	})
}

func (s *jsonSplitter) add(e entry, list head) error {
	s.batch, s.batchBytes = append(s.batch, e), s.batchBytes+len(e.whole)
	if s.batchBytes < pieceBytes {
		return nil
	}
	return s.flush(list, nil)
}

// flush hands on the batch. ended is set when no item of it, or before it, can still learn its kind.
func (s *jsonSplitter) flush(list head, ended *head) error {
	out := piece{file: s.file, entries: s.batch, list: ended, partOfList: ended == nil}
	s.batch, s.batchBytes = nil, 0
	return s.submit(func() piece {
		for i := range out.entries {
			e := &out.entries[i]
			if !bytes.HasPrefix(e.whole, []byte("{")) && json.Valid(e.whole) {
				continue
			}
			var err error
			if e.head, err = readHead(e.whole); err != nil {
				return piece{err: jsonError(out.file, e, err)}
			}
			e.inherit(&list)
		}
		return out
	})
}

func jsonError(file string, e *entry, err error) error {
	var syntax *json.SyntaxError
	if errors.As(json.Unmarshal(e.whole, &struct{}{}), &syntax) {
		return at(file, e.line+bytes.Count(e.whole[:max(0, syntax.Offset-1)], []byte("\n")), fmt.Errorf("broken JSON: %w", syntax))
	}
	return at(file, e.line, err)
}
