package argocd

import (
	"encoding/json"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

func renderName(name string, goTemplate bool) (string, error) {
	set := &ApplicationSet{Spec: ApplicationSetSpec{GoTemplate: goTemplate, Template: Template{Name: name}}}
	generator := PlacementGenerator{Set: set, DecisionGenerator: &DecisionGenerator{Values: map[string]string{"tier": "Gold_1"}}}
	rendered, err := generator.Render(Entry{Cluster: "east", Reason: "east"})
	return rendered.Name, err
}

func TestNamesRenderAsArgoCDRendersThem(t *testing.T) {
	for _, row := range []struct {
		template, want string
		goTemplate     bool
	}{
		{"shop-{{name}}", "shop-east", false},
		{"{{ clusterName }}-shop", "east-shop", false},
		{"{{ .name | trunc 2 }}-{{ .values.tier | normalize }}", "ea-gold-1", true},
		{`{{ printf "%s.%s" .name .values.tier | slugify 20 }}`, "east-gold-1", true},
		{`{{ if eq .name "east" }}a{{ else }}b{{ end }}-{{ index .values "tier" | lower | replace "_" "" }}`, "a-gold1", true},
		{`{{ .missing | default "x" }}-{{ regexReplaceAll "a.*" .name "" }}`, "x-e", true},
	} {
		if got, err := renderName(row.template, row.goTemplate); got != row.want || err != nil {
			t.Errorf("%s gave %q, %v; want %q", row.template, got, err, row.want)
		}
	}
	for _, unknowable := range []string{"shop-{{path.basename}}", "{{server}}", ""} {
		if got, err := renderName(unknowable, false); err == nil {
			t.Errorf("%q gave %q, though it cannot be told", unknowable, got)
		}
	}
}

var hostile = map[string]string{
	`{{ env "HOME" }}`:                                              "not defined",
	`{{ expandenv "$HOME" }}`:                                       "not defined",
	`{{ getHostByName "localhost" }}`:                               "not defined",
	`{{ repeat 1000000000 "x" }}`:                                   "not defined",
	`{{ genPrivateKey "rsa" }}`:                                     "not defined",
	`{{ range 1000000000000 }}{{ end }}`:                            "range or template",
	`{{ if true }}{{ range 9 }}{{ end }}{{ end }}`:                  "range or template",
	`{{ define "a" }}{{ template "a" }}{{ end }}{{ template "a" }}`: "range or template",
	`{{ printf "%999999d" 1 }}`:                                     "widths",
	`{{ regexMatch "((a{30}b{30}){30})" "a" }}{{ regexMatch "(abcdefgh){1000}" "a" }}`: "repeats too much",
	`{{ $a := "xxxxxxxx" }}` + strings.Repeat(`{{ $a = print $a $a }}`, 60):            "arguments of print",
	`{{ $a := list 1 }}` + strings.Repeat(`{{ $a = list $a $a }}`, 60) + `{{ $a }}`:    "arguments of list",
	strings.Repeat("{{ .name }}", 400):                                                 "over the limit",
}

func TestAHostileTemplateIsRefused(t *testing.T) {
	for template, want := range hostile {
		if got, err := renderName(template, true); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s gave %q, %v; want %q", template, got, err, want)
		}
	}
}

func FuzzRender(f *testing.F) {
	for template := range hostile {
		f.Add(template, true)
	}
	f.Add("shop-{{ name }}", false)
	f.Add("{{ .name | upper | lower | substr 0 3 }}", true)
	f.Fuzz(func(t *testing.T, template string, goTemplate bool) {
		first, err := renderName(template, goTemplate)
		if second, _ := renderName(template, goTemplate); err == nil && (first != second || first == "" || len(first) > 253) {
			t.Errorf("%q gave %q, and then %q", template, first, second)
		}
	})
}

func TestAParameterOutsideTheNameAndDestinationIsNoticed(t *testing.T) {
	for extra, want := range map[string]bool{"": false, "source: {path: 'shop/{{name}}'},": true, "project: '{{name}}',": true, "info: [{value: '{{name}}'}],": true} {
		var template Template
		err := yaml.Unmarshal([]byte("{metadata: {name: 'a-{{name}}'}, spec: {"+extra+" destination: {server: '{{server}}', namespace: '{{name}}'}}}"), &template)
		if err != nil || template.VariesElsewhere != want {
			t.Errorf("with %q: %t, %v", extra, template.VariesElsewhere, err)
		}
	}
}

func TestATrackingAnnotationNamesItsObjectOnlyIfEveryPartAgrees(t *testing.T) {
	deployment, namespace := kube.Ref{Group: "apps", Kind: "Deployment", Namespace: "shop", Name: "web"}, kube.Ref{Kind: "Namespace", Name: "shop"}
	for _, row := range []struct {
		ref  kube.Ref
		id   string
		want bool
	}{
		{deployment, "a:apps/Deployment:shop/web", true},
		{deployment, "a:apps/Deployment:other/web", false},
		{deployment, "a:apps/Deployment:shop/other", false},
		{deployment, "a:/Deployment:shop/web", false},
		{deployment, "a", false},
		{namespace, "a:/Namespace:destination/shop", true},
	} {
		if marks := MarksOf(row.ref, map[string]string{TrackingAnnotation: row.id}); marks.NamesItself != row.want || !marks.Annotated {
			t.Errorf("%s on %s gave %+v", row.id, row.ref, marks)
		}
	}
}

func TestAProjectAllowsAndDeniesByPattern(t *testing.T) {
	for destinations, want := range map[string]bool{
		`[{server: '*', namespace: 'ztp*'}]`:                                  true,
		`[{name: in-cluster, namespace: '*'}]`:                                true,
		`[{server: '*', namespace: policies}]`:                                false,
		`[{server: 'https://elsewhere', namespace: '*'}]`:                     false,
		`[{server: '*', namespace: '*'}, {server: '*', namespace: '!ztp*'}]`:  false,
		`[{server: '*', namespace: '*'}, {server: '*', namespace: '!other'}]`: true,
		`[{server: '*', namespace: '['}]`:                                     false,
	} {
		var project AppProject
		err := yaml.Unmarshal([]byte("spec: {destinations: "+destinations+"}"), &project)
		if got := project.Allows(Destination{Server: inClusterServer}, "ztpmultinode"); got != want || err != nil {
			t.Errorf("%s gave %t, %v", destinations, got, err)
		}
	}
}

func TestAComparisonKeepsAllOfTheLiveSpecButItsAutomation(t *testing.T) {
	for live, want := range map[string]string{
		`{"future":1,"destination":{"server":"w"},"syncPolicy":{"automated":{},"syncOptions":["A"]}}`: `{"destination":{"name":"east"},"future":1,"syncPolicy":{"syncOptions":["A"]}}`,
		`{"syncPolicy":{"automated":{"prune":true}}}`:                                                 `{"destination":{"name":"east"}}`,
	} {
		if got, err := ComparisonSpec(json.RawMessage(live), Destination{Name: "east"}); string(got) != want || err != nil {
			t.Errorf("%s gave %s, %v", live, got, err)
		}
	}
}
