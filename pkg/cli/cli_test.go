package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/command/scan"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"failover-cleanup": func() { os.Exit(Main()) }})
}

func TestTranscripts(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata", Setup: func(env *testscript.Env) error {
		return errors.Join(os.CopyFS(filepath.Join(env.WorkDir, "example"), os.DirFS("../../examples/failover")),
			os.CopyFS(filepath.Join(env.WorkDir, "cases"), os.DirFS("../../test/cases")))
	}})
}

type wanted struct {
	Workloads []struct {
		Cluster, Application, Verdict, Method string
		Reasons, Resources                    []string
	}
	Unowned                []scan.Unowned
	StalledApplicationSets []scan.StalledSet
	PolicyLoops            []scan.PolicyLoop
	Incomplete             bool
}

func scanFolder(t *testing.T, folder string) (got scan.Result, code exitCode) {
	t.Helper()
	var out bytes.Buffer
	cmd := NewCommand()
	cmd.SetOut(&out)
	cmd.SetArgs([]string{"scan", "-o", "json", "--hub", folder + "/hub.yaml", "--cluster", "east=" + folder + "/east.yaml", "--cluster", "west=" + folder + "/west.yaml"})
	if err := cmd.Execute(); err != nil && !errors.As(err, &code) {
		t.Fatal(err)
	}
	if err := json.Unmarshal(out.Bytes(), &got); err != nil || strings.Contains(out.String(), "null") {
		t.Fatalf("the JSON is broken, or has a null (%v):\n%s", err, &out)
	}
	return got, code
}

func TestCases(t *testing.T) {
	answers, _ := filepath.Glob("../../test/cases/*/want.json")
	if len(answers) < 27 {
		t.Fatalf("found only %d cases", len(answers))
	}
	for _, answer := range answers {
		t.Run(filepath.Base(filepath.Dir(answer)), func(t *testing.T) {
			var want wanted
			data, err := os.ReadFile(answer)
			if err = errors.Join(err, json.Unmarshal(data, &want)); err != nil {
				t.Fatal(err)
			}
			got, code := scanFolder(t, filepath.Dir(answer))
			checkWorkloads(t, want, got.Workloads)
			if diff := cmp.Diff(want.Unowned, got.Unowned, cmpopts.IgnoreFields(scan.Unowned{}, "Resources")) +
				cmp.Diff(want.StalledApplicationSets, got.StalledApplicationSets) + cmp.Diff(want.PolicyLoops, got.PolicyLoops); diff != "" {
				t.Error(diff)
			}
			wantCode := exitCode(min(1, len(want.Workloads)+len(want.StalledApplicationSets)+len(want.PolicyLoops)))
			if want.Incomplete {
				wantCode = 2
			}
			if code != wantCode || want.Incomplete != (len(got.Incomplete) > 0) {
				t.Errorf("exit %d with incomplete %q; want exit %d", code, got.Incomplete, wantCode)
			}
		})
	}
}

func checkWorkloads(t *testing.T, want wanted, got []scan.Workload) {
	t.Helper()
	if len(got) != len(want.Workloads) {
		t.Fatalf("found %+v; want %+v", got, want.Workloads)
	}
	for i, w := range want.Workloads {
		var resources []string
		for _, r := range got[i].Resources {
			resources = append(resources, fmt.Sprintf("%s/%s/%s", r.Kind, r.Namespace, r.Name))
		}
		missing := slices.ContainsFunc(w.Reasons, func(reason string) bool {
			return !slices.ContainsFunc(got[i].Reasons, func(r scan.Reason) bool { return r.Reason == reason && r.Message != "" })
		})
		if missing || got[i].Cluster != w.Cluster || got[i].Application != w.Application || string(got[i].Verdict) != w.Verdict ||
			w.Method != "" && string(got[i].Method) != w.Method || w.Resources != nil && !slices.Equal(resources, w.Resources) {
			t.Errorf("found %+v; want %+v", got[i], w)
		}
	}
}
