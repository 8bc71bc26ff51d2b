package pki

import (
	"encoding/base64"
	"fmt"
)

// Keyset returns the pair as kops stores it. Keysets before kops 1.22 name no primary key.
func (k *Keypair) Keyset(name string, withPrimary bool) string {
	text := fmt.Sprintf(`apiVersion: kops.k8s.io/v1alpha2
kind: Keyset
metadata:
  name: %s
spec:
  type: Keypair
  keys:
  - id: "%s"
    privateMaterial: %s
    publicMaterial: %s
`, name, k.Cert.SerialNumber, base64.StdEncoding.EncodeToString(k.KeyPEM), base64.StdEncoding.EncodeToString(k.CertPEM))
	if withPrimary {
		text += fmt.Sprintf("  primaryId: \"%s\"\n", k.Cert.SerialNumber)
	}
	return text
}
