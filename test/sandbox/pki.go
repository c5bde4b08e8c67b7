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

	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// writePKI makes a cluster's own CA, and one certificate that serves the API and is its administrator.
func writePKI(dir string) (rest.TLSClientConfig, error) {
	caKey, caErr := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	key, keyErr := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err := errors.Join(caErr, keyErr); err != nil {
		return rest.TLSClientConfig{}, err
	}
	ca, err := cert.NewSelfSignedCACert(cert.Config{CommonName: filepath.Base(dir), NotBefore: time.Now().Add(-time.Hour)}, caKey)
	if err != nil {
		return rest.TLSClientConfig{}, err
	}
	leaf, leafErr := x509.CreateCertificate(rand.Reader, &x509.Certificate{
		Subject:   pkix.Name{CommonName: "admin", Organization: []string{"system:masters"}},
		NotBefore: ca.NotBefore, NotAfter: ca.NotAfter, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}, ca, key.Public(), caKey)
	caKeyPEM, caErr := keyutil.MarshalPrivateKeyToPEM(caKey)
	keyPEM, keyErr := keyutil.MarshalPrivateKeyToPEM(key)
	config := rest.TLSClientConfig{
		CAData:   pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: ca.Raw}),
		CertData: pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: leaf}), KeyData: keyPEM,
	}
	err = errors.Join(leafErr, caErr, keyErr, os.MkdirAll(dir, 0o750))
	for name, data := range map[string][]byte{"ca.crt": config.CAData, "ca.key": caKeyPEM, "tls.crt": config.CertData, "tls.key": keyPEM} {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), data, 0o600))
	}
	return config, err
}
