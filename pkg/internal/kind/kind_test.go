package kind

import (
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

func TestOnlyANamespacedKindThatACRDDefinesIsLearnt(t *testing.T) {
	for name, want := range map[string]bool{
		"Cluster.postgresql.cnpg.io": true, "HTTPRoute.gateway.networking.k8s.io": true, "Secret.example.com": true,
		"Secret": false, "secret": false, "Lease.coordination.k8s.io": false, "Role.rbac.authorization.k8s.io": false,
		"ControllerRevision.apps": false, "OAuthAccessToken.oauth.openshift.io": false,
		"*.example.com": false, "Thing.*": false, "Pods/exec.example.com": false, "": false,
	} {
		of := schema.ParseGroupKind(name)
		ref := kube.Ref{Group: of.Group, Kind: of.Kind, Name: "a"}
		if Learn(nil, ref) != nil {
			t.Errorf("%s is learnt from a cluster-scoped object", name)
		}
		if ref.Namespace = "shop"; (Learn(nil, ref) != nil) != want {
			t.Errorf("%s: want it learnt: %t", name, want)
		}
	}
}
