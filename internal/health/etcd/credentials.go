package etcd

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/kops"
)

const (
	// serverName is the one name in the server certificate of every member, in
	// every kops era. No master's address is in it. The CA is the cluster's own.
	serverName = "127.0.0.1"
	// lifetime is how long a minted certificate lasts, and skew how far behind a master's clock may be.
	lifetime = 30 * time.Minute
	skew     = 10 * time.Minute
)

// ErrNoCredentials means that there is no certificate to show to etcd, or no CA to check it by.
var ErrNoCredentials = errors.New("no etcd client certificate")

// Credentials makes the TLS settings for a cluster's members.
type Credentials struct {
	// Authorities returns the state store's CAs, for whatever the files do not give.
	Authorities func(context.Context) ([]*kops.Authority, error)

	roots  *x509.CertPool
	client []tls.Certificate
}

// LoadCredentials reads the files that the operator named. Each may be "".
func LoadCredentials(caFile, certFile, keyFile string) (*Credentials, error) {
	const hint = "On a master they are etcd-ca.crt, etcd-client.crt and etcd-client.key in /srv/kubernetes/kube-apiserver/. Without these flags a certificate is minted from the state store."
	c := &Credentials{}
	if caFile != "" {
		pem, err := os.ReadFile(caFile)
		if c.roots = x509.NewCertPool(); err == nil && !c.roots.AppendCertsFromPEM(pem) {
			err = fmt.Errorf("%s holds no PEM certificate", caFile)
		}
		if err != nil {
			return nil, failure.Usage("cannot use --etcd-cacert: %w", err).Next(hint)
		}
	}
	if (certFile == "") != (keyFile == "") {
		return nil, failure.Usage("--etcd-cert and --etcd-key go together").Next(hint)
	}
	if certFile != "" {
		pair, err := tls.LoadX509KeyPair(certFile, keyFile)
		if err != nil {
			return nil, failure.Usage("cannot use --etcd-cert and --etcd-key: %w", err).Next(hint)
		}
		c.client = []tls.Certificate{pair}
	}
	return c, nil
}

// Complete reports whether the files suffice without the state store.
func (c *Credentials) Complete() bool { return c.roots != nil && c.client != nil }

// config returns the settings for one new connection. A minted certificate
// never leaves memory, and needs to outlive only the handshake.
func (c *Credentials) config(ctx context.Context) (*tls.Config, error) {
	config := &tls.Config{ServerName: serverName, RootCAs: c.roots, Certificates: c.client, NextProtos: []string{"h2"}}
	if c.Complete() {
		return config, nil
	}
	authorities, err := c.Authorities(ctx)
	if err != nil {
		return nil, fmt.Errorf("%w: %s", ErrNoCredentials, cloud.Brief(err))
	}
	if c.roots == nil {
		config.RootCAs = x509.NewCertPool()
		for _, authority := range authorities {
			for _, certificate := range authority.Trusted {
				config.RootCAs.AddCert(certificate)
			}
		}
	}
	if c.client == nil {
		for _, authority := range authorities { // TLS picks the one whose CA the server asks for
			pair, err := mint(authority)
			if err != nil {
				return nil, fmt.Errorf("%w: the state store's CA cannot sign: %w", ErrNoCredentials, err)
			}
			config.Certificates = append(config.Certificates, pair)
		}
	}
	return config, nil
}

func mint(authority *kops.Authority) (tls.Certificate, error) {
	signer, err := authority.Signer()
	if err != nil {
		return tls.Certificate{}, err
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	der, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{
		Subject:     pkix.Name{CommonName: "lifeboat"},
		NotBefore:   time.Now().Add(-skew),
		NotAfter:    time.Now().Add(lifetime),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	}, signer.Leaf, &key.PublicKey, signer.PrivateKey)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, err
}
