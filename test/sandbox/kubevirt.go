package sandbox

import (
	"context"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

// startKubeVirt is part of every managed cluster's start, so that its garbage collector and Argo CD know the kinds.
func (c *Cluster) startKubeVirt(ctx context.Context) error {
	var crds string
	for _, kind := range []schema.GroupVersionKind{standin.VMKind, standin.VMInstanceKind, standin.DataVolumeKind} {
		crds += "---" + BareCRD(kind.Group, kind.Version, kind.Kind, strings.ToLower(kind.Kind)+"s")
	}
	if err := c.ApplyCRDs(ctx, crds); err != nil {
		return err
	}
	standin.KubeVirt{Cluster: c.As("kubevirt")}.Start(c.life)
	standin.CDI{Cluster: c.As("cdi")}.Start(c.life)
	return nil
}
