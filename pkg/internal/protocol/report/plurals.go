package report

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

// irregularPlurals is the type of the condition in which an agent names the resources that the hub could not guess,
// and so could give it no right to. Its message holds Kind.group=resource, for each such kind.
const irregularPlurals = "IrregularPlurals"

// maxPlurals keeps the message within what a condition holds.
const maxPlurals = 64

func (c Cluster) pluralsCondition() (_ metav1.Condition, needed bool) {
	var words []string
	for kind, resource := range c.Resources {
		if !slices.Contains(kube.Plurals(kind.Kind), resource) {
			words = append(words, kind.String()+"="+resource)
		}
	}
	slices.Sort(words)
	message := strings.Join(words[:min(len(words), maxPlurals)], " ")
	return metav1.Condition{Type: irregularPlurals, Status: metav1.ConditionTrue, Reason: "Discovered", Message: message}, message != ""
}

// Plurals is an agent's word on the resources of its custom kinds.
type Plurals string

// PluralsIn reads that from a status.
func PluralsIn(conditions []metav1.Condition) Plurals {
	if condition := meta.FindStatusCondition(conditions, irregularPlurals); condition != nil {
		return Plurals(condition.Message)
	}
	return ""
}

// Of gives the resource names that a kind may have. It takes the agent's word only for a kind that a CRD defines,
// and only for a plain name, so that it gains no wildcard, subresource or built-in resource.
func (p Plurals) Of(kind schema.GroupKind) []string {
	for word := range strings.FieldsSeq(string(p)) {
		if resource, is := strings.CutPrefix(word, kind.String()+"="); is && kube.IsCustom(kind) && len(validation.IsDNS1035Label(resource)) == 0 {
			return []string{resource}
		}
	}
	return kube.Plurals(kind.Kind)
}
