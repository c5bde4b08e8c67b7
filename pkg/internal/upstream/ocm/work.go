package ocm

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	workv1 "open-cluster-management.io/api/work/v1"
)

// Work has the work agent apply objects on a cluster.
type Work = workv1.ManifestWork

// AppliedWorkKind is what owns a Work's objects on the cluster. One from a lost hub stays until it is evicted.
var AppliedWorkKind = schema.GroupKind{Group: workv1.GroupName, Kind: "AppliedManifestWork"}

// AppliedWork is the part of an AppliedManifestWork that we read.
type AppliedWork struct {
	Spec struct {
		ManifestWorkName string `json:"manifestWorkName"`
	} `json:"spec"`
	Status struct {
		EvictionStartTime *metav1.Time `json:"evictionStartTime"`
	} `json:"status"`
}

// AgentNamespace is where the add-on's agent runs.
func AgentNamespace(addOn *AddOn) string {
	return cmp.Or(addOn.Spec.InstallNamespace, "open-cluster-management-agent-addon") //nolint:staticcheck // It is what clusteradm sets.
}
