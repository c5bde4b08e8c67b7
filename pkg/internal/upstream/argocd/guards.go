package argocd

import (
	"encoding/json"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

// Cascades reports whether one of the finalizers makes Argo CD delete what an Application tracks.
func Cascades(finalizers []string) bool {
	return slices.ContainsFunc(finalizers, func(name string) bool { return strings.HasPrefix(name, CascadeFinalizer) })
}

// OwnsFinalizer reports a finalizer of Argo CD.
func OwnsFinalizer(finalizer string) bool { return kube.IsUnder(finalizer, "argocd.argoproj.io") }

// IsDeletionOption reports whether a sync option keeps objects, or asks before they go. From Argo CD 3.4 an
// Application's own is the default for all its objects.
func IsDeletionOption(option string) bool { return option == keepOption || option == confirmOption }

// deletionOption gives the policy's sync options that guard deletion, if it has any.
func (p *SyncPolicy) deletionOption() string {
	if p == nil {
		return ""
	}
	options := kube.Filter(p.SyncOptions, IsDeletionOption)
	slices.Sort(options)
	return strings.Join(slices.Compact(options), " and ")
}

// DeletionGuard says how the Application's own sync options guard its objects, if they do.
func (a *Application) DeletionGuard() string {
	if option := a.Spec.SyncPolicy.deletionOption(); option != "" {
		return "has the sync option " + option
	}
	return ""
}

// NeverDeletes reports whether the ApplicationSet leaves an Application that it no longer generates.
func (s *ApplicationSet) NeverDeletes() bool {
	return s.Spec.SyncPolicy.ApplicationsSync == "create-only" || s.Spec.SyncPolicy.ApplicationsSync == "create-update"
}

// DeletionGuard says how the ApplicationSet's owner asked for its objects to outlive a decision, if they did.
func (g PlacementGenerator) DeletionGuard() string {
	policy, template := g.Set.Spec.SyncPolicy, g.template()
	switch {
	case policy.PreserveResourcesOnDeletion:
		return "sets preserveResourcesOnDeletion"
	case g.Set.NeverDeletes():
		return "has the sync policy " + policy.ApplicationsSync + ", which never deletes"
	case len(template.Finalizers) > 0 && !Cascades(template.Finalizers):
		return "has template finalizers without " + CascadeFinalizer
	case template.DeletionOption != "":
		return "gives its Applications the sync option " + template.DeletionOption
	}
	return ""
}

// ArmingPatch is the merge patch after which deleting the Application takes all its objects: it has the cascade
// finalizer, no sync option that keeps them, and if asked the consent that Delete=confirm waits for. It is nil if none is needed.
func ArmingPatch(app *Application, uid types.UID, confirm bool) []byte {
	if Cascades(app.Finalizers) && app.DeletionGuard() == "" && !confirm {
		return nil
	}
	type policy struct {
		SyncOptions []string `json:"syncOptions"`
	}
	var patch struct {
		Metadata metav1.ObjectMeta `json:"metadata"`
		Spec     struct {
			SyncPolicy *policy `json:"syncPolicy,omitempty"`
		} `json:"spec"`
	}
	patch.Metadata.UID = uid
	if !Cascades(app.Finalizers) {
		patch.Metadata.Finalizers = append(slices.Clone(app.Finalizers), CascadeFinalizer)
	}
	if confirm {
		// The consent must be no earlier than the deletion that follows.
		patch.Metadata.Annotations = map[string]string{DeletionApprovedAnnotation: "9999-01-01T00:00:00Z"}
	}
	if app.DeletionGuard() != "" {
		patch.Spec.SyncPolicy = &policy{SyncOptions: slices.DeleteFunc(slices.Clone(app.Spec.SyncPolicy.SyncOptions), IsDeletionOption)}
	}
	// Strings always marshal.
	data, _ := json.Marshal(patch)
	return data
}
