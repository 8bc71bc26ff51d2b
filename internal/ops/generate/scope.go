package generate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/volumetags"
	"github.com/lifeboat/lifeboat/volumes"
)

// scope is what a policy reaches.
type scope struct {
	role string
	// cluster is "" for every cluster.
	cluster   string
	partition string
	// regions has the cluster's own first.
	regions []string
	keys    words
	acl     string
	// noSecrets applies to the read role alone.
	noSecrets bool
	archives  archives
}

// readsData reports whether the role may read etcd's data, and so every Secret.
func (s scope) readsData() bool { return s.role != RoleRead || !s.noSecrets }

func newScope(cluster volumes.Cluster, grant Grant) (scope, error) {
	home := cluster.AWS.Region
	s := scope{role: grant.Role, cluster: cluster.Name, partition: partitionOf(home), regions: []string{home}}
	s.acl = grant.ACL
	s.noSecrets = grant.NoSecrets
	if err := CheckRole(s.role, s.cluster == ""); err != nil {
		return s, err
	}
	for _, region := range grant.CopyRegions {
		if region == home || partitionOf(region) != s.partition {
			return s, failure.Usage("sets cannot be copied from %s to %s", home, region).
				Next("Give --copy-to another region of the partition %s.", s.partition)
		}
		if !slices.Contains(s.regions, region) {
			s.regions = append(s.regions, region)
		}
	}
	for _, key := range grant.KMSKeys {
		arn, err := keyARN(s.partition, key)
		if err != nil {
			return s, err
		}
		s.keys = append(s.keys, arn)
	}
	return s, nil
}

func partitionOf(region string) string {
	words := strings.Split(region, "-")
	return cmp.Or(map[string]string{
		"cn": "aws-cn", "us-gov": "aws-us-gov", "eusc-de": "aws-eusc",
		"us-iso": "aws-iso", "us-isob": "aws-iso-b", "eu-isoe": "aws-iso-e", "us-isof": "aws-iso-f",
	}[strings.Join(words[:max(len(words)-2, 0)], "-")], "aws")
}

func (s scope) arns(service, resource string, regions ...string) words {
	arns := make(words, len(regions))
	for i, region := range regions {
		arns[i] = strings.Join([]string{"arn", s.partition, service, region, resource}, ":")
	}
	return arns
}

func (s scope) volumes() words { return s.arns("ec2", "*:volume/*", s.regions[0]) }

// snapshots returns ARNs with no account, as a snapshot's has none.
func (s scope) snapshots() words { return s.arns("ec2", ":snapshot/*", s.regions...) }

// names returns the condition that key holds the cluster's name, or any name.
func (s scope) names(key string) condition {
	if s.cluster == "" {
		return when("Null", key, "false")
	}
	return when("StringEquals", key, policyText(s.cluster))
}

func (s scope) tagged(tag string) condition    { return s.names("aws:ResourceTag/" + tag) }
func (s scope) requested(tag string) condition { return s.names("aws:RequestTag/" + tag) }

// namesNoOther returns the condition that each key is absent, holds the
// cluster's name, or is empty, as it is in a request that deletes the tag.
func (s scope) namesNoOther(keys ...string) condition {
	if s.cluster == "" {
		return nil
	}
	values := map[string]words{}
	for _, key := range keys {
		values[key] = words{"", policyText(s.cluster)}
	}
	return condition{"StringEqualsIfExists": values}
}

// keptOwn refuses the tags that would hand a resource to another cluster: the
// one by which kops lets its masters attach a volume, and lifeboat's own.
func (s scope) keptOwn() condition {
	return s.namesNoOther("aws:RequestTag/"+volumetags.Cluster, "aws:RequestTag/"+volumetags.InertCluster)
}

// unclaimed refuses a resource that lifeboat holds for another cluster.
func (s scope) unclaimed() condition {
	return s.namesNoOther("aws:ResourceTag/" + volumetags.InertCluster)
}

// hasRoleTag holds for the masters' groups and volumes under every kops release.
var hasRoleTag = when("Null", "aws:ResourceTag/"+volumetags.RoleMaster, "false")

// owner is one way in which a live volume shows whose it is.
type owner struct {
	sid       string
	condition condition
}

// owners needs both of kops's tags, since people edit KubernetesCluster to hide
// a volume and etcd-manager goes on mounting it. A condition cannot match part
// of a key, so the role tag stands in for every cluster.
func (s scope) owners() []owner {
	if s.cluster == "" {
		return []owner{{"OfMasters", hasRoleTag}}
	}
	return []owner{
		{"ByName", s.tagged(volumetags.Cluster)},
		{"ByOwner", when("StringEquals", "aws:ResourceTag/"+volumetags.OwnerPrefix+s.cluster, volumetags.Owned)},
	}
}
