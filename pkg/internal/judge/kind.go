package judge

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/lists"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

// Kind is what the judge needs of one kind of workload.
type Kind interface {
	Traits() Traits
	// Rules are those that the kind adds. One may share its reason with another, whose message it then extends.
	Rules() []Rule
	// Plan says what would go and what would stay.
	Plan(*Facts) lists.List
	LiveCopy(*Facts) LiveCopy
	// Method chooses how to delete, and says why where there is a choice.
	Method(*Facts, *Verdict) (method v1alpha1.Method, reason string)
}

// Traits are a kind's constants.
type Traits struct {
	Name v1alpha1.WorkloadKind
	// HowToKeep gives the words that follow "To keep it,".
	HowToKeep func(v1alpha1.FoundObject) string
	// NeedsHome is set when only the home's agent can tell that there is a live copy.
	NeedsHome bool
	// FoundByPVCs is set when the search starts from the PVCs that either cluster's VRG protects.
	FoundByPVCs bool
	// Restored is set when a relocation relies on Ramen to bring the deleted objects back at home.
	Restored bool
	// Delivered is set when a ManifestWork brings the cluster what deploys the workload there.
	Delivered bool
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
