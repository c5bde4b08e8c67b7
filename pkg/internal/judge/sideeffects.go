package judge

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/lists"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kubevirt"
)

// These rules are about what a deletion would do beyond the workload's own objects.

// A Namespace takes Ramen's VRG and every neighbour with it, and a CRD every object of its kind.
func sharedResource(c *Case) Result {
	var sentences, shared []string
	var toKeep []v1alpha1.FoundObject
	about := func(matches func(v1alpha1.FoundObject) bool, format string) {
		if objects := kube.Filter(c.Plan.Delete, matches); len(objects) > 0 {
			sentences, toKeep = append(sentences, fmt.Sprintf(format, phrase.List(lists.Refs(objects)), c.Old.Name)), append(toKeep, objects...)
		}
	}
	about(isOfKind(kube.Namespace), "%s would be deleted on %s, with all that is in it.")
	about(isOfKind(kube.CRD), "%s would be deleted on %s, with every object of its kind, whoever owns that.")
	about(lists.Marked(v1alpha1.MarkSkip), "%s would be deleted on %s in spite of the skip annotation, which only the add-on obeys.")

	refs := c.Plan.Refs()
	claimed, going := c.Neighbours(refs), kube.Set(refs)
	if c.OldCopy.Known() {
		claimed = append(claimed, c.OldCopy.Shared...)
	}
	isShared := map[kube.Ref]bool{}
	for _, o := range claimed {
		if going[o.Resource] {
			shared, isShared[o.Resource] = append(shared, fmt.Sprintf("%s (%s)", o.Resource, o.By)), true
		}
	}
	if slices.Sort(shared); len(shared) > 0 {
		sentences = append(sentences, fmt.Sprintf("Something else claims what would be deleted on %s: %s.", c.Old.Name, phrase.List(slices.Compact(shared))))
		toKeep = append(toKeep, kube.Filter(c.Plan.Delete, func(o v1alpha1.FoundObject) bool { return isShared[o.Resource] })...)
	}
	if len(sentences) == 0 {
		return Pass
	}
	return Fail("%s %s", strings.Join(sentences, " "), c.howToKeep(toKeep))
}

func isOfKind(kind schema.GroupKind) func(v1alpha1.FoundObject) bool {
	return func(o v1alpha1.FoundObject) bool { return kube.KindOf(o.Resource) == kind }
}

// howToKeep gives a sentence for each of the first few ways, since the objects may have different tools.
func (c *Case) howToKeep(objects []v1alpha1.FoundObject) string {
	const shown = 4
	var ways []string
	refs := map[string][]kube.Ref{}
	for _, o := range objects {
		way := c.Kind.Traits().HowToKeep(o)
		if refs[way] == nil {
			ways = append(ways, way)
		}
		refs[way] = append(refs[way], o.Resource)
	}
	if len(ways) == 1 {
		return "To keep an object, " + ways[0] + "."
	}
	var sentences []string
	for _, way := range ways[:min(len(ways), shown)] {
		sentences = append(sentences, fmt.Sprintf("To keep %s, %s.", phrase.List(kube.Sorted(refs[way])), way))
	}
	return strings.Join(sentences, " ")
}

// No approval helps, and a deletion that got halfway would leave a VM without its other objects.
func deletionRefused(c *Case) Result {
	if c.Refused {
		return Fail("Admission on %s refuses a delete: %s. If the old copy may go, lift that. It is tried again, at least every two minutes.",
			c.Old.Name, strings.TrimRight(c.StepFailure, "."))
	}
	protected := c.Plan.Where(lists.Marked(v1alpha1.MarkDeleteProtected))
	if len(protected) == 0 {
		return Pass
	}
	return Fail("On %s, %s the label %s, so admission refuses the deletion. If the old copy may go, remove that label there.",
		c.Old.Name, phrase.About(protected, "has", "have"), kubevirt.DeleteProtectionLabel)
}

// A child's objects go with it, so without its list ours is not whole.
func deployerWithNoList(c *Case) Result {
	unknown := kube.Filter(c.Plan.Delete, lists.Marked(v1alpha1.MarkNoList))
	if len(unknown) == 0 {
		return Pass
	}
	return Fail("%s would be deleted on %s, and nothing there shows what would go with it: it has no list of its objects, or deploys to another cluster. "+
		"Delete it by hand, or keep it. %s", phrase.List(lists.Refs(unknown)), c.Old.Name, c.howToKeep(unknown))
}

// An operator's finalizer may delete a bucket or a database that the live copy uses too.
func unknownFinalizer(c *Case) Result {
	var objects []string
	for _, o := range kube.Filter(c.Plan.Delete, lists.Marked(v1alpha1.MarkUnknownFinalizer)) {
		objects = append(objects, fmt.Sprintf("%s (%s)", o.Resource, strings.Join(o.Finalizers, " and ")))
	}
	if len(objects) == 0 {
		return Pass
	}
	return Fail("On %s, the controller behind a finalizer may delete what no list shows, such as storage that the live copy uses too: %s. "+
		"Find out what it does; if that is safe, run %s.", c.Old.Name, phrase.List(objects), c.Approve())
}

// A hook may drop a database that both clusters use.
func deleteHooks(c *Case) Result {
	if !c.OldCopy.Known() {
		return NotYet
	}
	hooked := c.Plan.Where(lists.Marked(v1alpha1.MarkDeleteHooks))
	if deployer := c.OldCopy.Deployer; deployer != nil && deployer.DeleteHooks && !deployer.Terminating {
		hooked = append(hooked, deployer.Resource)
	}
	if len(hooked) == 0 {
		return Pass
	}
	return Fail("Deleting %s would run PreDelete or PostDelete hooks on %s. If they harm nothing that the live copy uses, run %s.",
		phrase.List(hooked), c.Old.Name, c.Approve())
}
