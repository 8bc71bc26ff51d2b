package check

import "github.com/lifeboat/lifeboat/internal/lists"

// The ids of the checks. Scripts and --skip-check name them.
const (
	Store        = "store"
	Set          = "set"
	Contents     = "contents"
	Groups       = "groups"
	Launch       = "launch"
	Route        = "route"
	Template     = "template-changed"
	Permissions  = "permissions"
	Credentials  = "credentials"
	OldVolumes   = "old-volumes"
	Encryption   = "encryption"
	ControlFiles = "control-files"
	Identity     = "identity"
	Versions     = "versions"

	Volumes     = "volumes"
	Attachment  = "attachment"
	Workloads   = "workloads"
	API         = "api"
	APIRead     = "api-read"
	APIWrite    = "api-write"
	MasterAPI   = "master-api"
	MasterNodes = "master-nodes"
	WorkerNodes = "worker-nodes"
	Endpoints   = "api-endpoints"
	SystemUID   = "system-uid"
	Objects     = "objects"
	Etcd        = "etcd"
	EtcdMembers = "etcd-members"
	EtcdLeader  = "etcd-leader"
	EtcdAlarms  = "etcd-alarms"
	EtcdHashes  = "etcd-hashes"
	Evidence    = "evidence"

	Unfinished       = "unfinished-restore"
	Context          = "context"
	VolumeTags       = "volume-tags"
	MissingVolumes   = "missing-volumes"
	DuplicateVolumes = "duplicate-volumes"
	MixedVolumes     = "mixed-volumes"
	RevivedVolumes   = "revived-volumes"
	BlankVolumes     = "blank-volumes"
	CorruptMember    = "corrupt-member"
	MissingGroups    = "missing-groups"
	Image            = "image"
	Profile          = "instance-profile"
	Launchable       = "launchable"
	ScaledDown       = "scaled-down"
	FailedLaunch     = "failed-launch"
	Zone             = "zone"
	Record           = "api-record"
	Booting          = "booting"
	NotJoined        = "not-joined"
	Quorum           = "quorum"
	Backups          = "backups"

	Age       = "age"
	Break     = "break"
	Reach     = "reach"
	Preflight = "preflight"
	Archive   = "archive"
	Whole     = "whole"

	// No restore can do without these, nor without its Quorum.
	Fit    = "fit"
	Rejoin = "rejoin"

	// These only warn.
	Newest     = "newest"
	Locked     = "locked"
	Archives   = "archives"
	Console    = "console"
	RecycleBin = "recycle-bin"
)

// Group is a kind of check. Groups are combined with |.
type Group uint

// The groups, and the commands that pick them.
const (
	// OfPreflight asks whether a run could start: restore, rollback, repair, drill, check and doctor.
	OfPreflight Group = 1 << iota
	// OfHealth asks whether the cluster works: verify, the last step of a run, and doctor.
	OfHealth
	// OfCauses asks why it does not: doctor.
	OfCauses
	// OfSets and OfArchives ask whether the copies are good: check.
	OfSets
	OfArchives
)

type row struct {
	id     string
	groups Group
}

// table holds every check whose failure can be waived, with the groups in which it can.
var table = []row{
	{Store, OfPreflight},
	{Set, OfPreflight | OfSets},
	{Contents, OfPreflight | OfSets},
	{Groups, OfPreflight},
	{Launch, OfPreflight},
	{Route, OfPreflight | OfCauses},
	{Template, OfPreflight | OfCauses},
	{Permissions, OfPreflight},
	{Credentials, OfPreflight},
	{OldVolumes, OfPreflight},
	{Encryption, OfPreflight},
	{ControlFiles, OfPreflight},
	{Identity, OfPreflight},
	{Versions, OfPreflight},

	{Volumes, OfHealth},
	{Attachment, OfHealth},
	{Workloads, OfHealth},
	{API, OfHealth},
	{APIRead, OfHealth},
	{APIWrite, OfHealth},
	{MasterAPI, OfHealth},
	{MasterNodes, OfHealth},
	{WorkerNodes, OfHealth},
	{Endpoints, OfHealth},
	{SystemUID, OfHealth},
	{Objects, OfHealth},
	{Etcd, OfHealth},
	{EtcdMembers, OfHealth},
	{EtcdLeader, OfHealth},
	{EtcdAlarms, OfHealth},
	{EtcdHashes, OfHealth},
	{Evidence, OfHealth},

	{Unfinished, OfCauses | OfSets},
	{Context, OfCauses},
	{VolumeTags, OfCauses},
	{MissingVolumes, OfCauses},
	{DuplicateVolumes, OfCauses},
	{MixedVolumes, OfCauses},
	{RevivedVolumes, OfCauses},
	{BlankVolumes, OfCauses},
	{CorruptMember, OfCauses},
	{MissingGroups, OfCauses},
	{Image, OfCauses},
	{Profile, OfCauses},
	{Launchable, OfCauses},
	{ScaledDown, OfCauses},
	{FailedLaunch, OfCauses},
	{Zone, OfCauses},
	{Record, OfCauses},
	{Booting, OfCauses},
	{NotJoined, OfCauses},
	{Quorum, OfCauses},
	{Backups, OfCauses},

	{Age, OfSets | OfArchives},
	{Break, OfSets | OfArchives},
	{Reach, OfSets},
	{Preflight, OfSets},
	{Archive, OfArchives},
	{Whole, OfArchives},
}

// In returns the ids of the checks that can be waived in any of these groups.
func In(groups Group) []string {
	rows := lists.Filter(table, func(r row) bool { return r.groups&groups != 0 })
	return lists.Map(rows, func(r row) string { return r.id })
}
