package load

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

const bufferBytes = 32 << 10

// What kubectl writes to standard error often ends up among the objects. PowerShell puts "kubectl : " before it.
var (
	remark    = regexp.MustCompile(`(?m)^(\S+ : )?(Warning: |[IW]\d{4} \d\d:\d\d|No resources found|%YAML).*`)
	complaint = regexp.MustCompile(`(?m)^(\S+ : )?(Error from server|[Ee]rror: |E\d{4} \d\d:\d\d|Unable to connect to the server|The connection to the server).*`)
)

// text is a file as UTF-8, less kubectl's messages. It is read no further than a line at a time, so that it knows the line.
type text struct {
	name string
	in   *bufio.Reader
	line int
	// unread is the rest of the present fragment, for Read.
	unread  []byte
	midLine bool
	// size counts the bytes of the present object.
	size int
	// err lasts, since a JSON decoder that only looks ahead drops an error.
	err error
	// failure is the first of kubectl's errors.
	failure error
}

func newText(name string, raw io.Reader) *text {
	// Files that were joined keep their byte-order marks, and DOS tools end a file with Ctrl-Z.
	marks := runes.Remove(runes.Predicate(func(r rune) bool { return r == '\ufeff' || r == '\x1a' }))
	decoded := transform.NewReader(raw, transform.Chain(unicode.BOMOverride(unicode.UTF8.NewDecoder()), marks))
	return &text{name: name, in: bufio.NewReaderSize(decoded, bufferBytes)}
}

// start gives the file's beginning, without kubectl's remarks, and leaves it unread.
func (t *text) start() ([]byte, error) {
	start, err := t.in.Peek(bufferBytes)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	for rest := bytes.TrimSpace(start); ; rest = bytes.TrimSpace(rest) {
		first, after, _ := bytes.Cut(rest, []byte("\n"))
		if !remark.Match(first) {
			return rest, err
		}
		rest = after
	}
}

// next gives a line, or a fragment of a long one, which is good until the next call.
func (t *text) next() (fragment []byte, beginsLine bool, err error) {
	fragment, err = t.in.ReadSlice('\n')
	if len(fragment) == 0 {
		return nil, false, err
	}
	beginsLine, t.midLine = !t.midLine, fragment[len(fragment)-1] != '\n'
	if t.size += len(fragment); t.size > maxObjectBytes {
		return nil, false, errTooLarge
	}
	if err != nil && !errors.Is(err, bufio.ErrBufferFull) && !errors.Is(err, io.EOF) {
		return nil, false, err
	}
	if beginsLine {
		if t.line++; t.isMessage(fragment) {
			fragment = []byte("\n")
		}
	}
	return fragment, beginsLine, nil
}

func (t *text) isMessage(line []byte) bool {
	if line[0] == ' ' || line[0] == '-' || line[0] == '{' {
		return false
	}
	failed := complaint.Find(line)
	if failed != nil && t.failure == nil {
		t.failure = at(t.name, t.line, fmt.Errorf("saving this failed, so objects may be missing: %.200s", bytes.TrimSpace(failed)))
	}
	return failed != nil || remark.Match(line)
}

func (t *text) Read(into []byte) (int, error) {
	if len(t.unread) == 0 && t.err == nil {
		t.unread, _, t.err = t.next()
	}
	n := copy(into, t.unread)
	t.unread = t.unread[n:]
	return n, t.err
}
