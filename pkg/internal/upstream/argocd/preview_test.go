package argocd

import (
	"slices"
	"testing"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

func TestOnlyAComplaintAboutTheSourceLeavesAListTrusted(t *testing.T) {
	for message, trusted := range map[string]bool{
		"Failed to load target state: failed to generate manifest":                        true,
		"Target revision abc in Git is not signed, but a signature is required":           true,
		"Found good signature made with RSA key 1, but this key is not allowed":           true,
		"Could not verify commit signature on revision 'abc', check logs":                 true,
		"Failed to load live state: x509: invalid signature: parent certificate":          false,
		"Failed to load live state: namespace \"signature\" for Pod \"a\" is not managed": false,
	} {
		app := &Application{Status: ApplicationStatus{Conditions: []Condition{{Type: "ComparisonError", Message: message}}}}
		if (app.ListingError() == "") != trusted {
			t.Errorf("%q: want the list trusted: %t", message, trusted)
		}
	}
}

func TestAnOpenShiftProjectIsListedAsItsNamespace(t *testing.T) {
	app := &Application{Status: ApplicationStatus{Resources: []ResourceStatus{{Ref: kube.Ref{Group: "project.openshift.io", Kind: "Project", Name: "shop"}}}}}
	if listed := app.Listed(); !slices.Equal(listed, []kube.Ref{{Kind: "Namespace", Name: "shop"}}) {
		t.Errorf("it lists %v", listed)
	}
}

func TestAPreviewHasTwoReferencesAndOneOfTheFirstReleaseIsKnown(t *testing.T) {
	app := &Application{Spec: EmptySpec("default", Nowhere, &Application{})}
	sources := app.Spec.Sources
	if len(sources) != 2 || sources[0].Ref == sources[1].Ref || !app.IsEmpty() {
		t.Fatalf("its sources are %+v", sources)
	}
	if app.Spec.Sources = []Source{{Ref: "failover-cleanup-preview"}}; !app.IsEmpty() {
		t.Error("the first release's preview is not known")
	}
	if app.Spec.Sources = append(app.Spec.Sources, Source{}); app.IsEmpty() {
		t.Error("a real source passes for none")
	}
}
