package orphans

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/cluster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/kind"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/lists"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/report"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/roster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

// Finding is what a cluster holds of one workload.
type Finding struct {
	Listed roster.Listed
	// Inventory is whole, however long.
	Inventory v1alpha1.Inventory
	// Report has the state Orphaned when there is evidence, and otherwise Gone or, for an entry not pinned, Unreported.
	Report report.Report
	// List is what would go, evidence or not, and what would stay, as far as the cluster alone can tell.
	List lists.List
}

// Find looks for one workload. wasAnnotated recalls an earlier Report's Annotated. Of a kind that it does not know
// it says nothing, and least of all Gone.
func Find(c *cluster.Cluster, listed roster.Listed, wasAnnotated bool) Finding {
	f := Locate(c, listed, wasAnnotated)
	if !f.isOrphan() {
		if listed.Pinned && f.Inventory.Problem == "" {
			f.Report.State, f.Report.Message = report.Gone, "Nothing of "+listed.Application+" is left to delete."
		}
		return f
	}
	f.List = lists.OfAgent(f.Inventory.Objects)
	f.Report.State, f.Report.Obstacles = report.Orphaned, obstaclesOf(&f, f.List.Delete)
	f.Report.Message, f.Report.Kept = f.message(), keptMarks(f.Inventory.Objects)
	return f
}

// Locate is the part of Find that gives the Inventory.
func Locate(c *cluster.Cluster, listed roster.Listed, wasAnnotated bool) Finding {
	f := Finding{Listed: listed}
	k := kind.Named(listed.Kind)
	if k == nil {
		f.Inventory.Problem = fmt.Sprintf("It does not know workloads of kind %.63q. Upgrade it.", listed.Kind)
		return f
	}
	found := k.Locate(c, cluster.Lookup{Question: listed.Question, Pinned: listed.Pinned, WasAnnotated: wasAnnotated})
	f.Inventory, f.Report.Annotated = found.Inventory(), found.Annotated
	return f
}

func (f *Finding) isOrphan() bool {
	vrg, entry := ptr.Deref(f.Inventory.Group, v1alpha1.GroupState{}), f.Listed
	switch isPrimary := vrg.Role == v1alpha1.RolePrimary; {
	case entry.MoveTarget && isPrimary:
		return false
	case entry.Pinned:
	case vrg.CleaningVMs, entry.Relocating && isPrimary:
		return false
	case entry.ToolIsDeleting:
		return lists.ToolHasFinished(&f.Inventory) && f.isAwaited()
	}
	return lists.ShowsCopy(&f.Inventory) || f.isAwaited()
}

// isAwaited reports a PVC that is an orphan only because Ramen waits for it. One that is terminating needs no new clean-up.
func (f *Finding) isAwaited() bool {
	if vrg := f.Inventory.Group; !f.Listed.Pinned && (vrg == nil || vrg.Role == v1alpha1.RolePrimary) {
		return false
	}
	return f.Listed.RamenWaits && slices.ContainsFunc(f.Inventory.Objects, func(o v1alpha1.FoundObject) bool {
		needsNothing := o.Has(v1alpha1.MarkTerminating) && !f.Listed.Pinned || f.Listed.Relocating && !o.Has(v1alpha1.MarkHeld)
		return o.Has(v1alpha1.MarkAwaited) && !needsNothing
	})
}

// maxAnswerBytes leaves room, under etcd's limit on one object, for an order as long as the answer.
const maxAnswerBytes = 850 << 10

// Answer gives the inventory as a WorkloadInventory can hold it.
func (f *Finding) Answer() v1alpha1.Inventory {
	whole := f.Inventory
	whole.OrderVersion = v1alpha1.OrderVersion
	longest := max(len(whole.Objects), len(whole.Users), len(whole.Shared))
	if whole.Deployer != nil {
		longest = max(longest, len(whole.Deployer.Resources))
	}
	if whole.Group != nil {
		longest = max(longest, len(whole.Group.Claims))
	}
	if encoded, _ := json.Marshal(whole); longest > v1alpha1.MaxInventoryObjects || len(encoded) > maxAnswerBytes {
		return v1alpha1.Inventory{TooLarge: true, OrderVersion: whole.OrderVersion}
	}
	return whole
}

func (f *Finding) message() string {
	var sentences []string
	for _, name := range report.Obstacles {
		if sentence, ok := f.Report.Obstacles[name]; ok {
			sentences = append(sentences, sentence)
		}
	}
	summary := fmt.Sprintf("%s left %s", f.Listed.Application, phrase.Count(len(f.List.Delete), "object"))
	if len(sentences) == 0 && len(f.List.Delete) > 0 {
		return phrase.Plain(summary + ": " + phrase.List(f.List.Refs()) + ".")
	}
	return strings.Join(append(sentences, phrase.Plain(summary)+"."), " ")
}

// keptMarks puts first what a reader most needs to know is kept, since a report has room for only so many.
func keptMarks(objects []v1alpha1.FoundObject) []string {
	var first, rest []string
	for _, o := range kube.Filter(objects, func(o v1alpha1.FoundObject) bool { return o.Has(v1alpha1.MarkKept) }) {
		if kube.KindOf(o.Resource) == kube.Namespace || o.Has(v1alpha1.MarkPodOwner) {
			first = append(first, report.Mark(o.Resource))
		} else {
			rest = append(rest, report.Mark(o.Resource))
		}
	}
	return append(first, rest...)
}
