package sandbox

import (
	"context"

	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

// Ramen's CRDs.
var (
	RamenHubCRDs     = CRDs{"", ramenAPI, []string{"*_drplacementcontrols.yaml", "*_drpolicies.yaml"}}
	RamenClusterCRDs = CRDs{"", ramenAPI, []string{"*_volumereplicationgroups.yaml"}}
)

// ramen is Ramen's part of the sandbox.
type ramen struct{ hub *standin.RamenHub }

func (s *Sandbox) prepareRamen() error { return nil }

func (s *Sandbox) storageControllers() string { return "pvc-protection" }

func (s *Sandbox) installRamenHub(ctx context.Context) error {
	return s.Hub.InstallCRDs(ctx, RamenHubCRDs)
}

func (s *Sandbox) startRamenHub(context.Context) error {
	s.ramen.hub = &standin.RamenHub{Hub: s.Hub.API}
	s.ramen.hub.Start(s.Hub.life)
	return nil
}

func (c *Cluster) startRamen(ctx context.Context) error {
	if err := c.InstallCRDs(ctx, RamenClusterCRDs); err != nil {
		return err
	}
	standin.StartRamenCluster(c.life, c.API)
	return nil
}

func (s *Sandbox) joinRamen(_ context.Context, c *Cluster) error {
	s.ramen.hub.Join(c.link, c.Name, c.API, ArgoCDNamespace)
	return nil
}
