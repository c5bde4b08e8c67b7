package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/failover-cleanup/failover-cleanup/test/process"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

const ramenAssetsHold = "it must hold Ramen's operator as the program `manager`, and the folders `config/` and `hack/test/` from the same commit of Ramen's repository"

// realRamen is what RAMEN_ASSETS holds.
type realRamen struct {
	program      string
	version      standin.RamenVersion
	hub, cluster ramenOperator
	// s3 is the address of the object store.
	s3 string
}

// ramenOperator is one of the two roles of Ramen's program.
type ramenOperator struct {
	name, controllerType string
	crds, rbac           string
}

// findRamen gives nil when RAMEN_ASSETS is not set.
func findRamen() (*realRamen, error) {
	dir := os.Getenv("RAMEN_ASSETS")
	if dir == "" {
		return nil, nil
	}
	r, err := readRamen(dir)
	if err != nil {
		return nil, fmt.Errorf("RAMEN_ASSETS is %s, but %s:\n%w", dir, ramenAssetsHold, err)
	}
	r.s3 = process.FreeAddress()
	return r, nil
}

func readRamen(dir string) (*realRamen, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(dir); err != nil {
		return nil, err
	}
	files := ramenFiles{dir: dir}
	r := &realRamen{program: filepath.Join(dir, "manager"), version: standin.OlderRamen}
	_, err = exec.LookPath(r.program)

	const own, others = "config/crd/bases/ramendr.openshift.io_", "hack/test/"
	r.hub = ramenOperator{
		name: "ramen-hub-operator", controllerType: "dr-hub", rbac: files.rbac("hub"),
		crds: files.all(own+"drplacementcontrols.yaml", own+"drpolicies.yaml", own+"drclusters.yaml",
			others+"*_placementrules*", others+"view.*", others+"recipes.*"),
	}
	// With both groups of group snapshots, newer Ramen picks Kubernetes' and asks for a version that the CRD lacks.
	groupSnapshots := others + "groupsnapshot.storage.openshift.io_*"
	if len(files.matching(groupSnapshots)) == 0 {
		groupSnapshots = others + "groupsnapshot.*"
	}
	r.cluster = ramenOperator{
		name: "ramen-dr-cluster-operator", controllerType: "dr-cluster", rbac: files.rbac("dr-cluster"),
		crds: files.all(own+"*volumereplicationgroup*", own+"replicationgroup*", own+"maintenancemodes.yaml", own+"drclusterconfigs.yaml",
			others+"*_clusterclaims*", others+"replication.*", others+"snapshot.*", others+"velero.*", others+"volsync.*",
			others+"recipes.*", others+"*_serviceexports*", groupSnapshots) + files.some(others+"*.csiaddons.*", others+"network-attachment*"),
	}
	if strings.Contains(r.hub.crds, "peerClasses:") {
		r.version = standin.NewerRamen
	}
	return r, errors.Join(err, files.err())
}

// ramenFiles reads YAML, and notes all that is missing.
type ramenFiles struct {
	dir     string
	missing []string
	failed  error
}

func (f *ramenFiles) matching(pattern string) []string {
	// The folder's own name is no pattern.
	names, _ := fs.Glob(os.DirFS(f.dir), pattern)
	return names
}

// some joins the files that match.
func (f *ramenFiles) some(patterns ...string) string {
	var documents strings.Builder
	for _, pattern := range patterns {
		for _, name := range f.matching(pattern) {
			data, err := os.ReadFile(filepath.Join(f.dir, name))
			f.failed = errors.Join(f.failed, err)
			documents.WriteString("\n---\n" + string(data))
		}
	}
	return documents.String()
}

// all is some for patterns that must each match.
func (f *ramenFiles) all(patterns ...string) string {
	for _, pattern := range patterns {
		if len(f.matching(pattern)) == 0 && !slices.Contains(f.missing, pattern) {
			f.missing = append(f.missing, pattern)
		}
	}
	return f.some(patterns...)
}

func (f *ramenFiles) rbac(role string) string {
	dir := "config/" + role + "/rbac/"
	return f.all("config/rbac/service_account.yaml", "config/rbac/leader_election_role*", dir+"role.yaml", dir+"role_binding.yaml") + f.some(dir+"velero_*")
}

func (f *ramenFiles) err() error {
	if len(f.missing) > 0 {
		return errors.Join(f.failed, errors.New("it has no "+strings.Join(f.missing, ", ")))
	}
	return f.failed
}
