package addon

import (
	"context"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"strings"

	certificatesv1 "k8s.io/api/certificates/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	rbacclient "k8s.io/client-go/kubernetes/typed/rbac/v1"
	rbaclisters "k8s.io/client-go/listers/rbac/v1"
	"k8s.io/klog/v2"
	"open-cluster-management.io/addon-framework/pkg/agent"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
)

const (
	hubRole = v1alpha1.AddOnName + ":hub-agent"
	// klusterletDNSName is in every request that a klusterlet makes for an add-on.
	klusterletDNSName = v1alpha1.AddOnName + ".addon.open-cluster-management.io"
	// noBackupLabel repeats package ocm's, which Go lets only the packages under pkg import.
	noBackupLabel = "velero.io/exclude-from-backup"
)

// approve is the framework's hook, which would refuse in silence.
func approve(cluster *clusterv1.ManagedCluster, _ *addonv1alpha1.ManagedClusterAddOn, csr *certificatesv1.CertificateSigningRequest) bool {
	err := checkRequest(cluster.Name, csr)
	if err != nil {
		klog.Background().Error(err, "Not approving a certificate request", "cluster", cluster.Name, "request", csr.Name)
	}
	return err == nil
}

// checkRequest accepts a request only for exactly this cluster's agent, and only from this cluster's klusterlet.
// The framework's own approver matches the requester by a prefix, so that cluster10 passes for cluster1.
func checkRequest(cluster string, csr *certificatesv1.CertificateSigningRequest) error {
	if csr.Spec.SignerName != certificatesv1.KubeAPIServerClientSignerName {
		return fmt.Errorf("its signer is %q, not %s", csr.Spec.SignerName, certificatesv1.KubeAPIServerClientSignerName)
	}
	if !isKlusterlet(csr.Spec.Username, cluster) {
		return fmt.Errorf("it comes from %q, who is not this cluster's klusterlet", csr.Spec.Username)
	}
	block, _ := pem.Decode(csr.Spec.Request)
	if block == nil {
		return errors.New("it holds no PEM block")
	}
	request, err := x509.ParseCertificateRequest(block.Bytes)
	if err != nil {
		return fmt.Errorf("it cannot be parsed: %w", err)
	}
	return errors.Join(checkSubject(cluster, request.Subject), checkAlternativeNames(request))
}

// A klusterlet is system:open-cluster-management:<cluster>:<agent>. More colons would be some add-on's agent.
func isKlusterlet(user, cluster string) bool {
	name, ofCluster := strings.CutPrefix(user, "system:open-cluster-management:"+cluster+":")
	return ofCluster && name != "" && !strings.Contains(name, ":")
}

func checkSubject(cluster string, subject pkix.Name) error {
	if user := agent.DefaultUser(cluster, v1alpha1.AddOnName, v1alpha1.AddOnName); subject.CommonName != user {
		return fmt.Errorf("it asks to be the user %q, not %s", subject.CommonName, user)
	}
	if !slices.Contains(subject.Organization, clusterGroup(cluster)) {
		return fmt.Errorf("it lacks the group %s", clusterGroup(cluster))
	}
	for _, group := range subject.Organization {
		if !slices.Contains(agent.DefaultGroups(cluster, v1alpha1.AddOnName), group) {
			return fmt.Errorf("it asks for the group %q", group)
		}
	}
	return nil
}

func checkAlternativeNames(request *x509.CertificateRequest) error {
	for _, name := range request.DNSNames {
		if name != klusterletDNSName {
			return fmt.Errorf("it asks for the DNS name %q", name)
		}
	}
	if len(request.EmailAddresses)+len(request.IPAddresses)+len(request.URIs) > 0 {
		return errors.New("it asks for an e-mail address, an IP address or a URI")
	}
	return nil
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
