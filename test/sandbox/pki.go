package sandbox

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"time"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"github.com/failover-cleanup/failover-cleanup/test/audit"
)

// authority is a cluster's own CA. All its certificates share one key.
type authority struct {
	certificate *x509.Certificate
	caKey, key  *ecdsa.PrivateKey
	keyPEM      []byte
}

// newAuthority also writes the CA, and one certificate that serves the API and is its administrator.
func newAuthority(dir string) (*authority, error) {
	caKey, caErr := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	key, keyErr := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err := errors.Join(caErr, keyErr); err != nil {
		return nil, err
	}
	certificate, err := cert.NewSelfSignedCACert(cert.Config{CommonName: filepath.Base(dir), NotBefore: time.Now().Add(-time.Hour)}, caKey)
	caKeyPEM, caErr := keyutil.MarshalPrivateKeyToPEM(caKey)
	keyPEM, keyErr := keyutil.MarshalPrivateKeyToPEM(key)
	if err := errors.Join(err, caErr, keyErr, os.MkdirAll(dir, 0o750)); err != nil {
		return nil, err
	}
	a := &authority{certificate: certificate, caKey: caKey, key: key, keyPEM: keyPEM}
	admin := a.issue(audit.Administrator)
	for name, data := range map[string][]byte{"ca.crt": admin.CAData, "ca.key": caKeyPEM, "tls.crt": admin.CertData, "tls.key": keyPEM} {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), data, 0o600))
	}
	return a, err
}

// issue gives the credentials of a user who may do anything.
func (a *authority) issue(user string) rest.TLSClientConfig {
	leaf, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{
		Subject:   pkix.Name{CommonName: user, Organization: []string{"system:masters"}},
		NotBefore: a.certificate.NotBefore, NotAfter: a.certificate.NotAfter, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}, a.certificate, a.key.Public(), a.caKey)
	// Only a wrong template could fail here.
	utilruntime.Must(err)
	return rest.TLSClientConfig{
		CAData:   pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: a.certificate.Raw}),
		CertData: pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: leaf}), KeyData: a.keyPEM,
	}
}
