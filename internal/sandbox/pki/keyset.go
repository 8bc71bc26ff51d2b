package pki

import (
	"encoding/base64"
	"fmt"
)

// PublicKeyset returns the certificate as kops stored it under pki/issued until 1.21.
func (k *Keypair) PublicKeyset(name string) string {
	return fmt.Sprintf(`apiVersion: kops.k8s.io/v1alpha2
kind: Keyset
metadata:
  name: %s
spec:
  type: Keypair
  keys:
  - id: "%s"
    publicMaterial: %s
`, name, k.Cert.SerialNumber, base64.StdEncoding.EncodeToString(k.CertPEM))
}

// Keyset returns the pair as kops stores it under pki/private. Keysets before kops 1.22 name no primary key.
func (k *Keypair) Keyset(name string, withPrimary bool) string {
	text := k.PublicKeyset(name) + "    privateMaterial: " + base64.StdEncoding.EncodeToString(k.KeyPEM) + "\n"
	if withPrimary {
		text += fmt.Sprintf("  primaryId: \"%s\"\n", k.Cert.SerialNumber)
	}
	return text
}
