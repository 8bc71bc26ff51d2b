package sandbox

import (
	"maps"
	"slices"
	"strings"

	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
)

const (
	clusterTag       = "KubernetesCluster"
	masterTag        = "k8s.io/role/master"
	controlPlaneTag  = "k8s.io/role/control-plane"
	etcdTagPrefix    = "k8s.io/etcd/"
	ownerTagPrefix   = "kubernetes.io/cluster/"
	instanceGroupTag = "kops.k8s.io/instancegroup"
)

// merge returns the union of tag sets, in which later ones win.
func merge(sets ...map[string]string) fakeaws.Tags {
	all := fakeaws.Tags{}
	for _, set := range sets {
		maps.Copy(all, set)
	}
	return all
}

func (s Spec) ownerTags() fakeaws.Tags {
	return merge(s.Tags, fakeaws.Tags{clusterTag: s.Name, ownerTagPrefix + s.Name: "owned"})
}

func (s Spec) roleTags() fakeaws.Tags {
	return since(s.Kops, 26, fakeaws.Tags{masterTag: "1", controlPlaneTag: "1"}, fakeaws.Tags{masterTag: "1"})
}

func (s Spec) volumeName(etcd, member string) string { return member + ".etcd-" + etcd + "." + s.Name }

func (s Spec) volumeTags(etcd, member string) fakeaws.Tags {
	return merge(s.ownerTags(), s.roleTags(), fakeaws.Tags{
		"Name":               s.volumeName(etcd, member),
		etcdTagPrefix + etcd: member + "/" + strings.Join(slices.Sorted(slices.Values(s.Members)), ","),
	})
}

func (s Spec) groupTags(g Group) fakeaws.Tags {
	role := fakeaws.Tags{"k8s.io/role/node": "1"}
	if g.Master != "" {
		role = s.roleTags()
	} else if g.APIServer {
		role = fakeaws.Tags{"k8s.io/role/apiserver": "1"}
	}
	tags := merge(s.ownerTags(), role, fakeaws.Tags{"Name": g.Name})
	if s.Kops.minor() >= 15 {
		tags[instanceGroupTag] = g.InstanceGroup
	}
	if s.Kops.minor() < 18 {
		delete(tags, ownerTagPrefix+s.Name)
	}
	return tags
}

// seat is a member's place in an etcd cluster.
type seat struct{ etcd, member string }

// seats lists the cluster's members, etcd cluster by etcd cluster.
func (s Spec) seats() []seat {
	var all []seat
	for _, etcd := range s.Etcd {
		for _, member := range s.Members {
			all = append(all, seat{etcd, member})
		}
	}
	return all
}

// managerSeats applies etcd-manager's filter, which reads neither Name nor KubernetesCluster.
func (s Spec) managerSeats(tags fakeaws.Tags) []seat {
	if tags[ownerTagPrefix+s.Name] != "owned" || tags[since(s.Kops, 26, controlPlaneTag, masterTag)] != "1" {
		return nil
	}
	var seats []seat
	for _, etcd := range s.Etcd {
		if value, ok := tags[etcdTagPrefix+etcd]; ok {
			member, _, _ := strings.Cut(value, "/")
			seats = append(seats, seat{etcd, member})
		}
	}
	return seats
}

// protokubeSeats applies protokube's filter, which takes any well-formed k8s.io/etcd/ key for an etcd cluster.
func (s Spec) protokubeSeats(tags fakeaws.Tags) []seat {
	if _, isMaster := tags[masterTag]; !isMaster || tags[clusterTag] != s.Name {
		return nil
	}
	var seats []seat
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		if etcd, ok := strings.CutPrefix(key, etcdTagPrefix); ok {
			member, all, _ := strings.Cut(tags[key], "/")
			if member == "" || !slices.Contains(strings.Split(all, ","), member) {
				return nil
			}
			seats = append(seats, seat{etcd, member})
		}
	}
	return seats
}

// mounterSeats returns the members that the cluster's mounter takes a volume for.
func (s Spec) mounterSeats(tags fakeaws.Tags) []seat {
	if s.Kops.protokube() {
		return s.protokubeSeats(tags)
	}
	return s.managerSeats(tags)
}

// kopsFinds reports whether kops update takes a volume for a member's.
func (s Spec) kopsFinds(tags fakeaws.Tags, at seat) bool {
	return tags[clusterTag] == s.Name && tags["Name"] == s.volumeName(at.etcd, at.member)
}

// mayAttach applies the masters' IAM policy.
func (s Spec) mayAttach(tags fakeaws.Tags) bool {
	return s.OpenAttachPolicy || tags[clusterTag] == s.Name && (s.Kops.minor() < 22 || tags[masterTag] == "1")
}
