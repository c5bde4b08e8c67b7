package addon

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"net/url"
	"strings"
	"testing"

	"github.com/go-logr/logr/funcr"
	certificatesv1 "k8s.io/api/certificates/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
)

const eastGroup = "system:open-cluster-management:cluster:east:addon:failover-cleanup"

type request struct {
	x509.CertificateRequest
	certificatesv1.CertificateSigningRequestSpec
}

// klusterletRequest is what the registration agent of OCM v1.2 and v1.3 sends, after a change.
func klusterletRequest(t *testing.T, change func(*request)) *certificatesv1.CertificateSigningRequest {
	t.Helper()
	var r request
	r.SignerName, r.Username = certificatesv1.KubeAPIServerClientSignerName, "system:open-cluster-management:east:x7k2p"
	r.DNSNames = []string{"failover-cleanup.addon.open-cluster-management.io"}
	r.Subject = pkix.Name{
		CommonName:   eastGroup + ":agent:failover-cleanup",
		Organization: []string{eastGroup, "system:open-cluster-management:addon:failover-cleanup", "system:authenticated"},
	}
	change(&r)
	der, err := x509.CreateCertificateRequest(rand.Reader, &r.CertificateRequest, ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))
	if err != nil {
		t.Fatal(err)
	}
	if r.Request == nil {
		r.Request = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE REQUEST", Bytes: der})
	}
	return &certificatesv1.CertificateSigningRequest{ObjectMeta: metav1.ObjectMeta{Name: "addon-east-1"}, Spec: r.CertificateSigningRequestSpec}
}

func TestOnlyTheKlusterletsRequestIsApprovedAndARefusalIsLogged(t *testing.T) {
	var logged string
	klog.SetLogger(funcr.New(func(_, line string) { logged += line }, funcr.Options{}))
	t.Cleanup(klog.ClearLogger)
	from := func(user string) func(*request) { return func(r *request) { r.Username = user } }
	for name, c := range map[string]struct {
		change  func(*request)
		refusal string
	}{
		"the real request":         {change: func(*request) {}},
		"no DNS name":              {change: func(r *request) { r.DNSNames = nil }},
		"only the cluster's group": {change: func(r *request) { r.Subject.Organization = []string{eastGroup} }},
		"a second DNS name":        {func(r *request) { r.DNSNames = append(r.DNSNames, "api.example.com") }, "api.example.com"},
		"another add-on's name":    {func(r *request) { r.DNSNames = []string{"x.addon.open-cluster-management.io"} }, "DNS name"},
		"an IP address":            {func(r *request) { r.IPAddresses = []net.IP{net.IPv6loopback} }, "IP address"},
		"an e-mail address":        {func(r *request) { r.EmailAddresses = []string{"a@example.com"} }, "e-mail"},
		"a URI":                    {func(r *request) { r.URIs = []*url.URL{{Scheme: "spiffe", Host: "example.com"}} }, "URI"},
		"another user":             {func(r *request) { r.Subject.CommonName = "admin" }, "admin"},
		"an extra group":           {func(r *request) { r.Subject.Organization[2] = "system:masters" }, "system:masters"},
		"not the cluster's group":  {func(r *request) { r.Subject.Organization = r.Subject.Organization[1:] }, "lacks the group"},
		"another signer":           {func(r *request) { r.SignerName = certificatesv1.KubeletServingSignerName }, "signer"},
		"no PEM":                   {func(r *request) { r.Request = []byte("text") }, "PEM"},
		"PEM of something else":    {func(r *request) { r.Request = pem.EncodeToMemory(&pem.Block{Type: "X", Bytes: []byte{1}}) }, "parsed"},
		"a longer cluster name":    {from("system:open-cluster-management:east2:x7k2p"), "east2"},
		"an add-on's agent":        {from("system:open-cluster-management:east:addon:x:agent:x"), "klusterlet"},
		"a nameless klusterlet":    {from("system:open-cluster-management:east:"), "klusterlet"},
	} {
		logged = ""
		approved := approve(&clusterv1.ManagedCluster{ObjectMeta: metav1.ObjectMeta{Name: "east"}}, nil, klusterletRequest(t, c.change))
		if approved != (c.refusal == "") || approved != (logged == "") || !strings.Contains(logged, c.refusal) {
			t.Errorf("%s: approved is %t, with the log %q; want the refusal %q", name, approved, logged, c.refusal)
		}
	}
}
