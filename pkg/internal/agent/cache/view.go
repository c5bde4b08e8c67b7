package cache

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/cluster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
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
}

// View gives what the watches can tell now.
func (w *Watches) View() View {
	w.mutex.Lock()
	found, stores, fixed := w.served, maps.Clone(w.stores), w.fixed()
	s := View{unseen: map[string]string{}, learnt: w.learnt}
	w.mutex.Unlock()

	settings, problem := w.settings.Read()
	s.note("configmaps", problem)
	crds, problem := w.crds.Read()
	s.note(definitions.GroupResource().String(), problem)
	s.note("the list of kinds", found.problem)
	if found.problem == nil {
		s.noteUnserved(found, fixed, found.undiscovered(crds))
	}
	all, kinds := [][]*cluster.Object{settings}, []string{}
	for kind, m := range stores {
		items, problem := m.Read()
		name := found.byKind[kind].GroupResource()
		switch {
		case problem == nil:
			all, kinds = append(all, items), append(kinds, kind.String())
		case slices.Contains(fixed, name):
			s.note(name.String(), problem)
		default:
			s.unseen[kind.String()] = fmt.Sprintf("%s (%s)", name, StableMessage(problem))
		}
	}
	for _, list := range [][]string{s.unreadable, s.Absent, kinds} {
		slices.Sort(list)
	}
	s.unreadable, s.Cluster = slices.Compact(s.unreadable), cluster.New(slices.Values(slices.Concat(all...)), kinds)
	return s
}

func (s *View) note(what string, problem error) {
	if errors.Is(problem, ErrSyncing) {
		s.Syncing = true
	} else if problem != nil {
		s.unreadable = append(s.unreadable, fmt.Sprintf("%s (%s)", what, StableMessage(problem)))
	}
}

var errUndiscovered = errors.New("the API server does not serve it yet, though a CRD may define it")

// noteUnserved tells a kind that is not there from one that discovery could not ask for, or has not told of yet.
func (s *View) noteUnserved(found served, fixed, undiscovered []schema.GroupResource) {
	for _, name := range fixed {
		switch _, ok := found.byResource[name]; {
		case ok:
		case found.failed[name.Group] != nil:
			s.note(name.String(), found.failed[name.Group])
		case !slices.Contains(undiscovered, name):
			s.Absent = append(s.Absent, name.String())
		case found.overdue:
			s.note(name.String(), errUndiscovered)
		default:
			s.Syncing = true
		}
	}
	for _, name := range s.learnt {
		kind := schema.ParseGroupKind(name)
		switch {
		case found.byKind[kind].custom:
		case found.failed[kind.Group] != nil:
			s.unseen[name] = fmt.Sprintf("%s (%s)", name, StableMessage(found.failed[kind.Group]))
		case slices.ContainsFunc(undiscovered, func(r schema.GroupResource) bool { return r.Group == kind.Group }):
			// A CRD's name does not say which kind it defines, so any of the API group may be this one's.
			s.unseen[name] = fmt.Sprintf("%s (%s)", name, errUndiscovered)
		}
	}
}

// Problem says why nothing can be told, or nothing.
func (s *View) Problem() string {
	if len(s.unreadable) == 0 {
		return ""
	}
	return "The agent cannot read " + phrase.List(s.unreadable) + ". Check its ClusterRole and the API server."
}

// ProblemFor says why nothing can be told of one workload, or nothing.
func (s *View) ProblemFor(q v1alpha1.Question) string {
	for _, kind := range q.Kinds {
		if why := s.unseen[kind]; why != "" || !slices.Contains(s.learnt, kind) {
			return "The agent cannot read " + cmp.Or(why, kind) + ", which " + q.Application + " is made of. The manager is giving it that right; " +
				"if this lasts, add the resource as an extra kind."
		}
	}
	return s.Problem()
}

// ConfirmVRG asks the API server for a workload's VRG. It shows that the server answers, and that the watch on
// the one fact which must not be late has caught up.
func (w *Watches) ConfirmVRG(ctx context.Context, s View, key string) error {
	vrgs, installed := w.ResourceOf(ramen.VRGKind.GroupKind())
	if !installed {
		return nil
	}
	namespace, name, _ := strings.Cut(key, "/")
	list, err := w.Dynamic.Resource(vrgs).Namespace(namespace).List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + name})
	if err != nil {
		return fmt.Errorf("reading VolumeReplicationGroup %s: %w", key, err)
	}
	var latest *ramen.VRG
	for i := range list.Items {
		o, err := w.trimWhole(ramen.VRGKind.GroupKind(), &list.Items[i])
		if err != nil {
			return err
		}
		latest = cluster.BodyOf[ramen.VRG](o)
	}
	if !equality.Semantic.DeepEqual(latest, s.VRG(key)) {
		return ErrBehind
	}
	return nil
}

// ErrBehind means that the API server knows a later VRG than the view.
var ErrBehind = errors.New("the watch on the VRG is behind")

// StableMessage drops the request's URL from an error. It differs each time, and each difference would be a write.
func StableMessage(err error) string {
	message := err.Error()
	if _, cause, found := strings.Cut(message, `": `); found && strings.Contains(message, `"http`) {
		return cause
	}
	return message
}
