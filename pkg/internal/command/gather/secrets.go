package gather

import (
	"bytes"
	"encoding/json"
	"maps"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/snapshot/load"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/subscription"
)

// mark matches the annotations that say who tracks, owns or keeps an object.
var mark = regexp.MustCompile(`^([\w.-]+\.)?(argoproj\.io|helm\.sh|open-cluster-management\.io|ramendr\.openshift\.io)/`)

// withoutSecrets gives an object as JSON, with nothing of a Secret but its metadata, and no passwordFields. It works on plain maps, since a
// Secret may be inside any kind, such as a ManifestWork.
func withoutSecrets(o *load.Object) (data []byte, err error) {
	if data = o.JSON; data == nil {
		if data, err = json.Marshal(metav1.PartialObjectMetadata{ObjectMeta: o.Meta}); err != nil {
			return nil, err
		}
	}
	var object map[string]any
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&object); err != nil {
		return nil, err
	}
	object["apiVersion"], object["kind"] = o.Kind.WithVersion(o.Version).ToAPIVersionAndKind()
	if o.Kind == subscription.ReleaseKind {
		keepNamesOfRelease(object)
	}
	scrub(object)
	return json.Marshal(object)
}

// keepNamesOfRelease leaves of a HelmRelease's manifest the names and the keep marks, and none of its values.
func keepNamesOfRelease(release map[string]any) {
	delete(release, "spec")
	path := []string{"status", "deployedRelease", "manifest"}
	if manifest, found, _ := unstructured.NestedString(release, path...); found {
		// The path was just read, so it can be written.
		_ = unstructured.SetNestedField(release, subscription.ParseManifest(manifest).Manifest(), path...)
	}
}

// passwordFields names, under the field that holds them, what commonly has passwords and no rule reads.
var passwordFields = map[string][]string{
	"env":                  {"value"},
	"helm":                 {"values", "valuesObject", "parameters", "fileParameters"},
	"plugin":               {"parameters"},
	"jsonnet":              {"extVars", "tlas"},
	"kustomize":            {"patches"},
	"packageOverrides":     {"value"},
	"cloudInitNoCloud":     cloudInitFields,
	"cloudInitConfigDrive": cloudInitFields,
}

var cloudInitFields = []string{"userData", "userDataBase64", "networkData", "networkDataBase64"}

// leaveOut drops fields from an object, or from each of a list.
func leaveOut(fields []string, from any) {
	switch from := from.(type) {
	case []any:
		for _, item := range from {
			leaveOut(fields, item)
		}
	case map[string]any:
		for _, field := range fields {
			delete(from, field)
		}
	}
}

func scrub(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			scrub(item)
		}
	case map[string]any:
		scrubObject(value)
		for _, field := range value {
			scrub(field)
		}
	}
}

func scrubObject(object map[string]any) {
	isSecret := object["kind"] == "Secret"
	if isSecret {
		delete(object, "data")
		delete(object, "stringData")
	}
	for field, value := range object {
		leaveOut(passwordFields[field], value)
	}
	metadata, _ := object["metadata"].(map[string]any)
	annotations, _ := metadata["annotations"].(map[string]any)
	// kubectl and others keep a copy of the whole object in an annotation, and OpenShift a token in a Secret's.
	maps.DeleteFunc(annotations, func(key string, value any) bool {
		text, _ := value.(string)
		isCopy := key == corev1.LastAppliedConfigAnnotation || strings.Contains(text, `"apiVersion"`)
		return isCopy || isSecret && !mark.MatchString(key)
	})
}
