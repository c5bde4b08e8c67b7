package install

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
)

// changes gives a line for each field that differs between two states of an object.
func changes(before, after *unstructured.Unstructured) []string {
	return compare("", settingsOf(before), settingsOf(after))
}

// settingsOf leaves out what the API server and the controllers write.
func settingsOf(o *unstructured.Unstructured) map[string]any {
	settings := o.DeepCopy().Object
	delete(settings, "status")
	for _, name := range []string{"managedFields", "resourceVersion", "generation"} {
		unstructured.RemoveNestedField(settings, "metadata", name)
	}
	unstructured.RemoveNestedField(settings, "metadata", "annotations", "deployment.kubernetes.io/revision")
	if annotations, _, _ := unstructured.NestedMap(settings, "metadata", "annotations"); len(annotations) == 0 {
		unstructured.RemoveNestedField(settings, "metadata", "annotations")
	}
	return settings
}

func compare(path string, before, after any) []string {
	if reflect.DeepEqual(before, after) {
		return nil
	}
	// A CRD's schema would take hundreds of lines, and holds no setting.
	if strings.HasSuffix(path, "].schema") {
		return []string{path + ": replaced"}
	}
	oldFields, wasMap := before.(map[string]any)
	newFields, isMap := after.(map[string]any)
	if wasMap && isMap {
		return compareEach(oldFields, newFields, func(key string) string { return strings.TrimPrefix(path+"."+key, ".") })
	}
	oldItems, wasList := before.([]any)
	newItems, isList := after.([]any)
	if wasList || isList {
		return compareLists(path, oldItems, newItems)
	}
	return []string{fmt.Sprintf("%s: %s -> %s", path, show(before), show(after))}
}

func compareEach(before, after map[string]any, pathOf func(key string) string) (lines []string) {
	for _, key := range sets.List(sets.KeySet(before).Union(sets.KeySet(after))) {
		lines = append(lines, compare(pathOf(key), before[key], after[key])...)
	}
	return lines
}

func compareLists(path string, before, after []any) (lines []string) {
	if oldItems, newItems := byName(before), byName(after); len(oldItems) == len(before) && len(newItems) == len(after) {
		lines = compareEach(oldItems, newItems, func(name string) string { return path + "[" + name + "]" })
	} else {
		oldItems, newItems := shown(before), shown(after)
		for _, item := range slices.Sorted(maps.Keys(oldItems.Difference(newItems))) {
			lines = append(lines, path+": removed "+item)
		}
		for _, item := range slices.Sorted(maps.Keys(newItems.Difference(oldItems))) {
			lines = append(lines, path+": added "+item)
		}
	}
	if len(lines) == 0 {
		return []string{path + ": reordered"}
	}
	return lines
}

func byName(items []any) map[string]any {
	named := map[string]any{}
	for _, item := range items {
		fields, _ := item.(map[string]any)
		if name, ok := fields["name"].(string); ok {
			named[name] = item
		}
	}
	return named
}

func shown(items []any) sets.Set[string] {
	texts := sets.New[string]()
	for _, item := range items {
		texts.Insert(show(item))
	}
	return texts
}

func show(value any) string {
	switch value := value.(type) {
	case nil:
		return "none"
	case string:
		return value
	}
	// What came from JSON always marshals.
	text, _ := json.Marshal(value)
	return string(text)
}
