package cleanup

import (
	"slices"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
)

func (f *fleet) homeVersion() string {
	if live := f.objects().reading().Application(f.key.Namespace, "shop-west"); live != nil {
		return live.ResourceVersion
	}
	return ""
}

func isOurs(d *ocm.Decision) bool { return d.Labels[v1alpha1.CleanupLabel] != "" }

// checkInvariants holds at every moment.
func (f *fleet) checkInvariants() {
	if !f.homeMoves && f.homeVersion() != f.home {
		f.t.Fatal("the live Application was changed")
	}
	if decisions := f.decisions(); len(decisions) == 1 && isOurs(decisions[0]) {
		f.t.Fatal("our decision is the only one")
	}
	app := f.oldApplication()
	if app != nil && argocd.ControllingSet(app) == "" && (app.Operation != nil || app.Spec.SyncPolicy != nil && app.Spec.SyncPolicy.Automated != nil) {
		f.t.Fatalf("our Application could sync: %+v", app)
	}
	for _, inventory := range f.objects().reading().Inventories(f.key) {
		if inventory.Spec.Order != nil && inventory.Namespace != "east" {
			f.t.Fatal("the home's agent has an order")
		}
	}
	if f.deleting && f.oldCopy.Deployer != nil && f.order() != nil && (!slices.Contains(f.lent, "patch") || f.objects().reading().AddOn("east") == nil) {
		f.t.Fatalf("a local cascade goes on, and the agent is gone or has only %v", f.lent)
	}
	if c := f.cleanup(); c != nil && (f.cascades() || f.deleting) && len(c.Status.History) == 0 {
		f.t.Fatalf("a deletion is under way with no record: %+v", c.Status)
	}
	if f.manager.KeepData > 0 && f.cannotKeep == "" && (f.cascades() || f.deleting) && f.snapshots != 1 {
		f.t.Fatalf("a deletion is under way, and snapshots were taken %d times", f.snapshots)
	}
}

// checkOnRecord holds when the old copy goes: the record names all of it, and an Event has told of it.
func (f *fleet) checkOnRecord() {
	c := f.cleanup()
	if c == nil || len(c.Status.History) == 0 || !f.announced("Deleting") {
		f.t.Fatalf("the old copy goes with no record or no Event: %+v", c)
	}
	record := c.Status.History[len(c.Status.History)-1]
	for _, o := range f.oldCopy.Objects {
		recorded := slices.ContainsFunc(record.Objects, func(r v1alpha1.RecordedObject) bool { return r.UID == o.UID })
		if !recorded && !o.Has(v1alpha1.MarkKept) {
			f.t.Fatalf("%s goes, and is not on record", o.Resource)
		}
	}
}

// checkNothingIsLeft holds whenever a clean-up rests or has ended.
func (f *fleet) checkNothingIsLeft() {
	f.t.Helper()
	decisions := index.All[*ocm.Decision](f.objects())
	if c := f.cleanup(); c != nil && !c.Status.Phase.Finished() {
		// One that could only be detached is harmless, and goes when the clean-up ends.
		decisions = f.decisions()
	}
	for _, decision := range decisions {
		if len(index.Holders(decision)) > 0 {
			f.t.Errorf("decision %s is still ours, or held", decision.Name)
		}
	}
	if app := f.oldApplication(); app != nil && len(index.Holders(app)) > 0 {
		f.t.Errorf("our Application is left: %+v", app)
	}
	if addOn := f.objects().reading().AddOn("east"); addOn != nil && len(addOn.Finalizers) > 0 {
		f.t.Errorf("the add-on keeps %v", addOn.Finalizers)
	}
	if f.grant() != nil || len(f.lent) > 0 || f.deleting {
		f.t.Errorf("the agent keeps %v, or goes on deleting", f.lent)
	}
	if c := f.cleanup(); c == nil || c.Status.Phase.Finished() {
		if left := f.objects().reading().Inventories(f.key); len(left)+len(index.All[*v1alpha1.KeepRequest](f.objects())) > 0 || c != nil && len(c.Finalizers) > 0 {
			f.t.Errorf("%d inventories are left, or the finalizer", len(left))
		}
	}
}

func (f *fleet) checkCleaned() {
	f.t.Helper()
	if c := f.cleanup(); !f.deleted || c.Status.Phase != v1alpha1.PhaseCleaned || c.Status.Deletions != 1 {
		f.t.Errorf("deleted is %t, and the status %+v", f.deleted, c.Status)
	}
	f.checkNothingIsLeft()
}

func (f *fleet) checkSpared() {
	f.t.Helper()
	if c := f.cleanup(); f.deleted || !f.uninstalled && c != nil && c.Status.Phase.Active() {
		f.t.Errorf("deleted is %t, and the clean-up %+v", f.deleted, c)
	}
	f.checkNothingIsLeft()
}
