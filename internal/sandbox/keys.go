package sandbox

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"time"

	"github.com/lifeboat/lifeboat/internal/sandbox/pki"
)

const encryptionSecret = "secrets/encryptionconfig"

func keysetPath(name string) string { return "pki/private/" + name + "/keyset.yaml" }

// authorities returns the keypair that each of the cluster's keysets began with.
func (c *Cluster) authorities() map[string]*pki.Keypair {
	kops := c.spec.Kops
	all := map[string]*pki.Keypair{
		since(kops, 22, "kubernetes-ca", "ca"):       c.kubernetesCA,
		since(kops, 19, "service-account", "master"): c.serviceAccount,
	}
	if !kops.protokube() {
		all["etcd-clients-ca"] = c.etcdCA
	}
	if !kops.protokube() && c.ciliumCA != nil {
		all["etcd-clients-ca-cilium"] = c.ciliumCA
	}
	return all
}

func (c *Cluster) readKeyset(name string) (pki.Keyset, bool) {
	text, _ := c.get(keysetPath(name))
	return pki.ParseKeyset(text)
}

func (c *Cluster) writeKeyset(set pki.Keyset) {
	name := set.Metadata.Name
	if c.spec.Kops.minor() < 22 {
		set.Spec.PrimaryID = ""
		c.put("pki/issued/"+name+"/keyset.yaml", set.Issued().String())
		for _, key := range set.Spec.Keys {
			c.put(fmt.Sprintf("pki/private/%s/%s.key", name, key.ID), string(key.Private))
			c.put(fmt.Sprintf("pki/issued/%s/%s.crt", name, key.ID), string(key.Public))
		}
	}
	c.put(keysetPath(name), set.String())
}

// ReplaceKeyset gives a keyset a new key and no other, as in a cluster that was made anew. Like the other changes
// to keys, it reaches the nodeup configs with the next KopsUpdate, and never the sandbox's own certificates.
func (c *Cluster) ReplaceKeyset(name string) {
	c.change(func() { c.writeKeyset(pki.NewKeyset(name, pki.NewCA(name))) })
}

// CreateKeypair adds a trusted key to a keyset, as kops create keypair does.
func (c *Cluster) CreateKeypair(name string) {
	c.editKeyset(name, func(set *pki.Keyset) { set.Add(pki.NewCA(name)) })
}

// PromoteKeypair makes a keyset's newest key its primary, as kops promote keypair does.
func (c *Cluster) PromoteKeypair(name string) {
	c.editKeyset(name, func(set *pki.Keyset) { set.Spec.PrimaryID = set.Spec.Keys[len(set.Spec.Keys)-1].ID })
}

// DistrustKeypairs distrusts every key of a keyset but its primary. They stay in the file.
func (c *Cluster) DistrustKeypairs(name string) {
	c.editKeyset(name, func(set *pki.Keyset) {
		for i, key := range set.Spec.Keys {
			if key.ID != set.Spec.PrimaryID {
				set.Spec.Keys[i].Distrusted = time.Now().UTC().Format(time.RFC3339)
			}
		}
	})
}

func (c *Cluster) editKeyset(name string, edit func(*pki.Keyset)) {
	c.change(func() {
		if set, ok := c.readKeyset(name); ok {
			edit(&set)
			c.writeKeyset(set)
		}
	})
}

// SetEncryptionConfig stores an EncryptionConfiguration, as kops create secret encryptionconfig does, and turns it
// on in the spec. The sandbox's API does not encrypt.
func (c *Cluster) SetEncryptionConfig(config string) {
	c.change(func() {
		c.encrypts = true
		c.put(encryptionSecret, fmt.Sprintf(`{"Data":%q}`, base64.StdEncoding.EncodeToString([]byte(config))))
		c.writeSpec()
	})
}

// encryptionHash returns what a nodeup config says of the encryption config, or "".
func (c *Cluster) encryptionHash() string {
	var secret struct{ Data []byte }
	if text, _ := c.get(encryptionSecret); !c.encrypts || json.Unmarshal(text, &secret) != nil {
		return ""
	}
	return hashOf(base64.URLEncoding, secret.Data)
}
