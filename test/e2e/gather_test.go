package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/failover-cleanup/failover-cleanup/test/scenario"
)

// saveAtRest gives a scan of the live fleet, and a folder that was saved between that scan and an equal one.
// What earlier scenarios left behind may still be going, so one scan need not have seen what was saved.
func saveAtRest[Scan any](t *testing.T, scanLive func() Scan, save func(dir string)) (live Scan, dir string) {
	t.Helper()
	fleetAsItIs(t).Eventually("the fleet is at rest while it is saved", func() error {
		live, dir = scanLive(), t.TempDir()
		save(dir)
		diff := cmp.Diff(live, scanLive())
		return want(diff == "", "it changed by:\n%s", diff)
	})
	return live, dir
}

func TestAScanOfWhatGatherSavesEqualsALiveOne(t *testing.T) {
	const password = "correct-horse"
	f, w := aloneWith(t, spec{Name: unique("gather"), OnEast: tracked("Secret", "NS", "key")})
	f.Apply(f.East, w.Fill(`{apiVersion: v1, kind: Secret, stringData: {password: `+password+`}, metadata: {name: applied, namespace: NS,
  annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"stringData": {"password": "`+password+`"}}'}}}`))
	w.Await(waiting, "VolumeGroupNotSecondary")
	contexts := []string{"--hub", "context:hub", "--cluster", "east=context:east", "--cluster", "west=context:west"}

	live, dir := saveAtRest(t, func() (out scenario.Output) {
		// An earlier scenario's DRPC can outlast its ApplicationSet, which rightly makes a scan incomplete.
		f.Eventually("a live scan is complete, and has findings", func() error {
			out = f.Command("", append([]string{"scan", "-o", "json"}, contexts...)...)
			return want(out.Code == 1, "it said %+v", out)
		})
		return out
	}, func(dir string) {
		gathered := f.Command("", append([]string{"gather", dir}, contexts...)...)
		f.Must(want(gathered.Code == 0, "gather said %+v", gathered))
	})
	saved := f.Command("", "scan", "-o", "json", "--hub", dir+"/hub", "--cluster", "east="+dir+"/east", "--cluster", "west="+dir+"/west")
	if diff := cmp.Diff(live, saved); diff != "" {
		t.Errorf("the live scan differs from that of the files by:\n%s", diff)
	}
	contains(t, saved.Stdout, w.Old(), `"name": "key"`)

	secrets, err := os.ReadFile(filepath.Join(dir, "east", "Secret.json"))
	f.Must(err)
	contains(t, string(secrets), `"name":"applied"`)
	f.Must(want(!strings.Contains(string(secrets), password) && !strings.Contains(string(secrets), `"data"`), "a Secret's content was saved"))

	refused := f.Command("", append([]string{"gather", dir + "/refused", "--as", "nobody"}, contexts...)...)
	f.Must(want(refused.Code == 2, "without rights gather said %+v", refused))
	contains(t, f.Command("", "scan", "--hub", dir+"/hub", "--cluster", "east="+dir+"/refused/east").Stdout, "cannot list")
}
