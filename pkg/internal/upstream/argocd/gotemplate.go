package argocd

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"text/template"
	"text/template/parse"
)

// Whoever may write an ApplicationSet chooses what runs here, and a running template cannot be stopped. So a
// template has no loops, only pure functions, and bounds on its length and on every value: its cost is bounded too.
const (
	maxTemplateBytes = 2048
	maxValueBytes    = 2048
)

func execute(source string, options []string, flat map[string]string) (string, error) {
	if len(source) > maxTemplateBytes {
		return "", fmt.Errorf("a template of %d bytes is over the limit of %d", len(source), maxTemplateBytes)
	}
	used := template.FuncMap{}
	for _, word := range identifier.FindAllString(source, -1) {
		if function, ok := functions()[word]; ok {
			used[word] = function
		}
	}
	parsed, err := template.New("").Funcs(used).Parse(source)
	if err != nil {
		return "", fmt.Errorf("%w (functions that are impure or unbounded are left out)", err)
	}
	if loops(parsed.Root) {
		return "", errors.New("a template with range or template actions is not run")
	}
	for _, option := range options {
		if slices.Contains([]string{"missingkey=error", "missingkey=zero", "missingkey=invalid", "missingkey=default"}, option) {
			parsed.Option(option)
		}
	}
	var out boundedBuilder
	err = parsed.Execute(&out, nest(flat))
	return out.text.String(), err
}

var identifier = regexp.MustCompile(`\w+`)

// nest gives parameters the shape that Go templates see: values.x is a field of values.
func nest(flat map[string]string) map[string]any {
	nested, values := map[string]any{}, map[string]string{}
	for key, value := range flat {
		if name, ok := strings.CutPrefix(key, "values."); ok {
			values[name] = value
			nested["values"] = values
		} else {
			nested[key] = value
		}
	}
	return nested
}

func loops(list *parse.ListNode) bool {
	return list != nil && slices.ContainsFunc(list.Nodes, func(node parse.Node) bool {
		switch node := node.(type) {
		case *parse.IfNode:
			return loops(node.List) || loops(node.ElseList)
		case *parse.WithNode:
			return loops(node.List) || loops(node.ElseList)
		case *parse.RangeNode, *parse.TemplateNode:
			return true
		}
		return false
	})
}

type boundedBuilder struct{ text strings.Builder }

func (b *boundedBuilder) Write(data []byte) (int, error) {
	if b.text.Len()+len(data) > maxValueBytes {
		return 0, fmt.Errorf("the template's output is over %d bytes", maxValueBytes)
	}
	return b.text.Write(data)
}
