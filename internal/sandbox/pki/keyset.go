package pki

import (
	"crypto/x509"
	"encoding/pem"
	"slices"

	"sigs.k8s.io/yaml"
)

// Keyset is a file in kops's key store.
type Keyset struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Name string `json:"name"`
	} `json:"metadata"`
	Spec struct {
		Type string `json:"type"`
		// PrimaryID is empty before kops 1.22.
		PrimaryID string `json:"primaryId,omitempty"`
		// Keys holds the oldest first.
		Keys []Key `json:"keys"`
	} `json:"spec"`
}

// Key is one keypair of a Keyset, in PEM.
type Key struct {
	ID         string `json:"id"`
	Public     []byte `json:"publicMaterial"`
	Private    []byte `json:"privateMaterial,omitempty"`
	Distrusted string `json:"distrustTimestamp,omitempty"`
}

// NewKeyset returns a keyset whose only key is the primary.
func NewKeyset(name string, primary *Keypair) Keyset {
	set := Keyset{APIVersion: "kops.k8s.io/v1alpha2", Kind: "Keyset"}
	set.Metadata.Name = name
	set.Spec.Type = "Keypair"
	set.Spec.PrimaryID = set.Add(primary)
	return set
}

// ParseKeyset reads a keyset, and reports whether it has a key.
func ParseKeyset(text []byte) (set Keyset, ok bool) {
	err := yaml.Unmarshal(text, &set)
	return set, err == nil && len(set.Spec.Keys) > 0
}

// Add adds a trusted key, and returns its id.
func (s *Keyset) Add(pair *Keypair) string {
	id := pair.Cert.SerialNumber.String()
	s.Spec.Keys = append(s.Spec.Keys, Key{ID: id, Public: pair.CertPEM, Private: pair.KeyPEM})
	return id
}

// Has reports whether the keyset holds a key, trusted or not.
func (s Keyset) Has(id string) bool {
	return slices.ContainsFunc(s.Spec.Keys, func(k Key) bool { return k.ID == id })
}

// Issued returns the keyset without its private keys, as kops kept it under pki/issued until 1.21.
func (s Keyset) Issued() Keyset {
	s.Spec.Keys = slices.Clone(s.Spec.Keys)
	for i := range s.Spec.Keys {
		s.Spec.Keys[i].Private = nil
	}
	return s
}

// Certificates returns the trusted certificates in PEM.
func (s Keyset) Certificates() (text string) {
	for _, key := range s.Spec.Keys {
		if key.Distrusted == "" {
			text += string(key.Public)
		}
	}
	return text
}

// PublicKeys returns the trusted public keys in PEM. kops calls each an RSA key, whatever it is.
func (s Keyset) PublicKeys() (text string) {
	for block, rest := pem.Decode([]byte(s.Certificates())); block != nil; block, rest = pem.Decode(rest) {
		if certificate, err := x509.ParseCertificate(block.Bytes); err == nil {
			text += string(pem.EncodeToMemory(&pem.Block{Type: "RSA PUBLIC KEY", Bytes: certificate.RawSubjectPublicKeyInfo}))
		}
	}
	return text
}

// String returns the file's text.
func (s Keyset) String() string { return string(must(yaml.Marshal(s))) }
