package addon

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"slices"
	"strings"

	certificatesv1 "k8s.io/api/certificates/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	rbacclient "k8s.io/client-go/kubernetes/typed/rbac/v1"
	rbaclisters "k8s.io/client-go/listers/rbac/v1"
	"open-cluster-management.io/addon-framework/pkg/agent"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
)

const (
	hubRole = v1alpha1.AddOnName + ":hub-agent"
	// noBackupLabel repeats package ocm's, which Go lets only the packages under pkg import.
	noBackupLabel = "velero.io/exclude-from-backup"
)

// approve accepts a request only for exactly this cluster's agent, and only from this cluster's klusterlet.
// The framework's own approver matches the requester by a prefix, so that cluster10 passes for cluster1.
func approve(cluster *clusterv1.ManagedCluster, _ *addonv1alpha1.ManagedClusterAddOn, csr *certificatesv1.CertificateSigningRequest) bool {
	block, _ := pem.Decode(csr.Spec.Request)
	if block == nil || csr.Spec.SignerName != certificatesv1.KubeAPIServerClientSignerName {
		return false
	}
	request, err := x509.ParseCertificateRequest(block.Bytes)
	if err != nil {
		return false
	}
	// A klusterlet is system:open-cluster-management:<cluster>:<agent>. More colons would be some add-on's agent.
	klusterlet, fromCluster := strings.CutPrefix(csr.Spec.Username, "system:open-cluster-management:"+cluster.Name+":")
	groups := agent.DefaultGroups(cluster.Name, v1alpha1.AddOnName)
	return fromCluster && klusterlet != "" && !strings.Contains(klusterlet, ":") &&
		request.Subject.CommonName == agent.DefaultUser(cluster.Name, v1alpha1.AddOnName, v1alpha1.AddOnName) &&
		slices.Contains(request.Subject.Organization, clusterGroup(cluster.Name)) &&
		!slices.ContainsFunc(request.Subject.Organization, func(group string) bool { return !slices.Contains(groups, group) }) &&
		len(request.DNSNames)+len(request.EmailAddresses)+len(request.IPAddresses)+len(request.URIs) == 0
}

// clusterGroup is the one group that only this cluster's agent is in.
func clusterGroup(cluster string) string {
	return agent.DefaultGroups(cluster, v1alpha1.AddOnName)[0]
}

// binder lets an agent into its own cluster's namespace. The framework's helper would also bind the group
// that every cluster's agent is in.
type binder struct {
	ctx    context.Context
	client rbacclient.RoleBindingsGetter
	cache  rbaclisters.RoleBindingLister
}

func (b binder) bind(cluster *clusterv1.ManagedCluster, addOn *addonv1alpha1.ManagedClusterAddOn) error {
	wanted := &rbacv1.RoleBinding{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: cluster.Name, Name: hubRole, Labels: map[string]string{noBackupLabel: "true"},
			OwnerReferences: []metav1.OwnerReference{{
				APIVersion: addonv1alpha1.GroupVersion.String(), Kind: "ManagedClusterAddOn", Name: addOn.Name, UID: addOn.UID,
			}},
		},
		RoleRef:  rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: hubRole},
		Subjects: []rbacv1.Subject{{APIGroup: rbacv1.GroupName, Kind: rbacv1.GroupKind, Name: clusterGroup(cluster.Name)}},
	}
	current, err := b.cache.RoleBindings(cluster.Name).Get(hubRole)
	switch {
	case apierrors.IsNotFound(err):
		if _, err = b.client.RoleBindings(cluster.Name).Create(b.ctx, wanted, metav1.CreateOptions{}); apierrors.IsAlreadyExists(err) {
			return nil
		}
	case err == nil && (!slices.Equal(current.Subjects, wanted.Subjects) || !equality.Semantic.DeepEqual(current.OwnerReferences, wanted.OwnerReferences)):
		wanted.ResourceVersion = current.ResourceVersion
		_, err = b.client.RoleBindings(cluster.Name).Update(b.ctx, wanted, metav1.UpdateOptions{})
	}
	return err
}
