package load

import (
	"bytes"
	"errors"
	"io"
	"regexp"
)

// pieceBytes is about how much of a list is parsed at a time. The items of a longer one cannot share anchors.
const pieceBytes = 256 << 10

var itemsKey = regexp.MustCompile(`^["']?items["']?:\s*(#.*)?\s*$`)

// yamlCutter cuts YAML between documents, and between the items of a long list, by its lines alone.
type yamlCutter struct {
	*text
	submit func(parser) error
	// piece is what has not been handed on.
	piece yamlPiece
	// inItems is set under a document's key "items". They begin at offset itemsAt of the piece, and each at indent.
	inItems         bool
	itemsAt, indent int
}

// cutYAML begins with the piece's text, which is what was already taken from the present line.
func cutYAML(in *text, first yamlPiece, submit func(parser) error) error {
	c := &yamlCutter{text: in, submit: submit, piece: first}
	for {
		fragment, beginsLine, err := in.next()
		switch {
		case errors.Is(err, io.EOF):
			return c.endDocument()
		case err != nil:
			return at(in.name, c.piece.firstLine, err)
		case beginsLine && marks(fragment, "..."):
			fragment, err = []byte("\n"), c.endDocument()
		case beginsLine:
			err = c.before(fragment)
		}
		if err != nil {
			return err
		}
		c.piece.text = append(c.piece.text, fragment...)
	}
}

// before cuts, if this line is a place for it.
func (c *yamlCutter) before(line []byte) error {
	content := bytes.TrimLeft(line, " ")
	indent := len(line) - len(content)
	switch {
	case len(bytes.TrimSpace(content)) == 0 || content[0] == '#':
	case marks(line, "---"):
		return c.endDocument()
	case c.inItems && marks(content, "-") && (c.indent < 0 || indent == c.indent):
		if c.indent = indent; len(c.piece.text)-c.itemsAt > pieceBytes {
			return c.cutItems()
		}
	case c.inItems && (indent == 0 || c.indent < 0):
		return c.endItems()
	case c.piece.part == wholeDocument && indent == 0 && itemsKey.Match(line):
		c.inItems, c.itemsAt, c.indent = true, len(c.piece.text)+len(line), -1
	}
	return nil
}

func marks(line []byte, mark string) bool {
	rest, ok := bytes.CutPrefix(line, []byte(mark))
	return ok && (len(rest) == 0 || bytes.ContainsAny(rest[:1], " \t\r\n"))
}

// send hands on so many bytes of the piece, and says what the rest is.
func (c *yamlCutter) send(length int, rest part) error {
	piece := c.piece
	piece.text, c.piece.text = piece.text[:length], bytes.Clone(piece.text[length:])
	c.piece.firstLine += bytes.Count(piece.text, []byte("\n"))
	c.piece.part, c.itemsAt, c.size = rest, 0, 0
	return c.submit(piece.parse)
}

func (c *yamlCutter) cutItems() error {
	if c.piece.part == wholeDocument {
		c.piece.part = beforeItems
		if err := c.send(c.itemsAt, someItems); err != nil {
			return err
		}
	}
	return c.send(len(c.piece.text), someItems)
}

func (c *yamlCutter) endItems() error {
	if c.inItems = false; c.piece.part == someItems {
		return c.send(len(c.piece.text), afterItems)
	}
	return nil
}

func (c *yamlCutter) endDocument() error {
	return errors.Join(c.endItems(), c.send(len(c.piece.text), wholeDocument))
}
