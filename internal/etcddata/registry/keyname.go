package registry

import "bytes"

// Unencrypted is the KeyName of a plain value. An EncryptionConfiguration calls that provider identity.
const Unencrypted = "identity"

// KeyName returns the provider, version and name of the key that encrypted a
// stored value, such as "aescbc:v1:key1", or Unencrypted.
func KeyName(value []byte) string {
	const parts, longest = 3, 256
	rest, encrypted := bytes.CutPrefix(value, []byte("k8s:enc:"))
	if !encrypted {
		return Unencrypted
	}
	fields := bytes.SplitN(rest[:min(len(rest), longest)], []byte(":"), parts+1)
	return string(bytes.ToValidUTF8(bytes.Join(fields[:min(len(fields), parts)], []byte(":")), []byte("?")))
}
