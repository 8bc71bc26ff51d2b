// Package volumetags knows what the tags of an etcd volume mean to kops, protokube
// and etcd-manager, and how to get from one set of tags to another safely.
package volumetags

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/lifeboat/lifeboat/internal/lists"
)

// The tags that kops gives an etcd volume.
const (
	Name             = "Name"
	Cluster          = "KubernetesCluster"
	OwnerPrefix      = "kubernetes.io/cluster/"
	EtcdPrefix       = "k8s.io/etcd/"
	RolePrefix       = "k8s.io/role/"
	RoleMaster       = RolePrefix + "master"
	RoleControlPlane = RolePrefix + "control-plane"
	// Owned is the value of the tag OwnerPrefix + cluster.
	Owned = "owned"
)

// EC2's limits.
const (
	// Limit is the number of tags that a resource may have.
	Limit = 50
	// MaxKey is the length of the longest key.
	MaxKey = 127
	// MaxValue is the length of the longest value.
	MaxValue = 256
)

// Belongs reports whether kops or a mounter would take a volume for the cluster's.
func Belongs(tags map[string]string, cluster string) bool {
	return tags[Cluster] == cluster || tags[OwnerPrefix+cluster] == Owned
}

// Mountable reports whether etcd-manager or protokube of some kops release
// would take the volume. Neither reads Name, and etcd-manager does not read
// KubernetesCluster.
func Mountable(tags map[string]string, cluster string) bool {
	_, master := tags[RoleMaster]
	manager := tags[OwnerPrefix+cluster] == Owned && (tags[RoleMaster] == "1" || tags[RoleControlPlane] == "1")
	protokube := tags[Cluster] == cluster && master
	return len(EtcdKeys(tags)) > 0 && (manager || protokube)
}

// EtcdKeys returns the keys that name an etcd cluster, in order.
func EtcdKeys(tags map[string]string) []string {
	var keys []string
	for key := range tags {
		if strings.HasPrefix(key, EtcdPrefix) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

var memberName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]*$`)

// ParseMembership reads the value of a k8s.io/etcd/ tag, such as "a/a,b,c".
func ParseMembership(value string) (member string, all []string, err error) {
	member, list, ok := strings.Cut(value, "/")
	all = strings.Split(list, ",")
	switch {
	case !ok || slices.ContainsFunc(all, func(name string) bool { return !memberName.MatchString(name) }):
		return "", nil, fmt.Errorf("%q is not MEMBER/ALL,MEMBERS", value)
	case !slices.Contains(all, member):
		return "", nil, fmt.Errorf("%q does not list its own member %q", value, member)
	}
	return member, lists.Distinct(all), nil
}

// VolumeName returns the Name by which kops finds a member's volume.
func VolumeName(etcd, member, cluster string) string {
	return member + ".etcd-" + etcd + "." + cluster
}

// ParseVolumeName is the inverse of VolumeName.
func ParseVolumeName(name, cluster string) (etcd, member string, ok bool) {
	rest, ok := strings.CutSuffix(name, "."+cluster)
	at := strings.LastIndex(rest, ".etcd-")
	if !ok || at < 0 {
		return "", "", false
	}
	member, etcd = rest[:at], rest[at+len(".etcd-"):]
	return etcd, member, memberName.MatchString(member) && memberName.MatchString(etcd) && !strings.Contains(etcd, ".")
}

// Identity returns the tags that make a volume a member's in the eyes of kops
// and the mounters, as kops writes them, but for the role tags.
func Identity(cluster, etcd, member string, all []string) map[string]string {
	return map[string]string{
		Name:                  VolumeName(etcd, member, cluster),
		Cluster:               cluster,
		OwnerPrefix + cluster: Owned,
		EtcdPrefix + etcd:     member + "/" + strings.Join(slices.Sorted(slices.Values(all)), ","),
	}
}

// IsIdentity reports whether kops or a mounter of the cluster goes by key.
func IsIdentity(key, cluster string) bool {
	return key == Name || key == Cluster || key == OwnerPrefix+cluster ||
		strings.HasPrefix(key, EtcdPrefix) || strings.HasPrefix(key, RolePrefix)
}

// Only returns the tags whose keys keep accepts.
func Only(tags map[string]string, keep func(key string) bool) map[string]string {
	kept := make(map[string]string, len(tags))
	for key, value := range tags {
		if keep(key) {
			kept[key] = value
		}
	}
	return kept
}

// Settable returns tags without the aws: keys, which only AWS may write.
func Settable(tags map[string]string) map[string]string {
	return Only(tags, func(key string) bool { return !strings.HasPrefix(strings.ToLower(key), "aws:") })
}

// Plain returns the settable tags that are not lifeboat's.
func Plain(tags map[string]string) map[string]string {
	return Only(Settable(tags), func(key string) bool { return !strings.HasPrefix(key, Prefix) })
}

// User returns the plain tags that are no part of the volume's identity.
func User(tags map[string]string, cluster string) map[string]string {
	return Only(Plain(tags), func(key string) bool { return !IsIdentity(key, cluster) })
}

// Fill adds to tags as many of extra, in key order, as the limit allows.
func Fill(tags, extra map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(extra)) {
		if _, taken := tags[key]; !taken && len(tags) < Limit {
			tags[key] = extra[key]
		}
	}
}
