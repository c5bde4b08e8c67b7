package argocd

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// Entry is one entry of a decision, with the cluster's address if that is known.
type Entry struct {
	Cluster string
	Reason  string
	Server  string
}

// Rendered is where a generator sends the Application for one entry.
type Rendered struct {
	Name        string
	Project     string
	Destination Destination
	// LocalNamespace is where the pull model puts the Application, if the template says.
	LocalNamespace string
}

// server stands a made-up address in for one that is not known. Argo CD keeps the real one in a Secret.
func (e Entry) server() string {
	return cmp.Or(e.Server, "https://"+e.Cluster+".invalid")
}

// Reaches reports whether the Application goes to the entry's own cluster.
func (r Rendered) Reaches(entry Entry) bool {
	return r.Destination.Name == entry.Cluster || strings.TrimRight(r.Destination.Server, "/") == entry.server()
}

// template is the ApplicationSet's template under the generator's own.
func (g PlacementGenerator) template() Template {
	own, base := g.Template, g.Set.Spec.Template
	merged := Template{
		Name:    cmp.Or(own.Name, base.Name),
		Project: cmp.Or(own.Project, base.Project),
		Destination: Destination{
			Name:      cmp.Or(own.Destination.Name, base.Destination.Name),
			Server:    cmp.Or(own.Destination.Server, base.Destination.Server),
			Namespace: cmp.Or(own.Destination.Namespace, base.Destination.Namespace),
		},
		Repository:      cmp.Or(own.Repository, base.Repository),
		LocalNamespace:  cmp.Or(own.LocalNamespace, base.LocalNamespace),
		DeletionOption:  cmp.Or(own.DeletionOption, base.DeletionOption),
		Finalizers:      own.Finalizers,
		Pull:            own.Pull || base.Pull,
		VariesElsewhere: own.VariesElsewhere || base.VariesElsewhere,
	}
	if len(merged.Finalizers) == 0 {
		merged.Finalizers = base.Finalizers
	}
	return merged
}

func (g PlacementGenerator) parameters(entry Entry) map[string]string {
	parameters := map[string]string{"name": entry.Cluster, "clusterName": entry.Cluster, "reason": entry.Reason, "server": entry.server()}
	for key, value := range g.Values {
		parameters["values."+key] = value
	}
	g.addElements(parameters)
	return parameters
}

// Specimen gives an Application with the template's repository, for an EmptySpec where no real one exists.
func (g PlacementGenerator) Specimen(entry Entry) *Application {
	return &Application{Spec: ApplicationSpec{Source: &Source{RepoURL: substitute(g.template().Repository, g.parameters(entry))}}}
}

// Admits reports whether the entry passes the generator's post selector.
func (g PlacementGenerator) Admits(entry Entry) bool {
	return g.filter == nil || selectorMatches(g.filter, g.parameters(entry))
}

// Render gives the name, project and destination of the Application for an entry.
func (g PlacementGenerator) Render(entry Entry) (Rendered, error) {
	template, parameters := g.template(), g.parameters(entry)
	if entry.Server == "" && usesServer.MatchString(template.Name) {
		return Rendered{}, fmt.Errorf("the name uses the address of %s, which is not known", entry.Cluster)
	}
	out := Rendered{Name: template.Name, Project: template.Project, Destination: template.Destination, LocalNamespace: template.LocalNamespace}
	for _, field := range []*string{&out.Name, &out.Project, &out.Destination.Name, &out.Destination.Server, &out.Destination.Namespace, &out.LocalNamespace} {
		if !strings.Contains(*field, "{{") {
			continue
		}
		if !g.Set.Spec.GoTemplate {
			*field = substitute(*field, parameters)
			continue
		}
		var err error
		if *field, err = execute(*field, g.Set.Spec.GoTemplateOptions, parameters); err != nil {
			return Rendered{}, err
		}
	}
	return out, out.validate()
}

func (r Rendered) validate() error {
	invalid := func(what, value string) error {
		if len(validation.IsDNS1123Subdomain(value)) == 0 {
			return nil
		}
		return fmt.Errorf("the %s renders as %.80q, which is not a valid name", what, value)
	}
	return errors.Join(invalid("name", r.Name), invalid("project", cmp.Or(r.Project, "default")),
		invalid("namespace", cmp.Or(r.Destination.Namespace, "default")), invalid("local namespace", cmp.Or(r.LocalNamespace, "default")))
}

var (
	tag        = regexp.MustCompile(`(?s)\{\{.*?\}\}`)
	usesServer = regexp.MustCompile(`\{\{[^}]*\bserver\b`)
)

// substitute renders the older syntax, which leaves an unknown parameter as it is.
func substitute(template string, parameters map[string]string) string {
	written := 0
	return tag.ReplaceAllStringFunc(template, func(match string) string {
		value, ok := parameters[strings.TrimSpace(match[2:len(match)-2])]
		if written += len(value); !ok || written > maxValueBytes {
			return match
		}
		return value
	})
}
