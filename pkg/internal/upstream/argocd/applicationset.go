package argocd

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// RefreshAnnotation makes the ApplicationSet controller run a pass. It is removed only after a good one,
// so each request needs a new value.
const RefreshAnnotation = "argocd.argoproj.io/application-set-refresh"

// ApplicationSet is an Argo CD ApplicationSet.
//
// +kubebuilder:object:root=true
type ApplicationSet struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              ApplicationSetSpec   `json:"spec"`
	Status            ApplicationSetStatus `json:"status"`
}

// ApplicationSetList is a list of ApplicationSets.
//
// +kubebuilder:object:root=true
type ApplicationSetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ApplicationSet `json:"items"`
}

// ApplicationSetSpec is an ApplicationSet's spec.
//
// +kubebuilder:object:generate=true
type ApplicationSetSpec struct {
	Generators        []Generator   `json:"generators"`
	Template          Template      `json:"template"`
	TemplatePatch     string        `json:"templatePatch,omitempty"`
	GoTemplate        bool          `json:"goTemplate,omitempty"`
	GoTemplateOptions []string      `json:"goTemplateOptions,omitempty"`
	SyncPolicy        SetSyncPolicy `json:"syncPolicy"`
	Strategy          Strategy      `json:"strategy"`
}

// SetSyncPolicy says what an ApplicationSet may do to its Applications.
type SetSyncPolicy struct {
	PreserveResourcesOnDeletion bool   `json:"preserveResourcesOnDeletion,omitempty"`
	ApplicationsSync            string `json:"applicationsSync,omitempty"`
}

// Strategy is how an ApplicationSet rolls changes out.
type Strategy struct {
	Type string `json:"type,omitempty"`
}

// ApplicationSetStatus is an ApplicationSet's status.
//
// +kubebuilder:object:generate=true
type ApplicationSetStatus struct {
	Conditions []Condition `json:"conditions,omitempty"`
}

// Generator is one generator. All its fields are empty for a type that we do not know.
//
// +kubebuilder:object:generate=true
type Generator struct {
	Decisions *DecisionGenerator    `json:"clusterDecisionResource,omitempty"`
	List      *ListGenerator        `json:"list,omitempty"`
	Matrix    *Combination          `json:"matrix,omitempty"`
	Merge     *Combination          `json:"merge,omitempty"`
	Selector  *metav1.LabelSelector `json:"selector,omitempty"`
}

// Combination is a matrix or merge generator.
//
// +kubebuilder:object:generate=true
type Combination struct {
	Generators []Generator `json:"generators"`
	MergeKeys  []string    `json:"mergeKeys,omitempty"`
}

// DecisionGenerator makes an Application for each entry of the decisions that it selects.
//
// +kubebuilder:object:generate=true
type DecisionGenerator struct {
	Name          string               `json:"name,omitempty"`
	LabelSelector metav1.LabelSelector `json:"labelSelector"`
	Values        map[string]string    `json:"values,omitempty"`
	Template      Template             `json:"template"`
}

// Template is the part of an Application template that says where an Application goes.
//
// +kubebuilder:object:generate=true
type Template struct {
	Name        string
	Project     string
	Destination Destination
	Finalizers  []string
	// Repository is the address of its first source.
	Repository string
	// Pull is set when the Application is carried to the cluster for a local Argo CD to run.
	Pull bool
	// LocalNamespace is where the pull model puts it there, if the template says.
	LocalNamespace string
	// DeletionOption is the sync option that guards its objects, if it has one.
	DeletionOption string
	// VariesElsewhere is set when parameters are used outside the name and the destination.
	VariesElsewhere bool
}

// UnmarshalJSON reads a whole template, since any of its fields may use a parameter.
func (t *Template) UnmarshalJSON(data []byte) error {
	var whole struct {
		Metadata struct {
			Name        string            `json:"name"`
			Labels      map[string]string `json:"labels"`
			Annotations map[string]string `json:"annotations"`
			Finalizers  []string          `json:"finalizers"`
		} `json:"metadata"`
		Spec struct {
			Project     string      `json:"project"`
			Destination Destination `json:"destination"`
			Source      *Source     `json:"source"`
			Sources     []Source    `json:"sources"`
			SyncPolicy  struct {
				SyncOptions []string `json:"syncOptions"`
			} `json:"syncPolicy"`
		} `json:"spec"`
	}
	if err := json.Unmarshal(data, &whole); err != nil {
		return err
	}
	name, to := whole.Metadata.Name, whole.Spec.Destination
	pullValue := whole.Metadata.Labels[pullLabel]
	pull, _ := strconv.ParseBool(pullValue)
	pull = pull || strings.Contains(pullValue, "{{")
	policy := SyncPolicy{SyncOptions: whole.Spec.SyncPolicy.SyncOptions}
	// JSON has "{{" only inside strings.
	inPlace := strings.Count(strings.Join([]string{name, to.Name, to.Server, to.Namespace}, " "), "{{")
	*t = Template{
		Name: name, Project: whole.Spec.Project, Destination: to, Finalizers: whole.Metadata.Finalizers,
		LocalNamespace: whole.Metadata.Annotations[pullNamespaceAnnotation], DeletionOption: policy.deletionOption(),
		Repository: ApplicationSpec{Source: whole.Spec.Source, Sources: whole.Spec.Sources}.repository(),
		Pull:       pull, VariesElsewhere: bytes.Count(data, []byte("{{")) > inPlace,
	}
	return nil
}

// Controls reports whether the ApplicationSet would update and delete the Application. Like Argo CD, it goes by name.
func (s *ApplicationSet) Controls(app *Application) bool {
	return app != nil && app.Namespace == s.Namespace && ControllingSet(app) == s.Name
}

// ControllingSet names the ApplicationSet that controls an Application, if one does.
func ControllingSet(app metav1.Object) string {
	if owner := metav1.GetControllerOfNoCopy(app); owner != nil && owner.Kind == "ApplicationSet" {
		return owner.Name
	}
	return ""
}

// Error is the message of the last pass, if that failed.
func (s *ApplicationSet) Error() string {
	for _, condition := range s.Status.Conditions {
		if condition.Type == "ErrorOccurred" && condition.Status == "True" {
			return condition.Message
		}
	}
	return ""
}

// RefusedAsOwned reports whether the last pass wanted the Application and found another controller on it.
func (s *ApplicationSet) RefusedAsOwned(application string) bool {
	return strings.Contains(s.Error(), "/"+application+" is already owned by another")
}

// AwaitsRefresh reports whether a refresh was asked for, and no good pass has followed.
func (s *ApplicationSet) AwaitsRefresh() bool {
	_, asked := s.Annotations[RefreshAnnotation]
	return asked
}
