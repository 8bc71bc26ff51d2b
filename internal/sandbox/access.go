package sandbox

import (
	"encoding/base64"
	"fmt"
	"strings"
)

// Kubeconfig returns an administrator's kubeconfig, whose one context is named after the cluster.
func (c *Cluster) Kubeconfig() []byte {
	encode, admin := base64.StdEncoding.EncodeToString, c.admin()
	return fmt.Appendf(nil, `apiVersion: v1
kind: Config
current-context: %[1]q
contexts:
- name: %[1]q
  context:
    cluster: %[1]q
    user: %[1]q
clusters:
- name: %[1]q
  cluster:
    server: https://%[2]s
    certificate-authority-data: %[3]s
users:
- name: %[1]q
  user:
    client-certificate-data: %[4]s
    client-key-data: %[5]s
`, c.Name, c.balancer, encode(c.kubernetesCA.CertPEM), encode(admin.CertPEM), encode(admin.KeyPEM))
}

// EtcdEndpoints returns the URL of every member of every etcd cluster. A modelled cluster has none.
func (c *Cluster) EtcdEndpoints() []string {
	var urls []string
	for _, at := range c.Spec().seats() {
		if url, ok := c.etcdEndpoints[at]; ok {
			urls = append(urls, url)
		}
	}
	return urls
}

// Variables returns, as NAME=value, the environment that points a process at this cluster of a Loopback sandbox,
// given the path to which Kubeconfig was saved.
func (c *Cluster) Variables(kubeconfig string) []string {
	return []string{
		"AWS_ENDPOINT_URL=" + c.endpoint,
		"AWS_REGION=" + Region,
		"AWS_ACCESS_KEY_ID=" + AccessKey,
		"AWS_SECRET_ACCESS_KEY=sandbox",
		"AWS_CONFIG_FILE=/dev/null",
		"AWS_SHARED_CREDENTIALS_FILE=/dev/null",
		"AWS_EC2_METADATA_DISABLED=true",
		"KOPS_CLUSTER_NAME=" + c.Name,
		"KOPS_STATE_STORE=" + StateStore,
		"KUBECONFIG=" + kubeconfig,
		"LIFEBOAT_ETCD_ENDPOINTS=" + strings.Join(c.EtcdEndpoints(), ","),
	}
}
