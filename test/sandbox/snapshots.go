package sandbox

import (
	"context"
	"errors"

	"github.com/failover-cleanup/failover-cleanup/test/programs"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

var snapshotCRDs = CRDs{"snapshotter", "github.com/kubernetes-csi/external-snapshotter/client/v8", []string{"config/crd/snapshot.storage.k8s.io_*.yaml"}}

// SnapshotClass is the default class of the storage stand-in's driver.
const SnapshotClass = `
apiVersion: snapshot.storage.k8s.io/v1
kind: VolumeSnapshotClass
metadata: {name: standin, annotations: {snapshot.storage.kubernetes.io/is-default-class: "true"}}
deletionPolicy: Delete
driver: ` + standin.Provisioner

// Snapshots is the real snapshot controller on east and west, with the storage stand-in as its driver.
var Snapshots = &Part{
	install: func(ctx context.Context, c *Cluster) error {
		if c.isHub() {
			return nil
		}
		return c.InstallCRDs(ctx, snapshotCRDs)
	},
	onCluster: func(ctx context.Context, c *Cluster) error {
		kubeconfig, err := c.kubeconfigFor("snapshot-controller", "")
		if err = errors.Join(err, c.ApplyYAML(ctx, SnapshotClass)); err != nil {
			return err
		}
		c.driver("storage").StartSnapshotter(c.life)
		// Without --http-endpoint it listens nowhere.
		return c.run(ctx, "snapshot-controller", programs.SnapshotController, nil, "--kubeconfig="+kubeconfig, "--kube-api-qps=100", "--kube-api-burst=200")
	},
}
