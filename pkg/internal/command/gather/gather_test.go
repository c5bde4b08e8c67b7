package gather

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/command/scan"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/snapshot"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/snapshot/load"
)

const cases = "../../../../test/cases"

func sources(folder, suffix string) (snapshot.Source, map[string]snapshot.Source) {
	source := func(name string) snapshot.Source { return snapshot.Path(filepath.Join(folder, name+suffix)) }
	return source("hub"), map[string]snapshot.Source{"east": source("east"), "west": source("west")}
}

func scanned(t *testing.T, folder, suffix string) *scan.Result {
	t.Helper()
	hub, clusters := sources(folder, suffix)
	result, err := scan.Run(t.Context(), hub, clusters)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestAScanOfWhatIsSavedEqualsAScanOfTheSource(t *testing.T) {
	answers, _ := filepath.Glob(cases + "/*/want.json")
	if len(answers) == 0 {
		t.Fatal("there are no cases")
	}
	for _, answer := range answers {
		folder, dir := filepath.Dir(answer), t.TempDir()
		hub, clusters := sources(folder, ".yaml")
		if _, err := Run(t.Context(), dir, hub, clusters); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(scanned(t, folder, ".yaml"), scanned(t, dir, "")); diff != "" {
			t.Errorf("%s: %s", folder, diff)
		}
	}
}

func TestNothingOfASecretIsSavedButItsMetadata(t *testing.T) {
	const secret = `{apiVersion: v1, kind: Secret, data: {a: hunter2}, stringData: {b: hunter2}, metadata: {name: s, annotations: {
  argocd.argoproj.io/tracking-id: tracked, openshift.io/token-secret.value: hunter2,
  kubectl.kubernetes.io/last-applied-configuration: hunter2}}}`
	input := secret + `
---
{apiVersion: work.open-cluster-management.io/v1, kind: ManifestWork, spec: {workload: {manifests: [` + secret + `]}},
 metadata: {name: w, annotations: {kapp.k14s.io/original: '{"apiVersion": "v1", "data": "hunter2"}'}}}`
	for _, whole := range []bool{false, true} {
		var saved string
		_, err := snapshot.Stream{In: strings.NewReader(input)}.Read(t.Context(), load.Reader{
			Whole: func(schema.GroupKind, string) bool { return whole },
			Visit: func(o *load.Object) error {
				data, err := withoutSecrets(o)
				saved += string(data)
				return err
			},
		}, nil)
		if err != nil || strings.Contains(saved, "hunter2") || !strings.Contains(saved, "tracked") || strings.Contains(saved, "manifests") != whole {
			t.Errorf("saved %s, %v", saved, err)
		}
	}
}

func TestWhatCommonlyHoldsPasswordsIsLeftOut(t *testing.T) {
	for _, spec := range []string{
		`source: {path: kept, helm: {values: hunter2, valuesObject: {a: hunter2}, parameters: [{name: a, value: hunter2}]}}`,
		`template: {spec: {sources: [{path: kept, plugin: {env: [{name: A, value: hunter2}]}, kustomize: {patches: [{patch: hunter2}]}}]}}`,
		`containers: [{name: kept, env: [{name: A, value: hunter2}]}]`,
		`template: {spec: {volumes: [{name: kept, cloudInitNoCloud: {userData: hunter2}}, {cloudInitConfigDrive: {userDataBase64: hunter2}}]}}`,
		`packageOverrides: [{packageName: kept, packageOverrides: [{path: spec, value: {a: hunter2}}]}]`,
	} {
		input := "{apiVersion: example.com/v1, kind: Any, metadata: {name: a}, spec: {" + spec + "}}"
		var saved []byte
		_, err := snapshot.Stream{In: strings.NewReader(input)}.Read(t.Context(), load.Reader{
			Whole: func(schema.GroupKind, string) bool { return true },
			Visit: func(o *load.Object) (err error) { saved, err = withoutSecrets(o); return err },
		}, nil)
		if err != nil || strings.Contains(string(saved), "hunter2") || !strings.Contains(string(saved), "kept") {
			t.Errorf("saved %s, %v", saved, err)
		}
	}
}

// faulty is a Source that gives its objects, and then a problem or an error.
type faulty struct {
	snapshot.Source
	problems []string
	err      error
}

func (f faulty) Read(ctx context.Context, into load.Reader, needs []snapshot.Need) ([]string, error) {
	_, err := f.Source.Read(ctx, into, needs)
	return f.problems, errors.Join(err, f.err)
}

func TestWhatWasNotSavedMakesALaterScanIncomplete(t *testing.T) {
	for want, fault := range map[string]faulty{
		"cannot list widgets":   {problems: []string{"cannot list widgets", "cannot list gadgets"}},
		"gather did not finish": {err: errors.New("the connection was lost")},
	} {
		dir := t.TempDir()
		hub, clusters := sources(cases+"/nothing-left", ".yaml")
		fault.Source = clusters["west"]
		clusters["west"] = fault
		if _, err := Run(t.Context(), dir, hub, clusters); !errors.Is(err, fault.err) {
			t.Fatal(err)
		}
		if got := scanned(t, dir, "").Incomplete; len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("got %q; want %q", got, want)
		}
	}
}

func TestNothingIsSavedOverAnEarlierRunOrOutsideTheFolder(t *testing.T) {
	dir := t.TempDir()
	hub, clusters := sources(cases+"/nothing-left", ".yaml")
	for _, name := range []string{"hub", "../east", "."} {
		if _, err := Run(t.Context(), dir, hub, map[string]snapshot.Source{name: clusters["east"]}); err == nil {
			t.Errorf("a cluster was saved as %s", name)
		}
	}
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		t.Errorf("a refused run left %v", entries)
	}
	_, first := Run(t.Context(), dir, hub, clusters)
	if _, second := Run(t.Context(), dir, hub, clusters); first != nil || second == nil || !strings.Contains(second.Error(), "not empty") {
		t.Errorf("got %v, and then %v", first, second)
	}
}
