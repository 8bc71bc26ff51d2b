package sandbox

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
)

// binaryHash is the hash of the nodeup program that machines download.
const binaryHash = "5b1c7f0e9a3d"

// nodeupConfig is what kops, from 1.22, writes for each group that reads the state store. JSON is YAML too.
type nodeupConfig struct {
	APIServerConfig struct {
		EncryptionConfigSecretHash string `json:",omitempty"`
		ServiceAccountPublicKeys   string
	}
	KubernetesVersion string
	CAs               map[string]string
	KeypairIDs        map[string]string
	ConfigStore       map[string]string `json:"configStore,omitempty"`
	EtcdManifests     []string          `json:"etcdManifests,omitempty"`
}

var configHash = regexp.MustCompile(`NodeupConfigHash: (\S+)`)

func hashOf(encoding *base64.Encoding, data []byte) string {
	sum := sha256.Sum256(data)
	return encoding.EncodeToString(sum[:])
}

// nodeupRole returns a group's role as the user data has it, and its directory in igconfig. Both are empty for
// workers, which ask kops-controller, and before kops 1.22.
func (c *Cluster) nodeupRole(g Group) (role, dir string) {
	switch {
	case c.spec.Kops.minor() < 22:
		return "", ""
	case g.Master != "":
		return since(c.spec.Kops, 26, "ControlPlane", "Master"), since(c.spec.Kops, 26, "control-plane", "master")
	case g.APIServer:
		return "APIServer", "apiserver"
	}
	return "", ""
}

// nodeupPath returns where a group's nodeup config is, or "" if it has none.
func (c *Cluster) nodeupPath(g Group) string {
	if _, dir := c.nodeupRole(g); dir != "" {
		return "igconfig/" + dir + "/" + g.InstanceGroup + "/nodeupconfig.yaml"
	}
	return ""
}

// NodeupKey returns the key, in Bucket, of the nodeup config of a group of masters or API servers.
func (c *Cluster) NodeupKey(g Group) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.Name + "/" + c.nodeupPath(g)
}

// writeNodeupConfig writes a group's nodeup config, which pins the keys that the state store holds now, and the
// manifests that it names.
func (c *Cluster) writeNodeupConfig(g Group) {
	if c.nodeupPath(g) == "" {
		return
	}
	config := nodeupConfig{KubernetesVersion: c.kubernetes(), CAs: map[string]string{}, KeypairIDs: map[string]string{}}
	config.APIServerConfig.EncryptionConfigSecretHash = c.encryptionHash()
	if c.spec.Kops.minor() >= 28 {
		config.ConfigStore = map[string]string{"keypairs": c.base() + "/pki", "secrets": c.base() + "/secrets"}
	}
	for name := range c.authorities() {
		set, _ := c.readKeyset(name)
		config.KeypairIDs[name] = set.Spec.PrimaryID
		if name == "service-account" {
			config.APIServerConfig.ServiceAccountPublicKeys = set.PublicKeys()
		} else {
			config.CAs[name] = set.Certificates()
		}
	}
	for _, etcd := range c.spec.Etcd {
		if path := "manifests/etcd/" + etcd + "-" + g.InstanceGroup + ".yaml"; g.Master != "" {
			c.putIfChanged(path, managerManifest(etcd))
			config.EtcdManifests = append(config.EtcdManifests, c.base()+"/"+path)
		}
	}
	text, _ := json.MarshalIndent(config, "", "  ") // it holds only strings
	c.putIfChanged(c.nodeupPath(g), string(text)+"\n")
}

// userData returns a group's boot script, for the nodeup config that is stored now.
func (c *Cluster) userData(g Group) string {
	return fmt.Sprintf("#!/bin/bash\nNODEUP_URL=https://artifacts.example.com/kops/%s/nodeup\nNODEUP_HASH=%s\n", c.kopsRelease(), binaryHash) +
		kubeletLine(c.kubernetes()) + c.bootConfig(g)
}

func kubeletLine(version string) string { return "KUBELET_VERSION=" + version + "\n" }

func (c *Cluster) bootConfig(g Group) string {
	role, _ := c.nodeupRole(g)
	if role == "" {
		return ""
	}
	config, _ := c.get(c.nodeupPath(g))
	return fmt.Sprintf(`cat > conf/kube_env.yaml << '__EOF_KUBE_ENV'
ConfigBase: %s
InstanceGroupName: %s
InstanceGroupRole: %s
NodeupConfigHash: %s

__EOF_KUBE_ENV
`, c.base(), g.InstanceGroup, role, hashOf(base64.StdEncoding, config))
}

// updateNodeup writes the nodeup configs again, and gives a new launch to each group whose launch is not as the spec says.
func (c *Cluster) updateNodeup() {
	for _, g := range c.groups() {
		c.writeNodeupConfig(g)
		c.relaunch(g, func(launch *fakeaws.Launch) {
			launch.UserData = c.userData(g)
			launch.InstanceType = cmp.Or(c.applied.machineTypes[g.InstanceGroup], machineType)
		})
	}
}

// relaunch makes a group launch from a new template version or launch configuration, if edit changes the user data
// or the instance type.
func (c *Cluster) relaunch(g Group, edit func(*fakeaws.Launch)) {
	edited := func(launch fakeaws.Launch) (fakeaws.Launch, bool) {
		before := launch
		edit(&launch)
		launch.Created = time.Now()
		return launch, launch.UserData != before.UserData || launch.InstanceType != before.InstanceType
	}
	group, _ := c.EC2.Groups.Get(g.Name)
	if template, ok := c.EC2.Templates.Get(group.Template.ID); ok {
		if next, changed := edited(template.Versions[len(template.Versions)-1]); changed {
			c.EC2.Templates.Edit(template.ID, func(t *fakeaws.Template) { t.Versions = append(t.Versions, next) })
		}
	} else if old, ok := c.EC2.LaunchConfigurations.Get(group.LaunchConfiguration); ok {
		if launch, changed := edited(old.Launch); changed {
			next := c.EC2.LaunchConfigurations.Add(fakeaws.LaunchConfiguration{Name: old.Name + "-2", Launch: launch})
			c.EC2.Groups.Edit(g.Name, func(g *fakeaws.Group) { g.LaunchConfiguration = next.Name })
		}
	}
}

// runNodeup returns the error at which nodeup stops on a machine, or "". A machine that has booted never looks again.
func (c *Cluster) runNodeup(m *machine) string {
	want := configHash.FindStringSubmatch(m.UserData)
	if want == nil {
		return ""
	}
	text, found := c.get(c.nodeupPath(m.group))
	var config nodeupConfig
	switch {
	case !found:
		return "error loading NodeupConfig: file does not exist"
	case hashOf(base64.StdEncoding, text) != want[1] || json.Unmarshal(text, &config) != nil:
		return "nodeup config hash mismatch"
	}
	for name, id := range config.KeypairIDs {
		if set, _ := c.readKeyset(name); !set.Has(id) {
			return "did not find a keypair that the config pins"
		}
	}
	for _, url := range config.EtcdManifests {
		if _, found := c.get(strings.TrimPrefix(url, c.base()+"/")); !found {
			return "error reading etcd manifest " + url
		}
	}
	if _, found := c.get(encryptionSecret); !found && config.APIServerConfig.EncryptionConfigSecretHash != "" {
		return "encryptionConfig enabled, but could not load encryptionconfig secret"
	}
	return ""
}

// managerManifest holds the flags of etcd-manager that say how members are reached. The sandbox's peers use Unix sockets.
func managerManifest(etcd string) string {
	return fmt.Sprintf(`apiVersion: v1
kind: Pod
metadata:
  name: etcd-manager-%s
spec:
  containers:
  - name: etcd-manager
    command:
    - /bin/sh
    - -c
    - /etcd-manager --client-urls=https://__name__:%d --dns-suffix= --peer-urls=unix://__name__:2380
`, etcd, clientPorts[etcd])
}
