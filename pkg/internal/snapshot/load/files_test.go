package load

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const (
	gzipped = "\x1f\x8b\x08"
	event   = "apiVersion: v1\ninvolvedObject:\n  kind: Pod\nkind: Event\nmetadata:\n  name: e\n"
)

func folder(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o750), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestAFolderIsReadPastFilesThatHoldNoObjects(t *testing.T) {
	dir := folder(t, map[string]string{
		"namespaces/shop/A.YAML": yamlA, "output of get": "Warning: v1 X is deprecated\n# saved by hand\n" + yamlB,
		"namespaces/shop/._A.YAML": "\x00\x05\x16\x07", ".gitkeep": "", "core": "\x7fELF\x00\x00",
		"pod.log": "applying\n" + yamlA + ": : [", "previous.log": "", "audit.log.gz": gzipped, "README.md": "# Use\n\nApply:\n" + yamlA,
		"timestamp": "2026", "ceph.json": `{"health": 1}`, "none.yaml": "apiVersion: v1\nitems: []\nkind: List\nmetadata: {}\n",
	})
	var got []string
	if err := os.Symlink(dir, filepath.Join(dir, "loop")); err != nil {
		t.Fatal(err)
	}
	if problems, err := collector(&got).Path(t.Context(), dir); err != nil || problems != nil || !slices.Equal(got, wantBoth) {
		t.Errorf("got %q, %q, %v", got, problems, err)
	}
}

func TestAFileThatMayHaveHeldObjectsIsNamedAndTheRestIsRead(t *testing.T) {
	for name, c := range map[string]struct{ content, want string }{
		"bad.yml":       {"a: b: c", "broken YAML"},
		"cut.json":      {jsonA[:40], "the file ends"},
		"gather.tar.gz": {gzipped, "an archive"},
		"pvcs.yaml.gz":  {gzipped, "an archive"},
		"empty.yaml":    {"", "empty"},
		"empty":         {"\n", "empty"},
		"comment.yaml":  {"# to do\n---\n", "empty"},
		"table.yaml":    {"NAMESPACE   NAME   READY\nshop   web   1/1\n", "a table"},
		"table.txt":     {"Warning: old\nNAME   READY\nweb   1/1\n", "a table"},
		"names.txt":     {"deployment.apps/web\n", "a table"},
		"described":     {"Name:         web\nNamespace:    shop\n", "a table"},
		"refused.txt":   {"Error from server (Forbidden): no\n", "Forbidden"},
		"terminal.txt":  {"$ kubectl get cm -o yaml\n" + yamlA, "broken YAML"},
		"wrapped.json":  {`{"resources": [` + jsonA + `]}`, "in no form"},
		"all_yaml":      {event + yamlA + event, "stands twice"},
	} {
		var got []string
		problems, err := collector(&got).Path(t.Context(), folder(t, map[string]string{"0.yaml": yamlA, name: c.content, "z.yaml": yamlB}))
		if err != nil || len(problems) != 1 || !strings.Contains(problems[0], name+":") || !strings.Contains(problems[0], c.want) || !slices.Equal(got, wantBoth) {
			t.Errorf("%s: got %q, %q, %v; want the problem %q", name, got, problems, err, c.want)
		}
	}
}

func TestABrokenFileOfEventsIsOnlyNoted(t *testing.T) {
	const audited = `{"kind":"Event","apiVersion":"audit.k8s.io/v1","verb":"get"}` + "\n"
	var got, notes []string
	reader := collector(&got)
	reader.Note = func(note string) { notes = append(notes, note) }
	problems, err := reader.Path(t.Context(), folder(t, map[string]string{
		"audit.log": audited + audited[:30], "oc_output/events_yaml": strings.Repeat(event, 5000), "z.yaml": both,
	}))
	if err != nil || problems != nil || !slices.Equal(got, wantBoth) || len(notes) != 2 || !strings.Contains(notes[1], "events_yaml") {
		t.Errorf("got %q, %q, %q, %v", got, problems, notes, err)
	}
}
