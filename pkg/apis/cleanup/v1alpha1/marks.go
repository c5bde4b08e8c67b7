package v1alpha1

// Mark is one fact about a found object.
//
// +kubebuilder:validation:MaxLength=32
type Mark string

// The marks.
const (
	// MarkEvidence shows that the copy is there.
	MarkEvidence Mark = "Evidence"
	// MarkKept is on what its owner asked to keep, or what a clean-up never deletes.
	MarkKept Mark = "Kept"
	// MarkUntracked is on what seems to belong to the workload, but which its tool would pass over.
	MarkUntracked Mark = "Untracked"
	// MarkConfirm is on what is marked Delete=confirm.
	MarkConfirm Mark = "Confirm"
	// MarkFinishedHook is on a hook's Job or Pod that has ended.
	MarkFinishedHook Mark = "FinishedHook"
	// MarkTerminating is on what is being deleted.
	MarkTerminating Mark = "Terminating"
	// MarkPodOwner is on what runs pods, or would.
	MarkPodOwner Mark = "PodOwner"
	// MarkOldName is on what, at home, carries the old copy's name.
	MarkOldName Mark = "OldName"
	// MarkOwned is on a PVC that goes with its owner.
	MarkOwned Mark = "Owned"
	// MarkStatefulSet is on a PVC that a StatefulSet made, and that Argo CD therefore does not list.
	MarkStatefulSet Mark = "StatefulSet"
	// MarkOwnerUnknown is on what has an owner that the agent cannot follow.
	MarkOwnerUnknown Mark = "OwnerUnknown"
	// MarkReplication is on a PVC that is VolSync's or Ramen's own, or that VolSync writes to.
	MarkReplication Mark = "Replication"
	// MarkSelected is on what belongs to a discovered application only by its object selector.
	MarkSelected Mark = "Selected"
	// MarkRemovable is on what goes only because the DRPC asks to remove all.
	MarkRemovable Mark = "Removable"
	// MarkUnread is on what a deployer lists, and the agent knows only by name.
	MarkUnread Mark = "Unread"
	// MarkSkip is on what has the add-on's skip annotation.
	MarkSkip Mark = "Skip"
	// MarkFinished is on a Job or Pod that has ended.
	MarkFinished Mark = "Finished"
	// MarkNoList is on an Application, Subscription or HelmRelease of which it is not known what it would delete.
	MarkNoList Mark = "NoList"
	// MarkDeleteHooks is on an Application whose deletion runs hooks.
	MarkDeleteHooks Mark = "DeleteHooks"
	// MarkDeleteProtected is on a VM that admission refuses to delete.
	MarkDeleteProtected Mark = "DeleteProtected"
	// MarkUnknownFinalizer is on a custom object whose finalizer may delete what no list shows.
	MarkUnknownFinalizer Mark = "UnknownFinalizer"
	// MarkLeft is on a PVC that the workload's VRG protects, and that the deploying tool would not delete. It is also on
	// that VRG itself, once it is secondary and only a lost hub's work keeps it.
	MarkLeft Mark = "Left"
	// MarkAwaited is on what shows that the copy is there only for as long as Ramen waits for it to go.
	MarkAwaited Mark = "Awaited"
	// MarkHeld is on a PVC that has one of Ramen's finalizers.
	MarkHeld Mark = "Held"
	// MarkDeselected is on a PVC that the selector of the workload's VRG does not match.
	MarkDeselected Mark = "Deselected"
)
