package generate

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/snapshottags"
	"github.com/lifeboat/lifeboat/internal/formats/volumetags"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/volumes"
)

// The roles that a policy can be for.
const (
	// RoleRead changes nothing.
	RoleRead = "read"
	// RoleBackup takes, validates, copies, pins and prunes sets.
	RoleBackup = "backup"
	// RoleRestore runs every command.
	RoleRestore = "restore"
)

// Roles lists the roles.
var Roles = []string{RoleBackup, RoleRestore, RoleRead}

// Grant says whom a policy is for and how far it reaches.
type Grant struct {
	Role string
	// CopyRegions are the regions that sets are copied to.
	CopyRegions []string
	// KMSKeys are the ARNs or ids of keys besides those that are in use today.
	KMSKeys []string
	// ACL is the canned ACL that every write to S3 carries, if any.
	ACL string
	// NoSecrets keeps the read role from the data in sets and in etcd-manager's backups.
	NoSecrets bool
	// ArchiveTo is the URL that archives go to, if any. ArchiveLock is how long a generated bucket locks them.
	ArchiveTo   string
	ArchiveLock time.Duration

	// RecycleBinDays is how long a generated rule keeps deleted disks. Zero makes no rule.
	RecycleBinDays int

	// mayBeAbsent allows for a cluster that has no volume and no set here yet.
	mayBeAbsent bool
}

// IAM returns the policy of a role for cluster, or for every cluster in the
// region if cluster has no name.
func IAM(ctx context.Context, cluster volumes.Cluster, grant Grant) (*Policy, error) {
	grant.mayBeAbsent = grant.Role == RoleRestore && grant.ArchiveTo != ""
	s, places, err := findScope(ctx, cluster, grant)
	if err != nil {
		return nil, err
	}
	if policy, err := newPolicy(maxManagedPolicy, s.statements(places)); err == nil {
		return policy, nil
	}
	policy, err := newPolicy(maxInlinePolicy, s.statements(places))
	if err == nil {
		progress.Of(cluster, "generate").Warn("the policy is too long for a managed policy; attach it with `aws iam put-role-policy`")
	}
	return policy, err
}

// findScope looks up what a policy has to name.
func findScope(ctx context.Context, cluster volumes.Cluster, grant Grant) (scope, places, error) {
	s, err := newScope(cluster, grant)
	if err != nil {
		return s, places{}, err
	}
	found, err := findPlaces(ctx, cluster, s.role)
	if err != nil {
		return s, found, err
	}
	if s.archives, err = findArchives(ctx, cluster, grant.ArchiveTo); err != nil {
		return s, found, err
	}
	err = s.findKeys(ctx, cluster, grant.mayBeAbsent)
	return s, found, err
}

// statements returns those of the role that grant something.
func (s scope) statements(p places) []Statement {
	all := slices.Concat(s.looking(), s.backingUp(), s.restoring(), s.encrypting(), s.storing(p), s.archiving())
	return slices.DeleteFunc(all, func(s Statement) bool { return len(s.Action) == 0 || len(s.Resource) == 0 })
}

// looking grants the calls that take no resource, and the use of the cluster's
// instances and snapshots.
func (s scope) looking() []Statement {
	look := words{
		"autoscaling:DescribeAutoScalingGroups", "autoscaling:DescribeInstanceRefreshes", "autoscaling:DescribeLaunchConfigurations",
		"autoscaling:DescribeLifecycleHooks", "autoscaling:DescribeScalingActivities", "autoscaling:DescribeScheduledActions",
		"ec2:DescribeImages", "ec2:DescribeInstances", "ec2:DescribeKeyPairs", "ec2:DescribeLaunchTemplateVersions",
		"ec2:DescribeLockedSnapshots", "ec2:DescribeNatGateways", "ec2:DescribeRouteTables", "ec2:DescribeSecurityGroups",
		"ec2:DescribeSnapshots", "ec2:DescribeSubnets", "ec2:DescribeVolumes", "ec2:GetEbsEncryptionByDefault", "iam:GetInstanceProfile",
		"ec2:ListVolumesInRecycleBin", "rbin:GetRule", "rbin:ListRules",
	}
	var onInstances words
	if s.role != RoleBackup { // for doctor
		look = append(look, "route53:ListHostedZonesByName", "route53:ListResourceRecordSets")
		onInstances = words{"ec2:GetConsoleOutput"}
	}
	if s.role == RoleRestore { // a detach names the instance as well as the volume
		onInstances = append(onInstances, "ec2:DetachVolume")
	}
	return []Statement{
		allow("Look", look, words{"*"}),
		allow("UseOwnInstances", onInstances, s.arns("ec2", "*:instance/*", s.regions[0]), s.tagged(volumetags.Cluster)),
		s.usingSnapshots(),
	}
}

// usingSnapshots grants what the role may do to, or from, the cluster's snapshots.
func (s scope) usingSnapshots() Statement {
	var actions words
	conditions := []condition{s.tagged(volumetags.InertCluster)}
	if s.readsData() {
		actions = words{"ebs:GetSnapshotBlock", "ebs:ListSnapshotBlocks"}
	}
	if s.role != RoleRead {
		actions = append(actions, "ec2:DeleteSnapshot")
	}
	if s.role == RoleRestore {
		actions = append(actions, "ec2:CreateVolume", "ebs:CompleteSnapshot", "ebs:PutSnapshotBlock", "ec2:CreateTags", "ec2:DeleteTags")
		conditions = append(conditions, s.keptOwn())
	}
	return allow("UseOwnSnapshots", actions, s.snapshots(), conditions...)
}

// copyingFrom grants the source of a copy, which IAM judges apart from the copy. AWS does not
// say that it shows the source's tags there, so the cluster's tag counts only if it does.
func (s scope) copyingFrom() Statement {
	return allow("CopySources", s.copying(), s.arns("ec2", ":snapshot/snap-*", s.regions...),
		when("StringEquals", "ec2:Owner", "${aws:PrincipalAccount}"), s.unclaimed())
}

func (s scope) copying() words {
	if len(s.regions) == 1 {
		return nil
	}
	return words{"ec2:CopySnapshot"}
}

func (s scope) backingUp() []Statement {
	if s.role == RoleRead {
		return nil
	}
	making := append(words{"ec2:CreateSnapshot"}, s.copying()...)
	if s.role == RoleRestore {
		making = append(making, "ebs:StartSnapshot")
	}
	// The source of a copy has the same kind of ARN as the copy, so the request's
	// tag alone might let another cluster's snapshot pass as the source.
	newSnapshots := allow("MakeSnapshots", making, s.snapshots(), s.requested(volumetags.InertCluster), s.unclaimed())
	if s.role == RoleRestore {
		// AWS's samples give the tagging of StartSnapshot an ARN with an account. The wildcard matches both forms.
		tagged := append(s.arns("ec2", "*:snapshot/*", s.regions...), s.volumes()...)
		return []Statement{newSnapshots, s.copyingFrom(), s.taggingAtCreation(append(making, "ec2:CreateVolume"), tagged)}
	}
	statements := []Statement{
		newSnapshots,
		s.copyingFrom(),
		s.taggingAtCreation(making, s.snapshots()),
		allow("MarkOwnSnapshots", words{"ec2:CreateTags", "ec2:DeleteTags"}, s.snapshots(), s.tagged(volumetags.InertCluster), namesKeys,
			when("ForAllValues:StringEquals", "aws:TagKeys", snapshottags.AcceptedKey, snapshottags.PinnedKey, snapshottags.ProofKey)),
	}
	for _, owner := range s.owners() { // Persistent volumes have the cluster's tags too, but not the masters' role.
		statements = append(statements,
			allow("SnapshotVolumes"+owner.sid, words{"ec2:CreateSnapshot"}, s.volumes(), owner.condition, hasRoleTag))
	}
	return statements
}

// namesKeys refuses the DeleteTags that names no key, and so removes them all.
var namesKeys = when("Null", "aws:TagKeys", "false")

func (s scope) taggingAtCreation(actions, resources words) Statement {
	calls := make(words, len(actions))
	for i, action := range actions {
		_, calls[i], _ = strings.Cut(action, ":")
	}
	return allow("TagAtCreation", words{"ec2:CreateTags"}, resources, when("StringEquals", "ec2:CreateAction", calls...), s.keptOwn())
}

func (s scope) restoring() []Statement {
	if s.role != RoleRestore {
		return nil
	}
	changing := words{"ec2:CreateTags", "ec2:DeleteTags", "ec2:CreateSnapshot", "ec2:DetachVolume", "ec2:RestoreVolumeFromRecycleBin"}
	statements := []Statement{
		allow("MakeVolumes", words{"ec2:CreateVolume"}, s.volumes(), s.requested(volumetags.InertCluster)),
		// A rollback and `volumes prune` take a set of the retired volumes.
		allow("ChangeInert", slices.Concat(changing, words{"ec2:DeleteVolume"}), s.volumes(), s.tagged(volumetags.InertCluster), s.keptOwn()),
		allow("ScaleMasters", words{"autoscaling:CompleteLifecycleAction", "autoscaling:UpdateAutoScalingGroup"},
			append(s.groups("masters"), s.groups("apiservers")...), s.tagged(volumetags.Cluster)),
		// The snapshots of persistent volumes have the cluster's tag too, but not the masters' role.
		allow("AdoptSnapshots", words{"ec2:CreateTags"}, s.arns("ec2", ":snapshot/*", s.regions[0]),
			s.tagged(volumetags.Cluster), hasRoleTag, s.keptOwn(), s.unclaimed()),
	}
	for _, owner := range s.owners() {
		statements = append(statements, allow("ChangeLive"+owner.sid, changing, s.volumes(), owner.condition, s.keptOwn(), s.unclaimed()))
	}
	return statements
}

// groups returns the autoscaling groups of one role, which every kops release names GROUP.ROLE.CLUSTER.
func (s scope) groups(role string) words {
	return s.arns("autoscaling", "*:autoScalingGroup:*:autoScalingGroupName/*."+role+"."+policyText(s.cluster), s.regions[0])
}

// encrypting lets EBS and S3, and nothing else, use the keys for the role.
func (s scope) encrypting() []Statement {
	actions := words{"kms:Decrypt", "kms:DescribeKey"}
	if s.role != RoleRead {
		actions = append(actions, "kms:GenerateDataKey")
	}
	conditions := []condition{when("StringLike", "kms:ViaService", "ec2.*.amazonaws.com", "s3.*.amazonaws.com")}
	if s.role == RoleRestore || s.role == RoleBackup && s.copying() != nil {
		actions = append(actions, "kms:CreateGrant", "kms:GenerateDataKeyWithoutPlaintext", "kms:ReEncrypt*")
		conditions = append(conditions, when("BoolIfExists", "kms:GrantIsForAWSResource", "true"))
	}
	return []Statement{allow("UseKeys", actions, s.keys, conditions...)}
}

// CheckRole returns a usage error unless there is a policy for role.
func CheckRole(role string, everyCluster bool) error {
	switch {
	case role == "":
		return failure.Usage("no role is named").Next("Pass --role with one of %s.", strings.Join(Roles, ", "))
	case !slices.Contains(Roles, role):
		return failure.Usage("there is no role %q", role).Next("Pass --role with one of %s.", strings.Join(Roles, ", "))
	case role == RoleRestore && everyCluster:
		return failure.Usage("a restore role for all clusters could move one cluster's data into another").
			Next("Generate a restore policy for each cluster with --name; one role can have several.")
	}
	return nil
}
