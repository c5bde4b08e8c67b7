package sandbox

import (
	"context"
	"fmt"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"github.com/failover-cleanup/failover-cleanup/test/programs"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

const hubBasics = `---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: klusterlets-request-certificates}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: 'system:node-bootstrapper'}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: 'system:bootstrappers'}]
`

// StartHub starts a new, empty hub with Argo CD and the add-on installed. It knows east and west, and hears from neither.
func (s *Sandbox) StartHub(ctx context.Context) (err error) {
	s.hubs++
	if s.Hub, err = s.newCluster("hub", fmt.Sprint("hub-", s.hubs)); err != nil {
		return err
	}
	hub := s.Hub
	for _, step := range []func() error{
		func() error { return hub.startAuditedAPIServer(ctx) },
		func() error { return s.ocm.installHub(ctx, hub) },
		func() error { return hub.installArgoCD(ctx) },
		func() error { return hub.InstallCRDs(ctx, policyHubCRDs) },
		func() error { return s.installRamenHub(ctx) },
		func() error {
			return hub.ApplyCRDs(ctx, BareCRD("cluster.open-cluster-management.io", "v1beta1", "BackupSchedule", "backupschedules"))
		},
		func() error {
			return hub.ApplyYAML(ctx, Namespace(ArgoCDNamespace)+hubBasics+"---"+s.East.registration()+"---"+s.West.registration())
		},
		func() error { return hub.Install(ctx) },
		func() error { return s.TuneManagers(ctx) },
		func() error { return hub.startParts(ctx) },
		func() error { return hub.startControllers(ctx) },
		func() error { return s.ocm.startHub(ctx, hub) },
		func() error { return hub.startArgoCD(ctx) },
	} {
		if err := step(); err != nil {
			return err
		}
	}
	standin.StartPullController(hub.life, hub.API)
	return s.startRamenHub(ctx)
}

// ReplaceHub kills the hub, and restores a backup on a new one, which these clusters join.
func (s *Sandbox) ReplaceHub(ctx context.Context, backup Backup, joining ...*Cluster) error {
	s.Hub.Lose()
	if err := s.StartHub(ctx); err != nil {
		return err
	}
	if err := s.Restore(ctx, backup); err != nil {
		return err
	}
	var joins errgroup.Group
	for _, c := range joining {
		joins.Go(func() error { return s.Join(ctx, c) })
	}
	return joins.Wait()
}

// Install installs the add-on from manifests/ on a hub, as a user of kubectl would.
func (c *Cluster) Install(ctx context.Context) error {
	_, err := c.Run(ctx, programs.Kubectl, "apply", "-k", filepath.Join(programs.Root(), "manifests"))
	return err
}
