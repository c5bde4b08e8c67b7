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

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/command/check"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/command/scan"
)

// wanted is a want.json, which test/cases/README.md describes.
type wanted struct {
	About                  string
	Workloads              []wantedWorkload
	Unowned                []scan.Unowned
	StalledApplicationSets []scan.StalledSet
	PolicyLoops            []scan.PolicyLoop
	Incomplete             bool
	Says                   string
	NeverSays              string `json:"never_says"`
	Check                  *struct {
		Verdict v1alpha1.Phase
		Reasons []string
	}
}

type wantedWorkload struct {
	Cluster, Application        string
	Verdict, Method             *string
	Reasons, Without, Resources []string
}

func TestAScanOfEachCaseGivesItsAnswer(t *testing.T) {
	answers, _ := filepath.Glob("../../test/cases/*/want.json")
	if len(answers) < 90 {
		t.Fatalf("found only %d cases", len(answers))
	}
	for _, answer := range answers {
		t.Run(filepath.Base(filepath.Dir(answer)), func(t *testing.T) {
			want := readAnswer(t, answer)
			var got scan.Result
			text, code := runOnFolder(t, "scan", filepath.Dir(answer), &got)
			if !strings.Contains(text, want.Says) || want.NeverSays != "" && strings.Contains(text, want.NeverSays) {
				t.Errorf("scan must say %q and never %q:\n%s", want.Says, want.NeverSays, text)
			}
			if want.Check != nil {
				checkForesees(t, filepath.Dir(answer), want.Check.Verdict, want.Check.Reasons)
			}
			checkWorkloads(t, want.Workloads, got.Workloads)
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

// readAnswer is strict, so that no demand of a want.json goes unchecked.
func readAnswer(t *testing.T, path string) (want wanted) {
	t.Helper()
	data, err := os.ReadFile(path)
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err = errors.Join(err, decoder.Decode(&want)); err != nil {
		t.Fatal(err)
	}
	return want
}

func checkForesees(t *testing.T, folder string, verdict v1alpha1.Phase, reasons []string) {
	t.Helper()
	var got check.Result
	text, _ := runOnFolder(t, "check", folder, &got)
	if len(got.Workloads) != 1 || got.Workloads[0].Verdict != verdict {
		t.Fatalf("check must foresee one workload, as %s:\n%s", verdict, text)
	}
	for _, reason := range reasons {
		if !slices.ContainsFunc(got.Workloads[0].Reasons, func(r scan.Reason) bool { return r.Reason == reason }) {
			t.Errorf("check does not foresee %s:\n%s", reason, text)
		}
	}
}

func runOnFolder[T any](t *testing.T, command, folder string, got *T) (text string, code exitCode) {
	t.Helper()
	args := []string{command, "-o", "json", "--hub", filepath.Join(folder, "hub.yaml")}
	files, _ := filepath.Glob(filepath.Join(folder, "*.yaml"))
	for _, file := range files {
		if name := strings.TrimSuffix(filepath.Base(file), ".yaml"); name != "hub" {
			args = append(args, "--cluster", name+"="+file)
		}
	}
	var out bytes.Buffer
	cmd := NewCommand()
	cmd.SetOut(&out)
	cmd.SetErr(t.Output())
	cmd.SetArgs(args)
	if err := cmd.Execute(); err != nil && !errors.As(err, &code) {
		t.Fatal(err)
	}
	if err := json.Unmarshal(out.Bytes(), got); err != nil || strings.Contains(out.String(), ": null") {
		t.Fatalf("the JSON is broken, or has a null (%v):\n%s", err, &out)
	}
	return out.String(), code
}

func checkWorkloads(t *testing.T, want []wantedWorkload, got []scan.Workload) {
	t.Helper()
	if want == nil {
		got = slices.DeleteFunc(got, func(w scan.Workload) bool { return w.Verdict != v1alpha1.PhaseReady })
	}
	for _, w := range want {
		i := slices.IndexFunc(got, func(g scan.Workload) bool { return g.Cluster == w.Cluster && g.Application == w.Application })
		if i < 0 {
			t.Errorf("%s on %s was not found", w.Application, w.Cluster)
			continue
		}
		checkWorkload(t, w, got[i])
		got = slices.Delete(got, i, i+1)
	}
	for _, w := range got {
		t.Errorf("%s on %s should not be listed so: %+v", w.Application, w.Cluster, w)
	}
}

func checkWorkload(t *testing.T, want wantedWorkload, got scan.Workload) {
	t.Helper()
	if want.Verdict != nil && string(got.Verdict) != *want.Verdict {
		t.Errorf("%s: the verdict is %s, not %s: %+v", want.Application, got.Verdict, *want.Verdict, got.Reasons)
	}
	if want.Method != nil && string(got.Method) != *want.Method {
		t.Errorf("%s: the method is %q, not %q", want.Application, got.Method, *want.Method)
	}
	var resources []string
	for _, r := range got.Resources {
		resources = append(resources, fmt.Sprintf("%s/%s/%s", r.Kind, r.Namespace, r.Name))
	}
	if slices.Sort(resources); want.Resources != nil && !slices.Equal(resources, want.Resources) {
		t.Errorf("%s: the resources are %q, not %q", want.Application, resources, want.Resources)
	}
	for _, reason := range want.Reasons {
		if !slices.ContainsFunc(got.Reasons, func(r scan.Reason) bool { return r.Reason == reason && r.Message != "" }) {
			t.Errorf("%s: reason %s is missing from %+v", want.Application, reason, got.Reasons)
		}
	}
	for _, r := range got.Reasons {
		if slices.Contains(want.Without, r.Reason) {
			t.Errorf("%s: reason %s is false: %s", want.Application, r.Reason, r.Message)
		}
	}
}
