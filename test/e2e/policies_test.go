package e2e

import (
	"fmt"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/test/scenario"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

// replacements waits until a copy has had so many UIDs, doing step each time.
func replacements(p *scenario.PolicyApp, cluster string, count int, step func()) {
	p.Helper()
	uids := map[types.UID]bool{}
	p.Eventually(fmt.Sprint("the copy has been replaced ", count, " times"), func() error {
		uids[p.AwaitCopy(cluster, false).GetUID()] = true
		step()
		return want(len(uids) > count, "it has had %d UIDs", len(uids))
	})
}

func TestThePolicyPruneLoop(t *testing.T) {
	f := fleet(t)
	f.TrackByLabel()
	f.StopManagers()

	t.Run("with the copies of older ACM it never ends until the guard is on", func(t *testing.T) {
		f := fleetAsItIs(t)
		unguarded := f.RunManager(nil, "--guard-policies=false")
		p := f.NewPolicyApp(unique("old"), true, "ztp*")
		p.Place("ztpmultinode")
		standin.StartOldPropagator(t.Context(), f.Hub.API, client.ObjectKey{Namespace: "ztp-" + p.Name, Name: "base"}, "ztpmultinode")
		replacements(p, "ztpmultinode", 2, func() {})
		contains(t, f.Command("", "scan").Stdout, "Application openshift-gitops/"+p.Name+", in namespace ztpmultinode")
		unguarded.Kill()

		f.RunManager(nil)
		p.Survives("ztpmultinode", rounds(3, 10))
	})

	f.Must(f.StartPropagator(t.Context()))
	t.Cleanup(f.StopGovernance)
	t.Run("with today's propagator syncs prune the copy until the guard is on", func(t *testing.T) {
		f := fleetAsItIs(t)
		reporting := f.RunManager(nil, "--mode=report")
		p := f.NewPolicyApp(unique("today"), false, "ztp*")
		p.Place("ztpmultinode", "edge1")
		replacements(p, "ztpmultinode", 1, p.Sync)
		f.Eventually("report mode says what it would do", func() error { return want(len(logLines(t, reporting.Log, "would give", p.Name)) > 0, "it does not") })
		reporting.Kill()

		manager := f.RunManager(nil)
		p.Survives("ztpmultinode", rounds(3, 10))
		f.Eventually("the Application has an Event", func() error { return hasEvents(f, gitops, p.Name, "PolicyCopyGuarded") })
		p.Place("ztpmultinode", "edge1", "ztplater")
		p.Survives("ztplater", 2)
		f.AwaitMetric(manager, "failover_cleanup_guarded_policies_total", atLeast(2))
		f.Must(want(len(p.AwaitCopy("edge1", false).GetOwnerReferences()) == 0, "a copy out of the project's reach was written to"))

		p.RemoveRoot()
		f.Eventually("root and copies are gone", func() error {
			p.Sync()
			return want(!f.Exists(f.Hub, scenario.Policy("ztp-"+p.Name, "base")) && !f.Exists(f.Hub, p.Copy("ztpmultinode")) &&
				!f.Exists(f.Hub, p.Copy("ztplater")), "they are not")
		})
	})

	t.Run("a project that allows all namespaces but one", func(t *testing.T) {
		f := fleetAsItIs(t)
		f.RunManager(nil)
		p := f.NewPolicyApp(unique("star"), false, "*", "!denied")
		p.Place("denied", "local-cluster")
		p.Survives("local-cluster", 2)
		f.Must(want(len(p.AwaitCopy("denied", false).GetOwnerReferences()) == 0, "the copy in the denied namespace was written to"))
	})
}

func TestUnderAnnotationTrackingACopyGetsNoWrite(t *testing.T) {
	f := fleet(t)
	f.Must(f.StartPropagator(t.Context()))
	t.Cleanup(f.StopGovernance)
	p := f.NewPolicyApp(unique("annotated"), false, "ztp*")
	p.Place("ztpmultinode")
	first := p.AwaitCopy("ztpmultinode", false)
	p.Sync()
	f.Throughout(time.Second, "the copy stays as it is", func() error {
		now := p.AwaitCopy("ztpmultinode", false)
		return want(now.GetUID() == first.GetUID() && len(now.GetOwnerReferences()) == 0, "it is %v", now)
	})
}
