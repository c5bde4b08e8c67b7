package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Phase is where a clean-up stands. The first four are also the verdicts.
//
// +kubebuilder:validation:Enum=Blocked;Waiting;NeedsApproval;Ready;Previewing;Adopting;Deleting;Cleaned;Withdrawn
type Phase string

// The phases of a FailoverCleanup.
const (
	PhaseBlocked       Phase = "Blocked"
	PhaseWaiting       Phase = "Waiting"
	PhaseNeedsApproval Phase = "NeedsApproval"
	PhaseReady         Phase = "Ready"
	PhasePreviewing    Phase = "Previewing"
	PhaseAdopting      Phase = "Adopting"
	PhaseDeleting      Phase = "Deleting"
	PhaseCleaned       Phase = "Cleaned"
	PhaseWithdrawn     Phase = "Withdrawn"
)

// Active reports whether the manager may have an Application, a decision or an order in place.
func (p Phase) Active() bool {
	return p == PhasePreviewing || p == PhaseAdopting || p == PhaseDeleting
}

// Finished reports whether the clean-up has ended.
func (p Phase) Finished() bool {
	return p == PhaseCleaned || p == PhaseWithdrawn
}

// Method is how the old copy is deleted.
//
// +kubebuilder:validation:Enum=PlacementDecision;Application;Agent
type Method string

const (
	// MethodPlacementDecision has the ApplicationSet adopt the old copy, and then drop it.
	MethodPlacementDecision Method = "PlacementDecision"
	// MethodApplication deletes, with a cascade, an Application whose source renders nothing.
	MethodApplication Method = "Application"
	// MethodAgent lends the cluster's agent the right to delete just the judged objects.
	MethodAgent Method = "Agent"
)

// WorkloadKind is what deployed a protected workload.
//
// +kubebuilder:validation:MaxLength=63
type WorkloadKind string

// The kinds of workload.
const (
	KindApplicationSet     WorkloadKind = "ApplicationSet"
	KindPullApplicationSet WorkloadKind = "PullApplicationSet"
	KindSubscription       WorkloadKind = "Subscription"
	KindDiscovered         WorkloadKind = "Discovered"
)

// The conditions of a FailoverCleanup.
const (
	// ConditionComplete is true once the clean-up has ended, with its phase as the reason.
	ConditionComplete = "Complete"
	// ConditionStalled is true while the clean-up will not go on without a person.
	ConditionStalled = "Stalled"
)

// FailoverCleanup is the state and the record of removing one workload's old copy from one cluster.
// The manager makes it. People read it, and approve through it.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=fc
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.spec.cluster`
// +kubebuilder:printcolumn:name="Application",type=string,JSONPath=`.spec.application`
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Reasons",type=string,JSONPath=`.status.summary`
// +kubebuilder:printcolumn:name="Method",type=string,JSONPath=`.status.method`
// +kubebuilder:printcolumn:name="Kind",type=string,JSONPath=`.spec.kind`,priority=1
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type FailoverCleanup struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   FailoverCleanupSpec   `json:"spec"`
	Status FailoverCleanupStatus `json:"status,omitempty"`
}

// FailoverCleanupSpec says which workload this is about. It is a description: the manager works out
// what to delete from the DRPlacementControl each time, so editing it redirects nothing.
type FailoverCleanupSpec struct {
	// Kind is ApplicationSet, PullApplicationSet, Subscription or Discovered. The manager fills it in where it is missing.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="kind is immutable"
	Kind WorkloadKind `json:"kind,omitempty"`
	// Cluster is the managed cluster that holds the old copy.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="cluster is immutable"
	Cluster string `json:"cluster"`
	// Application is the name of the old copy's Application or Subscription, or of a discovered application's DRPlacementControl.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="application is immutable"
	Application string `json:"application"`
	// ApplicationSet is the workload's ApplicationSet, in this namespace. It is empty where there is none.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="applicationSet is immutable"
	ApplicationSet string `json:"applicationSet"`
	// DRPlacementControl is the workload's DRPlacementControl, as namespace/name.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="drPlacementControl is immutable"
	DRPlacementControl string `json:"drPlacementControl"`
	// WorkloadID is the workload's id on the cluster's roster.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="workloadID is immutable"
	WorkloadID string `json:"workloadID"`
	// Approval lets a clean-up in phase NeedsApproval go on.
	Approval *Approval `json:"approval,omitempty"`
	// FinalStatus is a copy of the status of a clean-up that deleted something and has ended, since a hub backup drops
	// the status. A FailoverCleanup that is restored with it is a record, and causes nothing.
	FinalStatus *FailoverCleanupStatus `json:"finalStatus,omitempty"`
}

// Approval is a person's consent to one preview and one set of reasons.
type Approval struct {
	// Digest is the status.digest that the person saw. The approval lapses when that changes.
	Digest string `json:"digest"`
	// By is who approved, as they gave it. The API server's audit log is the proof.
	By string `json:"by,omitempty"`
	// At is when they approved.
	At *metav1.Time `json:"at,omitempty"`
	// Note is why they approved, for the record.
	// +kubebuilder:validation:MaxLength=1024
	Note string `json:"note,omitempty"`
}

// FailoverCleanupStatus is what the manager found and did.
type FailoverCleanupStatus struct {
	// ObservedGeneration is the generation that this status is about.
	// +kubebuilder:validation:Minimum=0
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Conditions are Complete and Stalled.
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=8
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// Phase is Waiting, NeedsApproval, Blocked, Ready, Previewing, Adopting, Deleting, Cleaned or Withdrawn.
	Phase Phase `json:"phase,omitempty"`
	// Reasons says what holds the clean-up, or what was approved, each with what to do about it.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	Reasons []Reason `json:"reasons,omitempty"`
	// Summary is the names of the reasons, for tables.
	Summary string `json:"summary,omitempty"`
	// Digest identifies the preview and the reasons above. An approval names it.
	Digest string `json:"digest,omitempty"`
	// Preview is what would be deleted, and what would stay.
	Preview *Preview `json:"preview,omitempty"`
	// Method is PlacementDecision, Application or Agent.
	Method Method `json:"method,omitempty"`
	// MethodReason says why the method is Application.
	MethodReason string `json:"methodReason,omitempty"`
	// Fallback is what an earlier step showed that rules out method PlacementDecision.
	Fallback string `json:"fallback,omitempty"`
	// KeepData is how long the manager keeps snapshots, unless the DRPlacementControl says otherwise.
	KeepData *metav1.Duration `json:"keepData,omitempty"`
	// Probe numbers the latest question to the agent. It is the time of asking, in milliseconds.
	Probe int64 `json:"probe,omitempty"`
	// Deletions counts the deletions that this clean-up has seen through.
	// +kubebuilder:validation:Minimum=0
	Deletions int32 `json:"deletions,omitempty"`
	// Failure is the latest step of the manager's own that kept failing.
	Failure *StepFailure `json:"failure,omitempty"`
	// History has a record for each deletion, written before it began.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	History []Record `json:"history,omitempty"`
	// PhaseSince is when the present phase began.
	PhaseSince *metav1.MicroTime `json:"phaseSince,omitempty"`
	// DeletionStartedAt is when the latest deletion began.
	DeletionStartedAt *metav1.MicroTime `json:"deletionStartedAt,omitempty"`
	// FinishedAt is when the clean-up became Cleaned or Withdrawn.
	FinishedAt *metav1.MicroTime `json:"finishedAt,omitempty"`
}

// StepFailure is a read or write of the manager's that did not succeed in time.
type StepFailure struct {
	// Message quotes the error.
	Message string `json:"message"`
	// Refused is set when admission on the old cluster refuses a delete.
	Refused bool `json:"refused,omitempty"`
	// Count is how often this clean-up has rested for such a failure.
	// +kubebuilder:validation:Minimum=1
	Count int32 `json:"count"`
	// RetryAt is when the clean-up is tried again.
	RetryAt metav1.Time `json:"retryAt"`
}

// Reason is one thing that is so, with what to do about it.
type Reason struct {
	// Reason is a fixed name, for programs.
	Reason string `json:"reason"`
	// Verdict is Blocked, Waiting or NeedsApproval. It is empty for a note that holds nothing back.
	Verdict Phase `json:"verdict,omitempty"`
	// Message is for people.
	Message string `json:"message"`
}

// Preview is what the two witnesses, the tool that would delete and the agent, listed on the old cluster.
type Preview struct {
	// Resources is what would be deleted, with the PVCs that those objects own. All else that they own goes too.
	// +listType=atomic
	Resources []Resource `json:"resources,omitempty"`
	// Retained is what belongs to the workload and would stay.
	// +listType=atomic
	Retained []Resource `json:"retained,omitempty"`
	// Confirm is the resources marked Delete=confirm.
	// +listType=atomic
	Confirm []Resource `json:"confirm,omitempty"`
	// Unlisted is those of both lists that only the agent saw.
	// +listType=atomic
	Unlisted []Resource `json:"unlisted,omitempty"`
	// Error is why there is no list.
	Error string `json:"error,omitempty"`
	// Failures counts the previews that failed in a row.
	// +kubebuilder:validation:Minimum=0
	Failures int32 `json:"failures,omitempty"`
	// Facts is a digest of what was known when the preview was taken. A new one is taken when that changes.
	Facts string `json:"facts,omitempty"`
	// TakenAt is when the list was read.
	TakenAt *metav1.MicroTime `json:"takenAt,omitempty"`
}

// FailoverCleanupList is a list of FailoverCleanups.
//
// +kubebuilder:object:root=true
type FailoverCleanupList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []FailoverCleanup `json:"items"`
}
