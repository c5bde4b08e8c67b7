package v1alpha1

import (
	"encoding/json"
	"errors"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"
)

// The files hold every field that users may have stored. Add to them, but never change or remove a line.
func TestStoredObjectsOpenWhole(t *testing.T) {
	for file, object := range map[string]any{"failovercleanup.yaml": &FailoverCleanup{}, "orphanedworkload.yaml": &OrphanedWorkload{}} {
		var stored, reopened any
		data, err := os.ReadFile("testdata/" + file)
		err = errors.Join(err, yaml.Unmarshal(data, &stored), yaml.UnmarshalStrict(data, object))
		written, writeErr := json.Marshal(object)
		if err = errors.Join(err, writeErr, json.Unmarshal(written, &reopened)); err != nil || !cmp.Equal(stored, reopened) {
			t.Errorf("%s: %v\n%s", file, err, cmp.Diff(stored, reopened))
		}
	}
}
