package judge

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/lists"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

// replication is what both clusters' VRGs say of the PVCs, by namespace/name.
type replication struct {
	*Case
	old, home vrgLists
	// atHome is set when the home's VRG is primary and lists PVCs, so that it can be gone by.
	atHome      bool
	homeVolumes map[kube.Ref]string
}

type vrgLists struct{ listed, notReplicated, volSync sets.Set[string] }

func listsOf(vrg *v1alpha1.GroupState) vrgLists {
	return vrgLists{listed: sets.New(vrg.Claims...), notReplicated: sets.New(vrg.NotReplicated...), volSync: sets.New(vrg.VolSync...)}
}

// replication needs the old VRG.
func (c *Case) replication() replication {
	r := replication{Case: c, old: listsOf(c.OldCopy.Group), homeVolumes: map[kube.Ref]string{}}
	if c.Moving || !c.HomeCopy.Known() || c.HomeCopy.Group == nil {
		return r
	}
	r.home, r.atHome = listsOf(c.HomeCopy.Group), c.HomeCopy.Group.Role == v1alpha1.RolePrimary && len(c.HomeCopy.Group.Claims) > 0
	for _, pvc := range kube.Filter(c.HomeCopy.Objects, lists.IsPVC) {
		r.homeVolumes[pvc.Resource] = pvc.Volume
	}
	return r
}

// unreplicated gives the PVCs that would go, and whose data the other cluster does not have.
func (c *Case) unreplicated() []v1alpha1.FoundObject {
	if !c.OldCopy.Known() || c.OldCopy.Group == nil {
		return nil
	}
	r := c.replication()
	return kube.Filter(c.Plan.Delete, func(o v1alpha1.FoundObject) bool { return lists.IsPVC(o) && r.whyNot(o) != "" })
}

const unprotected = "no VRG protects it"

// whyNot says why a PVC does not count as replicated, and is empty if it does.
func (r replication) whyNot(pvc v1alpha1.FoundObject) string {
	pvc = r.judgedAs(pvc)
	key := lists.Key(pvc)
	isAnothers := slices.ContainsFunc(pvc.Groups, func(vrg v1alpha1.GroupRole) bool { return vrg.Name != r.Question.VolumeGroup })
	switch {
	case pvc.Has(v1alpha1.MarkReplication) && !r.old.listed.Has(key), isAnothers:
		return ""
	case r.old.notReplicated.Has(key):
		return "the VRG on " + r.Old.Name + " says that its data is not ready"
	case pvc.Has(v1alpha1.MarkDeselected) && (r.old.listed.Has(key) || r.home.listed.Has(key)):
		return "the VRG's selector no longer matches it"
	case len(pvc.Groups) == 0 && !r.old.listed.Has(key) && !r.home.listed.Has(key):
		return unprotected
	case r.Moving:
		return r.whyNotInRelocation(pvc)
	case r.atHome:
		return r.whyNotAtHome(pvc)
	case len(pvc.Groups) == 0 && !r.old.listed.Has(key):
		return unprotected
	}
	return ""
}

// judgedAs gives the PVC that owns this one, if there is one. CDI's scratch space holds nothing of its own.
func (r replication) judgedAs(pvc v1alpha1.FoundObject) v1alpha1.FoundObject {
	if pvc.Owner == nil || kube.KindOf(*pvc.Owner) != kube.PVC {
		return pvc
	}
	if at := slices.IndexFunc(r.OldCopy.Objects, func(o v1alpha1.FoundObject) bool { return o.Resource == *pvc.Owner }); at >= 0 {
		return r.OldCopy.Objects[at]
	}
	return pvc
}

func (r replication) whyNotAtHome(pvc v1alpha1.FoundObject) string {
	key, volume := lists.Key(pvc), r.homeVolumes[pvc.Resource]
	isVolSyncs := r.old.volSync.Has(key) || r.home.volSync.Has(key)
	switch {
	case !r.home.listed.Has(key):
		return "the VRG on " + r.Home.Name + " does not list it"
	case r.home.notReplicated.Has(key):
		return "the VRG on " + r.Home.Name + " says that its data is not ready"
	case !isVolSyncs && volume != "" && pvc.Volume != "" && volume != pvc.Volume:
		return "the PVC of that name on " + r.Home.Name + " has another volume, so it was made there anew"
	}
	return ""
}

// whyNotInRelocation has no home to look at. Ramen's finalizer shows that it will hand the volume over before the PVC goes.
func (r replication) whyNotInRelocation(pvc v1alpha1.FoundObject) string {
	key := lists.Key(pvc)
	if r.Kind.Traits().FoundByPVCs && !r.old.volSync.Has(key) {
		return ""
	}
	if !r.old.listed.Has(key) || !pvc.Has(v1alpha1.MarkHeld) {
		return "Ramen does not hold it for the relocation"
	}
	return ""
}
