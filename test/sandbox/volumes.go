package sandbox

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

// WriteVolume replaces the bytes in a PVC's volume. They reach the peer as soon as the volume is mirrored and both
// clusters are connected. It fails for a PVC that has no PV yet, and for a volume that is not primary.
func (c *Cluster) WriteVolume(ctx context.Context, namespace, pvc, data string) error {
	volume, err := c.volumeOf(ctx, namespace, pvc)
	if err != nil {
		return err
	}
	return c.sandbox.ramen.storage.Write(volume, data)
}

// WriteVolumeUnsynced is a write that comes after the last scheduled sync. A failover loses it, and a relocation must not.
func (c *Cluster) WriteVolumeUnsynced(ctx context.Context, namespace, pvc, data string) error {
	volume, err := c.volumeOf(ctx, namespace, pvc)
	if err != nil {
		return err
	}
	return c.sandbox.ramen.storage.WriteUnsynced(volume, data)
}

// ReadVolume gives the bytes in a PVC's volume. It fails for a PVC that has no PV yet.
func (c *Cluster) ReadVolume(ctx context.Context, namespace, pvc string) (string, error) {
	volume, err := c.volumeOf(ctx, namespace, pvc)
	if err != nil {
		return "", err
	}
	return c.sandbox.ramen.storage.Read(volume), nil
}

// Synced reports whether a PVC is primary on one cluster, and the other holds the same bytes in its replica.
func (s *Sandbox) Synced(ctx context.Context, namespace, pvc string) (bool, error) {
	if isDown := func(c *Cluster) bool { return c.life.Err() != nil }; isDown(s.East) || isDown(s.West) {
		return false, nil
	}
	for _, c := range []*Cluster{s.East, s.West} {
		volume, err := c.volumeOf(ctx, namespace, pvc)
		if client.IgnoreNotFound(err) != nil {
			return false, err
		}
		if err == nil && s.ramen.storage.Synced(volume) {
			return true, nil
		}
	}
	return false, nil
}

func (c *Cluster) volumeOf(ctx context.Context, namespace, name string) (volume standin.Volume, err error) {
	var pvc corev1.PersistentVolumeClaim
	if err = c.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &pvc); err == nil {
		volume, err = standin.Driver{Name: c.Name}.VolumeOf(ctx, c, &pvc)
	}
	if err != nil {
		return volume, fmt.Errorf("the volume of PVC %s/%s on %s: %w", namespace, name, c.Name, err)
	}
	return volume, nil
}
