package load

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"
)

// pieceBytes is about how much is parsed at a time. A list longer than this is parsed a few items at a time,
// and its items can then not share anchors.
const pieceBytes = 256 << 10

var itemsKey = regexp.MustCompile(`^["']?items["']?:\s*(#.*)?\s*$`)

// yamlSplitter cuts YAML between documents, and between the items of a long list, by its lines alone.
type yamlSplitter struct {
	*pipeline
	file string
	// text holds whole documents, and then from document on the present one. It begins at firstLine.
	text      []byte
	firstLine int
	document  int
	// documentLine and line are the numbers of the present document's first line, and of the next line.
	documentLine, line int

	// items is where in text the present document's items begin, while they are being read, and itemsLine which line that is.
	items, itemsLine int
	inItems          bool
	indent           int
	// cut counts the lines taken out of the present document, after its line cutAfter.
	cut, cutAfter int
}

func (p *pipeline) yaml(file string, in *bufio.Reader, firstLine int) error {
	s := &yamlSplitter{pipeline: p, file: file, firstLine: firstLine, documentLine: firstLine, line: firstLine}
	var long []byte
	for {
		line, err := in.ReadSlice('\n')
		if len(s.text)-s.document+len(long) > maxObjectBytes {
			return at(file, max(s.documentLine, s.itemsLine), errTooLarge)
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			long = append(long, line...)
			continue
		}
		if long != nil {
			line, long = append(long, line...), nil
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return at(file, s.line, err)
		}
		// Files that were joined keep their byte-order marks, and DOS tools end a file with Ctrl-Z.
		if addErr := s.add(bytes.TrimRight(bytes.TrimPrefix(line, []byte("\ufeff")), "\x1a\x00")); addErr != nil {
			return addErr
		}
		if err != nil {
			return s.endDocument(true)
		}
	}
}

func (s *yamlSplitter) add(line []byte) (err error) {
	content := bytes.TrimLeft(line, " ")
	indent := len(line) - len(content)
	switch {
	case len(bytes.TrimSpace(content)) == 0 || content[0] == '#':
	case marks(line, "---"):
		err = s.endDocument(false)
	case s.inItems && marks(content, "-") && (s.indent < 0 || indent == s.indent):
		if s.indent = indent; len(s.text)-s.items > pieceBytes {
			err = s.cutItems()
		}
	case indent == 0:
		if err = s.endItems(); itemsKey.Match(line) {
			s.inItems, s.indent, s.items, s.itemsLine = true, -1, len(s.text)+len(line), s.line+1
		}
	case s.inItems && s.indent < 0:
		s.inItems = false
	}
	s.text = append(s.text, line...)
	s.line++
	return err
}

func marks(line []byte, mark string) bool {
	rest, ok := bytes.CutPrefix(line, []byte(mark))
	return ok && (len(rest) == 0 || rest[0] == ' ' || rest[0] == '\n' || rest[0] == '\r' || rest[0] == '\t')
}

func (s *yamlSplitter) cutItems() error {
	if s.cut == 0 {
		s.cutAfter = s.itemsLine - 1
		if err := s.flushDocuments(); err != nil {
			return err
		}
	}
	part := yamlPiece{file: s.file, text: bytes.Clone(s.text[s.items:]), firstLine: s.itemsLine, before: bytes.Clone(s.text[:s.items])}
	s.cut += s.line - s.itemsLine
	s.text, s.itemsLine = s.text[:s.items], s.line
	return s.submit(func() piece { return part.parseItems(s.Reader) })
}

func (s *yamlSplitter) endItems() error {
	was := s.inItems
	if s.inItems = false; was && s.cut > 0 {
		return s.cutItems()
	}
	return nil
}

func (s *yamlSplitter) endDocument(last bool) error {
	if err := s.endItems(); err != nil {
		return err
	}
	s.document, s.documentLine = len(s.text), s.line
	if last || s.cut > 0 || len(s.text) > pieceBytes {
		return s.flushDocuments()
	}
	return nil
}

// flushDocuments hands on the documents before the present one.
func (s *yamlSplitter) flushDocuments() error {
	part := yamlPiece{file: s.file, text: s.text[:s.document], firstLine: s.firstLine, cut: s.cut, cutAfter: s.cutAfter}
	s.text = bytes.Clone(s.text[s.document:])
	s.items, s.document, s.firstLine, s.cut = s.items-s.document, 0, s.documentLine, 0
	return s.submit(func() piece { return part.parseDocuments(s.Reader) })
}
