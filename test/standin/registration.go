package standin

import (
	"context"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
	"k8s.io/client-go/util/retry"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	clusterv1alpha1 "open-cluster-management.io/api/cluster/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
)

// Registration is a stand-in for OCM's registration agent. It gets each add-on its hub certificate through a real
// CertificateSigningRequest, and polls the add-on's Lease for the Available condition.
type Registration struct {
	Hub, Cluster *kube.API
	Name         string
}

const issuedFor = "standin.test/issued-for"

// Start runs the stand-in until ctx ends.
func (r Registration) Start(ctx context.Context) {
	loop(ctx, "registration", r.sync, on(r.Hub, &addonv1alpha1.ManagedClusterAddOn{}, inNamespace(r.Name)))
	go r.pollLeases(ctx)
}

func (r Registration) sync(ctx context.Context, name key) error {
	var addOn addonv1alpha1.ManagedClusterAddOn
	err := r.Hub.Cache.Get(ctx, name, &addOn)
	if apierrors.IsNotFound(err) {
		return r.forget(ctx, name.Name)
	} else if err != nil || len(addOn.Status.Registrations) == 0 {
		return err
	}
	return r.register(ctx, &addOn)
}

func (r Registration) forget(ctx context.Context, addOn string) error {
	var secrets corev1.SecretList
	err := r.Cluster.Cache.List(ctx, &secrets, client.MatchingLabels{addonv1alpha1.AddonLabelKey: addOn})
	for _, secret := range secrets.Items {
		// A hub that is still being restored has not disabled anything.
		if secret.Annotations[issuedFor] == r.Hub.Config.Host {
			err = errors.Join(err, client.IgnoreNotFound(r.Cluster.Delete(ctx, &secret)))
		}
	}
	return err
}

func (r Registration) register(ctx context.Context, addOn *addonv1alpha1.ManagedClusterAddOn) error {
	secret := kube.Named(&corev1.Secret{}, addOn.Status.Namespace, addOn.Name+"-hub-kubeconfig")
	if r.Cluster.Cache.Get(ctx, client.ObjectKeyFromObject(secret), secret) == nil && secret.Annotations[issuedFor] == r.Hub.Config.Host {
		return nil
	}
	if err := r.Cluster.Get(ctx, key{Name: secret.Namespace}, &corev1.Namespace{}); err != nil {
		return err
	}
	subject := addOn.Status.Registrations[0].Subject //nolint:staticcheck // Its successor is in v1beta1 alone.
	request, privateKey, err := RequestCertificate(ctx, r.Hub, r.Name+":klusterlet", r.Name, addOn.Name,
		pkix.Name{CommonName: subject.User, Organization: subject.Groups}, addOn.Name+".addon.open-cluster-management.io")
	if err != nil {
		return err
	}
	err = wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, 10*time.Second, true, func(ctx context.Context) (bool, error) {
		err := r.Hub.Get(ctx, client.ObjectKeyFromObject(request), request)
		return len(request.Status.Certificate) > 0, err
	})
	if err != nil {
		return fmt.Errorf("waiting for %s to be approved: %w", request.Name, err)
	}
	kubeconfig, err := clientcmd.Write(*kube.Kubeconfig("hub", &rest.Config{
		Host: r.Hub.Config.Host, TLSClientConfig: rest.TLSClientConfig{CAData: r.Hub.Config.CAData, CertFile: "tls.crt", KeyFile: "tls.key"},
	}, ""))
	if err != nil {
		return err
	}
	_, err = controllerutil.CreateOrUpdate(ctx, r.Cluster, secret, func() error {
		secret.Labels, secret.Annotations = map[string]string{addonv1alpha1.AddonLabelKey: addOn.Name}, map[string]string{issuedFor: r.Hub.Config.Host}
		secret.Data = map[string][]byte{"kubeconfig": kubeconfig, "tls.crt": request.Status.Certificate, "tls.key": privateKey}
		return nil
	})
	return err
}

// RequestCertificate asks, as system:open-cluster-management:<requester>, for the certificate of a cluster's add-on.
func RequestCertificate(ctx context.Context, hub *kube.API, requester, cluster, addOn string, subject pkix.Name, dnsNames ...string) (*certificatesv1.CertificateSigningRequest, []byte, error) {
	keyPEM, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return nil, nil, err
	}
	privateKey, keyErr := keyutil.ParsePrivateKeyPEM(keyPEM)
	requestPEM, requestErr := cert.MakeCSR(privateKey, &subject, dnsNames, nil)
	config := rest.CopyConfig(hub.Config)
	config.Impersonate = rest.ImpersonationConfig{UserName: "system:open-cluster-management:" + requester, Groups: []string{"system:bootstrappers"}}
	klusterlet, clientErr := client.New(config, client.Options{Scheme: kube.Scheme, Mapper: hub.RESTMapper()})
	if err := errors.Join(keyErr, requestErr, clientErr); err != nil {
		return nil, nil, err
	}
	request := &certificatesv1.CertificateSigningRequest{
		ObjectMeta: metav1.ObjectMeta{
			GenerateName: "addon-" + cluster + "-" + addOn + "-",
			Labels:       map[string]string{addonv1alpha1.AddonLabelKey: addOn, clusterv1.ClusterNameLabelKey: cluster},
		},
		Spec: certificatesv1.CertificateSigningRequestSpec{
			Request: requestPEM, SignerName: certificatesv1.KubeAPIServerClientSignerName,
			Usages: []certificatesv1.KeyUsage{certificatesv1.UsageDigitalSignature, certificatesv1.UsageKeyEncipherment, certificatesv1.UsageClientAuth},
		},
	}
	return request, keyPEM, klusterlet.Create(ctx, request)
}

// Join marks the cluster as Joined and Available on the hub, with the ClusterClaims that it has now.
func (r Registration) Join(ctx context.Context) error {
	var claims clusterv1alpha1.ClusterClaimList
	if err := r.Cluster.List(ctx, &claims); err != nil && !meta.IsNoMatchError(err) {
		return err
	}
	err := retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		var cluster clusterv1.ManagedCluster
		if err := r.Hub.Get(ctx, key{Name: r.Name}, &cluster); err != nil {
			return err
		}
		cluster.Status.ClusterClaims = nil
		for _, claim := range claims.Items {
			cluster.Status.ClusterClaims = append(cluster.Status.ClusterClaims, clusterv1.ManagedClusterClaim{Name: claim.Name, Value: claim.Spec.Value})
		}
		meta.SetStatusCondition(&cluster.Status.Conditions, metav1.Condition{Type: clusterv1.ManagedClusterConditionJoined, Status: metav1.ConditionTrue, Reason: "ManagedClusterJoined"})
		return r.Hub.Status().Update(ctx, &cluster)
	})
	return errors.Join(err, SetAvailable(ctx, r.Hub, r.Name, true))
}

// SetAvailable does what the hub does when it hears from a cluster, or stops hearing: only Available changes.
func SetAvailable(ctx context.Context, hub *kube.API, name string, available bool) error {
	return wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, 10*time.Second, true, func(ctx context.Context) (bool, error) {
		condition := metav1.Condition{Type: clusterv1.ManagedClusterConditionAvailable, Status: metav1.ConditionTrue, Reason: "ManagedClusterAvailable"}
		var addOns addonv1alpha1.ManagedClusterAddOnList
		var cluster clusterv1.ManagedCluster
		err := hub.Get(ctx, key{Name: name}, &cluster)
		if !available {
			condition.Status, condition.Reason = metav1.ConditionUnknown, "ManagedClusterLeaseUpdateStopped"
			err = errors.Join(err, hub.List(ctx, &addOns, client.InNamespace(name)))
		}
		meta.SetStatusCondition(&cluster.Status.Conditions, condition)
		err = errors.Join(err, hub.Status().Update(ctx, &cluster))
		for _, addOn := range addOns.Items {
			condition.Type = addonv1alpha1.ManagedClusterAddOnConditionAvailable
			meta.SetStatusCondition(&addOn.Status.Conditions, condition)
			err = errors.Join(err, hub.Status().Update(ctx, &addOn))
		}
		if apierrors.IsConflict(err) {
			return false, nil
		}
		return true, err
	})
}
