package fakeaws

var ec2Operations = map[string]operation{
	"AttachVolume":   changes(attachVolume),
	"CopySnapshot":   changes(copySnapshot),
	"CreateSnapshot": changes(createSnapshot),
	"CreateTags":     changes(createTags),
	"CreateVolume":   changes(createVolume),
	"DeleteSnapshot": changes(deleteSnapshot),
	"DeleteTags":     changes(deleteTags),
	"DeleteVolume":   changes(deleteVolume),
	"DetachVolume":   changes(detachVolume),

	"ListVolumesInRecycleBin":     anywhere(listBin),
	"RestoreVolumeFromRecycleBin": changes(restoreFromBin),

	"DescribeImages":                 anywhere(describeImages),
	"DescribeInstances":              anywhere(instanceKind.describe),
	"DescribeKeyPairs":               anywhere(keyPairKind.describe),
	"DescribeLaunchTemplateVersions": anywhere(describeTemplateVersions),
	"DescribeLockedSnapshots":        anywhere(lockKind.describe),
	"DescribeNatGateways":            anywhere(natGatewayKind.describe),
	"DescribeRouteTables":            anywhere(routeTableKind.describe),
	"DescribeSecurityGroups":         anywhere(securityGroupKind.describe),
	"DescribeSnapshots":              anywhere(describeSnapshots),
	"DescribeSubnets":                anywhere(subnetKind.describe),
	"DescribeVolumes":                anywhere(volumeKind.describe),
	"GetConsoleOutput":               reads(getConsoleOutput),
	"GetEbsDefaultKmsKeyId":          anywhere(getDefaultKey),
	"GetEbsEncryptionByDefault":      anywhere(getEncryptionByDefault),
}
