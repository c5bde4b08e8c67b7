package standin

import (
	"context"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
)

var replicationKind = schema.FromAPIVersionAndKind("replication.storage.openshift.io/v1alpha1", "VolumeReplication")

type replicationStatus struct {
	State              string             `json:"state"`
	ObservedGeneration int64              `json:"observedGeneration"`
	LastSyncTime       metav1.Time        `json:"lastSyncTime"`
	Conditions         []metav1.Condition `json:"conditions"`
}

// mirroring is a stand-in for csi-addons. A VolumeReplication has the name of its PVC.
type mirroring struct {
	Driver
	// volumes has the Volume of each VolumeReplication, whose PVC may go first.
	volumes sync.Map
}

// StartMirroring serves the VolumeReplications through which real Ramen promotes and demotes volumes.
func (d Driver) StartMirroring(ctx context.Context) {
	m := &mirroring{Driver: d}
	loop(ctx, "mirroring", m.sync, on(d.Cluster, kube.Untyped(replicationKind, "", ""), itself), on(d.Cluster, &PVC{}, itself))
}

func (m *mirroring) sync(ctx context.Context, name key) error {
	var replication struct {
		Spec   struct{ ReplicationState string }
		Status replicationStatus
	}
	o, err := readAs(ctx, m.Cluster.Cache, replicationKind, name, &replication)
	if apierrors.IsNotFound(err) {
		if volume, known := m.volumes.LoadAndDelete(name); known {
			m.Storage.stopMirroring(volume.(Volume))
		}
		return nil
	}
	if err != nil {
		return err
	}
	var pvc PVC
	if err := m.Cluster.Cache.Get(ctx, name, &pvc); err != nil {
		return client.IgnoreNotFound(err)
	}
	volume, err := m.VolumeOf(ctx, m.Cluster.Cache, &pvc)
	if err != nil {
		return err
	}
	m.volumes.Store(name, volume)
	status := replicationStatus{State: "Primary", ObservedGeneration: o.GetGeneration(), LastSyncTime: metav1.Now()}
	switch {
	case replication.Status.ObservedGeneration == o.GetGeneration():
		return nil
	case replication.Spec.ReplicationState == "primary":
		m.Storage.promote(volume)
	case pvc.Labels[NotDemoted] != "":
		return nil
	default:
		status.State = "Secondary"
		m.Storage.demote(volume)
	}
	for kind, is := range map[string]bool{"Validated": true, "Completed": true, "Degraded": false, "Resyncing": false} {
		status.Conditions = append(status.Conditions, conditionOf(kind, is, status.State, o.GetGeneration()))
	}
	return client.IgnoreNotFound(m.Cluster.Status().Patch(ctx, o, statusPatch(status)))
}
