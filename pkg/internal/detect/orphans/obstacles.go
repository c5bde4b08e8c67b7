package orphans

import (
	"fmt"
	"slices"
	"strings"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/report"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

// Each function gives a sentence that says what is so, or nothing. The verdict adds what to do.
var obstacles = map[string]func(*oldCopy) string{
	report.DeletionGuarded:         (*oldCopy).needsConfirmation,
	report.NewerThanFailover:       (*oldCopy).newerThanFailover,
	report.PullModel:               (*oldCopy).managedLocally,
	report.SharedResource:          (*oldCopy).namespacesToDelete,
	report.Terminating:             (*oldCopy).terminating,
	report.UnreplicatedVolume:      (*oldCopy).unreplicatedVolumes,
	report.VolumeGroupNotSecondary: (*oldCopy).groupNotSecondary,
}

func (c *oldCopy) obstacles() map[string]string {
	var seen map[string]string
	for name, look := range obstacles {
		if sentence := look(c); sentence != "" {
			if seen == nil {
				seen = map[string]string{}
			}
			seen[name] = phrase.Plain(sentence)
		}
	}
	return seen
}

func (c *oldCopy) message(f Finding) string {
	var sentences []string
	for _, name := range report.Obstacles {
		if sentence, ok := f.Report.Obstacles[name]; ok {
			sentences = append(sentences, sentence)
		}
	}
	summary := fmt.Sprintf("%s left %s", c.entry.Application, phrase.Count(len(f.ToDelete), "object"))
	if len(sentences) == 0 && len(f.ToDelete) > 0 {
		return phrase.Plain(summary + ": " + phrase.List(f.ToDelete) + ".")
	}
	return strings.Join(append(sentences, phrase.Plain(summary)+"."), " ")
}

// about names the objects, and says of them what fits one or many.
func about(objects []*Object, one, many string) string {
	switch len(objects) {
	case 0:
		return ""
	case 1:
		return objects[0].String() + " " + one
	}
	return phrase.List(refs(objects)) + " " + many
}

func (c *oldCopy) needsConfirmation() string {
	return about(kube.Filter(c.toDelete, func(o *Object) bool { return o.Confirm }), "is marked Delete=confirm.", "are marked Delete=confirm.")
}

func (c *oldCopy) newerThanFailover() string {
	start := c.entry.ActionStart
	return about(kube.Filter(c.toDelete, func(o *Object) bool { return !start.IsZero() && o.CreatedUnix > start.Unix() }),
		"was created after the failover began.", "were created after the failover began.")
}

func (x *index) managers(name string) []string {
	managers := phrase.Strings(kube.Filter(x.applications, func(app *LocalApplication) bool { return app.Tracks(name) }))
	slices.Sort(managers)
	return managers
}

func (c *oldCopy) managedLocally() string {
	if managers := c.managers(c.entry.Application); len(managers) > 0 {
		return fmt.Sprintf("The local Application %s still manages the old copy.", phrase.List(managers))
	}
	return ""
}

func (c *oldCopy) namespacesToDelete() string {
	return about(kube.Filter(c.toDelete, func(o *Object) bool { return kube.KindOf(o.Ref) == kube.Namespace }),
		"would be deleted, with all that is in it.", "would be deleted, with all that is in them.")
}

// One object that is already terminating stops all of a cascade's other deletes.
func (c *oldCopy) terminating() string {
	var waits []string
	for _, o := range slices.Concat(c.toDelete, c.kept) {
		if o.Terminating {
			waits = append(waits, fmt.Sprintf("%s (finalizer %s)", o.Ref, strings.Join(o.Finalizers, " and ")))
		}
	}
	if len(waits) == 0 {
		return ""
	}
	slices.Sort(waits)
	return "Terminating: " + phrase.List(waits) + "."
}

// An owned claim is not tracked, but goes with its owner, which we cannot tell from here.
func (c *oldCopy) unreplicatedVolumes() string {
	return about(kube.Filter(slices.Concat(c.toDelete, c.ownedClaims[c.entry.Namespace]), func(o *Object) bool {
		return kube.KindOf(o.Ref) == kube.Claim && !c.isDestination(o) &&
			!slices.ContainsFunc(c.groupsIn[o.Namespace], func(group *ramen.VolumeGroup) bool { return ramen.Selects(group, o.Labels) })
	}), "is not replicated, so this is its only copy.", "are not replicated, so these are their only copies.")
}

func (c *oldCopy) groupNotSecondary() string {
	if problem := ramen.NotSecondary(c.groups[c.entry.VolumeGroup]); problem != "" {
		return fmt.Sprintf("VolumeReplicationGroup %s %s.", c.entry.VolumeGroup, problem)
	}
	return ""
}
