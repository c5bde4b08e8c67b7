package check

import (
	"context"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/command/scan"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/kept"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/snapshot"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/snapshot/load"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
)

// Settings is how the manager and the klusterlets are set up.
type Settings struct {
	mode     string
	stopped  bool
	keepData time.Duration
	// storage has what each cluster's snapshots depend on.
	storage map[string]*storage
	// patient holds the clusters whose eviction period is longer than the default, and allPatient is set if the hub says so.
	patient    sets.Set[string]
	allPatient bool
}

// Read reads all that a check needs, and these parts of the hub besides.
func Read(ctx context.Context, hub snapshot.Source, clusters map[string]snapshot.Source, more index.Part) (*scan.Input, *Settings, error) {
	s := &Settings{patient: sets.New[string](), storage: map[string]*storage{}}
	hub = alsoReading{Source: hub, read: s.readManager, need: snapshot.Need{
		Kind: appsv1.SchemeGroupVersion.WithKind("Deployment"), Resource: "deployments", Name: v1alpha1.AddOnName + "-manager",
	}}
	hub = alsoReading{Source: hub, need: snapshot.Need{Kind: ocm.KlusterletConfigKind, Resource: "klusterletconfigs", Name: ocm.GlobalKlusterletConfig},
		read: ifLengthened(func() { s.allPatient = true })}
	sources := map[string]snapshot.Source{}
	for name, source := range clusters {
		s.storage[name] = newStorage()
		sources[name] = alsoReading{Source: s.storage[name].reading(source), need: snapshot.Need{Kind: ocm.KlusterletKind.WithVersion("v1")},
			read: ifLengthened(func() { s.patient.Insert(name) })}
	}
	in, err := scan.Read(ctx, hub, sources, index.Workloads|index.Works|index.AddOns|more)
	return in, s, err
}

func ifLengthened(then func()) func(*load.Object) error {
	return func(o *load.Object) error {
		var settings ocm.EvictionSettings
		err := o.Decode(&settings)
		if settings.Lengthened() {
			then()
		}
		return err
	}
}

func (s *Settings) readManager(o *load.Object) error {
	var manager appsv1.Deployment
	if err := o.Decode(&manager); err != nil {
		return err
	}
	s.stopped = ptr.Deref(manager.Spec.Replicas, 1) == 0
	for _, container := range manager.Spec.Template.Spec.Containers {
		// A flag and its value may be one word or two, and the last counts.
		words := strings.Fields(strings.ReplaceAll(strings.Join(container.Args, " "), "=", " "))
		for i := 1; i < len(words); i++ {
			switch words[i-1] {
			case "--mode":
				s.mode = strings.ToLower(words[i])
			case "--keep-data":
				// A manager with a wrong duration does not start.
				s.keepData, _ = kept.ParseDuration(words[i])
			}
		}
	}
	return nil
}

// alsoReading is a Source from which one more kind is read whole.
type alsoReading struct {
	snapshot.Source
	need snapshot.Need
	read func(*load.Object) error
}

func (a alsoReading) Read(ctx context.Context, into load.Reader, needs []snapshot.Need) ([]string, error) {
	wanted := func(kind schema.GroupKind, name string) bool {
		return kind == a.need.Kind.GroupKind() && (a.need.Name == "" || a.need.Name == name)
	}
	whole := into.Whole
	into.Whole = func(kind schema.GroupKind, name string) bool { return wanted(kind, name) || whole(kind, name) }
	if needs != nil {
		needs = append(slices.Clone(needs), a.need)
	}
	return snapshot.Watched{Source: a.Source, See: func(o *load.Object) error {
		if wanted(o.Kind, o.Meta.Name) {
			return a.read(o)
		}
		return nil
	}}.Read(ctx, into, needs)
}
