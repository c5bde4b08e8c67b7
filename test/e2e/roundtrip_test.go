package e2e

import (
	"fmt"
	"testing"

	"github.com/failover-cleanup/failover-cleanup/test/scenario"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

func TestTheRoundTrip(t *testing.T) {
	t.Parallel()
	for i, trip := range []struct {
		name  string
		spec  spec
		pvc   string
		fault *scenario.KnownFault
	}{
		{name: "a Deployment in the push model", pvc: "NAME-data"},
		{name: "a Deployment in the pull model", spec: spec{Pull: true}, pvc: "NAME-data", fault: lostHubHoldsARelocation},
		{name: "a Deployment of a Subscription", spec: spec{Subscribed: &subscribed{}}, pvc: "NAME-data", fault: lostHubHoldsARelocation},
		{name: "a discovered Deployment", spec: spec{Discovered: true}, pvc: "NAME-data", fault: checkForeseesNoRelocation},
		{name: "a StatefulSet", spec: spec{OnlyInGit: true, InGit: loneStatefulSet}, pvc: "data-db-0", fault: statefulSetsPVCStays},
		{name: "a VM", spec: scenario.VM{Disks: []scenario.Disk{scenario.TemplateDisk}}.Spec(""), pvc: "NAME-data"},
	} {
		for _, version := range shared.RamenVersions() {
			s, fault := trip.spec, trip.fault
			if version == standin.OlderRamen {
				// It stops every kind at the same step, so one shows it.
				if fault = lostHubOwnsTheOldVRG; i > 0 {
					continue
				}
			}
			t.Run(fmt.Sprint(trip.name, " on ", version), func(t *testing.T) {
				s.Name, s.Version, s.QuickPoll = unique("trip"), version, true
				fault.Play(withDeliveries(inDisaster(t)), func(f scenario.Fleet) { f.Workload(s).RoundTrip(trip.pvc) })
			})
		}
	}
}
