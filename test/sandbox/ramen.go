package sandbox

import (
	"context"
	"errors"
	"fmt"

	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

// Ramen's CRDs.
var (
	RamenHubCRDs     = CRDs{"", ramenAPI, []string{"*_drplacementcontrols.yaml", "*_drpolicies.yaml"}}
	RamenClusterCRDs = CRDs{"", ramenAPI, []string{"*_volumereplicationgroups.yaml"}}
)

// OpsNamespace holds the DRPCs, Placements and groups of discovered applications.
const OpsNamespace = "openshift-dr-ops"

// ramen is Ramen's part of the sandbox. It outlives a hub, as the object store does.
type ramen struct {
	store standin.S3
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

func (s *Sandbox) prepareRamen() (err error) {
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
	return s.Hub.InstallCRDs(ctx, RamenHubCRDs)
}

func (s *Sandbox) startRamenHub(ctx context.Context) error {
	if s.RealRamen() {
		return s.ramen.real.startHub(ctx, s.Hub)
	}
	s.ramen.hub = &standin.RamenHub{Hub: s.Hub.API}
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

func (c *Cluster) startRamen(ctx context.Context) error {
	r := &c.sandbox.ramen
	err := c.ApplyYAML(ctx, fmt.Sprintf(storageClass, c.Name)+Namespace(OpsNamespace))
	standin.StartProvisioner(c.life, c.API)
	if err == nil && r.real != nil {
		return r.real.startCluster(ctx, c, &r.store)
	}
	if err := errors.Join(err, c.InstallCRDs(ctx, RamenClusterCRDs)); err != nil {
		return err
	}
	standin.RamenCluster{Cluster: c.API, Store: &r.store}.Start(c.life)
	return nil
}

func (s *Sandbox) joinRamen(c *Cluster) {
	if s.RealRamen() {
		standin.StartViews(c.link, s.Hub.API, c.API, c.Name)
	} else {
		s.ramen.hub.Join(c.link, c.Name, c.API, ArgoCDNamespace)
	}
}
