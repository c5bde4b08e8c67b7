package load

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const (
	yamlA = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n  labels: {v: \"1.0\"}\n"
	yamlB = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: b\n"
	jsonA = `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a", "labels": {"v": "1.0"}}}`
	jsonB = `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "b"}, "data": {"items": "]}\"\\"}}`
	both  = yamlA + "---\n" + yamlB
)

var wantBoth = []string{"ConfigMap a 1.0", "ConfigMap b "}

func collector(into *[]string) Reader {
	return Reader{Whole: func(schema.GroupKind, string) bool { return false }, Visit: func(o *Object) error {
		*into = append(*into, o.Kind.String()+" "+o.Meta.Name+" "+o.Meta.Labels["v"])
		return nil
	}}
}

func read(t *testing.T, input string) (objects []string, err error) {
	problems, err := collector(&objects).Stream(t.Context(), "in", strings.NewReader(input))
	if err == nil && len(problems) > 0 {
		err = errors.New(problems[0])
	}
	return objects, err
}

func utf16(text string, order unicode.Endianness, mark unicode.BOMPolicy) string {
	encoded, _ := unicode.UTF16(order, mark).NewEncoder().String(text)
	return encoded
}

var spellings = map[string]string{
	"plain":                         both,
	"CRLF":                          strings.ReplaceAll(both, "\n", "\r\n"),
	"CR":                            strings.ReplaceAll(both, "\n", "\r"),
	"a byte-order mark":             "\ufeff" + both,
	"joined, each with its mark":    "\ufeff" + yamlA + "---\n\ufeff" + yamlB,
	"UTF-16 from PowerShell":        utf16(strings.ReplaceAll(both, "\n", "\r\n"), unicode.LittleEndian, unicode.UseBOM),
	"UTF-16, big-endian":            utf16(jsonA+jsonB, unicode.BigEndian, unicode.UseBOM),
	"joined JSON with marks":        "\ufeff" + jsonA + "\ufeff" + jsonB,
	"a directive":                   "%YAML 1.1\n---\n" + both,
	"a warning on top":              "Warning: v1 X is deprecated: use Y\nW0101 10:00:00.1 x.go:1] slow\n" + both,
	"a warning on top of JSON":      "Warning: v1 X is deprecated\n" + jsonA + "\nNo resources found\n" + jsonB,
	"a List in an array":            `[{"apiVersion": "v1", "items": [` + jsonA + `], "kind": "List"}, [` + jsonB + `]]`,
	"a List in a List":              `{"apiVersion": "v1", "kind": "List", "items": [{"apiVersion": "v1", "kind": "List", "items": [` + jsonA + `]}, [` + jsonB + `], 5]}`,
	"a YAML List in a sequence":     "- {apiVersion: v1, kind: List, items: [" + jsonA + "]}\n- " + jsonB,
	"an object with items":          jsonA + `{"apiVersion": "v1", "items": {"a": [1]}, "kind": "ConfigMap", "metadata": {"name": "b"}}`,
	"keys and times without quotes": yamlA + "  annotations: {1: 2026-01-02, true: null}\n  creationTimestamp: 2026-03-01T10:00:00Z\n---\n" + yamlB,
	"Latin-1 in a comment":          "# caf\xe9\n" + both,
	"empty documents":               "---\n# none\n---\n" + yamlA + "...\n---\n\n--- # next\n" + yamlB + "---\n\x1a",
	"no last newline":               strings.TrimSpace(both),
	"a label without quotes":        strings.Replace(both, `"1.0"`, "1.0", 1),
	"fields of a newer version":     yamlA + "  future: [1, {x: y}]\nfuture: true\n---\n" + yamlB,
	"a List":                        "apiVersion: v1\nitems:\n- " + jsonA + "\n- " + jsonB + "\nkind: List\n",
	"a typed list":                  "apiVersion: v1\nitems:\n- metadata: {name: a, labels: {v: '1.0'}}\n- metadata: {name: b}\nkind: ConfigMapList\n",
	"anchors":                       "- &a " + jsonA + "\n- {<<: *a, metadata: {name: b}}\n",
	"a JSON stream":                 jsonA + "\n" + jsonB,
	"JSON between separators":       jsonA + "\n---\n" + jsonB,
	"a JSON array":                  "[" + jsonA + ",\n" + jsonB + "]",
	"a JSON List":                   `{"apiVersion": "v1", "items": [` + jsonA + "," + jsonB + `], "kind": "List", "metadata": {}}`,
	"a typed JSON list":             `{"apiVersion": "v1", "items": [{"metadata": {"name": "a", "labels": {"v": "1.0"}}}, {"metadata": {"name": "b"}}], "kind": "ConfigMapList"}`,
	"other YAML in between":         "kind: Kustomization\nresources: [a]\n---\nmetadata: 5\n---\n" + both,
}

func TestFilesAsPeopleSaveThemGiveTheSameObjects(t *testing.T) {
	for name, input := range spellings {
		if got, err := read(t, input); err != nil || !slices.Equal(got, wantBoth) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

// longList is cut into several pieces. Its items have no kind, and the list's comes last.
func longList(indent, after string) string {
	var list strings.Builder
	list.WriteString(yamlA + "---\napiVersion: apps/v1\nitems:\n")
	for i := range 9000 {
		fmt.Fprintf(&list, "%[1]s- metadata:\n%[1]s    name: d%[2]d\n%[1]s  data: |\n%[1]s    - not an item\n%[1]s    --- nor a document\n", indent, i)
	}
	return list.String() + after
}

func TestALongListIsReadWholeAndInOrder(t *testing.T) {
	items := make([]string, 9000)
	for i := range items {
		items[i] = fmt.Sprintf(`{"metadata": {"name": "d%d"}, "data": "%s"}`, i, strings.Repeat("x", 60))
	}
	for name, input := range map[string]string{
		"as kubectl indents": longList("", "kind: DeploymentList\n---\n"+yamlB),
		"indented":           longList("  ", "kind: DeploymentList\n---\n"+yamlB),
		"JSON":               jsonA + `{"apiVersion": "apps/v1", "items": [` + strings.Join(items, ",") + `], "kind": "DeploymentList"}` + jsonB,
	} {
		got, err := read(t, input)
		if err != nil || len(got) != 9002 || got[0] != wantBoth[0] || got[9000] != "Deployment.apps d8999 " || got[9001] != wantBoth[1] {
			t.Errorf("%s: got %d objects, %v", name, len(got), err)
		}
	}
}

func TestBadInputIsRefusedWithItsPlace(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	smallBomb, _, _ := strings.Cut(bomb, "a4:")
	if _, err := read(t, smallBomb); err != nil {
		t.Fatalf("one small document is over the limit: %v", err)
	}
	var keys strings.Builder
	for i := range maxKeys + 1 {
		fmt.Fprintf(&keys, "k%d: v\n", i)
	}
	wide := keys.String()
	for _, row := range []struct{ input, want string }{
		{both + "  labels: a: b\n", "in:11: broken YAML"},
		{both + "data: *missing\n", "in:6: broken YAML: unknown anchor"},
		{both + "data: \x01\n", "in:6: broken YAML: control characters"},
		{longList("", "- metadata: a: b\n"), "in:45009: broken YAML"},
		{longList("", "kind: DeploymentList\nmetadata: a: b\n"), "in:45010: broken YAML"},
		{longList("", ""), "the file was cut short"},
		{yamlA + yamlB, "in:6: the key apiVersion stands twice"},
		{"apiVersion: v1\nmetadata: {name: a}\n", "in:1: the object a has no apiVersion or no kind"},
		{"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a, labels: [x]}\n", "in:1: "},
		{jsonA + "\n{\n\"kind\":\n tru}", "in:4: broken JSON"},
		{`{"items": [` + "\n" + jsonA + ",\n" + jsonB[:30], "in:3: broken JSON: the file ends"},
		{`{"kind": "List", "apiVersion": "v1", "metadata": {"continue": "x"}, "items": []}`, "one page of several"},
		{`{"kind": "Status", "apiVersion": "v1", "status": "Failure"}`, "an error from the API server"},
		{"\x1f\x8b\x08", "unpack it"},
		{"PK\x03\x04", "unpack it"},
		{"\x7fELF\x02\x01\x01\x00\x00", "not text"},
		{bomb, "aliases expand"},
		{"a: &a [*a]", "nesting is deeper"},
		{"a: " + strings.Repeat("[", 300) + strings.Repeat("]", 300), "nesting is deeper"},
		{`{"a": ` + strings.Repeat("[", 20_000), "exceeded max depth"},
		{`{"items": [` + strings.Repeat("[", 300) + strings.Repeat("]", 300) + "]}", "nesting is deeper"},
		{strings.Repeat("---\n"+smallBomb, 600), "aliases expand"},
		{wide, "more keys than the limit"},
		{utf16(both, unicode.LittleEndian, unicode.IgnoreBOM), "byte-order mark"},
		{both + "Error from server (Forbidden): deployments.apps is forbidden\n", "in:11: saving this failed"},
		{jsonA + "\nerror: the server doesn't have a resource type \"vm\"\n", "in:2: saving this failed"},
		{both + "---\napiVersion: apps/v1\n", "the file was cut short"},
		{both + "---\nsome words\n", "in:12: this is text"},
		{jsonA + "}", "broken JSON"},
		{"NAME   READY\nweb    1/1\n", "this is a table"},
		{`{"kind": "Table", "apiVersion": "meta.k8s.io/v1", "rows": []}`, "this is a table"},
		{longList("", "kind: DeploymentList\nitems: []\n"), "is a --- missing"},
		{"a: " + strings.Repeat("x", maxObjectBytes+100_000), "larger than the limit"},
		{`{"a": "` + strings.Repeat("x", maxObjectBytes+100_000), "larger than the limit"},
	} {
		if _, err := read(t, row.input); err == nil || !strings.Contains(err.Error(), row.want) {
			t.Errorf("%.60q gave %v; want %q", row.input, err, row.want)
		}
	}
}

func TestNothingButMetadataIsHandedOnUnlessAskedFor(t *testing.T) {
	secret := "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\ndata: {key: c2VjcmV0}\n---\n" + yamlB
	var whole [][]byte
	reader := Reader{
		Whole: func(kind schema.GroupKind, _ string) bool { return kind.Kind == "ConfigMap" },
		Visit: func(o *Object) error { whole = append(whole, o.JSON); return nil },
	}
	if _, err := reader.Stream(t.Context(), "in", strings.NewReader(secret)); err != nil || whole[0] != nil || !bytes.Contains(whole[1], []byte(`"name":"b"`)) {
		t.Errorf("got %q, %v", whole, err)
	}
}

func FuzzStream(f *testing.F) {
	for _, input := range spellings {
		f.Add(input)
	}
	f.Fuzz(func(t *testing.T, input string) {
		reader := Reader{Whole: func(schema.GroupKind, string) bool { return true }, Visit: func(o *Object) error {
			if o.Meta.Name == "" || o.Kind.Kind == "" || !json.Valid(o.JSON) {
				t.Errorf("got the object %+v", o)
			}
			return nil
		}}
		if _, err := reader.Stream(t.Context(), "in", strings.NewReader(input)); err != nil && !strings.HasPrefix(err.Error(), "in:") {
			t.Errorf("the error does not name its file: %v", err)
		}
	})
}
