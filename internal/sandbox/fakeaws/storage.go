package fakeaws

import (
	"maps"
	"time"
)

// Tags are a resource's tags. Stored resources never have a nil Tags.
type Tags map[string]string

func (t Tags) clone() Tags {
	if t == nil {
		return Tags{}
	}
	return maps.Clone(t)
}

// Volume is an EBS volume.
type Volume struct {
	ID         string
	Zone       string // default: the region's zone a
	State      string // creating, available (default), in-use, deleting or error
	Type       string // default: gp3
	Size       int32  // GiB; default 20
	Iops       int32  // default: the type's
	Throughput int32  // default: the type's
	Encrypted  bool
	KMSKey     string // an ARN; default for an encrypted volume: the aws/ebs key
	SnapshotID string
	Created    time.Time
	Tags       Tags
	// InitializationRate is the rate that CreateVolume asked for, in MiB/s.
	InitializationRate int32
	// SnapshotFailure, if set, ends its snapshots in error with this message.
	SnapshotFailure string
	// Attachment is the zero value for a volume that is not attached.
	Attachment Attachment
}

// Attachment ties a volume to an instance.
type Attachment struct {
	InstanceID          string
	Device              string
	State               string // attached, detaching or busy
	Time                time.Time
	DeleteOnTermination bool
	// Mounted makes a plain detach stay busy until the instance terminates.
	Mounted bool
	// Stuck keeps the volume attached even when the instance terminates.
	// Only a forced detach frees it.
	Stuck bool
}

func (v Volume) clone() Volume { v.Tags = v.Tags.clone(); return v }

// Snapshot is an EBS snapshot.
type Snapshot struct {
	ID           string
	VolumeID     string // default: vol-ffffffff
	Size         int32  // GiB; default 20
	State        string // pending, completed (default) or error
	StateMessage string
	Description  string
	Owner        string // default: AccountID; any other makes it a shared snapshot
	Encrypted    bool
	KMSKey       string
	Started      time.Time
	Archived     bool
	// Lock is empty, or governance, compliance, compliance-cooloff or expired.
	Lock string
	Tags Tags
	// Content is what the snapshot holds; nil is a blank disk. It must be
	// comparable with ==, as pointers are.
	Content Content

	copied bool
	// listings counts the listings of its blocks, while each ends the tokens of the one before.
	listings int
}

func (s Snapshot) clone() Snapshot { s.Tags = s.Tags.clone(); return s }

// Key is a customer-managed KMS key. A key that is not in the region's table,
// other than the aws/ebs key, is as unusable as a disabled one.
type Key struct {
	ID       string
	ARN      string // filled in from ID
	Alias    string // such as alias/etcd
	Disabled bool
}

func (k Key) clone() Key { return k }

// Bucket is an S3 bucket.
type Bucket struct {
	Name   string
	Region string
	// IgnoreConditions makes it answer as some S3 look-alikes do, with no
	// regard for If-Match and If-None-Match on writes.
	IgnoreConditions bool
	// DemandsEncryption and DemandsACL are the values of the headers without which its policy denies a PutObject.
	DemandsEncryption, DemandsACL string
	// ObjectLock makes it keep every version, and lets versions be locked. Set it while the bucket is empty.
	ObjectLock bool
	// DefaultRetention is how long a new version is locked, in compliance mode, unless its request says otherwise.
	DefaultRetention time.Duration
}

func (b Bucket) clone() Bucket { return b }

// Object is an S3 object.
type Object struct {
	Key      string
	Body     []byte
	ETag     string
	Modified time.Time
	Lock     Lock

	contentType, checksum, versionID string
	deleteMarker                     bool
}
