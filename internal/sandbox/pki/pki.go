// Package pki issues the sandbox's certificates. Keys are ECDSA, so that a cluster is set up in milliseconds.
package pki

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"time"
)

// Certificates are valid both on the wall clock and in a synctest bubble, whose clock starts in 2000.
var (
	notBefore = time.Date(1999, time.January, 1, 0, 0, 0, 0, time.UTC)
	notAfter  = time.Date(2099, time.January, 1, 0, 0, 0, 0, time.UTC)
)

// Keypair is a certificate and its private key.
type Keypair struct {
	Cert    *x509.Certificate
	CertPEM []byte
	KeyPEM  []byte
	key     *ecdsa.PrivateKey
}

// NewCA returns a new self-signed authority.
func NewCA(name string) *Keypair {
	return sign(&x509.Certificate{
		Subject:  pkix.Name{CommonName: name},
		KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageCRLSign,
		IsCA:     true,
	}, nil)
}

// Client issues a client certificate for a user in the given groups.
func (k *Keypair) Client(user string, groups ...string) *Keypair {
	return sign(&x509.Certificate{
		Subject:     pkix.Name{CommonName: user, Organization: groups},
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	}, k)
}

// Server issues a server certificate for hosts, which are DNS names or IP addresses.
func (k *Keypair) Server(name string, hosts ...string) *Keypair {
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: name},
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	for _, host := range hosts {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	return sign(template, k)
}

// TLS returns a configuration, for either end of a connection, that presents leaf and trusts only k.
func (k *Keypair) TLS(leaf *Keypair) *tls.Config {
	pool := x509.NewCertPool()
	pool.AddCert(k.Cert)
	return &tls.Config{
		Certificates: []tls.Certificate{{Certificate: [][]byte{leaf.Cert.Raw}, PrivateKey: leaf.key, Leaf: leaf.Cert}},
		RootCAs:      pool,
		ClientCAs:    pool,
		ClientAuth:   tls.VerifyClientCertIfGiven,
		MinVersion:   tls.VersionTLS12,
	}
}

func sign(template *x509.Certificate, ca *Keypair) *Keypair {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template.NotBefore, template.NotAfter, template.BasicConstraintsValid = notBefore, notAfter, true
	if ca == nil {
		ca = &Keypair{Cert: template, key: key}
	}
	der := must(x509.CreateCertificate(rand.Reader, template, ca.Cert, &key.PublicKey, ca.key))
	return &Keypair{
		Cert:    must(x509.ParseCertificate(der)),
		CertPEM: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}),
		KeyPEM:  pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(key))}),
		key:     key,
	}
}

// must unwraps calls that fail only on a malformed template, which is a bug in the caller.
func must[T any](value T, err error) T {
	if err != nil {
		panic(fmt.Errorf("issuing a certificate: %w", err))
	}
	return value
}
