package recovery

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/kops"
)

// compareSpecs holds the spec that stays to what the archive's data depends on.
func (p *Plan) compareSpecs(archived *kops.State) error {
	was, is := archived.Traits(), p.state.Traits()
	if was.EncryptionConfig && !is.EncryptionConfig {
		return failure.Refused("the archive's Secrets are encrypted, and the spec in %s does not turn encryption on", p.home.URL("")).
			Next("Run `kops edit cluster %s --set spec.encryptionConfig=true`, and then this command again.", p.Cluster)
	}
	for _, field := range []struct{ name, was, is, effect string }{
		{"kubernetesVersion", minor(archived.Spec.KubernetesVersion), minor(p.state.Spec.KubernetesVersion), "The API server may not read every object."},
		{"nonMasqueradeCIDR", was.NonMasqueradeCIDR, is.NonMasqueradeCIDR, "Services keep their old addresses."},
		{"serviceClusterIPRange", was.ServiceClusterIPRange, is.ServiceClusterIPRange, "Services keep their old addresses."},
		{"podCIDR", was.PodCIDR, is.PodCIDR, "The network plugin may keep its old ranges."},
		{"clusterDNSDomain", was.ClusterDNSDomain, is.ClusterDNSDomain, "The full names of Services change."},
	} {
		if field.was != field.is {
			p.warn("The spec has %s %.200s, and the archive %.200s. %s Change it with `kops edit cluster` unless you want that.",
				field.name, cmp.Or(field.is, "unset"), cmp.Or(field.was, "unset"), field.effect)
		}
	}
	p.compareIssuers(was.Discovery.Store, is.Discovery.Store)
	for _, name := range p.Source.EtcdNames() {
		if !slices.ContainsFunc(p.state.Spec.EtcdClusters, func(etcd kops.EtcdCluster) bool { return etcd.Name == name }) {
			p.warn("The spec has no etcd cluster %s, so that part of the archive will not be restored.", name)
		}
	}
	return nil
}

// compareIssuers goes by the two discoveryStores. The archive's may be in a lost
// region or in an intruder's account, so nothing here advises going back to it.
func (p *Plan) compareIssuers(was, is string) {
	switch was, is = strings.TrimRight(was, "/"), strings.TrimRight(is, "/"); {
	case was == is && is != "":
		p.warn("The spec has the archive's discoveryStore, %.200s. Whoever can write there can assume the IAM roles of service accounts. "+
			"If that bucket is lost or someone broke in, name a new one with `kops edit cluster`, and run this command again.", is)
	case was != is && is == "":
		p.warn("The archive has a discoveryStore and the spec has none, so old tokens stop working and service accounts get no IAM roles. " +
			"If they need those, name a bucket of your own with `kops edit cluster`, and run this command again.")
	case was != is:
		p.newIssuer = true
		p.warn("The spec has a new discoveryStore, so old tokens stop working. Replace the service-account key before `kops update cluster` " +
			"publishes it there: whoever has the old key could assume the IAM roles of service accounts.")
	}
}

func minor(version string) string {
	if parsed, ok := kops.ParseVersion(version); ok {
		return fmt.Sprintf("%d.%d", parsed[0], parsed[1])
	}
	return version
}
