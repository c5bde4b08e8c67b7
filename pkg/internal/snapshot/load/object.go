// Package load reads Kubernetes objects from files as people save them. It streams, so that its memory does not
// grow with the size of a file, and keeps of most objects only their metadata.
package load

import (
	"errors"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kjson "k8s.io/apimachinery/pkg/util/json"
)

// Limits, each far above what an API server stores. A list is no object, and may be of any size.
const (
	maxObjectBytes = 16 << 20
	maxDepth       = 200
	maxKeys        = 20_000
	maxAliasNodes  = 100_000
)

var (
	errTooLarge = fmt.Errorf("an object is larger than the limit of %d MiB", maxObjectBytes>>20)
	errTooDeep  = fmt.Errorf("nesting is deeper than the limit of %d levels", maxDepth)
	errTooWide  = fmt.Errorf("a mapping has more keys than the limit of %d", maxKeys)
	errAliases  = fmt.Errorf("YAML aliases expand to more than the limit of %d values for one source", maxAliasNodes)
)

// Object is one object that was read.
type Object struct {
	Kind    schema.GroupKind
	Version string
	Meta    metav1.ObjectMeta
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
	// Note, unless nil, is told of a broken file that cannot have held anything of interest.
	Note func(string)
}

func at(file string, line int, err error) error {
	if line == 0 {
		return fmt.Errorf("%s: %w", file, err)
	}
	return fmt.Errorf("%s:%d: %w", file, line, err)
}

// head is the part of a document that tells what it is.
type head struct {
	metav1.TypeMeta
	Metadata struct {
		metav1.ObjectMeta
		Continue string `json:"continue"`
	} `json:"metadata"`
}

// readHead forgives a field of the wrong type in a document that is no Kubernetes object anyway.
func readHead(data []byte) (h head, err error) {
	if err = kjson.Unmarshal(data, &h); err != nil {
		var loose metav1.TypeMeta
		if _ = kjson.Unmarshal(data, &loose); loose.APIVersion == "" || loose.Kind == "" {
			return head{}, nil
		}
	}
	h.Metadata.ManagedFields = nil
	return h, err
}

func (h *head) typed() bool { return h.Kind != "" && h.APIVersion != "" }

// inherit gives an item of a typed list the kind that the API server leaves out.
func (h *head) inherit(list *head) {
	if kind, ok := strings.CutSuffix(list.Kind, "List"); ok && kind != "" && h.Kind == "" {
		h.Kind, h.APIVersion = kind, list.APIVersion
	}
}

// check refuses a document that stands in the place of objects, or is only a part of them.
// Other YAML and JSON, such as a tool's settings, has no name and passes.
func (h *head) check() error {
	m := &h.Metadata
	hasMetadata := m.Namespace != "" || m.UID != "" || len(m.Annotations)+len(m.Labels) > 0
	switch {
	case h.Kind == "Status" && h.APIVersion == "v1":
		return errors.New("this is an error from the API server, not the objects that were asked for")
	case h.Kind == "Table" && strings.HasPrefix(h.APIVersion, metav1.GroupName):
		return errTable
	case m.Continue != "":
		return errors.New("this list is one page of several; save it again with kubectl get")
	case m.Name != "" && !h.typed():
		return fmt.Errorf("the object %s has no apiVersion or no kind", m.Name)
	case h.Kind == "" && (h.APIVersion == "v1" || strings.Contains(h.APIVersion, "/")):
		return errors.New("this has no kind, so the file was cut short")
	case m.Name == "" && hasMetadata && h.typed() && h.Kind != "Kustomization":
		return fmt.Errorf("this %s has no name", h.Kind)
	}
	return nil
}

func (r Reader) needsWhole(h *head) bool {
	return !h.typed() || r.Whole(h.GroupVersionKind().GroupKind(), h.Metadata.Name)
}
