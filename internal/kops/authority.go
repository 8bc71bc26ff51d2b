package kops

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/store"
)

// Authority is a certificate authority from a kops keyset.
type Authority struct {
	// Trusted holds every certificate that is not distrusted, the primary first.
	Trusted []*x509.Certificate

	primary keysetKey
}

// Signer returns the primary certificate with its private key.
func (a *Authority) Signer() (tls.Certificate, error) {
	return tls.X509KeyPair(a.primary.Public, a.primary.Private)
}

// Fingerprints returns the SHA-256 of each trusted certificate, the primary first.
func (a *Authority) Fingerprints() []string {
	return lists.Map(a.Trusted, func(certificate *x509.Certificate) string { return fingerprint(certificate.Raw) })
}

// ClusterCA returns the Kubernetes CA, under its current name or its old one.
func (s *State) ClusterCA(ctx context.Context) (*Authority, error) {
	authority, err := s.authority(ctx, clusterKeyset)
	if errors.Is(err, store.ErrNotFound) {
		return s.authority(ctx, "ca")
	}
	return authority, err
}

// EtcdClientCA returns the CA that an etcd cluster's clients and servers trust.
func (s *State) EtcdClientCA(ctx context.Context, etcd string) (*Authority, error) {
	if etcd == "cilium" {
		return s.authority(ctx, "etcd-clients-ca-cilium")
	}
	authority, err := s.authority(ctx, "etcd-clients-ca")
	if errors.Is(err, store.ErrNotFound) { // protokube's etcd trusts the cluster CA
		return s.authority(ctx, "ca")
	}
	return authority, err
}

func (s *State) authority(ctx context.Context, name string) (*Authority, error) {
	pki, err := s.elsewhere(s.Spec.KeyStore, "pki")
	if err != nil {
		return nil, err
	}
	keys, err := s.readKeyset(ctx, pki, path.Join("private", name, "keyset.yaml"))
	if cloud.Denied(err) { // a role that may not read keys may still read certificates
		if issued, issuedErr := s.readKeyset(ctx, pki, path.Join("issued", name, "keyset.yaml")); issuedErr == nil {
			keys, err = issued, nil
		}
	}
	if err != nil {
		return nil, err
	}
	if len(keys[0].Public) == 0 { // up to kops 1.21 the certificates may be kept apart
		issued, err := s.readKeyset(ctx, pki, path.Join("issued", name, "keyset.yaml"))
		if err != nil {
			return nil, err
		}
		for i, key := range keys {
			if j := slices.IndexFunc(issued, func(k keysetKey) bool { return k.ID == key.ID }); j >= 0 {
				keys[i].Public = issued[j].Public
			}
		}
	}
	authority := &Authority{primary: keys[0]}
	for i, key := range keys {
		block, _ := pem.Decode(key.Public)
		if block == nil && i > 0 {
			continue
		} else if block == nil {
			return nil, fmt.Errorf("keyset %s in %s has no certificate", name, pki.URL(""))
		}
		certificate, err := x509.ParseCertificate(block.Bytes)
		if err != nil {
			return nil, fmt.Errorf("keyset %s in %s: %w", name, pki.URL(""), err)
		}
		authority.Trusted = append(authority.Trusted, certificate)
	}
	return authority, nil
}

// elsewhere returns the store at url, or the cluster's own dir when the spec names none.
func (s *State) elsewhere(url, dir string) (*store.Store, error) {
	own := s.dir.Sub(dir)
	if location, err := store.Parse(url); url == "" || err == nil && location == own.Location() {
		return own, nil
	}
	return store.Open(url, s.cfg)
}

// readKeyset returns the keys that are trusted, the primary first.
func (s *State) readKeyset(ctx context.Context, pki *store.Store, key string) ([]keysetKey, error) {
	all, err := readAllKeys(ctx, s.Cache, pki, key)
	if err != nil {
		return nil, err
	}
	keys := trusted(all)
	if len(keys) == 0 {
		return nil, fmt.Errorf("%s holds no trusted key", pki.URL(key))
	}
	return keys, nil
}
