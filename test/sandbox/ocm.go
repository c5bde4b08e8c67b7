package sandbox

import (
	"context"
	"errors"

	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

// ocm is OCM's part of the sandbox: the real programs from OCM_ASSETS, or their stand-ins.
type ocm interface {
	// installHub serves OCM's APIs on a new hub, and startHub runs its controllers.
	installHub(ctx context.Context, hub *Cluster) error
	startHub(ctx context.Context, hub *Cluster) error
	// installKlusterlet prepares a cluster, and join has its klusterlet work for a hub until it is Available there.
	installKlusterlet(ctx context.Context, c *Cluster) error
	join(ctx context.Context, hub, c *Cluster) error
}

func chooseOCM() (ocm, error) {
	dir, err := ocmAssets.find()
	if dir == "" {
		return ocmStandIns{}, err
	}
	return realOCM{dir}, nil
}

// RealOCM reports whether OCM's own programs run.
func (s *Sandbox) RealOCM() bool {
	_, isReal := s.ocm.(realOCM)
	return isReal
}

type ocmStandIns struct{}

const globalSet = `
apiVersion: cluster.open-cluster-management.io/v1beta2
kind: ManagedClusterSet
metadata: {name: global}
spec: {clusterSelector: {selectorType: LabelSelector, labelSelector: {}}}`

func (ocmStandIns) installHub(ctx context.Context, hub *Cluster) error {
	return errors.Join(hub.InstallCRDs(ctx, OCMCRDs), hub.ApplyYAML(ctx, globalSet))
}

func (ocmStandIns) startHub(_ context.Context, hub *Cluster) error {
	standin.StartAddOnController(hub.life, hub.API)
	standin.StartScheduler(hub.life, hub.API)
	return nil
}

func (ocmStandIns) installKlusterlet(ctx context.Context, c *Cluster) error {
	return c.InstallCRDs(ctx, appliedWorkCRD)
}

func (ocmStandIns) join(ctx context.Context, hub, c *Cluster) error {
	standin.WorkAgent{Hub: hub.API, Cluster: c.As("work-agent"), Name: c.Name}.Start(c.link)
	registration := standin.Registration{Hub: hub.API, Cluster: c.API, Name: c.Name}
	registration.Start(c.link)
	return registration.Join(ctx)
}
