package cache

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/cluster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
)

// View is what the watches can tell at one moment.
type View struct {
	*cluster.Cluster
	// Syncing is set while a first list is under way, since half a picture would say Gone.
	Syncing bool
	// unreadable says what could not be read. Unreadable is never clean.
	unreadable []string
	// Absent names the resources that matter and that the cluster does not have.
	Absent []string
	// unseen says, by Kind.group, why a learnt kind cannot be read. That blinds only the workloads that are made of it.
	unseen map[string]string
	learnt []string
	// Resources holds the resource of each custom kind that is looked in, as discovery names it.
	Resources map[schema.GroupKind]string
}

// View gives what the watches can tell now.
func (w *Watches) View() View {
	w.mutex.Lock()
	found, stores, fixed := w.served, maps.Clone(w.stores), w.fixed()
	v := View{unseen: map[string]string{}, learnt: w.learnt, Resources: map[schema.GroupKind]string{}}
	w.mutex.Unlock()

	settings, problem := w.settings.Read()
	v.note("configmaps", problem)
	crds, problem := w.crds.Read()
	v.note(definitions.GroupResource().String(), problem)
	v.note("the list of kinds", found.problem)
	if found.problem == nil {
		v.noteUnserved(found, fixed, found.undiscovered(crds))
	}
	all, kinds := [][]*cluster.Object{settings}, []string{}
	for kind, store := range stores {
		items, problem := store.Read()
		name := found.byKind[kind].GroupResource()
		if found.byKind[kind].custom {
			v.Resources[kind] = name.Resource
		}
		switch {
		case problem == nil:
			all, kinds = append(all, items), append(kinds, kind.String())
		case slices.Contains(fixed, name):
			v.note(name.String(), problem)
		default:
			v.unseen[kind.String()] = fmt.Sprintf("%s (%s)", name, StableMessage(problem))
		}
	}
	for _, list := range [][]string{v.unreadable, v.Absent, kinds} {
		slices.Sort(list)
	}
	v.unreadable, v.Cluster = slices.Compact(v.unreadable), cluster.New(slices.Values(slices.Concat(all...)), kinds)
	v.IsClusterScoped = found.isClusterScoped
	return v
}

func (v *View) note(what string, problem error) {
	if errors.Is(problem, ErrSyncing) {
		v.Syncing = true
	} else if problem != nil {
		v.unreadable = append(v.unreadable, fmt.Sprintf("%s (%s)", what, StableMessage(problem)))
	}
}

var errUndiscovered = errors.New("the API server does not serve it yet, though a CRD may define it")

// noteUnserved tells a kind that is not there from one that discovery could not ask for, or has not told of yet.
func (v *View) noteUnserved(found served, fixed, undiscovered []schema.GroupResource) {
	for _, name := range fixed {
		switch _, ok := found.byResource[name]; {
		case ok:
		case found.failed[name.Group] != nil:
			v.note(name.String(), found.failed[name.Group])
		case !slices.Contains(undiscovered, name):
			v.Absent = append(v.Absent, name.String())
		case found.overdue:
			v.note(name.String(), errUndiscovered)
		default:
			v.Syncing = true
		}
	}
	for _, name := range v.learnt {
		kind := schema.ParseGroupKind(name)
		switch {
		case found.byKind[kind].custom:
		case found.failed[kind.Group] != nil:
			v.unseen[name] = fmt.Sprintf("%s (%s)", name, StableMessage(found.failed[kind.Group]))
		case slices.ContainsFunc(undiscovered, func(r schema.GroupResource) bool { return r.Group == kind.Group }):
			// A CRD's name does not say which kind it defines, so any of the API group may be this one's.
			v.unseen[name] = fmt.Sprintf("%s (%s)", name, errUndiscovered)
		}
	}
}

// Problem says why nothing can be told, or nothing.
func (v *View) Problem() string {
	if len(v.unreadable) == 0 {
		return ""
	}
	return "The agent cannot read " + phrase.List(v.unreadable) + ". Check its ClusterRole and the API server."
}

// ProblemFor says why nothing can be told of one workload, or nothing.
func (v *View) ProblemFor(q v1alpha1.Question) string {
	for _, kind := range q.Kinds {
		if why := v.unseen[kind]; why != "" || !slices.Contains(v.learnt, kind) {
			return "The agent cannot read " + cmp.Or(why, kind) + ", which " + q.Application + " is made of. The manager is giving it that right; " +
				"if this lasts, add the resource as an extra kind."
		}
	}
	return v.Problem()
}

// StableMessage drops the request's URL from an error. It differs each time, and each difference would be a write.
func StableMessage(err error) string {
	message := err.Error()
	if _, cause, found := strings.Cut(message, `": `); found && strings.Contains(message, `"http`) {
		return cause
	}
	return message
}
