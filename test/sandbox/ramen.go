package sandbox

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

// Ramen's CRDs.
var (
	RamenHubCRDs     = CRDs{"", ramenAPI, []string{"*_drplacementcontrols.yaml", "*_drpolicies.yaml"}}
	RamenClusterCRDs = CRDs{"", ramenAPI, []string{"*_volumereplicationgroups.yaml"}}
)

// OpsNamespace holds the DRPCs, Placements and VRGs of discovered applications.
const OpsNamespace = "openshift-dr-ops"

// ramen is Ramen's part of the sandbox. It outlives a hub, as the object store and the volumes do.
type ramen struct {
	store   standin.S3
	storage *standin.Storage
	views   standin.ViewInterval
	// Either real or hub is set.
	real *realRamen
	hub  *standin.RamenHub
}

// RealRamen reports whether Ramen runs from RAMEN_ASSETS.
func (s *Sandbox) RealRamen() bool { return s.ramen.real != nil }

// RamenVersions gives the versions that a workload can have: the real one, or both that the stand-in plays.
func (s *Sandbox) RamenVersions() []standin.RamenVersion {
	if s.RealRamen() {
		return []standin.RamenVersion{s.ramen.real.version}
	}
	return []standin.RamenVersion{standin.OlderRamen, standin.NewerRamen}
}

// SetViewInterval says how often Ramen's views are polled, in place of standin.ShortViewInterval.
func (s *Sandbox) SetViewInterval(interval time.Duration) { s.ramen.views.Set(interval) }

// TakeViewLateness gives the longest that a view's poll has waited for its cluster's one worker since the last call.
func (s *Sandbox) TakeViewLateness() time.Duration { return s.ramen.views.TakeLateness() }

func (s *Sandbox) prepareRamen() (err error) {
	s.ramen.storage = standin.NewStorage()
	if s.ramen.real, err = findRamen(); err != nil || !s.RealRamen() {
		return err
	}
	return s.ramen.store.Serve(s.life, s.ramen.real.s3)
}

func (s *Sandbox) installRamenHub(ctx context.Context) error {
	if err := s.Hub.ApplyYAML(ctx, Namespace(OpsNamespace)); err != nil {
		return err
	}
	if s.RealRamen() {
		return s.Hub.ApplyCRDs(ctx, s.ramen.real.hub.crds)
	}
	views := BareCRD(standin.ViewKind.Group, standin.ViewKind.Version, standin.ViewKind.Kind, "managedclusterviews")
	return errors.Join(s.Hub.InstallCRDs(ctx, RamenHubCRDs), s.Hub.ApplyCRDs(ctx, views))
}

func (s *Sandbox) startRamenHub(ctx context.Context) error {
	if s.RealRamen() {
		return s.ramen.real.startHub(ctx, s.Hub)
	}
	s.ramen.hub = &standin.RamenHub{Hub: s.Hub.As("ramen"), Views: &s.ramen.views}
	s.ramen.hub.Start(s.Hub.life)
	return nil
}

// Ramen takes classes of one name and different storage ids as a pair that replicates.
const storageClass = `
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: rbd
  labels: {ramendr.openshift.io/storageid: rbd-%s, ramendr.openshift.io/replicationid: east-west}
  annotations: {storageclass.kubernetes.io/is-default-class: "true"}
provisioner: ` + standin.Provisioner

// standInStorage is what only the stand-in can replicate.
func standInStorage() (classes, crds string) {
	for _, name := range append([]string{standin.GroupedRBD}, standin.CephFSClasses...) {
		classes += fmt.Sprintf("\n---\n{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: %s}, provisioner: %s}", name, standin.Provisioner)
	}
	return classes, BareCRD("volsync.backube", "v1alpha1", "ReplicationSource", "replicationsources") + "---" +
		BareCRD("volsync.backube", "v1alpha1", "ReplicationDestination", "replicationdestinations")
}

func (c *Cluster) driver(user string) standin.Driver {
	return standin.Driver{Cluster: c.As(user), Name: c.Name, Storage: c.sandbox.ramen.storage}
}

func (c *Cluster) startRamen(ctx context.Context) error {
	r := &c.sandbox.ramen
	if err := errors.Join(c.ApplyYAML(ctx, fmt.Sprintf(storageClass, c.Name)+Namespace(OpsNamespace)), c.startKubeVirt(ctx)); err != nil {
		return err
	}
	c.driver("storage").Start(c.life)
	if r.real != nil {
		return r.real.startCluster(ctx, c, &r.store)
	}
	classes, crds := standInStorage()
	if err := errors.Join(c.ApplyYAML(ctx, classes), c.ApplyCRDs(ctx, crds), c.InstallCRDs(ctx, RamenClusterCRDs)); err != nil {
		return err
	}
	standin.RamenCluster{Driver: c.driver("ramen"), Store: &r.store}.Start(c.life)
	return nil
}

// joinRamen also connects the cluster's storage to its peer's, which no loss of a hub undoes.
func (s *Sandbox) joinRamen(c *Cluster) {
	s.ramen.storage.Connect(c.life, c.Name)
	if s.RealRamen() {
		(&standin.Views{Hub: s.Hub.As("views"), Cluster: c.API, Name: c.Name, Interval: &s.ramen.views}).Start(c.link)
	} else {
		s.ramen.hub.Join(c.link, c.Name, c.As("ramen"), ArgoCDNamespace)
	}
}
