// Package load reads Kubernetes objects from files as people save them. It streams, so that its memory does not
// grow with the size of a file, and keeps of most objects only their metadata.
package load

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	kjson "k8s.io/apimachinery/pkg/util/json"
)

// Limits, each far above what an API server stores. A list is no object, and may be of any size.
const (
	maxObjectBytes = 16 << 20
	maxDepth       = 200
	maxAliasNodes  = 100_000
)

var errTooLarge = fmt.Errorf("an object is larger than the limit of %d MiB", maxObjectBytes>>20)

var errTooDeep = fmt.Errorf("nesting is deeper than the limit of %d levels", maxDepth)

// Object is one object that was read.
type Object struct {
	Kind schema.GroupKind
	Meta metav1.ObjectMeta
	// JSON is the whole object, if the Reader asked for that.
	JSON []byte
	// File and Line say where it begins.
	File string
	Line int
}

// Decode reads the whole object into a type that may know fewer fields.
func (o *Object) Decode(into any) error {
	if err := kjson.Unmarshal(o.JSON, into); err != nil {
		return at(o.File, o.Line, fmt.Errorf("%s %s: %w", o.Kind.Kind, o.Meta.Name, err))
	}
	return nil
}

// Reader says what to do with the objects. Visit is called for one at a time, in the order of the input.
type Reader struct {
	// Whole reports whether more than an object's metadata is needed.
	Whole func(kind schema.GroupKind, name string) bool
	Visit func(*Object) error
}

func at(file string, line int, err error) error {
	if line == 0 {
		return fmt.Errorf("%s: %w", file, err)
	}
	return fmt.Errorf("%s:%d: %w", file, line, err)
}

// head is the part of a document that tells what it is.
type head struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Name              string                  `json:"name"`
		Namespace         string                  `json:"namespace"`
		UID               types.UID               `json:"uid"`
		ResourceVersion   string                  `json:"resourceVersion"`
		Generation        int64                   `json:"generation"`
		CreationTimestamp metav1.Time             `json:"creationTimestamp"`
		DeletionTimestamp *metav1.Time            `json:"deletionTimestamp"`
		Labels            map[string]string       `json:"labels"`
		Annotations       map[string]string       `json:"annotations"`
		OwnerReferences   []metav1.OwnerReference `json:"ownerReferences"`
		Finalizers        []string                `json:"finalizers"`
		Continue          string                  `json:"continue"`
	} `json:"metadata"`
}

// readHead forgives a field of the wrong type in a document that is no Kubernetes object anyway.
func readHead(data []byte) (head, error) {
	var h head
	err := kjson.Unmarshal(data, &h)
	if err != nil && (h.APIVersion == "" || h.Kind == "") {
		var keys map[string]json.RawMessage
		if json.Unmarshal(data, &keys) == nil && (keys["apiVersion"] == nil || keys["kind"] == nil) {
			return head{}, nil
		}
	}
	return h, err
}

func (h *head) groupKind() schema.GroupKind {
	group, _, versioned := strings.Cut(h.APIVersion, "/")
	if !versioned {
		group = ""
	}
	return schema.GroupKind{Group: group, Kind: h.Kind}
}

// inherit gives an item of a typed list the kind that the API server leaves out.
func (h *head) inherit(list *head) {
	if kind := strings.TrimSuffix(list.Kind, "List"); h.Kind == "" && kind != list.Kind {
		h.Kind = kind
	}
	if h.APIVersion == "" && list.Kind != "List" {
		h.APIVersion = list.APIVersion
	}
}

func (h *head) typed() bool { return h.Kind != "" && h.APIVersion != "" }

// checkList refuses a list that is only a part of what was asked for.
func (h *head) checkList() error {
	switch {
	case h.Metadata.Continue != "":
		return errors.New("this list is one page of several; save it again with kubectl get")
	case h.APIVersion != "" && h.Kind == "":
		return errors.New("this list has no kind, so the file was cut short")
	}
	return nil
}

// entry is a document or an item of a list, before its kind is certain.
type entry struct {
	head
	whole []byte
	line  int
}

func (r Reader) needsWhole(h *head) bool {
	return !h.typed() || r.Whole(h.groupKind(), h.Metadata.Name)
}

// emit passes an entry on if it is an object. Other YAML and JSON, such as a tool's settings, is none.
func (r Reader) emit(file string, e *entry) error {
	m := &e.Metadata
	switch {
	case e.Kind == "Status" && e.APIVersion == "v1":
		return at(file, e.line, errors.New("this is an error from the API server, not the objects that were asked for"))
	case m.Name == "" && (m.Namespace != "" || m.UID != "" || len(m.Annotations) > 0) && e.typed() && e.Kind != "Kustomization":
		return at(file, e.line, fmt.Errorf("this %s has no name", e.Kind))
	case m.Name == "":
		return nil
	case !e.typed():
		return at(file, e.line, fmt.Errorf("the object %s has no apiVersion or no kind", m.Name))
	}
	o := &Object{Kind: e.groupKind(), File: file, Line: e.line, Meta: metav1.ObjectMeta{
		Name: m.Name, Namespace: m.Namespace, UID: m.UID, ResourceVersion: m.ResourceVersion, Generation: m.Generation,
		CreationTimestamp: m.CreationTimestamp, DeletionTimestamp: m.DeletionTimestamp,
		Labels: m.Labels, Annotations: m.Annotations, OwnerReferences: m.OwnerReferences, Finalizers: m.Finalizers,
	}}
	if r.needsWhole(&e.head) {
		o.JSON = e.whole
	}
	return r.Visit(o)
}

// Item reads one item of a list from an API server, whose kind the caller knows.
func (r Reader) Item(source string, kind schema.GroupVersionKind, data []byte) error {
	e := entry{whole: data}
	if err := kjson.Unmarshal(data, &e.head); err != nil {
		return at(source, 0, err)
	}
	e.APIVersion, e.Kind = kind.ToAPIVersionAndKind()
	return r.emit(source, &e)
}
