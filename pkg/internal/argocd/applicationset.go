package argocd

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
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
	Matrix    *Combination          `json:"matrix,omitempty"`
	Merge     *Combination          `json:"merge,omitempty"`
	Selector  *metav1.LabelSelector `json:"selector,omitempty"`
}

// Combination is a matrix or merge generator.
//
// +kubebuilder:object:generate=true
type Combination struct {
	Generators []Generator `json:"generators"`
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
	// Pull is set when the Application is carried to the cluster for a local Argo CD to run.
	Pull bool
	// VariesElsewhere is set when parameters are used outside the name and the destination.
	VariesElsewhere bool
}

// UnmarshalJSON reads a whole template, since any of its fields may use a parameter.
func (t *Template) UnmarshalJSON(data []byte) error {
	var whole struct {
		Metadata struct {
			Name       string            `json:"name"`
			Labels     map[string]string `json:"labels"`
			Finalizers []string          `json:"finalizers"`
		} `json:"metadata"`
		Spec struct {
			Project     string      `json:"project"`
			Destination Destination `json:"destination"`
		} `json:"spec"`
	}
	if err := json.Unmarshal(data, &whole); err != nil {
		return err
	}
	name, to := whole.Metadata.Name, whole.Spec.Destination
	_, pull := whole.Metadata.Labels[pullLabel]
	// JSON has "{{" only inside strings.
	inPlace := strings.Count(strings.Join([]string{name, to.Name, to.Server, to.Namespace}, " "), "{{")
	*t = Template{
		Name: name, Project: whole.Spec.Project, Destination: to, Finalizers: whole.Metadata.Finalizers,
		Pull: pull, VariesElsewhere: bytes.Count(data, []byte("{{")) > inPlace,
	}
	return nil
}

// Follower is one decision generator of an ApplicationSet.
type Follower struct {
	Set *ApplicationSet
	*DecisionGenerator
	// Nested is set inside a matrix or merge, which adds parameters that we cannot know.
	Nested bool
	filter *metav1.LabelSelector
}

// Followers gives the ApplicationSet's decision generators, at any depth.
func (s *ApplicationSet) Followers() []Follower {
	return s.followers(s.Spec.Generators, false)
}

func (s *ApplicationSet) followers(generators []Generator, nested bool) []Follower {
	var found []Follower
	for _, generator := range generators {
		if generator.Decisions != nil {
			found = append(found, Follower{Set: s, DecisionGenerator: generator.Decisions, Nested: nested, filter: generator.Selector})
		}
		for _, combination := range []*Combination{generator.Matrix, generator.Merge} {
			if combination != nil {
				found = append(found, s.followers(combination.Generators, true)...)
			}
		}
	}
	return found
}

// Selects reports whether the generator reads a decision. Argo CD wants a name or a selector, and not both.
func (g *DecisionGenerator) Selects(name string, decisionLabels map[string]string) bool {
	hasSelector := len(g.LabelSelector.MatchLabels)+len(g.LabelSelector.MatchExpressions) > 0
	if g.Name != "" {
		return !hasSelector && g.Name == name
	}
	return hasSelector && selectorMatches(&g.LabelSelector, decisionLabels)
}

func selectorMatches(selector *metav1.LabelSelector, values map[string]string) bool {
	compiled, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && compiled.Matches(labels.Set(values))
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

// DeletionGuard says how the ApplicationSet's owner asked for its objects to outlive a decision, if they did.
func (f Follower) DeletionGuard() string {
	policy, finalizers := f.Set.Spec.SyncPolicy, f.template().Finalizers
	cascades := slices.ContainsFunc(finalizers, func(name string) bool { return strings.HasPrefix(name, CascadeFinalizer) })
	switch {
	case policy.PreserveResourcesOnDeletion:
		return "sets preserveResourcesOnDeletion"
	case policy.ApplicationsSync == "create-only" || policy.ApplicationsSync == "create-update":
		return "has the sync policy " + policy.ApplicationsSync + ", which never deletes"
	case len(finalizers) > 0 && !cascades:
		return "has template finalizers without " + CascadeFinalizer
	}
	return ""
}

// Pulls reports whether the generator's Applications use the pull model.
func (f Follower) Pulls() bool { return f.template().Pull }

// AdoptionHazard says why letting this generator adopt an Application could sync something that nobody compared,
// or touch other Applications. It is empty when adoption is safe.
func (f Follower) AdoptionHazard() string {
	spec := f.Set.Spec
	switch {
	case f.Nested || len(spec.Generators) > 1:
		return "has other generators, which a refresh would run too"
	case f.template().VariesElsewhere:
		return "uses generator parameters outside its template's name and destination"
	case spec.TemplatePatch != "":
		return "has a templatePatch"
	case spec.Strategy.Type == "RollingSync":
		return "uses RollingSync"
	case f.Name != "" || f.filter != nil:
		return "picks its decisions by name or filters their entries"
	}
	return ""
}
