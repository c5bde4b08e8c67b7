package load

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// yamlPiece is some whole documents, or some items of a long list.
type yamlPiece struct {
	file      string
	text      []byte
	firstLine int
	// before is what the list's document holds before its items.
	before []byte
	// cut counts the lines of items that were taken out after line cutAfter.
	cut, cutAfter int
}

func (y yamlPiece) lineInFile(line int) int {
	if line += y.firstLine - 1; y.cut > 0 && line > y.cutAfter {
		line += y.cut
	}
	return line
}

var parserLine = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)

func (y yamlPiece) parseError(err error) error {
	line := 1
	if match := parserLine.FindStringSubmatch(err.Error()); match != nil {
		if n, convErr := strconv.Atoi(match[1]); convErr == nil {
			line = n
		} else {
			line = y.firstBrokenLine(err)
		}
		err = errors.New("broken YAML: " + err.Error()[len(match[0]):])
	}
	return at(y.file, y.lineInFile(line), err)
}

// firstBrokenLine finds the line for an error that the parser gives none for, by parsing ever shorter beginnings.
func (y yamlPiece) firstBrokenLine(want error) int {
	lines := bytes.SplitAfter(y.text, []byte("\n"))
	low, high := 1, len(lines)
	for low < high {
		middle := (low + high) / 2
		if err := eachDocument(bytes.Join(lines[:middle], nil), func(*yaml.Node) error { return nil }); err != nil && err.Error() == want.Error() {
			high = middle
		} else {
			low = middle + 1
		}
	}
	return low
}

func eachDocument(text []byte, visit func(*yaml.Node) error) error {
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := visit(document.Content[0]); err != nil {
			return err
		}
	}
}

func (y yamlPiece) parse(visit func(*yaml.Node, *piece) error) piece {
	out := piece{file: y.file}
	err := eachDocument(y.text, func(root *yaml.Node) error {
		if out.err = checkLimits(root); out.err != nil {
			out.err = at(y.file, y.lineInFile(root.Line), out.err)
		} else {
			out.err = visit(root, &out)
		}
		return out.err
	})
	if out.err == nil && err != nil {
		out.err = y.parseError(err)
	}
	return out
}

func (y yamlPiece) parseItems(r Reader) piece {
	list := &head{}
	// If the list's kind comes before its items they need not wait for it. An error here is reported with the rest of the list.
	_ = eachDocument(y.before, func(root *yaml.Node) error {
		err := checkLimits(root)
		if err == nil {
			*list, err = headOf(root)
		}
		return err
	})
	return y.parse(func(root *yaml.Node, out *piece) error {
		out.partOfList = true
		return y.collect(r, root, list, out)
	})
}

func (y yamlPiece) parseDocuments(r Reader) piece {
	return y.parse(func(root *yaml.Node, out *piece) error { return y.collect(r, root, &head{}, out) })
}

// collect adds the objects in a node: itself, or the items of a sequence or a list.
func (y yamlPiece) collect(r Reader, node *yaml.Node, list *head, out *piece) error {
	switch node = resolve(node); node.Kind {
	case yaml.SequenceNode:
		for _, item := range node.Content {
			if err := y.collect(r, item, list, out); err != nil {
				return err
			}
		}
		return nil
	case yaml.MappingNode:
	default:
		return nil
	}
	e := entry{line: y.lineInFile(node.Line)}
	if again := repeatedKey(node); again != nil {
		return at(y.file, y.lineInFile(again.Line), fmt.Errorf("the key %s stands twice; is a --- missing between two objects?", again.Value))
	}
	var err error
	if e.head, err = headOf(node); err != nil {
		return at(y.file, e.line, err)
	}
	if items := field(node, "items"); items != nil && e.Metadata.Name == "" {
		if y.cut > 0 {
			out.list = &e.head
		}
		if err := e.checkList(); err != nil {
			return at(y.file, e.line, err)
		}
		return y.collect(r, items, &e.head, out)
	}
	if e.inherit(list); e.Metadata.Name != "" && r.needsWhole(&e.head) {
		e.whole = appendJSON(nil, node, false)
	}
	out.entries = append(out.entries, e)
	return nil
}

func headOf(node *yaml.Node) (head, error) {
	if node.Kind != yaml.MappingNode {
		return head{}, nil
	}
	part := &yaml.Node{Kind: yaml.MappingNode}
	for _, key := range []string{"apiVersion", "kind", "metadata"} {
		if value := field(node, key); value != nil {
			part.Content = append(part.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, value)
		}
	}
	return readHead(appendJSON(nil, part, false))
}

func repeatedKey(mapping *yaml.Node) *yaml.Node {
	seen := map[string]bool{}
	for i := 0; i < len(mapping.Content); i += 2 {
		key := mapping.Content[i]
		if seen[key.Value] {
			return key
		}
		seen[key.Value] = true
	}
	return nil
}
