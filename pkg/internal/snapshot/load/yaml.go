package load

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// yamlPiece is a document, or a part of one that is a long list.
type yamlPiece struct {
	*input
	file      string
	part      part
	text      []byte
	firstLine int
}

type part int

const (
	wholeDocument part = iota
	beforeItems
	someItems
	afterItems
)

var parserPrefix = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)

func (y yamlPiece) errorAt(node *yaml.Node, err error) error {
	return at(y.file, y.firstLine+node.Line-1, err)
}

func (y yamlPiece) parse() (entries []entry, err error) {
	// A piece is several documents only if its lines end in CR alone.
	for decoder := yaml.NewDecoder(bytes.NewReader(y.text)); err == nil; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, y.syntaxError(err)
		}
		root := document.Content[0]
		if root.Kind == yaml.ScalarNode && root.Tag != "!!null" {
			return nil, y.errorAt(root, errText)
		}
		if err = y.prepare(root, place{}); err == nil {
			entries, err = y.collect(entries, root)
		}
	}
	if err != nil {
		return nil, err
	}
	return y.asPart(entries)
}

// asPart makes one end of a list of what stands before or after its items.
func (y yamlPiece) asPart(entries []entry) ([]entry, error) {
	switch {
	case y.part == beforeItems && len(entries) > 0:
		entries[0].role = listBegins
		return entries[:1], nil
	case y.part == afterItems && len(entries) <= 1:
		entries = append(entries, entry{line: y.firstLine})
		entries[0].role = listEnds
		return entries[:1], nil
	case y.part == beforeItems || y.part == afterItems:
		return nil, at(y.file, y.firstLine, errors.New("this list does not stand alone; is a --- missing?"))
	}
	return entries, nil
}

func (y yamlPiece) syntaxError(err error) error {
	match, line := parserPrefix.FindStringSubmatch(err.Error()), 0
	if match == nil {
		return at(y.file, 0, err)
	}
	if match[1] != "" {
		line, _ = strconv.Atoi(match[1])
		line--
	}
	return at(y.file, y.firstLine+line, errors.New("broken YAML: "+err.Error()[len(match[0]):]))
}

// place is where in a document a node stands.
type place struct {
	depth           int
	aliased, isText bool
}

// textual are the keys under which a scalar is text even when someone left its quotes out.
var textual = map[string]bool{
	"labels": true, "annotations": true, "matchLabels": true, "data": true, "values": true,
	"name": true, "namespace": true, "resourceVersion": true, "uid": true, "targetRevision": true, "message": true, "reason": true,
}

// prepare must pass before the library follows aliases, which can form a bomb, or compares each key with every other.
// It also tags as text what JSON must have so.
func (y yamlPiece) prepare(node *yaml.Node, p place) error {
	switch p.depth++; {
	case p.aliased && y.aliased.Add(int64(1+len(node.Value)/64)) > maxAliasNodes:
		return y.errorAt(node, errAliases)
	case p.depth > maxDepth:
		return y.errorAt(node, errTooDeep)
	case node.Kind == yaml.AliasNode:
		p.aliased = true
		return y.prepare(node.Alias, p)
	case node.Kind == yaml.MappingNode:
		return y.prepareMapping(node, p)
	case node.Kind == yaml.ScalarNode && node.Tag != "!!null" && node.Tag != "!!merge" && (p.isText || node.Tag == "!!timestamp"):
		node.Tag = "!!str"
	}
	for _, item := range node.Content {
		if err := y.prepare(item, p); err != nil {
			return err
		}
	}
	return nil
}

func (y yamlPiece) prepareMapping(node *yaml.Node, p place) error {
	seen := map[string]bool{}
	for i := 0; i < len(node.Content); i += 2 {
		key, value := node.Content[i], node.Content[i+1]
		if seen[key.Value] {
			return y.errorAt(key, fmt.Errorf("the key %s stands twice; is a --- missing between two objects?", key.Value))
		}
		if seen[key.Value] = true; len(seen) > maxKeys {
			return y.errorAt(node, errTooWide)
		}
		// They are often half of an object.
		if key.Value == "managedFields" {
			node.Content[i+1] = &yaml.Node{}
			continue
		}
		ofKey, ofValue := p, p
		ofKey.isText, ofValue.isText = true, p.isText || textual[key.Value] || key.Value == "status" && value.Kind == yaml.ScalarNode
		if err := errors.Join(y.prepare(key, ofKey), y.prepare(value, ofValue)); err != nil {
			return err
		}
	}
	return nil
}

// collect adds the entries of a node: itself, or the items of a sequence or a list.
func (y yamlPiece) collect(entries []entry, node *yaml.Node) (_ []entry, err error) {
	switch node.Kind {
	case yaml.AliasNode:
		return y.collect(entries, node.Alias)
	case yaml.MappingNode:
		return y.collectMapping(entries, node)
	}
	for i := 0; i < len(node.Content) && err == nil; i++ {
		entries, err = y.collect(entries, node.Content[i])
	}
	return entries, err
}

func (y yamlPiece) collectMapping(entries []entry, node *yaml.Node) ([]entry, error) {
	var top struct {
		APIVersion any       `json:"apiVersion" yaml:"apiVersion"`
		Kind       any       `json:"kind"`
		Metadata   any       `json:"metadata"`
		Items      yaml.Node `json:"-"`
	}
	e := entry{line: y.firstLine + node.Line - 1}
	data, err := asJSON(node, &top)
	if err == nil {
		e.head, err = readHead(data)
	}
	if err == nil && e.Metadata.Name != "" && y.needsWhole(&e.head) {
		e.whole, err = asJSON(node, new(any))
	}
	if err != nil {
		return nil, y.errorAt(node, err)
	}
	if top.Items.IsZero() || e.Metadata.Name != "" {
		return append(entries, e), nil
	}
	e.role = listBegins
	entries, err = y.collect(append(entries, e), &top.Items)
	e.role = listEnds
	return append(entries, e), err
}

func asJSON(node *yaml.Node, via any) ([]byte, error) {
	if err := node.Decode(via); err != nil {
		return nil, err
	}
	return json.Marshal(via)
}
