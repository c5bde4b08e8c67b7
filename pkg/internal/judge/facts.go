package judge

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/report"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/workload"
)

// Facts is all that a verdict rests on.
type Facts struct {
	*workload.Workload
	Kind Kind
	// Report is the agent's word in the add-on's status.
	Report report.Report
	// OldCopy and HomeCopy are the agents' inventories.
	OldCopy, HomeCopy Answer
	// Listing is what the tool that would delete has listed. It is nil until there is a preview.
	Listing *Listing
	// Neighbours gives those of the objects that another Application on the hub lists for the old cluster.
	Neighbours func([]kube.Ref) []v1alpha1.SharedObject
	// HasWork reports whether this hub has a ManifestWork of a name for the old cluster.
	HasWork func(name string) bool
	Backups []*ocm.BackupSchedule
	// Offline is set for scan, which judges no add-on, and a cluster only if it has the ManagedCluster.
	Offline bool

	// Cleanup names the FailoverCleanup, if there is one.
	Cleanup string
	// Deletions counts how often this old copy was deleted before, and Deleted holds the records.
	Deletions int
	Deleted   []v1alpha1.Record
	// Recorded counts the objects in this FailoverCleanup's own records.
	Recorded int
	// Fallback is what an earlier step showed that rules out a decision.
	Fallback string
	// StepFailure quotes a step of our own that kept failing, until it is due again.
	StepFailure       string
	Manual            bool
	AlwaysApplication bool
}

// Answer is one agent's inventory.
type Answer struct {
	// Asked is false where there is no agent to ask.
	Asked bool
	// Inventory is the latest answer, or nil.
	*v1alpha1.Inventory
	// Current is set when it answers the latest question.
	Current bool
}

// AnswerIn reads a WorkloadInventory, which may be nil, that should hold the question with this probe.
func AnswerIn(inventory *v1alpha1.WorkloadInventory, question v1alpha1.Question, probe int64) Answer {
	answer := Answer{Asked: true}
	if inventory == nil || inventory.Status.ObservedGeneration == 0 {
		return answer
	}
	answer.Inventory = &inventory.Status
	answer.Current = inventory.Status.ObservedGeneration == inventory.Generation && inventory.Spec.Probe == probe &&
		equality.Semantic.DeepEqual(inventory.Spec.Question, question)
	return answer
}

// Known reports whether the answer's lists are whole.
func (a Answer) Known() bool { return a.Inventory != nil && a.Problem == "" && !a.isTooLarge() }

func (a Answer) isTooLarge() bool {
	return a.Inventory != nil && (a.TooLarge || len(a.Objects) > v1alpha1.MaxInventoryObjects)
}

// With gives the objects that have a mark.
func (a Answer) With(mark v1alpha1.Mark) []v1alpha1.FoundObject {
	if !a.Known() {
		return nil
	}
	return kube.Filter(a.Objects, func(o v1alpha1.FoundObject) bool { return o.Has(mark) })
}

// Listing is a tool's own list of what it would delete or leave.
type Listing struct {
	Resources []kube.Ref
	// Confirm is those that wait for consent.
	Confirm []kube.Ref
	// Error is why there is no list.
	Error string
}

// Kind is what the judge needs of one kind of workload.
type Kind interface {
	Traits() Traits
	// Rules are those that the kind adds. One may share its reason with another, whose message it then extends.
	Rules() []Rule
	// Plan says what would go and what would stay.
	Plan(*Facts) Plan
	LiveCopy(*Facts) LiveCopy
	// Method chooses how to delete, and says why where there is a choice.
	Method(*Facts, *Verdict) (method v1alpha1.Method, reason string)
}

// Traits are a kind's constants.
type Traits struct {
	Name v1alpha1.WorkloadKind
	// Keep says how to keep one object, and Disown how to show that one is somebody else's.
	Keep, Disown string
	// NeedsHome is set when only the home's agent can tell that there is a live copy.
	NeedsHome bool
	// FoundByClaims is set when the search starts from the claims that either cluster's group protects.
	FoundByClaims bool
	// NeverStanding names the reasons that this kind's DRPC cannot approve ahead of time.
	NeverStanding []string
}

// LiveCopy is the workload at home.
type LiveCopy struct {
	// Known is false while nobody has said. Absent says why there is none, and what to do.
	Known  bool
	Absent string
	// Name is for messages.
	Name string
	// Health is Healthy, another word, or NoHealth.
	Health string
	// Has reports whether the home has its own version of an object on the old cluster.
	Has func(kube.Ref) bool
	// Created is when its Application or Subscription was made, if that is known.
	Created *metav1.Time
}

// The healths that the rules know.
const (
	Healthy = "Healthy"
	// NoHealth is for a kind that has no such notion.
	NoHealth = "NotAssessed"
)

// Approve is the end of a remedy that needs consent.
func (f *Facts) Approve() string {
	return "`failover-cleanup approve " + phrase.Shell(cmp.Or(f.Cleanup, f.Application)) + "`"
}

// Kubectl gives a command for one object on the old cluster.
func (f *Facts) Kubectl(verb string, ref kube.Ref, more ...string) string {
	resource := strings.TrimSuffix(strings.ToLower(ref.Kind)+"."+ref.Group, ".")
	if slices.Contains([]string{"Application", "Subscription"}, ref.Kind) {
		resource = strings.ToLower(ref.Kind) + "s." + ref.Group
	}
	words := append([]string{"kubectl", verb, "--context", f.Old.Name, "-n", ref.Namespace, resource, ref.Name}, more...)
	for i, word := range words {
		words[i] = phrase.Shell(word)
	}
	return "`" + strings.Join(words, " ") + "`"
}
