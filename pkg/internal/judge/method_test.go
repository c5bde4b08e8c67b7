package judge_test

import (
	"strings"
	"testing"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
)

func TestADecisionIsUsedOnlyWhereItWouldDoTheJobAndNoHarm(t *testing.T) {
	spec := func(change func(*argocd.ApplicationSetSpec)) func(*facts) {
		return func(f *facts) { change(&details(f).Set().Spec) }
	}
	for why, change := range map[string]func(*facts){
		"":                     func(*facts) {},
		"--method=application": func(f *facts) { f.AlwaysApplication = true },
		"it failed before":     func(f *facts) { f.Fallback = "it failed before" },
		"has no action":        func(f *facts) { f.DRPC.Spec.Action = "" },
		"still schedules":      func(f *facts) { f.Placement.Annotations = nil },
		"would also reach":     func(f *facts) { details(f).Siblings = []string{"gitops/other"} },
		"other generators":     spec(func(s *argocd.ApplicationSetSpec) { s.Generators = append(s.Generators, argocd.Generator{}) }),
		"outside its template": spec(func(s *argocd.ApplicationSetSpec) { s.Template.VariesElsewhere = true }),
		"templatePatch":        spec(func(s *argocd.ApplicationSetSpec) { s.TemplatePatch = "{}" }),
		"RollingSync":          spec(func(s *argocd.ApplicationSetSpec) { s.Strategy.Type = "RollingSync" }),
		"same Application":     spec(func(s *argocd.ApplicationSetSpec) { s.Template.Name = "renamed-{{name}}" }),
		"delete hooks":         func(f *facts) { details(f).Live.Finalizers = []string{"post-delete-finalizer.argocd.argoproj.io"} },
		"already terminating":  both(found(rates, v1alpha1.MarkTerminating), true),
		"has the old name":     oldApplication("east"),
		"is guarded":           both(found(rates, v1alpha1.MarkConfirm), true),
	} {
		f, want := load(t, push), v1alpha1.MethodApplication
		if change(f); why == "" {
			want = v1alpha1.MethodPlacementDecision
		}
		if v := judge.Workload(*f); v.Method != want || !strings.Contains(v.MethodReason, why) {
			t.Errorf("%q: got method %s, because %q", why, v.Method, v.MethodReason)
		}
	}
}

func TestEveryOtherKindIsLeftToTheAgent(t *testing.T) {
	for _, name := range []string{pull, subscribed, discoveredCase} {
		f := load(t, name)
		if f.AlwaysApplication = true; judge.Workload(*f).Method != v1alpha1.MethodAgent {
			t.Errorf("%s gets another method", name)
		}
	}
}
