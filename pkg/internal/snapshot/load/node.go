package load

import (
	"encoding/json"
	"errors"
	"iter"
	"strconv"

	"go.yaml.in/yaml/v3"
)

var errAliases = errors.New("YAML aliases expand to more than the limit of " + strconv.Itoa(maxAliasNodes) + " values")

// checkLimits must pass before anything follows a document's aliases, which can form a bomb or a loop.
func checkLimits(root *yaml.Node) error {
	budget := maxAliasNodes
	var walk func(node *yaml.Node, depth int, aliased bool) error
	walk = func(node *yaml.Node, depth int, aliased bool) error {
		if aliased {
			budget -= 1 + len(node.Value)/64
		}
		switch {
		case budget < 0:
			return errAliases
		case depth > maxDepth:
			return errTooDeep
		case node.Kind == yaml.AliasNode:
			return walk(node.Alias, depth+1, true)
		}
		for _, child := range node.Content {
			if err := walk(child, depth+1, aliased); err != nil {
				return err
			}
		}
		return nil
	}
	return walk(root, 0, false)
}

func resolve(node *yaml.Node) *yaml.Node {
	for node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	return node
}

// fields gives a mapping's own keys first, and then those that it merges in with "<<".
func fields(mapping *yaml.Node) iter.Seq2[string, *yaml.Node] {
	return func(yield func(string, *yaml.Node) bool) { yieldFields(mapping, yield) }
}

func yieldFields(mapping *yaml.Node, yield func(string, *yaml.Node) bool) bool {
	var merged []*yaml.Node
	for i := 0; mapping.Kind == yaml.MappingNode && i+1 < len(mapping.Content); i += 2 {
		switch key, value := resolve(mapping.Content[i]), resolve(mapping.Content[i+1]); {
		case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		case key.Tag == "!!merge":
			merged = append(merged, value)
		case !yield(key.Value, value):
			return false
		}
	}
	for _, other := range merged {
		if !yieldFields(resolve(other), yield) {
			return false
		}
	}
	return true
}

func field(mapping *yaml.Node, name string) *yaml.Node {
	for key, value := range fields(mapping) {
		if key == name {
			return value
		}
	}
	return nil
}

// textual are the keys under which a scalar is text even when someone left its quotes out.
var textual = map[string]bool{
	"labels": true, "annotations": true, "matchLabels": true, "data": true, "values": true,
	"name": true, "namespace": true, "resourceVersion": true, "uid": true, "targetRevision": true, "message": true, "reason": true,
}

// appendJSON writes a node as JSON, without the managed fields that are often half of an object.
func appendJSON(out []byte, node *yaml.Node, asText bool) []byte {
	switch node = resolve(node); node.Kind {
	case yaml.MappingNode:
		out = append(out, '{')
		seen := map[string]bool{"managedFields": true}
		for key, value := range fields(node) {
			if !seen[key] {
				seen[key] = true
				out = append(appendString(comma(out), key), ':')
				out = appendJSON(out, value, asText || textual[key] || key == "status" && value.Kind == yaml.ScalarNode)
			}
		}
		return append(out, '}')
	case yaml.SequenceNode:
		out = append(out, '[')
		for _, item := range node.Content {
			out = appendJSON(comma(out), item, asText)
		}
		return append(out, ']')
	}
	if node.Tag == "!!null" {
		return append(out, "null"...)
	}
	if !asText && (node.Tag == "!!bool" || node.Tag == "!!int" || node.Tag == "!!float") {
		var value any
		if node.Decode(&value) == nil {
			if encoded, err := json.Marshal(value); err == nil {
				return append(out, encoded...)
			}
		}
	}
	return appendString(out, node.Value)
}

func comma(out []byte) []byte {
	if last := out[len(out)-1]; last != '{' && last != '[' {
		return append(out, ',')
	}
	return out
}

func appendString(out []byte, s string) []byte {
	// A string always marshals.
	encoded, _ := json.Marshal(s)
	return append(out, encoded...)
}
