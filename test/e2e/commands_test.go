package e2e

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/test/programs"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
)

type scanned struct {
	Application, Verdict, Method string
	Reasons                      []struct{ Reason string }
	Resources                    []v1alpha1.Resource
}

func scan(f scenario.Fleet, code int, args ...string) (workloads []scanned, incomplete []string) {
	f.Helper()
	out := f.Command("", append([]string{"scan", "-o", "json"}, args...)...)
	var result struct {
		Workloads  []scanned
		Incomplete []string
	}
	f.Must(errors.Join(want(out.Code == code, "scan exited with %d: %+v", out.Code, out), json.Unmarshal([]byte(out.Stdout), &result)))
	return result.Workloads, result.Incomplete
}

func TestTheCommandsAgainstALiveHub(t *testing.T) {
	f := fleet(t)
	workloads := f.Orphans([]spec{
		{Name: "cli-primary"},
		{Name: "cli-skipped", Set: optOut},
		{Name: "cli-secret", OnEast: tracked("Secret", "NS", "key"), InGit: "{apiVersion: v1, kind: ConfigMap, metadata: {name: precious, namespace: NS, annotations: {" + keep + "}}}"},
	}...)
	cleanups := []*v1alpha1.FailoverCleanup{
		workloads[0].Await(waiting, "VolumeGroupNotSecondary"), workloads[1].Demote().Await(blocked, "OptedOut"), workloads[2].Demote().Await(needsApproval, "NotInLiveCopy"),
	}

	t.Run("a live scan, a scan of the dump and the manager agree", func(t *testing.T) {
		f := fleetAsItIs(t)
		live, dir := saveAtRest(t, func() []scanned {
			found, _ := scan(f, 1, "--hub", "context:hub", "--cluster", "east=context:east")
			return found
		}, func(dir string) {
			hub := f.Run(f.Hub, programs.Kubectl, "get", "-A", "-o", "yaml", "drpc,drpolicies,applications,applicationsets,appprojects,"+
				"configmaps,managedclusters,placements,placementdecisions,policies")
			east := f.Run(f.East, programs.Kubectl, "get", "-A", "-o", "json", "all,pvc,configmaps,secrets,namespaces,volumereplicationgroups")
			f.Must(errors.Join(os.WriteFile(dir+"/hub.yaml", []byte(hub), 0o600), os.WriteFile(dir+"/east.json", []byte(east), 0o600)))
		})
		dumped, _ := scan(f, 1, "--hub", dir+"/hub.yaml", "--cluster", "east="+dir+"/east.json")
		if diff := cmp.Diff(live, dumped); diff != "" || len(live) != len(cleanups) {
			t.Fatalf("the live scan found %d workloads, and differs from that of the dump by:\n%s", len(live), diff)
		}
		for _, cleanup := range cleanups {
			found, status := live[slices.IndexFunc(live, func(s scanned) bool { return s.Application == cleanup.Spec.Application })], cleanup.Status
			if found.Verdict != string(status.Phase) || found.Method != string(status.Method) || len(found.Reasons) != 1 || found.Reasons[0].Reason != status.Summary ||
				status.Preview != nil && !slices.Equal(found.Resources, status.Preview.Resources) {
				t.Errorf("scan says %+v, and the manager %+v", found, status)
			}
		}
	})

	t.Run("a forbidden kind makes a scan incomplete", func(t *testing.T) {
		_, incomplete := scan(fleetAsItIs(t), 2, "--as", "nobody", "--hub", "context:hub", "--cluster", "east=context:east")
		contains(t, fmt.Sprint(incomplete), "cluster east: cannot list persistentvolumeclaims", "hub: cannot list drplacementcontrols")
	})

	transcript(t, "fleet")
	workloads[2].AwaitCleaned(byApplication, "precious")
	transcript(t, "afterwards")
}

func transcript(t *testing.T, name string) {
	t.Run("the transcript "+name, func(t *testing.T) {
		f := fleetAsItIs(t)
		testscript.Run(t, testscript.Params{Files: []string{"testdata/" + name + ".txtar"}, Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", filepath.Dir(f.Binary()))
			env.Setenv("KUBECONFIG", f.Hub.Kubeconfig+string(filepath.ListSeparator)+f.East.Kubeconfig)
			return nil
		}})
	})
}

func TestStatusWaitsForYes(t *testing.T) {
	f := fleet(t)
	w := f.Orphan(spec{Name: unique("wait")})
	w.Await(waiting, "VolumeGroupNotSecondary")
	f.AwaitMetric(f.Leader(), `failover_cleanup_workloads_unable_to_fail_over{cause="CleanupOpen",cluster="east",kind="ApplicationSet"}`, isOne)

	cmd := exec.CommandContext(t.Context(), f.Binary(), "status", "--wait=2m", "--kubeconfig", f.Hub.Kubeconfig)
	var answer strings.Builder
	cmd.Stdout = &answer
	progress, err := cmd.StderrPipe()
	f.Must(errors.Join(err, cmd.Start()))
	first, err := bufio.NewReader(progress).ReadString('\n')
	f.Must(err)
	contains(t, first, "0 of 1 ready, 1 Waiting on east (VolumeGroupNotSecondary)")
	w.Demote()
	f.Must(want(cmd.Wait() == nil, "status exited with %d:\n%s", cmd.ProcessState.ExitCode(), &answer))
	contains(t, answer.String(), "Can I fail over again? Yes. 1 of 1")
}
