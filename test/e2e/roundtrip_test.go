package e2e

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/failover-cleanup/failover-cleanup/test/scenario"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

// traveller is a shape of workload that is taken through every move.
type traveller struct {
	name string
	spec spec
	// pvc is the one whose data is checked, if not NAME-data.
	pvc string
	// only is the one version of Ramen that the shape goes with. Those of another storage class need its stand-in.
	only         standin.RamenVersion
	needsStandIn bool
	operated     bool
	// everyday has `make test` play these trips on the newer stand-in. The soak and conformance play all.
	everyday trips
}

type trips int

const (
	throughADisaster trips = 1 << iota
	planned
)

var ofEachKind = []struct {
	name string
	of   func(spec) spec
}{
	{"in the push model", func(s spec) spec { return s }},
	{"in the pull model", pulledBy},
	{"of a Subscription", subscribedTo},
	{"that was discovered", discoveredAs},
}

func pulledBy(s spec) spec     { s.Pull = true; return s }
func subscribedTo(s spec) spec { s.Subscribed = &subscribed{}; return s }
func discoveredAs(s spec) spec { s.Discovered = true; return s }

func vmWith(class string, disks ...scenario.Disk) spec {
	return scenario.VM{Disks: disks, StorageClass: class}.Spec("")
}

func inClass(class string) spec { return spec{PVC: "spec: {storageClassName: " + class + "}"} }

func travellers() []traveller {
	groupedSet := inClass(standin.GroupedRBD)
	groupedSet.InGit = strings.Replace(loneStatefulSet, "spec: {accessModes", "spec: {storageClassName: "+standin.GroupedRBD+", accessModes", 1)
	all := []traveller{
		{name: "a VM with a template disk", spec: vmWith("", scenario.TemplateDisk)},
		{name: "a pulled VM with a plain PVC", spec: pulledBy(vmWith("", scenario.PVCDisk))},
		{name: "a discovered VM with a template disk", spec: discoveredAs(vmWith("", scenario.TemplateDisk))},
		{name: "a discovered VM with its own DataVolume", spec: discoveredAs(vmWith("", scenario.DataVolumeDisk)), everyday: throughADisaster},
		{name: "a discovered VM with a plain PVC", spec: discoveredAs(vmWith("", scenario.PVCDisk))},
		{name: "an operator's database", spec: spec{OnlyInGit: true, InGit: database}, pvc: "data-db-0", operated: true},
		{name: "a discovered VM in a consistency group", spec: discoveredAs(vmWith(standin.GroupedRBD, scenario.TemplateDisk, scenario.PVCDisk)),
			only: standin.NewerRamen, needsStandIn: true, everyday: planned},
		{name: "a Deployment and a StatefulSet in a consistency group", spec: groupedSet, pvc: "data-db-0", only: standin.NewerRamen, needsStandIn: true, everyday: planned},
	}
	for _, kind := range ofEachKind {
		all = append(all,
			traveller{name: "a Deployment " + kind.name, spec: kind.of(spec{})},
			traveller{name: "a StatefulSet " + kind.name, spec: kind.of(spec{OnlyInGit: true, InGit: loneStatefulSet}), pvc: "data-db-0", everyday: throughADisaster})
		for _, class := range standin.CephFSClasses {
			next := traveller{name: class + " " + kind.name, spec: kind.of(inClass(class)), only: standin.NewerRamen, needsStandIn: true}
			if class == standin.CephFS416 {
				next.only = standin.OlderRamen
			}
			if class == standin.CephFS421 && !next.spec.Pull && next.spec.Subscribed == nil {
				next.everyday = planned
			}
			all = append(all, next)
		}
	}
	return all
}

func eachTraveller(t *testing.T, trip trips, enter func(*testing.T) scenario.Fleet, play func(*scenario.Workload, string)) {
	t.Parallel()
	for _, row := range travellers() {
		for _, version := range shared.RamenVersions() {
			// The plainest trip also shows what only older Ramen needs.
			isEveryday := row.everyday&trip != 0 && version == standin.NewerRamen ||
				trip == throughADisaster && version == standin.OlderRamen && row.name == "a Deployment in the push model"
			if row.only != "" && row.only != version || row.needsStandIn && shared.RealRamen() || !isEveryday && !soak && !shared.RealRamen() {
				continue
			}
			t.Run(fmt.Sprint(row.name, " on ", version), func(t *testing.T) {
				s := row.spec
				s.Name, s.Version, s.QuickPoll = unique("trip"), version, true
				if s.Discovered {
					s.DRPC = "spec: {kubeObjectProtection: {captureInterval: 30s}}"
				}
				w := withDeliveries(enter(t)).Workload(s)
				if row.operated {
					w.Operate("db")
				}
				play(w, cmp.Or(row.pvc, "NAME-data"))
			})
		}
	}
}

func TestTheRoundTrip(t *testing.T) {
	eachTraveller(t, throughADisaster, inDisaster, (*scenario.Workload).RoundTrip)
}

func TestPlannedMoves(t *testing.T) {
	eachTraveller(t, planned, beside, (*scenario.Workload).PlannedMoves)
}
