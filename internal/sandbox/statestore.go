package sandbox

import (
	"fmt"
	"strings"

	"github.com/lifeboat/lifeboat/internal/sandbox/pki"
)

// put writes a file under the cluster's path in the state store.
func (c *Cluster) put(path, body string) {
	c.Account.PutObject(Bucket, c.Name+"/"+path, []byte(body))
}

func (c *Cluster) putIfChanged(path, body string) {
	if old, _ := c.get(path); string(old) != body {
		c.put(path, body)
	}
}

func (c *Cluster) get(path string) ([]byte, bool) {
	object, found := c.Account.Object(Bucket, c.Name+"/"+path)
	return object.Body, found
}

// base returns the URL of the cluster's path in the state store.
func (c *Cluster) base() string { return StateStore + "/" + c.Name }

func (c *Cluster) writeStateStore() {
	kops := c.spec.Kops
	c.writeSpec()
	c.writeKopsVersion()
	for name, pair := range c.authorities() {
		c.writeKeyset(pki.NewKeyset(name, pair))
	}
	for _, g := range c.groups() {
		c.put(groupPath(g.InstanceGroup), c.groupYAML(g))
		c.writeNodeupConfig(g)
	}
	if !kops.protokube() {
		c.writeControlSpecs()
	}
}

func (c *Cluster) writeControlSpecs() {
	for _, etcd := range c.spec.Etcd {
		c.put(controlPath(etcd)+"etcd-cluster-spec", c.controlSpec())
	}
}

func (c *Cluster) writeSpec() {
	config := c.clusterYAML()
	c.put("config", config)
	c.put(c.appliedSpecPath(), config)
}

func (c *Cluster) appliedSpecPath() string {
	return since(c.spec.Kops, 22, "cluster-completed.spec", "cluster.spec")
}

func (c *Cluster) writeKopsVersion() {
	if c.spec.Kops.minor() >= 19 {
		c.put("kops-version.txt", string(c.kopsRelease()))
	}
}

func (c *Cluster) controlSpec() string {
	return fmt.Sprintf(`{"memberCount":%d,"etcdVersion":%q}`, c.spec.Masters, c.spec.EtcdVersion)
}

func (c *Cluster) apiVersion() string {
	return since(c.spec.Kops, 15, "kops.k8s.io/v1alpha2", "kops/v1alpha2")
}

func (c *Cluster) clusterYAML() string {
	var y strings.Builder
	base := c.base()
	fmt.Fprintf(&y, "apiVersion: %s\nkind: Cluster\nmetadata:\n  name: %q\nspec:\n", c.apiVersion(), c.Name)
	fmt.Fprintf(&y, "  cloudProvider: aws\n  configBase: %s\n  kubernetesVersion: %s\n", base, c.spec.Kops.kubernetes())
	fmt.Fprintf(&y, "  networkCIDR: 172.20.0.0/16\n  iam:\n    legacy: %t\n", c.spec.OpenAttachPolicy)
	if c.encrypts {
		y.WriteString("  encryptionConfig: true\n")
	}
	if c.HostedZone != "" {
		fmt.Fprintf(&y, "  dnsZone: %s\n  masterInternalName: api.internal.%s\n  topology:\n    dns:\n      type: Public\n", c.HostedZone, c.Name)
	}
	y.WriteString("  subnets:\n")
	for i, master := range c.spec.Members[:c.spec.Zones] {
		fmt.Fprintf(&y, "  - name: %s\n    zone: %[1]s\n    type: Private\n    cidr: 172.20.%d.0/24\n", c.spec.zone(master), 32+i)
	}
	y.WriteString("  etcdClusters:\n")
	for _, etcd := range c.spec.Etcd {
		fmt.Fprintf(&y, "  - name: %s\n    version: %s\n", etcd, c.spec.EtcdVersion)
		if c.spec.Kops.protokube() {
			y.WriteString("    enableEtcdTLS: true\n")
		} else {
			fmt.Fprintf(&y, "    backups:\n      backupStore: %s/backups/etcd/%s\n", base, etcd)
		}
		y.WriteString("    etcdMembers:\n")
		for _, g := range c.MasterGroups {
			fmt.Fprintf(&y, "    - name: %q\n      instanceGroup: %s\n      volumeType: %s\n", g.Master, g.InstanceGroup, c.spec.VolumeType)
			fmt.Fprintf(&y, "      encryptedVolume: %t\n", !c.spec.Unencrypted)
			if c.KMSKey != "" {
				fmt.Fprintf(&y, "      kmsKeyId: %s\n", c.KMSKey)
			}
		}
	}
	return y.String()
}

func (c *Cluster) groupYAML(g Group) string {
	role, masters := "Master", []string{g.Master}
	if g.Master == "" {
		role, masters = "Node", c.spec.Members[:c.spec.Zones]
	}
	if g.APIServer {
		role = "APIServer"
	}
	var y strings.Builder
	fmt.Fprintf(&y, "apiVersion: %s\nkind: InstanceGroup\nmetadata:\n  name: %s\n", c.apiVersion(), g.InstanceGroup)
	fmt.Fprintf(&y, "  labels:\n    kops.k8s.io/cluster: %q\nspec:\n  role: %s\n  image: %s\n", c.Name, role, c.ImageID)
	fmt.Fprintf(&y, "  machineType: %s\n  minSize: %d\n  maxSize: %[2]d\n  subnets:\n", machineType, g.Size)
	for _, master := range masters {
		fmt.Fprintf(&y, "  - %s\n", c.spec.zone(master))
	}
	return y.String()
}
