package placement

import (
	"maps"
	"strings"

	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/formats/volumetags"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/volumes"
)

// finalTags returns the tags that a volume modelled on another ends with. They
// are exactly the model's, unless that would leave it unfit for a master or for
// kops: an identity tag that was edited by hand is put right, and a model that
// no master holds gains the role tags that today's masters look for.
func (s Planner) finalTags(model journal.Replaced, recorded map[string]string, roster []volumes.Member) map[string]string {
	cluster, key := s.Inventory.Cluster, volumetags.EtcdPrefix+model.Etcd
	var peers []string
	for _, member := range roster {
		if member.Etcd == model.Etcd {
			peers = append(peers, member.Name)
		}
	}
	identity := volumetags.Only(volumetags.Plain(model.Tags), func(k string) bool {
		return volumetags.IsIdentity(k, cluster) && (k == key || !strings.HasPrefix(k, volumetags.EtcdPrefix))
	})
	proper, held := volumetags.Identity(cluster, model.Etcd, model.Name, peers), s.heldByMaster(model.Volume)
	identity[volumetags.Cluster] = cluster
	if name, _, err := volumetags.ParseMembership(identity[key]); err != nil || name != model.Name {
		identity[key] = proper[key]
	}
	identity[volumetags.Name] = proper[volumetags.Name] // by any other, kops would make a twin
	if owner := volumetags.OwnerPrefix + cluster; !held || recorded[owner] == volumetags.Owned {
		identity[owner] = volumetags.Owned
	}
	if !held || !volumetags.Mountable(identity, cluster) {
		maps.Copy(identity, s.roleTags())
	}
	volumetags.Fill(identity, volumetags.User(model.Tags, cluster))
	return identity
}

func (s Planner) heldByMaster(id string) bool {
	v, known := s.Volume(id)
	return known && s.Held(v)
}

func (s Planner) roleTags() map[string]string {
	roles := map[string]string{volumetags.RoleMaster: "1"}
	for _, g := range s.Groups {
		if _, ok := g.Tags[volumetags.RoleControlPlane]; ok {
			roles[volumetags.RoleControlPlane] = "1"
		}
	}
	return roles
}

// withoutMember returns a volume's tags without those that say which member it is.
func withoutMember(all map[string]string) map[string]string {
	return volumetags.Only(all, func(key string) bool { return key != volumetags.Name && !strings.HasPrefix(key, volumetags.EtcdPrefix) })
}

func (s Planner) specMember(member volumes.Member) kops.EtcdMember {
	if s.Kops != nil {
		for _, spec := range s.Kops.Spec.Etcd(member.Etcd).Members {
			if spec.Name == member.Name {
				return spec
			}
		}
	}
	return kops.EtcdMember{}
}
