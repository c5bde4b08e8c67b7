package sandbox

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/failover-cleanup/failover-cleanup/test/process"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

const (
	ramenCRDs = "config/crd/bases/ramendr.openshift.io_"
	// Ramen keeps, for its own tests, the CRDs of the programs that it drives.
	drivenCRDs = "hack/test/"
)

var (
	ramenHubCRDFiles = []string{
		ramenCRDs + "drplacementcontrols.yaml", ramenCRDs + "drpolicies.yaml", ramenCRDs + "drclusters.yaml",
		drivenCRDs + "*_placementrules*", drivenCRDs + "view.*", drivenCRDs + "recipes.*",
	}
	ramenClusterCRDFiles = []string{
		ramenCRDs + "*volumereplicationgroup*", ramenCRDs + "replicationgroup*", ramenCRDs + "maintenancemodes.yaml", ramenCRDs + "drclusterconfigs.yaml",
		drivenCRDs + "*_clusterclaims*", drivenCRDs + "replication.*", drivenCRDs + "snapshot.*", drivenCRDs + "velero.*", drivenCRDs + "volsync.*",
		drivenCRDs + "recipes.*", drivenCRDs + "*_serviceexports*",
	}
	ramenAssets = assets{
		variable: "RAMEN_ASSETS", programs: []string{"manager"},
		holds: "Ramen's operator as the program manager, and the folders config/ and hack/test/ from the same commit of Ramen's repository",
		files: slices.Concat(ramenHubCRDFiles, ramenClusterCRDFiles, ramenRBACFiles("hub"), ramenRBACFiles("dr-cluster"), []string{drivenCRDs + "groupsnapshot.*"}),
	}
)

func ramenRBACFiles(role string) []string {
	return []string{"config/rbac/service_account.yaml", "config/rbac/leader_election_role*", "config/" + role + "/rbac/role*.yaml"}
}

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
	dir, err := ramenAssets.find()
	if dir == "" {
		return nil, err
	}
	read := func(patterns ...string) string {
		documents, readErr := readAll(dir, patterns...)
		err = errors.Join(err, readErr)
		return documents
	}
	r := &realRamen{
		program: filepath.Join(dir, "manager"), version: standin.OlderRamen, s3: process.FreeAddress(),
		hub:     ramenOperator{name: "ramen-hub-operator", controllerType: "dr-hub", crds: read(ramenHubCRDFiles...), rbac: read(ramenRBACFiles("hub")...)},
		cluster: ramenOperator{name: "ramen-dr-cluster-operator", controllerType: "dr-cluster", crds: read(ramenClusterCRDFiles...), rbac: read(ramenRBACFiles("dr-cluster")...)},
	}
	if !strings.Contains(r.hub.crds, "peerClasses:") {
		r.cluster.crds += read(drivenCRDs + "groupsnapshot.*")
		return r, err
	}
	r.version = standin.NewerRamen
	// Given Kubernetes' group snapshots too, it asks for a version that their CRDs here lack, and ends.
	r.cluster.crds += read(drivenCRDs+"groupsnapshot.storage.openshift.io_*", drivenCRDs+"*.csiaddons.*", drivenCRDs+"network-attachment*")
	r.cluster.rbac += read("config/dr-cluster/rbac/velero_*")
	return r, err
}
