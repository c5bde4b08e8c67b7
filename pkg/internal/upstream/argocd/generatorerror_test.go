package argocd

import "testing"

func TestOnlyAGeneratorsOwnErrorRulesOutARefresh(t *testing.T) {
	for _, c := range []struct {
		message, generated string
		want               bool
	}{
		{message: "", generated: "True"},
		{message: "no clusterDecisionResources found", generated: "False"},
		{message: "child generator returned an error on parameter generation: no clusterDecisionResources found", generated: "False"},
		{message: "application references project shop which does not exist", generated: "True"},
		{message: `error reading configMapRef: configmaps "placements" not found`, generated: "False", want: true},
	} {
		set := ApplicationSet{Status: ApplicationSetStatus{Conditions: []Condition{
			{Type: "ErrorOccurred", Status: "True", Message: c.message},
			{Type: "ParametersGenerated", Status: c.generated},
		}}}
		if got := set.FailsWhateverIsDecided(); got != c.want {
			t.Errorf("%q gave %t", c.message, got)
		}
	}
}
